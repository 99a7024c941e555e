#include "analysis/loop/finder.h"

#include "analysis/loop/cut.h"
#include "analysis/loop/main_loop.h"
#include "analysis/loop/sequence_task.h"
#include "analysis/loop/steadiness.h"
#include "analysis/loop/step_ranges.h"
#include "analysis/pass/lacks.h"
#include "base/units.h"
#include "trace/read/identity.h"

enum {
    MOST_COMPARED_PROCESSES = 64,
    MOST_SEARCHED_LAUNCHES = 1 << 16, /* for a loop's longest kernel */
};

static void release(void *data) {
    struct found_steps *found = data;
    steps_free(&found->steps);
    array_free(&found->remarks);
    array_free(&found->others);
}

const struct section_type found_steps_section = {sizeof(struct found_steps), release};

const struct steps *profile_steps(const struct profile *profile) {
    static const struct steps none = {0};
    const struct found_steps *found = profile_find_section(profile, &found_steps_section);
    return found ? &found->steps : &none;
}

struct finder {
    struct pass *pass;
    struct sequence *sequence;
    struct found_steps *found;
    bool *marker_types; /* by id: what occurs once in each step; all false if nothing does */
};

/* Frees the text. */
static const char *keep(struct finder *finder, char *text) {
    const char *kept = profile_text(finder->pass->profile, text);
    free(text);
    return kept;
}

static const char *longest_kernel(struct finder *finder, const struct repeat *repeat) {
    struct sequence *sequence = finder->sequence;
    uint32_t type = sequence->forms.items[sequence_at(sequence, repeat->typical).form].type;
    int64_t longest_ns = -1;
    for (int64_t i = 0; i < min_i64(repeat->length, MOST_SEARCHED_LAUNCHES); i++) {
        struct launch launch = sequence_at(sequence, repeat->typical + i);
        const struct form *form = &sequence->forms.items[launch.form];
        if (form->is_kernel && launch.end_ns - launch.start_ns > longest_ns) {
            longest_ns = launch.end_ns - launch.start_ns;
            type = form->type;
        }
    }
    return profile_text(finder->pass->profile, names_short(finder->pass->names, 0, type));
}

static void add_other(struct finder *finder, const struct side_loop *loop) {
    const struct repeat *repeat = loop->step;
    int64_t start_ns = sequence_at(finder->sequence, repeat->first).start_ns;
    int64_t end_ns = sequence_at(finder->sequence, repeat->last).end_ns;
    array_push(&finder->found->others,
               (struct other_loop){repeat->pieces + 1, repeat->wall_ns, start_ns,
                                   max_i64(start_ns, end_ns), longest_kernel(finder, repeat),
                                   loop->is_trial});
}

/* Which level of a nest to call the step is a judgement, so the next one is named too. */
static void remark_on_inner(struct finder *finder, const struct repeat *inner) {
    int64_t rounds = (2 * inner->like_pieces + 1 + finder->found->steps.count) /
                     (2 * finder->found->steps.count);
    if (rounds >= 3)
        array_push(
            &finder->found->remarks,
            keep(finder, xasprintf("A step holds about %s repeats of %s.", units_count(rounds).text,
                                   units_duration(inner->wall_ns).text)));
}

static void remark_on_outer(struct finder *finder, const struct repeat *step,
                            const struct repeat *outer) {
    array_push(&finder->found->remarks,
               keep(finder,
                    xasprintf("They come in groups of %s%s, which take %s.",
                              outer->is_regular ? "" : "about ",
                              units_count(llround(repeat_period(outer) / repeat_period(step))).text,
                              units_duration(outer->wall_ns).text)));
}

static void cut_by_family(struct finder *finder, uint32_t row, const struct repeat *repeat) {
    struct pass *pass = finder->pass;
    for (uint32_t id = 1; id <= trace_counts(pass->trace)->types; id++)
        finder->marker_types[id] = trace_type_outline(pass->trace, id)->kind == EVENT_RANGE &&
                                   catalog_facts(pass->catalog, id)->row == row;
    step_ranges_cut(pass, finder->sequence, finder->marker_types, &finder->found->steps);
    finder->found->method =
        keep(finder, xasprintf("by the ranges \"%s\"", pass->catalog->rows.items[row].name));
    if (repeat && repeat_is_self_contained(repeat) && finder->found->steps.count)
        remark_on_inner(finder, repeat);
}

