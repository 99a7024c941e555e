#include "analysis/diff/notes.h"

#include "analysis/explain/comm_prose.h"
#include "analysis/explain/ncu_metrics.h"
#include "base/text.h"
#include "base/units.h"

#include <string.h>

enum {
    LONGEST_QUOTE = 100
}; /* columns */

enum trait {
    TRAIT_GPU,
    TRAIT_DRIVER,
    TRAIT_TOOL,
    TRAIT_VERSION,
    TRAIT_OPTIONS,
    TRAIT_COMMAND,
    TRAIT_COUNT
};

static const char *const trait_names[TRAIT_COUNT] = {
    "GPU",         "driver", "recording tool", "version of the recording tool", "recording options",
    "command line"};

static const char *trait_of(const struct profile *profile, enum trait trait) {
    const struct run_info *run = &profile->run;
    const char *const values[TRAIT_COUNT] = {profile->gpus,     run->driver,  run->tool,
                                             run->tool_version, run->options, run->command};
    return values[trait];
}

/* What a file does not say is no difference. Tools word their versions and options differently. */
static bool differ(const struct profile *a, const struct profile *b, enum trait trait) {
    bool is_per_tool = trait == TRAIT_VERSION || trait == TRAIT_OPTIONS || trait == TRAIT_DRIVER;
    if (is_per_tool && !text_equal(a->run.tool, b->run.tool))
        return false;
    bool are_known = trait_of(a, trait) && trait_of(b, trait);
    return (are_known || trait == TRAIT_OPTIONS) &&
           !text_equal(trait_of(a, trait), trait_of(b, trait));
}

static void add_note(struct diff *diff, char *text) {
    const char *kept = diff_keep(diff, text);
    array_for_each (note, &diff->notes)
        if (*note == kept)
            return;
    array_push(&diff->notes, kept);
}

static void add_quoted(struct buffer *text, const char *value) {
    size_t size = value ? text_fit(value, LONGEST_QUOTE) : 0;
    if (value)
        buffer_printf(text, "\"%.*s%s\"", (int)size, value, value[size] ? "..." : "");
    else
        buffer_add_text(text, "none");
}

static void note_traits(struct diff *diff, const struct diff_request *request) {
    for (enum trait trait = 0; trait < TRAIT_COUNT; trait++) {
        if (differ(diff->first[SIDE_A], diff->first[SIDE_B], trait)) {
            struct buffer text = {0};
            buffer_printf(&text, "The runs differ in %s: ", trait_names[trait]);
            add_quoted(&text, trait_of(diff->first[SIDE_A], trait));
            buffer_add_text(&text, " in A, ");
            add_quoted(&text, trait_of(diff->first[SIDE_B], trait));
            buffer_add_text(&text, trait == TRAIT_TOOL
                                       ? " in B. Each tool adds its own overhead to host times."
                                       : " in B.");
            add_note(diff, buffer_take(&text));
        }
        for (size_t run = 0; run < request_runs(request); run++) {
            int side = request_side(request, run);
            if (differ(diff->first[side], request->profiles[run], trait))
                add_note(diff, xasprintf("The repeats of %c differ among themselves in %s.",
                                         'A' + side, trait_names[trait]));
        }
    }
}

static void note_side(struct diff *diff, const struct profile *profile, int side) {
    array_for_each (warning, &profile->warnings)
        add_note(diff, xasprintf("%c: %s", 'A' + side, *warning));
    array_for_each (note, &profile->folder_notes)
        add_note(diff, xasprintf("%c: %s", 'A' + side, *note));
    if (profile->run.exit_status != UNKNOWN && profile->run.exit_status != 0)
        add_note(diff, xasprintf("%c: the program exited with status %lld.", 'A' + side,
                                 (long long)profile->run.exit_status));
}

static void note_missing_times(struct diff *diff) {
    const struct run_info *a = &diff->first[SIDE_A]->run;
    const struct run_info *b = &diff->first[SIDE_B]->run;
    if (a->has_no_timeline != b->has_no_timeline)
        add_note(diff, xstrdup(measured_caveat));
    if (diff->has_timeline && !diff->first[SIDE_A]->scope.window.is_set &&
        (a->wall_is_guessed || b->wall_is_guessed)) {
        const char *one = a->wall_is_guessed ? "A's" : "B's";
        add_note(
            diff,
            xasprintf("%s wall time spans the recorded events, and is not the program's run time.",
                      a->wall_is_guessed && b->wall_is_guessed ? "Each" : one));
    }
}

static bool is_by_own_clocks(const struct profile *profile) {
    return profile->ranks.count && profile->communication.matching.matched == 0;
}

