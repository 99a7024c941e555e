#include "analysis/explain/prose.h"

#include "analysis/explain/phrases.h"
#include "analysis/explain/step_prose.h"
#include "analysis/math/sums.h"
#include "base/units.h"

#include <string.h>

enum {
    WORTH_SAYING_PERCENT = 5,
    LATE_NEWS_PERCENT = 10,
};

static void add_launches(struct buffer *text, const struct profile *profile) {
    buffer_printf(text, "%s kernel launch%s, %s in all", units_count(profile->kernel_count).text,
                  profile->kernel_count == 1 ? "" : "es",
                  units_duration(profile->kernel_sum_ns).text);
}

static bool has_no_work(const struct profile *profile) {
    const struct breakdown *breakdown = &profile->breakdown;
    bool is_busy = breakdown->parts[PART_KERNELS] || breakdown->parts[PART_COPIES];
    return breakdown_active(breakdown) == 0 || (!is_busy && breakdown_unseen(breakdown));
}

/* Idle time before work that was queued is not the host's, whatever the host did meanwhile. */
static void add_idle_cause(struct buffer *text, const struct profile *profile) {
    if (profile->queued_api_ns + profile->queued_host_ns > breakdown_idle(&profile->breakdown) / 2)
        buffer_add_text(text, ", mostly with work queued but not started");
    else
        phrase_idle_cause(text, profile);
}

static void add_no_work(struct buffer *text, const struct profile *profile) {
    const char *why = profile_why_no_gpu_work(profile);
    int64_t ns = breakdown_wall(&profile->breakdown) + breakdown_unseen(&profile->breakdown);
    buffer_printf(text, why ? "What the GPU did in %s%s is not known: " : "No GPU work in %s%s",
                  scope_limits_time(&profile->scope) ? "the selected " : "",
                  units_duration(ns).text);
    buffer_add_text(text, why ? why : "");
    if (profile->threads.count && profile->threads.items[0].function)
        buffer_printf(text, "; the busiest thread is most often in %s",
                      profile->threads.items[0].function);
}

/* The call in which a recording was cut short after the last GPU work, as in a hang; or NULL. */
static const struct cause *last_call(const struct profile *profile) {
    const struct cause *cause = cause_largest(&profile->causes[PART_SHUTDOWN], true);
    bool was_cut = profile->run.state != RUN_COMPLETE && profile->run.state != RUN_LIVE;
    if (!was_cut || !cause || cause->kind != CAUSE_CALL)
        return NULL;
    int64_t ns = cause->longest.end_ns - cause->longest.start_ns;
    bool is_last = profile->run.wall_ns - cause->longest.end_ns < ns;
    return is_last && ns > breakdown_active(&profile->breakdown) / 10 ? cause : NULL;
}

static void add_last_call(struct buffer *text, const struct cause *call) {
    buffer_printf(text, "Cut short after a call of %s that took %s or more", call->name,
                  units_duration(call->longest.end_ns - call->longest.start_ns).text);
}

static bool is_empty(const struct profile *profile) {
    return profile->run.wall_ns == 0 && profile->kernel_count == 0;
}

char *overview_headline(const struct profile *profile) {
    const struct breakdown *breakdown = &profile->breakdown;
    int64_t active = breakdown_active(breakdown);
    struct buffer text = {0};
    const struct cause *stuck = last_call(profile);
    if (profile->awaits_window) {
        buffer_add_text(&text, "Nothing is recorded until a window opens");
    } else if (is_empty(profile)) {
        buffer_add_text(&text, "Nothing here took any time");
    } else if (stuck) {
        add_last_call(&text, stuck);
    } else if (profile->loop) {
        return step_headline(profile);
    } else if (profile->communication.lateness.kind == LATE_STALLED) {
        const char *stall = profile->communication.lateness.text;
        buffer_add(&text, stall, stall ? strlen(stall) - 1 : 0);
    } else if (overview_late_brief(profile)) {
        buffer_add_text(&text, overview_late_brief(profile));
    } else if (profile->run.has_no_timeline) {
        buffer_add_text(&text, "Durations only: ");
        add_launches(&text, profile);
    } else if (has_no_work(profile)) {
        add_no_work(&text, profile);
    } else {
        bool is_mostly_idle = breakdown_idle(breakdown) > active / 2;
        buffer_printf(&text, "GPU %s ", is_mostly_idle ? "idle" : "busy");
        phrase_percent(
            &text, is_mostly_idle ? breakdown_idle(breakdown) : active - breakdown_idle(breakdown),
            active);
        buffer_printf(&text,
                      breakdown_unseen(breakdown) ? " of the %s of its work that was seen"
                                                  : " of the %s that its work spans",
                      units_duration(active).text);
        if (is_mostly_idle)
            add_idle_cause(&text, profile);
        else
            phrase_top_kernel(&text, profile, "; ");
    }
    return buffer_take(&text);
}

static void add_length(struct buffer *text, const struct profile *profile) {
    int64_t unseen_ns = breakdown_unseen(&profile->breakdown);
    struct quantity wall = units_duration(breakdown_wall(&profile->breakdown) + unseen_ns);
    if (scope_limits_time(&profile->scope))
        buffer_printf(text, "The selection holds %s of the run", wall.text);
    else if (profile->run.wall_is_guessed)
        buffer_printf(text,
                      unseen_ns
                          ? "The recording spans %s, which is not the program's run time"
                          : "The recorded events span %s, which is not the program's run time",
                      wall.text);
    else if (profile->run.state != RUN_COMPLETE)
        buffer_printf(text, "The recording covers the first %s of the run", wall.text);
    else
        buffer_printf(text, "The run took %s", wall.text);
    if (unseen_ns)
        buffer_printf(text, ". Of that, %s was not seen, and is left out of what follows",
                      units_duration(unseen_ns).text);
    buffer_printf(text, ". The active span, from first to last GPU work, %s %s",
                  scope_limits_time(&profile->scope) ? "accounts for" : "is",
                  units_duration(breakdown_active(&profile->breakdown)).text);
}

