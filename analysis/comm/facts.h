/* What the file says of one call or kernel: the operations that it carries out. */
#ifndef ANALYSIS_COMM_FACTS_H
#define ANALYSIS_COMM_FACTS_H

#include "analysis/comm/comm.h"
#include "trace/message.h"

struct facts {
    uint32_t name, group; /* in the comm's `texts`; `group` may be 0 */
    struct operation operation;
    struct message message; /* without its texts. `bytes` is set */
};

struct facts_list {
    struct facts *items;
    size_t count, capacity;
};

/* `nccl_types` are those of NCCL's own ranges, or NULL. */
NEVER_NULL struct fact_reader *fact_reader_new(struct comm *comm, const bool *nccl_types);
void fact_reader_free(struct fact_reader *reader);
/* Call it before asking about a process's kernels. */
void fact_reader_begin(struct fact_reader *reader, uint32_t process);
/* An MPI call has one operation. A kernel has those of the NCCL calls that launched it, or one with
 * only the kernel's name. The list holds until the next call. */
const struct facts_list *facts_of(struct fact_reader *reader, const struct event *event);

#endif
