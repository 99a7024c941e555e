/* Sorts a run's types into rows (one name) and variants (one launch shape or spelling of it) as a
 * walk meets them, so that collectors can index arrays by row.
 *
 * A program may give each range a name of its own: "step 1", "step 2". Past MOST_RANGE_VARIANTS,
 * a row's further names are folded into one variant for each style, and share their facts. */
#ifndef ANALYSIS_PASS_CATALOG_H
#define ANALYSIS_PASS_CATALOG_H

#include "analysis/profile/profile.h"
#include "analysis/profile/short_names.h"
#include "base/map.h"

enum {
    MOST_RANGE_VARIANTS = 4096 /* of all rows together; but each row may have two */
};

struct type_facts {
    const struct event_type *type; /* of folded ranges, the first; of a mark, only an outline */
    enum event_kind kind;
    bool has_row;
    uint32_t row, variant; /* indexes into the catalog's lists */
    enum call_class call_class;
    enum overhead_class overhead_class;
    bool is_communication, is_framework_step;
};

struct catalog_row {
    uint32_t type; /* the first that was met */
    uint32_t variant_count;
    const char *name; /* canonical; in the profile's text */
    struct name_keys keys;
    bool communicates; /* of a kernel, whose launch shapes may be very many types */
    ARRAY(uint32_t) folded_types;
};

struct catalog_variant {
    uint32_t type; /* the first that was met */
    uint32_t row;
    bool is_folded;
    const struct type_facts *facts; /* of a folded one: those that its types share */
};

/* The lists grow whenever catalog_facts meets a new type. */
struct catalog {
    ARRAY(struct catalog_row) rows;
    ARRAY(struct catalog_variant) variants;
    bool has_openacc;
    bool lists_every_range; /* to be set before any type is met: nothing is then folded */

    struct trace *trace;
    struct profile *profile;
    struct resolved_scope *resolved;
    struct names *names;
    size_t range_variants;
    const struct type_facts **types;      /* by id; NULL until it is met */
    ARRAY(struct type_facts *) all_facts; /* owned */
    struct map facts_by_outline;          /* of marks and projections: an index in those, plus 1 */
    struct interner row_ids, variant_ids;
};

/* Its arguments must outlive it. What the scope's filter hides gets rows of its own. */
NEVER_NULL struct catalog *catalog_new(struct trace *trace, struct profile *profile,
                                       struct resolved_scope *resolved, struct names *names);
void catalog_free(struct catalog *catalog);
/* The pointer holds as long as the catalog. */
NEVER_NULL const struct type_facts *catalog_facts(struct catalog *catalog, uint32_t type);
/* The row's short name, in the profile's text. */
NEVER_NULL const char *catalog_short_name(struct catalog *catalog, uint32_t row);

#endif
