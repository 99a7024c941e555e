/* Drops the records that a stretch of time does not need. What is left gives the importer the same
 * events in that stretch as the whole file would. */
#ifndef IMPORTERS_SPOOL_TRIM_H
#define IMPORTERS_SPOOL_TRIM_H

#include "importers/spool/kept.h"
#include "importers/spool/windows.h"

/* Both times only ever rise. What comes after `to_ns` is needed by a later stretch. */
struct trim_stretch {
    int64_t from_ns, to_ns;
    const struct spool_windows *windows;
};

/* Whether it needs something of those times that counts only inside the windows. */
bool trim_needs(const struct trim_stretch *stretch, int64_t start_ns, int64_t end_ns);
void trim_records(struct kept_records *kept, const struct trim_stretch *stretch);

#endif
