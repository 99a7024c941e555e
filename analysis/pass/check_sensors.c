#include "analysis/pass/check_sensors.h"

#include "analysis/names/sensors.h"
#include "analysis/pass/draft.h"

/* Kernels that wait for memory lose less than this. */
static int64_t lost_to_throttling(const struct gpu_sensors *gpu) {
    if (gpu->top_mhz <= gpu->throttled_mhz)
        return 0;
    return round_ns((double)gpu->throttled.ns * (1 - gpu->throttled_mhz / gpu->top_mhz));
}

static int64_t shared_ns(const struct gpu_sensors *gpu) {
    return gpu->shared.ns;
}

/* A job waits for its slowest GPU, so the worst stands for all. */
struct worst {
    const struct gpu_sensors *gpu; /* NULL if none has any time at stake */
    int64_t ns;
    int others; /* further GPUs with at least a tenth of that */
};

static struct worst find_worst(const struct sensors *sensors,
                               int64_t (*stake_ns)(const struct gpu_sensors *)) {
    struct worst worst = {0};
    array_for_each (gpu, &sensors->gpus)
        if (stake_ns(gpu) > worst.ns)
            worst = (struct worst){gpu, stake_ns(gpu)};
    array_for_each (gpu, &sensors->gpus)
        worst.others += gpu != worst.gpu && stake_ns(gpu) > worst.ns / 10;
    return worst;
}

/* Frees the text. */
static void report(struct pass *pass, const struct worst *worst, struct draft draft, char *text) {
    draft.symptom.ns = worst->ns;
    draft.names_its_code = true;
    draft.process = pass->profile->rank_count > 1 && !worst->others ? worst->gpu->process : 0;
    if (worst->others) {
        char *longer = xasprintf("%s %d more GPU%s affected.", text, worst->others,
                                 worst->others == 1 ? " is" : "s are");
        free(text);
        text = longer;
    }
    draft_report(pass, &draft, text);
}

static const char *advice_for(int64_t reasons) {
    if (reasons & THROTTLE_BY_HEAT)
        return "The GPU is too hot: use another, and tell whoever runs the machine.";
    if (reasons & (THROTTLE_HARDWARE | THROTTLE_POWER_BRAKE))
        return "Its power supply or cooling may be at fault: use another GPU, and tell whoever "
               "runs the machine.";
    if (reasons & THROTTLE_POWER_CAP)
        return "Heavy kernels often reach the cap. See with `nvidia-smi -q -d POWER` whether it is "
               "set below the default.";
    return "It keeps to the clock of the slowest GPU in its group: see what holds that one back.";
}

static void check_throttling(struct pass *pass) {
    struct worst worst = find_worst(&pass->profile->sensors, lost_to_throttling);
    const struct gpu_sensors *gpu = worst.gpu;
    if (!gpu)
        return;
    char *reasons = throttle_words(gpu->reasons);
    report(pass, &worst,
           (struct draft){"throttled", "Throttled GPU", advice_for(gpu->reasons),
                          .symptom.evidence = gpu->throttled.evidence},
           xasprintf("%s was throttled (%s) for %.0f%% of its kernel time, to %s MHz from %s. That "
                     "costs up to %s.",
                     gpu->label, reasons, percent_of(gpu->throttled.ns, gpu->kernel_ns),
                     units_count(round_ns(gpu->throttled_mhz)).text,
                     units_count(round_ns(gpu->top_mhz)).text, draft_cost(pass, worst.ns).text));
    free(reasons);
}

static void check_other_jobs(struct pass *pass) {
    struct worst worst = find_worst(&pass->profile->sensors, shared_ns);
    const struct gpu_sensors *gpu = worst.gpu;
    if (!gpu)
        return;
    report(
        pass, &worst,
        (struct draft){"shared-gpu", "Another job on the GPU",
                       "See who it is with `nvidia-smi`, and measure again on a GPU of your own.",
                       .symptom.evidence = gpu->shared.evidence},
        xasprintf("%s had %s%s other process%s on it for %.0f%% of its kernel time (%s). Any work "
                  "of theirs made these kernels wait or look longer; how much is not known.",
                  gpu->label, gpu->most_others == 1 ? "" : "up to ",
                  units_count(gpu->most_others).text, gpu->most_others == 1 ? "" : "es",
                  percent_of(worst.ns, gpu->kernel_ns), draft_cost(pass, worst.ns).text));
}

void check_sensors(struct pass *pass) {
    check_throttling(pass);
    check_other_jobs(pass);
}
