/* Reads the sensors of the GPUs that the program uses. It does so on a thread of its own, as a call
 * to the driver may take long, or never return. */
#ifndef CAPTURE_SENSORS_H
#define CAPTURE_SENSORS_H

#include "capture/inject/output.h"
#include "importers/spool/windows.h"

struct sensors;

/* Makes the file in which processes name their GPUs, so call it before the program starts. Of the
 * recorders on one machine that give the same `job`, only one reads each GPU; it is NULL for a lone
 * recorder. Nothing is read before the first sensors_want. NULL if that file or the thread cannot
 * be made, which the other functions accept. */
struct sensors *sensors_start(const char *spool, const char *job);
/* Sets the stretch of time to read in, in place of the last. */
void sensors_want(struct sensors *sensors, struct spool_window window);
/* Writes what has been read. */
void sensors_step(struct sensors *sensors, struct spool_output *output);
/* Takes the last readings, writes them and frees it. */
void sensors_finish(struct sensors *sensors, int64_t end_ns, struct spool_output *output);

#endif
