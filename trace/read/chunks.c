/* Reads events a chunk at a time, checks them, and keeps the latest chunks. */
#include "trace/read/chunks.h"

#include "trace/sqlite/read_pages.h"

enum {
    /* A walk in time order follows the links of every process in turn: to a call, and from that to
     * a range. If those chunks do not all stay, each link costs the reading of a chunk. */
    CHUNKS_A_PROCESS = 2,
    SPARE_CHUNKS = 1024, /* 14 MB */
    SUMMARIES_A_BLOCK = 64,
    CACHED_SUMMARY_BLOCKS = 61,
};

struct summary_block {
    int64_t first_id; /* 0 while empty */
    size_t count;
    struct chunk_summary summaries[SUMMARIES_A_BLOCK];
    size_t type_bytes_end[SUMMARIES_A_BLOCK];
    struct buffer type_bytes;
};

struct chunk_cache {
    struct chunk **latest; /* held; a ring of those that were read last */
    size_t latest_count, next_place;
    struct map by_id;        /* the address of every chunk that has a holder, such as a scan */
    struct chunk *last_used; /* by trace_event */
    struct summary_block *blocks[CACHED_SUMMARY_BLOCKS];
};

struct chunk_cache *chunk_cache_new(const struct trace *trace) {
    struct chunk_cache *cache = xcalloc(1, sizeof *cache);
    cache->latest_count = SPARE_CHUNKS + CHUNKS_A_PROCESS * (size_t)trace->counts.processes;
    cache->latest = (struct chunk **)xcalloc(cache->latest_count, sizeof(struct chunk *));
    return cache;
}

void chunk_release(struct chunk *chunk) {
    if (!chunk || --chunk->holders > 0)
        return;
    map_remove(&chunk->cache->by_id, chunk->id);
    free(chunk);
}

void chunk_cache_free(struct chunk_cache *cache) {
    if (!cache)
        return;
    for (size_t i = 0; i < cache->latest_count; i++)
        chunk_release(cache->latest[i]);
    free((void *)cache->latest);
    chunk_release(cache->last_used);
    for (size_t i = 0; i < CACHED_SUMMARY_BLOCKS; i++) {
        if (cache->blocks[i])
            buffer_free(&cache->blocks[i]->type_bytes);
        free(cache->blocks[i]);
    }
    map_free(&cache->by_id);
    free(cache);
}

/* Links only point back, so following them always ends. */
static bool events_are_valid(const struct trace *trace, uint32_t track_id,
                             const struct chunk *chunk) {
    const struct track *track = trace_track(trace, track_id);
    int64_t earliest_ns = track->start_ns;
    for (const struct event *event = chunk->events; event < chunk->events + chunk->count; event++) {
        if (event->track != track_id || event->start_ns < earliest_ns ||
            event->end_ns < event->start_ns || event->type < 1 ||
            event->type > trace->counts.types || event->link < 0 || event->link >= event->id)
            return false;
        earliest_ns = event->end_ns;
    }
    return earliest_ns <= track->end_ns;
}

static struct chunk *read_chunk(struct trace *trace, uint32_t track_id, int64_t index) {
    const struct track *track = trace_track(trace, track_id);
    int count = (int)min_i64(CHUNK_EVENTS, track->count - index * CHUNK_EVENTS);
    struct chunk *chunk = xmalloc(sizeof *chunk + (size_t)count * sizeof(struct event));
    *chunk = (struct chunk){.holders = 1, .count = count};
    if (!trace->error.message &&
        pages_read_events(trace->database, &trace->event_table,
                          track->first_id + index * CHUNK_EVENTS, count, chunk->events,
                          &trace->error) &&
        events_are_valid(trace, track_id, chunk))
        return chunk;
    trace_damaged(trace, "event");
    free(chunk);
    return NULL;
}

static struct chunk *cached_chunk(const struct chunk_cache *cache, int64_t id) {
    const int64_t *address = map_find(&cache->by_id, id);
    return address ? (struct chunk *)(intptr_t)*address : NULL;
}

static void keep_chunk(struct chunk_cache *cache, int64_t id, struct chunk *chunk) {
    struct chunk **place = &cache->latest[cache->next_place++ % cache->latest_count];
    chunk_release(*place);
    *place = chunk;
    chunk->id = id;
    chunk->cache = cache;
    *map_put(&cache->by_id, id) = (int64_t)(intptr_t)chunk;
}

struct chunk *chunk_hold(struct trace *trace, uint32_t track, int64_t index) {
    int64_t id = trace_track(trace, track)->first_chunk + index;
    struct chunk *chunk = cached_chunk(trace->cache, id);
    if (!chunk && (chunk = read_chunk(trace, track, index)))
        keep_chunk(trace->cache, id, chunk);
    if (chunk)
        chunk->holders++;
    return chunk;
}

static uint32_t track_of_event(const struct trace *trace, int64_t id) {
    const uint32_t *tracks = trace->tracks_with_events.items;
    size_t low = 0, high = trace->tracks_with_events.count - 1;
    while (low < high) {
        size_t middle = (low + high + 1) / 2;
        if (trace_track(trace, tracks[middle])->first_id <= id)
            low = middle;
        else
            high = middle - 1;
    }
    return tracks[low];
}

