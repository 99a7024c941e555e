#include "analysis/profile/communication.h"

#include "analysis/math/sums.h"
#include "base/units.h"

int64_t communication_lost_ns(const struct communication *communication) {
    const struct lateness *lateness = &communication->lateness;
    return round_ns(percent_of(lateness->lost_ns, lateness->span_ns) / 100 *
                    (double)communication->span_ns);
}

int64_t comm_row_bandwidth(const struct comm_row *row) {
    if (row->rate == UNKNOWN || (row->volume == VOLUME_SHARES && row->group_size < 1))
        return UNKNOWN;
    return round_ns((double)row->rate * volume_factor(row->volume, row->group_size));
}

int64_t comm_row_bus_bandwidth(const struct comm_row *row) {
    int64_t bandwidth = comm_row_bandwidth(row);
    if (bandwidth == UNKNOWN || (row->volume != VOLUME_PLAIN && row->group_size < 1))
        return UNKNOWN;
    return round_ns((double)bandwidth * bus_factor(row->volume, row->group_size));
}

char *comm_row_size(const struct comm_row *row) {
    if (row->least_bytes == UNKNOWN)
        return NULL;
    return row->least_bytes == row->most_bytes
               ? xstrdup(units_bytes(row->most_bytes).text)
               : xasprintf("%s to %s", units_bytes(row->least_bytes).text,
                           units_bytes(row->most_bytes).text);
}

char *comm_row_title(const struct comm_row *row) {
    char *size = row->most_bytes > 0 ? comm_row_size(row) : NULL;
    char *title = size ? xasprintf("%s of %s", row->name, size) : xstrdup(row->name);
    free(size);
    return title;
}
