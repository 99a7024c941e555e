/* Tells which kind of MPI the process has, and asks it questions. None of them sends a message. */
#ifndef CAPTURE_INJECT_MPI_ABI_H
#define CAPTURE_INJECT_MPI_ABI_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* An argument or a handle. Where it stands for an int, its upper half is undefined. */
typedef uintptr_t word;

enum {
    NONE = -1, /* for a rank, a tag or bytes: not known, or not of this call */
    MOST_STATUS_BYTES = 32,
};

struct mpi_abi {
    size_t handle_bytes, status_bytes;
    size_t source_offset; /* in a status. The tag comes next */
    word world, self, null_group, byte_type;
    word status_ignore, in_place;
    int no_process, truncation_error;

    int (*Comm_rank)(word group, int *rank);
    int (*Comm_size)(word group, int *size);
    int (*Comm_test_inter)(word group, int *is_inter);
    int (*Comm_group)(word group, word *members);
    int (*Group_translate_ranks)(word members, int count, const int *ranks, word other, int *found);
    int (*Group_free)(word *members);
    int (*Type_size_x)(word type, int64_t *bytes);
    int (*Get_elements_x)(const void *status, word type, int64_t *count);
    int (*Test_cancelled)(const void *status, int *is_cancelled);
    int (*Error_class)(int code, int *error_class);
    int (*Initialized)(int *is_initialized);
    int (*Finalized)(int *is_finalized);
};

extern struct mpi_abi abi;

/* Call it once. False, with a note, if the ABI is not known. Nothing else here may then be used. */
bool abi_load(void);

/* These two give a handle in a form that can be compared. */
static inline word abi_handle(word argument) {
    return abi.handle_bytes == sizeof(uint32_t) ? (uint32_t)argument : argument;
}

static inline word abi_handle_at(const void *handles, size_t index) {
    return abi.handle_bytes == sizeof(uint32_t) ? ((const uint32_t *)handles)[index]
                                                : ((const word *)handles)[index];
}

/* The type must be one that a call has accepted, as a bad one would end the job. */
int64_t abi_bytes(int64_t count, word type);

struct envelope {
    int64_t from, tag, bytes;
};

/* Of a receive or a probe that has finished. */
struct envelope abi_read_status(const void *status);
bool abi_is_cancelled(const void *status);
/* Whether the call failed only because the message that it took was too long. */
bool abi_is_truncation(int result);

#endif