static void cut_by_launches(struct finder *finder, const struct found_loop *loop) {
    const struct run_info *run = trace_run(finder->pass->trace);
    enum edges edges = run->state == RUN_COMPLETE ? EDGES_OF_PROGRAM : EDGES_CUT_SHORT;
    if (sequence_window(finder->pass).is_set)
        edges = EDGES_OF_WINDOW;
    cut_by_repeat(finder->sequence, loop->step, edges, &finder->found->steps);
    if (finder->found->steps.count == 0)
        return;
    finder->found->method = finder->sequence->is_of_calls ? "by the MPI calls that repeat"
                                                          : "by the launches that repeat";
    array_for_each (form, &finder->sequence->forms)
        finder->marker_types[form->type] |=
            form->name == loop->step->marker || form->shape == loop->step->marker;
    if (loop->inner)
        remark_on_inner(finder, loop->inner);
    if (loop->outer)
        remark_on_outer(finder, loop->step, loop->outer);
}

static void find_unaided(struct finder *finder) {
    struct repeat_list repeats = repeats_find(finder->sequence);
    struct loop_choice choice = main_loop_choose(finder->sequence, &repeats);
    uint32_t row = 0;
    if (step_ranges_choose(finder->pass, finder->sequence, &choice.main, &row))
        cut_by_family(finder, row, choice.main.step);
    else if (choice.main.step)
        cut_by_launches(finder, &choice.main);
    array_for_each (other, &choice.others)
        add_other(finder, other);
    const char *no_loop = keep(finder, choice.no_loop);
    if (finder->found->steps.count == 0)
        finder->found->no_loop = no_loop ? no_loop : "The recording holds no whole step.";
    array_free(&choice.others);
    array_free(&repeats);
}

/* A pattern may match where the user did not expect it, so one match is named. */
static const char *first_marker_name(struct finder *finder) {
    uint32_t id = 1;
    while (!finder->marker_types[id])
        id++;
    return names_short(finder->pass->names, 0, id);
}

/* Ranges win where the pattern matches both ranges and GPU work. */
static bool find_by_marker(struct finder *finder, const char *marker, struct error *error) {
    struct pass *pass = finder->pass;
    struct resolved_scope *matching =
        scope_resolve(pass->trace, &(struct scope){.filter = marker}, NULL, error);
    if (!matching)
        return false;
    struct steps *steps = &finder->found->steps;
    for (int are_ranges = true; are_ranges >= 0 && steps->count == 0; are_ranges--) {
        for (uint32_t id = 1; id <= trace_counts(pass->trace)->types; id++) {
            enum event_kind kind = trace_type_outline(pass->trace, id)->kind;
            finder->marker_types[id] =
                (are_ranges || finder->sequence->is_of_calls ? kind == EVENT_RANGE
                                                             : event_is_gpu_work(kind)) &&
                scope_has_type(matching, id);
        }
        if (are_ranges)
            step_ranges_cut(pass, finder->sequence, finder->marker_types, steps);
        else
            cut_by_types(finder->sequence, finder->marker_types, steps);
        if (steps->count)
            finder->found->method = keep(finder, xasprintf("by the %s that match '%s', such as %s",
                                                           are_ranges ? "ranges" : "launches",
                                                           marker, first_marker_name(finder)));
    }
    bool ok = scope_ok(matching, error);
    resolved_scope_free(matching);
    if (!ok)
        return false;
    return steps->count ||
           fail(error, "--step-marker: no kernel, and no range that launches one, matches '%s'",
                marker);
}

static int64_t count_markers(struct finder *finder, uint32_t process) {
    const struct scope whole = scope_of_loop(&finder->pass->request.scope);
    struct scan_filter filter =
        scope_scan(&whole, LANE_BIT(LANE_STREAM) | LANE_BIT(LANE_RANGES) | LANE_BIT(LANE_SPANS));
    filter.process = process;
    filter.types = finder->marker_types;
    return scan_count(finder->pass->trace, &filter, NULL);
}

/* All ranks get the steps of one, which is right only if they take as many. */
static void compare_processes(struct finder *finder) {
    struct pass *pass = finder->pass;
    uint32_t lead = finder->sequence->process;
    int64_t own = UNKNOWN, fewest = INT64_MAX, most = 0;
    int compared = 0;
    for (uint32_t id = 1;
         id <= trace_counts(pass->trace)->processes && compared < MOST_COMPARED_PROCESSES; id++) {
        bool takes_part = finder->sequence->is_of_calls
                              ? process_is_rank(pass->trace, id)
                              : pass->process_extents[id].first_ns != UNKNOWN;
        if (id == lead || !takes_part)
            continue;
        own = compared++ ? own : count_markers(finder, lead);
        int64_t count = count_markers(finder, id);
        fewest = count ? min_i64(fewest, count) : fewest;
        most = max_i64(most, count);
    }
    if (compared == 0)
        return;
    char *label = process_label(pass->trace, lead);
    finder->found->method = keep(finder, xasprintf("%s on %s", finder->found->method, label));
    int64_t slack = 2 + own / 50, steps = finder->found->steps.count;
    if (own > 0 && most > 0 && (fewest < own - slack || most > own + slack))
        array_push(&finder->found->remarks,
                   keep(finder, xasprintf("The processes take from %s to %s steps; these are %s's.",
                                          units_count(llround((double)min_i64(fewest, own) /
                                                              (double)own * (double)steps))
                                              .text,
                                          units_count(llround((double)max_i64(most, own) /
                                                              (double)own * (double)steps))
                                              .text,
                                          label)));
    free(label);
}