bool trace_event(struct trace *trace, int64_t id, struct event *event) {
    if (id < 1 || id > trace->counts.events)
        return false;
    struct chunk *chunk = trace->cache->last_used;
    if (!chunk || id < chunk->events[0].id || id >= chunk->events[0].id + chunk->count) {
        uint32_t track = track_of_event(trace, id);
        chunk_release(chunk);
        chunk = chunk_hold(trace, track, (id - trace_track(trace, track)->first_id) / CHUNK_EVENTS);
        trace->cache->last_used = chunk;
    }
    if (chunk)
        *event = chunk->events[id - chunk->events[0].id];
    return chunk != NULL;
}

static bool keep_id(void *context, sqlite3_value **values) {
    *(int64_t *)context = database_int(values[0]);
    return false;
}

/* The first chunk that reaches past the time; -1 on failure. */
static int64_t chunk_reaching(struct trace *trace, uint32_t track_id, int64_t time_ns) {
    const struct track *track = trace_track(trace, track_id);
    int64_t count = track_chunk_count(track), id = track->first_chunk + count - 1;
    if (count == 1)
        return 0;
    if (!trace_read_rows(trace, FIND_CHUNK, "id",
                         "FROM chunk INDEXED BY chunk_by_time WHERE track = ? AND reach_ns > ?",
                         (int64_t[MOST_ARGUMENTS]){track_id, time_ns}, keep_id, &id))
        return -1;
    if (id >= track->first_chunk && id < track->first_chunk + count)
        return id - track->first_chunk;
    trace_damaged(trace, "chunk");
    return -1;
}

int64_t trace_seek(struct trace *trace, uint32_t track_id, int64_t time_ns) {
    const struct track *track = trace_track(trace, track_id);
    if (time_ns <= track->start_ns && track->first_id)
        return track->first_id;
    bool may_have = track->first_id && time_ns <= track->end_ns;
    int64_t index = may_have ? chunk_reaching(trace, track_id, time_ns) : -1;
    struct chunk *chunk = index >= 0 ? chunk_hold(trace, track_id, index) : NULL;
    if (!chunk)
        return track->first_id + track->count;
    int low = 0, high = chunk->count;
    while (low < high) {
        int middle = (low + high) / 2;
        if (event_reach(&chunk->events[middle]) > time_ns)
            high = middle;
        else
            low = middle + 1;
    }
    int64_t id = chunk->events[0].id + low;
    chunk_release(chunk);
    return id;
}

static bool read_summary(void *context, sqlite3_value **values) {
    struct summary_block *block = context;
    if (block->count == SUMMARIES_A_BLOCK ||
        database_int(values[0]) != block->first_id + (int64_t)block->count)
        return false;
    block->summaries[block->count] = (struct chunk_summary){
        .start_ns = database_int(values[1]),
        .reach_ns = database_int(values[2]),
        .least_correlation = database_int(values[3]),
        .most_correlation = database_int(values[4]),
    };
    const void *types = sqlite3_value_blob(values[5]);
    buffer_add(&block->type_bytes, types, (size_t)sqlite3_value_bytes(values[5]));
    block->type_bytes_end[block->count++] = block->type_bytes.size;
    return true;
}

static void read_summaries(struct trace *trace, struct summary_block *block, int64_t first_id) {
    block->first_id = first_id;
    block->count = 0;
    buffer_truncate(&block->type_bytes, 0);
    trace_read_rows(
        trace, READ_SUMMARIES, "id, start_ns, reach_ns, least_correlation, most_correlation, types",
        "FROM chunk WHERE id >= ? AND id < ?",
        (int64_t[MOST_ARGUMENTS]){first_id, first_id + SUMMARIES_A_BLOCK}, read_summary, block);
    for (size_t i = 0, from = 0; i < block->count; from = block->type_bytes_end[i++])
        block->summaries[i].types =
            unpacker_of(block->type_bytes.data + from, block->type_bytes_end[i] - from);
}

const struct chunk_summary *chunk_summary(struct trace *trace, uint32_t track, int64_t index) {
    int64_t before = trace_track(trace, track)->first_chunk + index - 1;
    size_t place = (size_t)(before % SUMMARIES_A_BLOCK);
    struct summary_block **block =
        &trace->cache->blocks[before / SUMMARIES_A_BLOCK % CACHED_SUMMARY_BLOCKS];
    if (!*block)
        *block = xcalloc(1, sizeof **block);
    if ((*block)->first_id != before - (int64_t)place + 1)
        read_summaries(trace, *block, before - (int64_t)place + 1);
    if (place < (*block)->count)
        return &(*block)->summaries[place];
    trace_damaged(trace, "chunk");
    return NULL;
}

int64_t chunk_count_of_types(struct trace *trace, const struct chunk_summary *summary,
                             const bool *types) {
    struct unpacker list = summary->types;
    int64_t type = 0, total = 0;
    while (list.next < list.end) {
        int64_t step = unpack_int(&list), count = unpack_int(&list);
        if (step < 1 || step > trace->counts.types - type || count < 1 || count > CHUNK_EVENTS)
            return trace_damaged(trace, "chunk");
        type += step;
        total += types[type] ? count : 0;
    }
    return total;
}
