#include "analysis/profile/lacks.h"

#include "base/units.h"

#include <string.h>

const char *lack_key(enum note_code code) {
    static const char *const keys[NOTE_CODE_COUNT] = {
        [NOTE_CUT_SHORT] = "cut_short",
        [NOTE_RECORDS_DROPPED] = "records_dropped",
        [NOTE_GPU_NOT_TRACED] = "gpu_not_traced",
        [NOTE_EVENTS_LEFT_OUT] = "events_left_out",
        [NOTE_LAUNCHES_UNRECORDED] = "launches_unrecorded",
        [NOTE_RANKS_MISSING] = "ranks_missing",
        [NOTE_TIME_NOT_RECORDED] = "time_not_recorded",
        [NOTE_GPU_NOT_UNDERSTOOD] = "gpu_not_understood",
        [NOTE_TIMES_DOUBTFUL] = "times_doubtful",
        [NOTE_SAMPLES_DROPPED] = "samples_dropped",
    };
    return keys[code];
}

const struct run_lack *lacks_find(const struct lack_list *lacks, enum note_code code) {
    array_for_each (lack, lacks)
        if (lack->code == code && !lack->is_normal)
            return lack;
    return NULL;
}

/* A note's stretch with one end unknown reaches the run's own start or end. */
static struct lack with_both_ends(struct lack lack, int64_t wall_ns) {
    if (lack.start_ns == UNKNOWN && lack.end_ns != UNKNOWN)
        lack.start_ns = min_i64(lack.end_ns, 0);
    else if (lack.start_ns != UNKNOWN && lack.end_ns == UNKNOWN)
        lack.end_ns = max_i64(lack.start_ns, wall_ns);
    return lack;
}

static void add_lacks_of_state(const struct run_info *run, bool may_grow, struct interner *text,
                               struct lack_list *lacks) {
    struct run_lack cut = {NOTE_CUT_SHORT, lack_of(UNKNOWN)};
    if (run->state == RUN_LIVE && may_grow)
        cut.text = "The recording is still in progress.";
    else if (run->state == RUN_CUT_SHORT && !lacks_find(lacks, NOTE_CUT_SHORT))
        cut.text = "The recording was cut short: its end is missing.";
    if (cut.text)
        array_push(lacks, cut);
    if (run->dropped_records <= 0 || lacks_find(lacks, NOTE_RECORDS_DROPPED) ||
        lacks_find(lacks, NOTE_SAMPLES_DROPPED))
        return;
    char *sentence = xasprintf("%s records were dropped, so counts and totals are too low.",
                               units_count(run->dropped_records).text);
    array_push(lacks, (struct run_lack){NOTE_RECORDS_DROPPED, lack_of(run->dropped_records),
                                        .text = interner_keep(text, sentence)});
    free(sentence);
}

void lacks_of_notes(const struct trace *trace, bool may_grow, struct interner *text,
                    struct lack_list *lacks) {
    const struct run_info *run = trace_run(trace);
    for (uint32_t id = 1; id <= trace_counts(trace)->notes; id++) {
        const struct note *note = trace_note(trace, id);
        if (lack_key(note->code))
            array_push(lacks,
                       (struct run_lack){note->code, with_both_ends(note->lack, run->wall_ns),
                                         .is_normal = note->level == NOTE_INFO,
                                         .text = interner_keep(text, note->text)});
    }
    add_lacks_of_state(run, may_grow, text, lacks);
    lacks_sort(lacks);
}

static int by_place(const void *left, const void *right) {
    const struct run_lack *a = left, *b = right;
    int order = compare_i64(a->size.start_ns, b->size.start_ns);
    order = order ? order : compare_i64(a->code, b->code);
    order = order ? order : compare_i64(a->size.rank, b->size.rank);
    order = order ? order : compare_i64(a->process, b->process);
    return order ? order : strcmp(a->text, b->text);
}

void lacks_sort(struct lack_list *lacks) {
    array_sort(lacks, by_place);
}

static void add_once(struct warning_list *warnings, struct interner *seen, const char *sentence) {
    bool is_new;
    intern(seen, sentence, strlen(sentence), &is_new);
    if (is_new)
        array_push(warnings, sentence);
}

void lacks_list_warnings(const struct trace *trace, const struct lack_list *lacks,
                         struct interner *text, struct warning_list *warnings) {
    struct interner seen = {0};
    warnings->count = 0;
    for (uint32_t id = 1; id <= trace_counts(trace)->notes; id++)
        if (trace_note(trace, id)->level == NOTE_WARNING)
            add_once(warnings, &seen, interner_keep(text, trace_note(trace, id)->text));
    array_for_each (lack, lacks)
        if (!lack->is_normal)
            add_once(warnings, &seen, lack->text);
    interner_free(&seen);
}

enum unseen lack_hides(const struct run_lack *lack) {
    if (lack->size.start_ns == UNKNOWN)
        return UNSEEN_COUNT;
    if (lack->code == NOTE_TIME_NOT_RECORDED)
        return UNSEEN_NOT_RECORDED;
    return lack->code == NOTE_LAUNCHES_UNRECORDED && !lack->is_normal ? UNSEEN_LOST_WORK
                                                                      : UNSEEN_COUNT;
}

bool lack_concerns(const struct run_lack *lack, const struct trace *trace, uint32_t process) {
    if (lack->process)
        return lack->process == process;
    return lack->size.rank == UNKNOWN || lack->size.rank == trace_process(trace, process)->rank;
}

struct stretches lacks_hidden_time(const struct lack_list *lacks, enum unseen why,
                                   const struct trace *trace, uint32_t process) {
    struct stretches hidden = {0};
    array_for_each (lack, lacks)
        if (lack_hides(lack) == why && (!process || lack_concerns(lack, trace, process)))
            stretches_add(&hidden, lack->size.start_ns, lack->size.end_ns);
    return hidden;
}

int64_t lacks_hidden_ns(const struct lack_list *lacks, enum unseen why, const struct trace *trace,
                        uint32_t process, int64_t from_ns, int64_t to_ns) {
    struct stretches hidden = lacks_hidden_time(lacks, why, trace, process);
    int64_t ns = stretches_overlap(&hidden, from_ns, to_ns);
    array_free(&hidden);
    return ns;
}

int64_t lacks_recorded_ns(const struct lack_list *lacks, int64_t from_ns, int64_t to_ns) {
    if (to_ns <= from_ns)
        return 0;
    return to_ns - from_ns - lacks_hidden_ns(lacks, UNSEEN_NOT_RECORDED, NULL, 0, from_ns, to_ns);
}

const char *lacks_doubt_idleness(const struct lack_list *lacks, const struct trace *trace,
                                 uint32_t process, int64_t from_ns, int64_t to_ns) {
    int64_t unrecorded_ns =
        lacks_hidden_ns(lacks, UNSEEN_NOT_RECORDED, trace, process, from_ns, to_ns);
    if (unrecorded_ns > 0)
        return unrecorded_ns > (to_ns - from_ns) / 2 ? "not recorded" : "partly not recorded";
    return lacks_hidden_ns(lacks, UNSEEN_LOST_WORK, trace, process, from_ns, to_ns) > 0
               ? "records lost"
               : NULL;
}