static void add_use(struct buffer *text, const struct profile *profile) {
    const struct breakdown *breakdown = &profile->breakdown;
    int64_t active = breakdown_active(breakdown);
    bool has_several = profile->devices.count > 1;
    buffer_add_text(text, ": kernels run for ");
    phrase_percent(text, breakdown->parts[PART_KERNELS], active);
    buffer_add_text(text, " of it");
    if (percent_of(breakdown->parts[PART_COPIES], active) >= WORTH_SAYING_PERCENT) {
        buffer_add_text(text, ", copies alone for ");
        phrase_percent(text, breakdown->parts[PART_COPIES], active);
    }
    if (percent_of(breakdown_idle(breakdown), active) >= WORTH_SAYING_PERCENT) {
        buffer_printf(text, ", and %s idle for ", has_several ? "every GPU is" : "the GPU is");
        phrase_percent(text, breakdown_idle(breakdown), active);
        add_idle_cause(text, profile);
    }
    phrase_top_kernel(text, profile, ". ");
    buffer_add_char(text, '.');
}

static void add_asides(struct buffer *text, const struct profile *profile) {
    int64_t running_ns = profile->breakdown.parts[PART_KERNELS];
    if (!profile->scope.has_range && profile->devices.count == 0 &&

        profile->kernel_sum_ns - running_ns > running_ns / 100)
        buffer_printf(text, " Kernels overlap: their times sum to %s, but one is running for %s.",
                      units_duration(profile->kernel_sum_ns).text, units_duration(running_ns).text);
    if (profile->devices.count > 1) {
        buffer_printf(text, " On average, each of the %zu GPUs runs a kernel for ",
                      profile->devices.count);
        phrase_percent(text, profile_mean_part(profile, PART_KERNELS),
                       breakdown_active(&profile->breakdown));
        buffer_add_text(text, " of the active span.");
    }
    if (profile->copy_busy_ns)
        buffer_printf(text, " Copying takes %s.", units_duration(profile->copy_busy_ns).text);
    if (profile->nccl_sum_ns)
        buffer_printf(text, " Communication kernels take %s, and the others %s.",
                      units_duration(profile->nccl_sum_ns).text,
                      units_duration(profile->kernel_sum_ns - profile->nccl_sum_ns).text);
    if (percent_of(profile->overhead_ns, breakdown_wall(&profile->breakdown)) >= 1)
        buffer_printf(text, " Profiling added at least %s.",
                      units_duration(profile->overhead_ns).text);
}

char *overview_hang(const struct profile *profile) {
    const struct cause *stuck = last_call(profile);
    if (!stuck)
        return NULL;
    struct buffer text = {0};
    add_last_call(&text, stuck);
    buffer_add_text(&text, ". Any GPU work that had not ended by then is missing.");
    return buffer_take(&text);
}

char *overview_paragraph(const struct profile *profile) {
    struct buffer text = {0};
    char *hang = overview_hang(profile);
    if (hang)
        buffer_printf(&text, "%s ", hang);
    free(hang);
    if (profile->awaits_window) {
        buffer_printf(&text, "Nothing is recorded until %s a window.",
                      run_is_on_demand(&profile->run) ? "`cuview trigger` opens"
                                                      : "the program reaches");
    } else if (is_empty(profile)) {
        buffer_add_text(&text, "This file holds nothing that took any time.");
    } else if (profile->run.has_no_timeline) {
        buffer_add_text(&text, "This file holds durations but no timeline: ");
        add_launches(&text, profile);
        phrase_top_kernel(&text, profile, ". ");
        buffer_add_char(&text, '.');
    } else if (has_no_work(profile)) {
        add_no_work(&text, profile);
        buffer_add_char(&text, '.');
        if (profile->run.wall_is_guessed && !scope_limits_time(&profile->scope))
            buffer_add_text(&text,
                            " That spans the recorded events, and is not the program's run time.");
    } else {
        add_length(&text, profile);
        add_use(&text, profile);
        add_asides(&text, profile);
    }
    return buffer_take(&text);
}

char *overview_ranks(const struct profile *profile) {
    const struct communication *communication = profile_communication(profile);
    size_t ranks = profile->ranks.count;
    if (communication->lateness.text)
        return xstrdup(communication->lateness.text);
    if (ranks == 0)
        return NULL;
    if (communication->is_too_large)
        return xstrdup("The ranks' calls are too many to match at once: select some with --range.");
    if (profile_lacks_work(profile->loop ? profile->loop->steady : profile))
        return xasprintf(
            "Too much GPU work has no record to tell whether one of the %zu ranks is late.", ranks);
    return xasprintf("No waiting between the %zu ranks was recorded, so a late one cannot be "
                     "told from those that wait for it.",
                     ranks);
}

const char *overview_late_brief(const struct profile *profile) {
    const struct lateness *lateness = &profile_communication(profile)->lateness;
    return percent_of(lateness->lost_ns, lateness->span_ns) >= LATE_NEWS_PERCENT ? lateness->brief
                                                                                 : NULL;
}
