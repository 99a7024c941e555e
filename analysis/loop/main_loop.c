#include "analysis/loop/main_loop.h"

#include "base/units.h"

enum {
    SURE_STEPS = 16, /* with fewer, a repeat may well be the passes of one call, such as a sort's */
    MOST_OTHERS = 4,
    FEWEST_OTHER_STEPS = 5,
    SMALLEST_OTHER_ONE_IN = 20, /* of the main loop's time */
};

/* Of the time in its like pieces, not counting pauses. */
static double time_of(const struct repeat *repeat) {
    return (double)repeat->wall_ns * (double)(repeat->like_pieces + 1);
}

static bool has_kernel(const struct sequence *sequence, const struct repeat *repeat) {
    array_for_each (form, &sequence->forms)
        if (form->is_kernel && name_set_has(&repeat->names, form->name_number))
            return true;
    return false;
}

/* An autotuner times a few kernels, or keeps trying new ones, before a loop with more kernels. */
static bool is_trial(const struct found_loops *loops, const struct repeat *repeat) {
    if (!(repeat->flags & LAUNCH_AFTER_RECORD) && repeat->new_share < 0.2)
        return false;
    array_for_each (later, loops)
        if (later->step->last > repeat->last && later->step->new_share < 0.2 &&
            later->step->pieces >= FEWEST_OTHER_STEPS - 1 &&
            name_set_size(&later->step->names) > name_set_size(&repeat->names))
            return true;
    return false;
}

/* Set-up has loops too, such as one that fills each weight, but they use few kernels. */
static const struct found_loop *weightiest(const struct sequence *sequence,
                                           const struct found_loops *loops, int64_t *trials_end) {
    const struct found_loop *best = NULL;
    double most = -1;
    bool best_has_kernel = false;
    array_for_each (loop, loops) {
        if (is_trial(loops, loop->step)) {
            *trials_end = max_i64(*trials_end, loop->step->last + loop->step->length);
            continue;
        }
        double weight = time_of(loop->step) * name_set_size(&loop->step->names);
        bool computes = has_kernel(sequence, loop->step);
        if (computes > best_has_kernel || (computes == best_has_kernel && weight > most)) {
            best = loop;
            most = weight;
            best_has_kernel = computes;
        }
    }
    return best;
}

/* How a loop stands in the rest of the run. Copies count only for a loop without kernels. */
struct standing {
    double launch_share, time_share; /* its own, of all from the end of any trials on */
    int other_names;                 /* first used from then on, and not its own */
    bool is_within_pass; /* other kernels lead into it and follow it, with no wait between */
};

/* Whether a kernel that is not the loop's comes before any wait, going one way from `index`. */
static bool runs_on(struct sequence *sequence, const struct repeat *repeat, int64_t index,
                    int way) {
    for (int64_t left = 2 * repeat->length; left > 0; left--, index += way) {
        if (index < 0 || index >= sequence->count)
            return false;
        struct launch launch = sequence_at(sequence, index);
        const struct form *form = &sequence->forms.items[launch.form];
        bool waited = launch.flags & LAUNCH_AFTER_WAIT;
        if (form->is_kernel && !name_set_has(&repeat->names, form->name_number))
            return way < 0 || !waited;
        if (waited)
            return false;
    }
    return false;
}

static struct standing standing_of(struct sequence *sequence, const struct repeat *repeat,
                                   int64_t trials_end) {
    bool counts_copies = !has_kernel(sequence, repeat);
    int64_t launches[2] = {0}, busy_ns[2] = {0};
    struct standing standing = {0};
    int64_t stride = 1 + sequence->count / (1 << 20) * PAGE_LAUNCHES; /* a long run is sampled */
    int64_t from = min_i64(trials_end, repeat->first);
    for (int64_t index = from; index < sequence->count;
         index += (index + 1) % PAGE_LAUNCHES ? 1 : stride) {
        struct launch launch = sequence_at(sequence, index);
        const struct form *form = &sequence->forms.items[launch.form];
        if (!form->is_kernel && !counts_copies)
            continue;
        bool is_near =
            index > repeat->first - repeat->length && index < repeat->last + repeat->length;
        bool is_own = (index >= repeat->first && index <= repeat->last) ||
                      (is_near && name_set_has(&repeat->names, form->name_number));
        launches[is_own]++;
        sum_add(&busy_ns[is_own], launch.end_ns - launch.start_ns);
    }
    array_for_each (symbol, &sequence->symbols)
        standing.other_names += symbol->is_name && symbol->first >= from &&
                                (symbol->last < repeat->first || symbol->first > repeat->last);
    standing.launch_share = percent_of(launches[true], launches[true] + launches[false]) / 100;
    standing.time_share = percent_of(busy_ns[true], busy_ns[true] + busy_ns[false]) / 100;
    standing.is_within_pass =
        runs_on(sequence, repeat, repeat->first, -1) && runs_on(sequence, repeat, repeat->last, 1);
    return standing;
}

