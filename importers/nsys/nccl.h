/* Reads the payloads of NCCL's NVTX ranges, which an export holds only with --include-blobs. */
#ifndef IMPORTERS_NSYS_NCCL_H
#define IMPORTERS_NSYS_NCCL_H

#include "importers/common/messages.h"
#include "importers/nsys/state.h"

/* A zeroed one with `nsys` is ready. */
struct nsys_nccl {
    struct nsys *nsys;
    struct map places; /* by pid: 1 more than the index in `groups` */
    ARRAY(struct nccl_groups) groups;
    struct message_cache attributes;
    bool has_ranges, has_payloads;
};

/* Call it before the ranges are read: a communicator may tell its size only as it is destroyed. */
void nsys_nccl_read_groups(struct nsys_nccl *nccl);
/* Gives one of NCCL's ranges its bytes and attributes. `blob` is its binaryData, or NULL. */
void nsys_nccl_describe(struct nsys_nccl *nccl, int64_t pid, sqlite3_value *blob,
                        struct new_event *event);
/* Says how to get the sizes if there were none, and frees all. */
void nsys_nccl_finish(struct nsys_nccl *nccl);

#endif
