#include "analysis/collectors.h"

/* X(name) stands for `name_collector`. One that is stored inside the results of another comes
 * after that one. */
#define COLLECTORS(X)                                                                              \
    X(lacks)                                                                                       \
    X(rows)                                                                                        \
    X(totals)                                                                                      \
    X(launches)                                                                                    \
    X(timings)                                                                                     \
    X(projections)                                                                                 \
    X(time)                                                                                        \
    X(threads)                                                                                     \
    X(communication)                                                                               \
    X(first_use)                                                                                   \
    X(sensors)                                                                                     \
    X(findings)                                                                                    \
    X(steps)                                                                                       \
    X(loop)                                                                                        \
    X(step_rows)                                                                                   \
    X(gains)

#define DECLARE(name) extern const struct collector name##_collector;
#define POINT_AT(name) &name##_collector,

COLLECTORS(DECLARE)

const struct collector *collector_at(size_t index) {
    static const struct collector *const all[] = {COLLECTORS(POINT_AT)};
    return index < COUNT_OF(all) ? all[index] : NULL;
}