/* A part that was cut at steps holds the stall before its first launch, which no launch shows. */
static void fit_to_part(struct steps *steps, const struct lack *part) {
    struct steps fitted = {0};
    struct step_cursor cursor = steps_from(steps, 0);
    steps_begin(&fitted, min_i64(steps_at(steps, 0).start_ns, part->start_ns));
    for (struct step step; steps_next(&cursor, &step);)
        steps_add(&fitted, step.number + 1 < steps->count ? step.end_ns
                                                          : max_i64(step.end_ns, part->end_ns));
    steps_free(steps);
    *steps = fitted;
}

static bool is_all_of_part(const struct pass *pass, const struct steps *steps) {
    const struct lack *part = &pass->profile->part;
    return pass->profile->is_part && part->count == steps->count && part->start_ns != UNKNOWN &&
           !pass->request.scope.step_marker;
}

/* NULL where there is nothing to search. */
static void *begin(struct pass *pass) {
    bool has_work = sequence_exists(pass->trace) || pass->request.scope.step_marker;
    return has_work && !pass->profile->run.has_no_timeline ? sequence_task_start(pass) : NULL;
}

static void free_state(void *state) {
    if (state)
        sequence_task_free(state);
}

static bool finish(struct pass *pass, void *state, struct error *error) {
    struct finder finder = {pass, .found = profile_section(pass->profile, &found_steps_section)};
    const char *marker = pass->request.scope.step_marker;
    if (!state)
        return true;
    finder.sequence = sequence_task_take(state, error);
    if (!finder.sequence)
        return false;
    finder.marker_types = xcalloc((size_t)trace_counts(pass->trace)->types + 1, sizeof(bool));
    bool ok = true;
    if (marker)
        ok = find_by_marker(&finder, marker, error);
    else
        find_unaided(&finder);
    if (finder.found->steps.count) {
        if (is_all_of_part(pass, &finder.found->steps))
            fit_to_part(&finder.found->steps, &pass->profile->part);
        finder.found->process = finder.sequence->process;
        finder.found->device = finder.sequence->device;
        for (enum unseen why = 0; why < UNSEEN_COUNT; why++)
            finder.found->steps.hidden[why] =
                lacks_hidden_time(&pass->profile->lacks, why, pass->trace, finder.found->process);
        steadiness_judge(&finder.found->steps);
        compare_processes(&finder);
    }
    ok = ok && sequence_ok(finder.sequence, error);
    sequence_free(finder.sequence);
    free(finder.marker_types);
    return ok;
}

void code_other_loop(struct codec *codec, struct other_loop *other) {
    code_amount(codec, &other->step_count);
    code_amount(codec, &other->step_ns);
    other->start_ns = code_number(codec, other->start_ns, -TRACE_MAX_TIME, TRACE_MAX_TIME);
    other->end_ns = code_number(codec, other->end_ns, other->start_ns, TRACE_MAX_TIME);
    code_text(codec, &other->kernel);
    other->is_trial = code_number(codec, other->is_trial, 0, 1);
}

static void code(struct codec *codec, struct profile *profile) {
    struct found_steps *found = profile_section(profile, &found_steps_section);
    code_steps(codec, &found->steps);
    code_id(codec, &found->process, 0, codec->counts->processes);
    code_id(codec, &found->device, 0, codec->counts->devices);
    if (found->steps.count)
        code_text(codec, &found->method);
    else
        code_optional_text(codec, &found->no_loop);
    CODE_LIST(codec, &found->remarks, code_text)
    CODE_LIST(codec, &found->others, code_other_loop)
}

const struct collector steps_collector = {
    .name = "steps",
    .version = 5,
    .detail = PROFILE_ON_REQUEST,
    .needs = {&lacks_collector},
    .begin = begin,
    .finish = finish,
    .free = free_state,
    .code = code,
};
