/* Gives the writer's ids for what a spool names, and adds its events. The functions that return a
 * lane give 0 once there are too many. */
#ifndef IMPORTERS_SPOOL_IDS_H
#define IMPORTERS_SPOOL_IDS_H

#include "importers/spool/state.h"

uint32_t spool_process(struct spool *spool, int64_t pid);
bool spool_knows_thread(const struct spool *spool, int64_t pid, int64_t tid);
int64_t spool_thread_key(uint32_t process, int64_t tid);
/* The pointer holds until the next thread is added. */
NEVER_NULL struct spool_thread *spool_thread(struct spool *spool, uint32_t process, int64_t tid);
uint32_t spool_host_lane(struct spool *spool, enum lane_kind kind, uint32_t process,
                         uint32_t thread, const char *name);
const struct spool_item *spool_find_device(const struct spool_source *source, int64_t ordinal);
uint32_t spool_device_lane(struct spool *spool, enum lane_kind kind, int64_t ordinal,
                           int64_t context, int64_t stream, const char *name);
/* A type with nothing but these. `detail` is a text id: an OpenACC location, or a domain. */
uint32_t spool_type(struct spool *spool, enum event_kind kind, enum event_style style,
                    const char *name, uint32_t detail);
const char *spool_text(const struct spool *spool, uint32_t id); /* NULL for 0 */
/* `start_ns` plus a duration from the file; UNKNOWN if that is impossible. */
int64_t spool_end_of(int64_t start_ns, int64_t duration_ns);
/* Those of the recording, whatever stretch is being imported. */
NEVER_NULL const struct spool_windows *spool_own_windows(const struct spool *spool);
void spool_add(struct spool *spool, const struct new_event *event);
/* Shortens an event to reach from the first window that it touches to the last, if any. */
void spool_add_clipped(struct spool *spool, struct new_event event);

#endif
