#include "analysis/math/median.h"

#include "base/number.h"

#include <stdlib.h>

int64_t median_of(int64_t *values, size_t count) {
    if (count == 0)
        return 0;
    qsort(values, count, sizeof *values, lowest_i64_first);
    return values[count / 2];
}
