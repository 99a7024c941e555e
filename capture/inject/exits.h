/* Gets the last records written on each way out of a process that can be seen. */
#ifndef CAPTURE_INJECT_EXITS_H
#define CAPTURE_INJECT_EXITS_H

/* Call it once. Forked children inherit what it sets up. */
void exits_watch(void);

#endif
