/* Numbers a process's CUDA events, and finds the stream or event that a call names. */
#ifndef IMPORTERS_SPOOL_WAITS_H
#define IMPORTERS_SPOOL_WAITS_H

#include "importers/spool/state.h"

/* The latest stream that had this handle, or NULL. */
struct named_stream *spool_stream_with_handle(const struct spool_source *source, int64_t handle);

/* An event's id is that of its handle, so that a program which makes one for each use has few. One
 * that has taken over a handle, and is not yet recorded, has the id 0, which no record has. */
int64_t spool_event_id(struct spool_source *source, int64_t handle, bool records);

/* Takes a SPOOL_NAMING_CALL, and returns the attributes for its call. */
uint32_t spool_take_named(struct spool *spool, const struct spool_record *record);

#endif
