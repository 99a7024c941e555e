/* Puts rows into SQLite. Events go in on a second thread while the first sorts and indexes; the
 * index waits aside and goes in last, so that each table lies together in the file. */
#ifndef TRACE_WRITE_ROWS_H
#define TRACE_WRITE_ROWS_H

#include "base/buffer.h"
#include "trace/writer_state.h"

NEVER_NULL struct rows *rows_new(struct writer *writer, struct database *database);
/* Events must come in order of id. */
void rows_add_event(struct rows *rows, const struct event *event);
void rows_end_track(struct rows *rows);
void rows_add_tile(struct rows *rows, uint32_t track, int level, int64_t number,
                   const struct buffer *buckets);
bool rows_failed(const struct rows *rows);
/* Completes the tables `event`, `chunk` and `tile`, and frees `rows`. Failure is the writer's. */
void rows_finish(struct rows *rows, uint32_t track_count);

#endif