void diff_write_notes(struct diff *diff, const struct diff_request *request) {
    note_traits(diff, request);
    size_t ranks[] = {diff->first[SIDE_A]->ranks.count, diff->first[SIDE_B]->ranks.count};
    if (ranks[SIDE_A] != ranks[SIDE_B])
        add_note(diff,
                 xasprintf("The runs differ in ranks: %zu in A, %zu in B.",
                           ranks[SIDE_A] ? ranks[SIDE_A] : 1, ranks[SIDE_B] ? ranks[SIDE_B] : 1));
    for (size_t run = 0; run < request_runs(request); run++)
        note_side(diff, request->profiles[run], request_side(request, run));
    for (int side = 0; side < SIDE_COUNT; side++) {
        const struct communication *communication = &diff->first[side]->communication;
        char *matching = matching_unmatched(&communication->matching) && !request->is_within_run
                             ? comm_matching_text(communication)
                             : NULL;
        if (matching)
            add_note(diff, xasprintf("%c: %s", 'A' + side, matching));
        free(matching);
    }
    if (is_by_own_clocks(diff->first[SIDE_A]) || is_by_own_clocks(diff->first[SIDE_B]))
        add_note(diff, xstrdup(comm_clock_caveat));
    note_missing_times(diff);
    if (request->is_within_run)
        return;
    if (request_runs(request) == 2 && diff->first[SIDE_A]->scope.window.is_set)
        add_note(diff, xstrdup("With one window a side, the spread between windows is unknown."));
    else if (request_runs(request) == 2)
        add_note(diff,
                 xstrdup("With one run a side, the spread between runs is unknown. To measure it: "
                         "cuview diff A1 A2 A3 --vs B1 B2 B3"));
    else
        add_note(
            diff,
            xasprintf("Counts and totals are means of %zu run%s of A and %zu of B; medians are "
                      "approximate, as medians of each run's. Findings are the first runs'.",
                      request->run_count[SIDE_A], request->run_count[SIDE_A] == 1 ? "" : "s",
                      request->run_count[SIDE_B]));
}

static int64_t cost_of(const struct finding *finding) {
    return finding_stake_ns(finding);
}

static void add_cost(struct buffer *text, const struct finding *finding) {
    if (!finding) {
        buffer_add_text(text, "none");
        return;
    }
    buffer_add_text(text, units_duration(cost_of(finding)).text);
    if (finding->step_cost_ns != UNKNOWN)
        buffer_add_text(text, " a step");
    else if (finding->count != UNKNOWN)
        buffer_printf(text, " (%s time%s)", units_count(finding->count).text,
                      plural_s(finding->count));
}

static const struct finding_list *findings_of(const struct diff *diff, int side) {
    return diff->step ? &diff->first[side]->loop->findings : &diff->first[side]->findings;
}

/* The side's finding that is of the same kind, and like it either of steps or of the whole run. */
static const struct finding *counterpart(const struct diff *diff, int side,
                                         const struct finding *finding, bool *is_shown) {
    const struct profile *profile = diff->first[side];
    bool is_of_steps = finding->step_cost_ns != UNKNOWN;
    const struct finding *found = finding_by_id(findings_of(diff, side), finding->id);
    *is_shown = found && (found->step_cost_ns != UNKNOWN) == is_of_steps;
    if (*is_shown)
        return found;
    found = is_of_steps ? NULL : finding_by_id(&profile->findings, finding->id);
    return found ? found
                 : finding_by_id(is_of_steps ? &profile->loop->steady->minor_findings
                                             : &profile->minor_findings,
                                 finding->id);
}

/* One that is shown on one side only has often merely crossed the line at which findings are shown.
 * It is fixed once under a tenth is left, and new only if A had next to none. */
static enum finding_fate fate_of(const struct finding *const of[SIDE_COUNT],
                                 const bool shown[SIDE_COUNT]) {
    if (shown[SIDE_A] && shown[SIDE_B])
        return FINDING_REMAINS;
    int side = shown[SIDE_A] ? SIDE_A : SIDE_B;
    if (of[!side] && cost_of(of[!side]) > cost_of(of[side]) / (side == SIDE_A ? 10 : 100))
        return FINDING_REMAINS;
    return shown[SIDE_A] ? FINDING_FIXED : FINDING_NEW;
}

static void add_finding(struct diff *diff, const struct finding *finding) {
    struct diff_finding entry = {0};
    bool shown[SIDE_COUNT];
    for (int side = 0; side < SIDE_COUNT; side++)
        entry.of[side] = counterpart(diff, side, finding, &shown[side]);
    entry.fate = fate_of(entry.of, shown);
    struct buffer text = {0};
    buffer_printf(&text, "%s: ", finding->title);
    add_cost(&text, entry.of[SIDE_A]);
    buffer_add_text(&text, ", now ");
    add_cost(&text, entry.of[SIDE_B]);
    entry.text = diff_keep(diff, buffer_take(&text));
    array_push(&diff->findings, entry);
}

static int64_t stake_of(const struct diff_finding *finding) {
    const struct finding *const *of = finding->of;
    return max_i64(of[SIDE_A] ? cost_of(of[SIDE_A]) : 0, of[SIDE_B] ? cost_of(of[SIDE_B]) : 0);
}

static int compare_findings(const void *left, const void *right) {
    const struct diff_finding *a = left;
    const struct diff_finding *b = right;
    int order = compare_i64(diff_finding_is_of_steps(b), diff_finding_is_of_steps(a));
    order = order ? order : compare_i64(a->fate, b->fate);
    order = order ? order : compare_i64(stake_of(b), stake_of(a));
    return order ? order : strcmp(a->text, b->text);
}

void diff_compare_findings(struct diff *diff) {
    if (diff->first[SIDE_A]->run.has_no_timeline != diff->first[SIDE_B]->run.has_no_timeline)
        return; /* most could not be found in one of them */
    array_for_each (finding, findings_of(diff, SIDE_A))
        add_finding(diff, finding);
    array_for_each (finding, findings_of(diff, SIDE_B)) {
        bool is_in_a = false;
        counterpart(diff, SIDE_A, finding, &is_in_a);
        if (!is_in_a)
            add_finding(diff, finding);
    }
    array_sort(&diff->findings, compare_findings);
}
