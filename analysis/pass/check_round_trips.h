/* The finding about data that seems to go to the host and back in every step. A trace holds no
 * addresses, so it goes by the sizes and the order of the copies. */
#ifndef ANALYSIS_PASS_CHECK_ROUND_TRIPS_H
#define ANALYSIS_PASS_CHECK_ROUND_TRIPS_H

#include "analysis/pass/collector.h"

/* It finds nothing unless the profile is of steps, whose copies it then reads again. */
void check_round_trips(struct pass *pass);

#endif
