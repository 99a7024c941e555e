/* Finds a host whose messages move much more slowly than the others'. */
#ifndef ANALYSIS_COMM_LINKS_H
#define ANALYSIS_COMM_LINKS_H

#include "analysis/comm/comm.h"

/* A sentence about the messages that start in the range, or NULL. The caller frees it. */
char *links_find_slow(const struct comm *comm, int64_t from_ns, int64_t to_ns);

#endif