/* As objection_to, where the repeat is too little of the run. */
static const char *objection_to_size(const struct repeat *repeat, const struct standing *standing) {
    if (repeat->pieces + 1 < SURE_STEPS)
        return standing->launch_share < (repeat_is_plain(repeat) ? 0.8 : 0.5)
                   ? "are few, and many of its launches lie outside them"
                   : NULL;
    /* One stage among many, in which the host plays no part, is most likely one library call. */
    bool is_stage = repeat_is_plain(repeat) && standing->other_names >= 12 &&
                    standing->other_names >= 3 * name_set_size(&repeat->names);
    if (is_stage)
        return standing->time_share < 0.75 ? "are one stage among many" : NULL;
    return standing->time_share < 0.2 && standing->launch_share < 0.2
               ? "are a small part of its work"
               : NULL;
}

/* The end of a sentence on why the repeat is no loop of the program's; or NULL if it is one. */
static const char *objection_to(const struct found_loop *loop, const struct standing *standing) {
    const struct repeat *repeat = loop->step;
    const char *objection = objection_to_size(repeat, standing);
    if (objection)
        return objection;
    if (repeat_density(repeat) < 0.75 && !loop->has_regular_breaks)
        return "are broken up at uneven intervals by other work";
    if (loop->has_rival)
        return "are one of several levels whose lengths all depend on the data";
    if (repeat_is_plain(repeat) && repeat->shrinks && (repeat->flags & LAUNCH_NEW_SHAPE))
        return "shrink one after the other, as the passes of a factorisation do";
    if (repeat_is_like_layers(repeat, (double)repeat->pieces + 1) && standing->is_within_pass)
        return "lie inside one pass with no wait, as the layers of a network do";
    return NULL;
}

static int longest_first(const void *left, const void *right) {
    const struct repeat *a = ((const struct side_loop *)left)->step;
    const struct repeat *b = ((const struct side_loop *)right)->step;
    if (time_of(a) != time_of(b))
        return time_of(a) < time_of(b) ? 1 : -1;
    return compare_i64(a->marker, b->marker);
}

/* An evaluation between epochs is spread too thinly over its span to count among the loops. */
static bool is_between_epochs(const struct repeat *repeat, const struct repeat *main) {
    return repeat_is_self_contained(repeat) && repeat->is_regular && repeat_density(repeat) < 0.5 &&
           repeat->own_names > 0 && repeat->length >= 3 &&
           name_set_covers(&main->names, &repeat->names) < 1 &&
           name_set_covers(&repeat->names, &main->names) < 0.8 &&
           repeat->like_pieces > repeat->pieces / 4 * 3;
}

static bool is_of_trials(const struct side_loop *listed, const struct side_loop *other) {
    return listed->is_trial && (other->is_trial || (other->step->first >= listed->step->first &&
                                                    other->step->first <= listed->step->last));
}

static void list_others(struct loop_choice *choice, const struct sequence *sequence,
                        const struct found_loops *loops, const struct repeat_list *repeats) {
    const struct repeat *main = choice->main.step;
    array_for_each (loop, loops)
        if (loop->step != main)
            array_push(&choice->others,
                       (struct side_loop){loop->step, is_trial(loops, loop->step)});
    array_for_each (repeat, repeats)
        if (is_between_epochs(repeat, main))
            array_push(&choice->others, (struct side_loop){repeat});
    array_sort(&choice->others, longest_first);
    size_t kept = 0;
    array_for_each (other, &choice->others) {
        bool is_wanted = kept < MOST_OTHERS && other->step->like_pieces + 1 >= FEWEST_OTHER_STEPS &&
                         time_of(other->step) >= time_of(main) / SMALLEST_OTHER_ONE_IN &&
                         has_kernel(sequence, other->step);
        for (size_t i = 0; i < kept && is_wanted; i++)
            is_wanted = !is_of_trials(&choice->others.items[i], other) &&
                        !repeats_are_of_one_level(choice->others.items[i].step, other->step);
        if (is_wanted)
            choice->others.items[kept++] = *other;
    }
    choice->others.count = kept;
}

struct loop_choice main_loop_choose(struct sequence *sequence, const struct repeat_list *repeats) {
    struct loop_choice choice = {0};
    struct found_loops loops = nesting_resolve(sequence, repeats);
    int64_t trials_end = 0;
    const struct found_loop *best = weightiest(sequence, &loops, &trials_end);
    if (!best) {
        choice.no_loop = xasprintf("No stretch of its %s repeats three times.",
                                   sequence->is_of_calls ? "MPI calls" : "GPU work");
    } else {
        struct standing standing = standing_of(sequence, best->step, trials_end);
        const char *objection = objection_to(best, &standing);
        if (objection) {
            choice.no_loop =
                xasprintf("Its %s repeats of %s %s.", units_count(best->step->pieces + 1).text,
                          units_duration(best->step->wall_ns).text, objection);
        } else {
            choice.main = *best;
            list_others(&choice, sequence, &loops, repeats);
        }
    }
    array_free(&loops);
    return choice;
}
