/* Follows the spools of a job as they grow. It reads each chunk once, and holds only what the
 * newest stretch of time needs, so neither its time nor its memory grows with the job. */
#ifndef IMPORTERS_SPOOL_TAIL_H
#define IMPORTERS_SPOOL_TAIL_H

#include "base/progress.h"
#include "trace/write/writer.h"

/* The stretch holds about `most_records`, of all the spools together. */
NEVER_NULL struct tail *tail_new(size_t most_records);
void tail_free(struct tail *tail);
/* The same folder twice is one spool. */
void tail_add_spool(struct tail *tail, const char *folder);
size_t tail_spool_count(const struct tail *tail);
/* Its number, from 0; the count if it is not followed. */
size_t tail_find_spool(const struct tail *tail, const char *folder);

/* Reads what is new, unless no recorder is at work. A cancelled call can be resumed. */
bool tail_read(struct tail *tail, const struct progress *progress, struct error *error);
bool tail_is_live(const struct tail *tail);
/* Whether the spools are too large, so far, to be imported whole at each refresh. */
bool tail_is_long(const struct tail *tail);
/* The wall clock at time 0 of the whole run. */
int64_t tail_origin_ns(const struct tail *tail);

/* Gives the writer one spool's part of the stretch, as a run that starts where the stretch does.
 * Events that overlap the stretch are whole, but for thread states. */
bool tail_import(struct tail *tail, size_t number, struct writer *writer,
                 const struct progress *progress, struct error *error);
/* Once the writer holds every part: tells it where the whole run's GPU work begins and ends. */
void tail_note_active_span(const struct tail *tail, struct writer *writer);

#endif
