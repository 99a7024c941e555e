/* Asks the recorders of a run for a window, through the folder that they write to.
 *
 * A recorder with --on-demand makes the file "triggers" in its spool, which only its owner may
 * write. A trigger appends a request, and the recorder answers by adding to its windows. Network
 * file systems cache that a name is missing, and what stat says, for up to a minute, but check with
 * the server when a file is opened. So both files are there from the start, and opened afresh for
 * each look. */
#ifndef CAPTURE_TRIGGER_H
#define CAPTURE_TRIGGER_H

#include "base/error.h"

#include <stdint.h>

#define TRIGGER_DEFAULT_NS INT64_C(5000000000)

enum {
    /* From a request to its window: time for each recorder and process to learn of it. */
    TRIGGER_LEAD_NS = 750000000
};

struct trigger_request {
    int64_t from_ns; /* on the sender's clock, so that all ranks have the same window */
    int64_t duration_ns;
    uint64_t checksum; /* of the two */
};

struct trigger_outcome {
    int64_t ranks;
    int64_t left_ns; /* until the window closes, which may be an earlier and longer one */
};

/* Opens a window in the run, which is named as for any other command. With `waits` it returns once
 * all recorders have answered, which takes a quarter of a second, and fails if some have not after
 * three. Without, it returns at once, and does not notice that a job was killed. */
bool trigger_run(const char *run, int64_t duration_ns, bool waits, struct trigger_outcome *outcome,
                 struct error *error);

uint64_t trigger_checksum(const struct trigger_request *request);

#endif
