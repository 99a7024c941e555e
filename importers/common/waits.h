/* CUPTI describes a wait or an event's record in one row, and its call in another. This joins them
 * by process and correlation, in bounded memory, for the tools that keep CUPTI's rows. */
#ifndef IMPORTERS_COMMON_WAITS_H
#define IMPORTERS_COMMON_WAITS_H

#include "trace/dependency.h"
#include "trace/write/writer.h"

NEVER_NULL struct waits *waits_new(struct writer *writer);
void waits_free(struct waits *waits);

/* Whether calls of this name wait, query or record an event, and so are to be held. */
bool waits_concern(const char *call_name);
void waits_hold_call(struct waits *waits, const struct new_event *call);

/* From CUPTI's ids, of which those that name nothing are passed over. */
void waits_add_target(struct waits *waits, uint32_t process, int64_t correlation, int64_t context,
                      int64_t stream, int64_t event);
/* An EVENT_RECORD. With a start of UNKNOWN it stands where its call began, and is left out if there
 * is no such call. The same record may be given several times. */
void waits_add_record(struct waits *waits, const struct new_event *record);

typedef void waits_event_fn(void *context, const struct new_event *event);
/* Gives `add` the records and the calls. A call with a target has that as its only attributes. */
bool waits_release(struct waits *waits, waits_event_fn *add, void *context,
                   const struct progress *progress, struct error *error);

#endif
