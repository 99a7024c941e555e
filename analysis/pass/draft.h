/* What the checks for findings share: how one is reported, and how its figures are worded. A check
 * also runs on a loop's steady steps, and these then give times and counts by the step. */
#ifndef ANALYSIS_PASS_DRAFT_H
#define ANALYSIS_PASS_DRAFT_H

#include "analysis/pass/collector.h"
#include "analysis/pass/symptom.h"
#include "base/units.h"

enum {
    LOOP_CALLS = 10,  /* fewer are no loop */
    MANY_CALLS = 100, /* launches or copies */
};

struct draft {
    const char *id, *title, *advice;
    struct symptom symptom;
    int64_t least_count; /* with fewer it is minor; 0 if it counts nothing */
    bool is_of_wall_time;
    bool is_told_otherwise; /* by other findings, so it is minor at any cost */
    bool names_its_code;    /* else the line of its evidence is added to the text */
    bool is_of_kernel;      /* which is its evidence */
    uint32_t process;       /* the one that it blames, or 0 */
};

/* Frees the text. */
void draft_report(struct pass *pass, const struct draft *draft, char *text);

NEVER_NULL const struct time_symptoms *draft_symptoms(struct pass *pass);
/* What a share is of: the steps, or else the active span. */
int64_t draft_span_ns(const struct pass *pass);
/* GPUs lose their time side by side, so the run loses what one of them does. */
struct symptom draft_per_gpu(const struct pass *pass, struct symptom symptom);
/* Those of the cause's row; all zero if it has none. */
NEVER_NULL const struct type_facts *draft_facts_of(struct pass *pass, const struct cause *cause);

/* "2.4 ms a step" where the profile is of steps, and otherwise the whole time. */
struct quantity draft_cost(const struct pass *pass, int64_t ns);
/* The bytes of `count` copies: of a step, or of all if draft_count gives them all. */
struct quantity draft_bytes(const struct pass *pass, int64_t count, int64_t bytes);
/* The profile keeps the texts of these. "1 copy", "2.5 copies", or "3 copies in 59 steps". */
const char *draft_count(struct pass *pass, int64_t count, const char *one, const char *many);
/* "The GPU", or "On average each GPU". */
const char *draft_gpu(const struct pass *pass);
/* To follow a sum: ", summed over 3 ranks", ", summed over both GPUs" or "". */
const char *draft_over_all(struct pass *pass);
/* The name of the call that is the symptom's evidence. */
const char *draft_call(struct pass *pass, const struct symptom *symptom);

#endif
