/* Tells what kind of host code keeps the GPU idle, as far as advice depends on that. */
#ifndef ANALYSIS_PASS_IDLE_HABITS_H
#define ANALYSIS_PASS_IDLE_HABITS_H

#include "analysis/pass/advice.h"

/* `idle_ns` is the GPU's idle time in host code, and `causes` are its causes. Gives
 * TOPIC_DATA_LOADER, TOPIC_BEFORE_UPLOADS or TOPIC_DISPATCH; TOPIC_COUNT if none fits. */
enum topic idle_habit(struct pass *pass, const struct cause_list *causes, int64_t idle_ns);

#endif
