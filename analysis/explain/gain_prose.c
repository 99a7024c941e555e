#include "analysis/explain/gain_prose.h"

#include "analysis/math/sums.h"
#include "base/text.h"

#include <stdio.h>

enum {
    NO_GAIN_PERCENT = 1, /* of the step */
    WIDE_PERCENT = 20,   /* of the gain */
};

bool findings_have_gains(const struct finding_list *findings) {
    array_for_each (finding, findings)
        if (finding->gain.is_known)
            return true;
    return false;
}

static bool is_nothing(const struct gain *gain) {
    return gain->is_known && percent_of(gain->most_ns, gain->of_ns) < NO_GAIN_PERCENT;
}

struct quantity finding_figure(const struct finding *finding, bool by_gain) {
    const struct gain *gain = &finding->gain;
    struct quantity figure = {"no gain"};
    if (!by_gain)
        return units_duration(finding_stake_ns(finding));
    if (!gain->is_known)
        return units_duration(UNKNOWN);
    if (!is_nothing(gain))
        snprintf(figure.text, sizeof figure.text, "%s%.30s", gain->is_bound ? "≤" : "",
                 units_duration(gain->ns).text);
    return figure;
}

char *finding_advice_text(const struct finding *finding) {
    const char *advice = finding->advice;
    const struct gain *gain = &finding->gain;
    if (is_nothing(gain))
        return xstrdup("Leave it for now: other work would still take as long.");
    struct buffer text = {0};
    buffer_add_text(&text, advice);
    if (gain->is_known && gain->ns / 2 > finding_stake_ns(finding))
        buffer_add_text(&text, " The gain counts the waits around that time too.");
    if (gain->is_known && gain->least_ns > 0 &&
        percent_of(gain->most_ns - gain->least_ns, gain->ns) >= WIDE_PERCENT)
        buffer_printf(&text, " That may gain from %s to %s.", units_duration(gain->least_ns).text,
                      units_duration(gain->most_ns).text);
    return buffer_take(&text);
}

char *host_code_text(const struct profile *profile) {
    const struct loop *loop = profile->loop;
    if (!loop || !loop->steady->path.host_code || finding_by_id(&loop->findings, "gpu-starved"))
        return NULL;
    return xasprintf("Host code that holds up a step: %s. `cuview predict --scale` says what "
                     "speeding it up would gain.",
                     loop->steady->path.host_code);
}
