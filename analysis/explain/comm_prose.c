#include "analysis/explain/comm_prose.h"

#include "analysis/explain/phrases.h"
#include "base/units.h"

const char comm_clock_caveat[] =
    "Ranks are placed in time by their hosts' clocks, which may disagree.";

static struct quantity each(const struct profile *profile, int64_t ns) {
    return units_duration(profile_per_step_ns(profile, ns));
}

char *comm_time_text(const struct profile *profile) {
    const struct communication *communication = &profile->communication;
    const struct comm_time *mean = &communication->mean;
    if (mean->total_ns == 0)
        return NULL;
    struct buffer text = {0};
    buffer_printf(&text, "%s for %s%s",
                  communication->ranks.count > 1 ? "The average rank communicates"
                                                 : "Communication runs",
                  each(profile, mean->total_ns).text, profile->step_count ? " a step" : "");
    if (profile->first_gpu_ns != UNKNOWN && mean->exposed_ns == mean->total_ns)
        buffer_add_text(&text, ", all of it exposed: no other kernel runs meanwhile");
    else if (profile->first_gpu_ns != UNKNOWN)
        buffer_printf(&text, ": %s exposed, and %s hidden behind other kernels",
                      each(profile, mean->exposed_ns).text,
                      each(profile, mean->total_ns - mean->exposed_ns).text);
    if (mean->unknown_ns < mean->exposed_ns) {
        buffer_printf(&text, ". Waiting for other ranks is %s",
                      mean->unknown_ns > mean->exposed_ns / 20 ? "at least " : "");
        phrase_percent(&text, mean->wait_ns, mean->exposed_ns);
        buffer_add_text(&text,
                        mean->exposed_ns == mean->total_ns ? " of that" : " of the exposed time");
        if (mean->wait_ns > mean->exposed_ns - mean->exposed_ns / 4)
            buffer_add_text(&text, ", so a faster network would gain little");
    }
    buffer_add_char(&text, '.');
    return buffer_take(&text);
}

static void add_unmatched(struct buffer *text, const struct matching *matching) {
    static const char *const reasons[] = {
        [UNMATCHED_NO_FACTS] = "no group or peer was recorded",
        [UNMATCHED_NO_PARTNER] = "not all partners were recorded",
        [UNMATCHED_COUNTS] = "the ranks' counts differ",
        [UNMATCHED_CONTRADICTED] = "times or sizes contradict the partners'",
    };
    int64_t unmatched = matching_unmatched(matching);
    buffer_printf(text, "%s of the run's %s operations ha%s no match, and so no known wait",
                  units_count(unmatched).text, units_count(unmatched + matching->matched).text,
                  unmatched == 1 ? "s" : "ve");
    const char *lead = ": ";
    for (enum unmatched why = 0; why < UNMATCHED_COUNT; why++) {
        if (matching->unmatched[why] == 0)
            continue;
        buffer_printf(text, "%s%s", lead, reasons[why]);
        if (matching->unmatched[why] < unmatched)
            buffer_printf(text, " (%s)", units_count(matching->unmatched[why]).text);
        lead = "; ";
    }
    buffer_add_char(text, '.');
}

char *comm_matching_text(const struct communication *communication) {
    const struct matching *matching = &communication->matching;
    struct buffer text = {0};
    if (communication->ranks.count == 1 && matching_unmatched(matching))
        return xstrdup("Only one rank is here, so its waiting cannot be told from transfer.");
    if (matching_unmatched(matching))
        add_unmatched(&text, matching);
    if (matching->by_name)
        buffer_printf(&text,
                      "%s%s kernels have no recorded group, and were paired by name and order.",
                      text.size ? " " : "", units_count(matching->by_name).text);
    return text.size ? buffer_take(&text) : NULL;
}

char *comm_clock_text(const struct profile *profile) {
    const struct matching *matching = &profile->communication.matching;
    if (matching->clocks == 0 && (profile->ranks.count == 0 || matching->matched))
        return NULL;
    if (matching->clocks == 0)
        return xstrdup(comm_clock_caveat);
    struct buffer text = {0};
    buffer_printf(&text, "The matches put the %s clocks up to %s apart",
                  matching->has_process_clocks ? "processes'" : "hosts'",
                  units_duration(matching->offset_ns).text);
    if (matching->error_ns == UNKNOWN)
        buffer_add_text(&text, ", but bound that on one side only");
    else
        buffer_printf(&text, ", give or take %s", units_duration(matching->error_ns).text);
    buffer_add_text(&text, ". Waits are corrected for that; the timeline is not.");
    return buffer_take(&text);
}
