/* A thread that looks at where the Python threads that call CUDA are. By default it looks only at
 * one that has made no call for a while, which is what leaves a GPU idle. With samples, it always
 * does. The threads are never stopped or signalled. */
#ifndef CAPTURE_INJECT_WATCHER_H
#define CAPTURE_INJECT_WATCHER_H

#include <stdint.h>

/* Both are for the calling thread, around each call that has a stack. `python` is its state, or 0.
 */
void watcher_enter_call(uintptr_t python);
void watcher_leave_call(void);
/* With samples, has the calling thread looked at though it may never call CUDA. */
void watcher_sample(uintptr_t python);

#endif
