/* Reads and caches events and their summaries, a chunk at a time. Internal to trace/read/. */
#ifndef TRACE_READ_CHUNKS_H
#define TRACE_READ_CHUNKS_H

#include "trace/read/state.h"

/* Up to CHUNK_EVENTS consecutive events of one track. */
struct chunk {
    int holders;
    int count;
    int64_t id;
    struct chunk_cache *cache; /* which knows of it for as long as it has holders */
    struct event events[];
};

/* What the table `chunk` says of one, so that it need not be read. */
struct chunk_summary {
    int64_t start_ns, reach_ns;
    int64_t least_correlation, most_correlation;
    struct unpacker types; /* see chunk_count_of_types */
};

NEVER_NULL struct chunk_cache *chunk_cache_new(const struct trace *trace);
void chunk_cache_free(struct chunk_cache *cache); /* it may be NULL */
/* `index` counts a track's chunks from 0. Release it when done. NULL on failure. */
struct chunk *chunk_hold(struct trace *trace, uint32_t track, int64_t index);
void chunk_release(struct chunk *chunk);
/* Valid until the next call. NULL on failure. */
const struct chunk_summary *chunk_summary(struct trace *trace, uint32_t track, int64_t index);
/* How many of the chunk's events have one of `types`, which is indexed by type id. */
int64_t chunk_count_of_types(struct trace *trace, const struct chunk_summary *summary,
                             const bool *types);

#endif
