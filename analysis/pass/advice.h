/* The advice of findings, in the terms of what the program is written with. */
#ifndef ANALYSIS_PASS_ADVICE_H
#define ANALYSIS_PASS_ADVICE_H

#include "analysis/pass/usage.h"

enum {
    SMALL_COPY_BYTES = 64000 /* below it, a copy's cost is mostly fixed */
};

enum topic {
    /* advice_on itself turns to the forms for a program that is compiled, or replays graphs. */
    TOPIC_LAUNCHES,
    TOPIC_LAUNCHES_COMPILED,
    TOPIC_LAUNCHES_GRAPHED,
    TOPIC_DISPATCH, /* host code, in many short gaps */
    TOPIC_DISPATCH_COMPILED,
    TOPIC_DISPATCH_GRAPHED,

    TOPIC_DATA_LOADER,
    TOPIC_BEFORE_UPLOADS, /* host code that may be making the input */
    TOPIC_FIRST_CALLS,
    TOPIC_WAITS,
    TOPIC_ALLOCATION,
    TOPIC_SMALL_READS,
    TOPIC_SMALL_UPLOADS,
    TOPIC_BLOCKING_READS,
    TOPIC_BLOCKING_UPLOADS,
    TOPIC_PAGEABLE_READS,
    TOPIC_PAGEABLE_UPLOADS,
    TOPIC_ROUND_TRIPS,
    TOPIC_MOSTLY_COPIES,
    TOPIC_MIGRATION,
    TOPIC_SMALL_GRID,
    TOPIC_SMALL_REDUCTION,
    TOPIC_BLOCK_SIZE,
    TOPIC_REGISTERS,
    TOPIC_MATRIX_PRODUCTS,
    TOPIC_CONVOLUTIONS,
    TOPIC_COUNT
};

/* These give static text: the framework's own line, or `general` where it has none. */
const char *advice_in(enum framework framework, enum topic topic, const char *general);
/* For the framework of the evidence. */
const char *advice_on(struct pass *pass, enum topic topic, struct evidence evidence,
                      const char *general);
/* The same where the evidence is a copy or its call. `reads` or `uploads` is the topic by its
 * direction, unless it is so small that only making fewer helps. */
const char *advice_on_copy(struct pass *pass, enum topic reads, enum topic uploads,
                           struct evidence evidence, const char *general);

#endif
