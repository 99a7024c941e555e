/* What the recorder does when its memory runs out. It must not end before the program, since a
 * launcher would then end the job, and its exit status must be the program's. */
#ifndef CAPTURE_LAST_RESORT_H
#define CAPTURE_LAST_RESORT_H

#include "base/alloc.h"
#include "capture/child.h"

/* Call it on the thread that attends to the child, once that runs. From then on, a failure to
 * allocate waits for the program's end, prints the line and exits as the program did. Other threads
 * go on meanwhile, so the spool is still written if only the conversion has failed. */
NEVER_NULL struct last_resort *last_resort_arm(struct child *child, const char *line);
/* The child is not looked at after this. */
void last_resort_note_end(struct last_resort *resort, int wait_status);
/* Once the line is no longer true. */
void last_resort_hush(struct last_resort *resort);
void last_resort_disarm(struct last_resort *resort); /* or NULL */

#endif
