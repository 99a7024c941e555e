#include "analysis/pass/check_calls.h"

#include "analysis/pass/advice.h"
#include "analysis/pass/draft.h"
#include "analysis/pass/first_use.h"
#include "trace/read/scan.h"

static void check_launch_bound(struct pass *pass) {
    struct symptom symptom = draft_per_gpu(pass, draft_symptoms(pass)->launch_gaps);
    draft_report(
        pass,
        &(struct draft){"launch-bound", "Launch-bound loop",
                        advice_on(pass, TOPIC_LAUNCHES, symptom.evidence,
                                  "Fuse small kernels, or replay them as part of a CUDA graph."),
                        symptom, MANY_CALLS},
        xasprintf("%s waits %s for kernels launched too late to keep it busy: %s%s.",
                  draft_gpu(pass), draft_cost(pass, symptom.ns).text,
                  draft_count(pass, symptom.count, "short kernel", "short kernels"),
                  draft_over_all(pass)));
}

static bool start_is_missing(const struct profile *profile) {
    array_for_each (lack, &profile->lacks)
        if (lack->code == NOTE_TIME_NOT_RECORDED && lack->size.start_ns != UNKNOWN &&
            lack->size.start_ns < profile->first_gpu_ns)
            return true;
    return false;
}

static void check_first_uses(struct pass *pass) {
    if (start_is_missing(pass->profile))
        return;
    const struct first_uses *found = profile_section(pass->profile, &first_uses_section);
    const struct symptom *symptom = &found->symptom;
    const char *worst = found->worst;
    draft_report(
        pass,
        &(struct draft){
            "slow-first-calls", "Slow first calls",
            advice_on(pass, TOPIC_FIRST_CALLS, symptom->evidence,
                      "Warm up before you time anything, and leave the first iteration out."),
            *symptom},
        xasprintf("First uses cost %s more than later ones: %s.", units_duration(symptom->ns).text,
                  worst ? worst : "most of all, loading modules"));
}

/* Why a call blocks where its name does not say so, and what would stop that. */
struct blocking {
    const char *reason, *advice;
};

static struct blocking explain_blocking(struct pass *pass, const struct symptom *symptom) {
    struct blocking blocking = {
        "", advice_on_copy(
                pass, TOPIC_BLOCKING_READS, TOPIC_BLOCKING_UPLOADS, symptom->evidence,
                "Use cudaMemcpyAsync with pinned memory, and wait only where the data is needed.")};
    struct event call;
    struct event_list launched = {0};
    if (trace_event(pass->trace, symptom->evidence.event, &call) &&
        catalog_facts(pass->catalog, call.type)->call_class == CALL_ASYNC_COPY)
        trace_launched_by(pass->trace, &call, &launched);
    array_for_each (work, &launched) {
        const struct event_type *type = trace_type(pass->trace, work->type);
        if (type->kind == EVENT_MEMSET)
            blocking =
                (struct blocking){" of memory that the host can read",
                                  "Use cudaMemsetAsync, and wait only where the data is needed."};
        else if (type->copy_kind == COPY_HOST_TO_HOST)
            blocking = (struct blocking){
                " from host to host",
                "Copy with memcpy, which does not wait for the GPU, or share one buffer."};
        else if (type->dest_memory == MEMORY_PAGEABLE)
            blocking.reason = " into pageable memory";
        else if (type->source_memory == MEMORY_PAGEABLE)
            blocking.reason = " from pageable memory";
    }
    array_free(&launched);
    return blocking;
}

static const char *sharing_caveat(const struct pass *pass) {
    return profile_ranks_share_gpus(pass->profile)
               ? " Ranks share a GPU, so that includes its time to switch between them."
               : "";
}

static const char *advice_unless_shared(const struct pass *pass, const char *advice) {
    return profile_ranks_share_gpus(pass->profile)
               ? "Give each rank a GPU of its own, or run them under MPS, and then measure again."
               : advice;
}

/* One call that outweighs all the others together was held up by something else than the loop. */
static struct symptom without_outlier(struct symptom symptom) {
    if (symptom.count >= LOOP_CALLS && symptom.worst_ns > symptom.ns / 2)
        symptom.ns = max_i64(symptom.ns - symptom.worst_ns, 0);
    return symptom;
}

static void check_blocking_copies(struct pass *pass) {
    struct symptom copies = without_outlier(draft_symptoms(pass)->blocking_copies);
    struct blocking blocking = explain_blocking(pass, &copies);
    draft_report(pass,
                 &(struct draft){"blocking-copies", "Blocking copies in a loop",
                                 advice_unless_shared(pass, blocking.advice), copies, LOOP_CALLS},
                 xasprintf("%s is idle for %s during calls such as %s%s: %s%s.%s",
                           pass->profile->devices.count ? "Every GPU" : "The GPU",
                           draft_cost(pass, copies.ns).text, draft_call(pass, &copies),
                           blocking.reason,
                           draft_count(pass, copies.count, "blocking copy", "blocking copies"),
                           draft_over_all(pass), sharing_caveat(pass)));
}

static void check_waits(struct pass *pass) {
    struct symptom drains = draft_per_gpu(pass, without_outlier(draft_symptoms(pass)->drains));
    draft_report(
        pass,
        &(struct draft){
            "blocking-waits", "Waits in a loop",
            advice_unless_shared(
                pass,
                advice_on(pass, TOPIC_WAITS, drains.evidence,
                          "Wait less often, or order the work with streams and events instead.")),
            drains, LOOP_CALLS},
        xasprintf("Waiting until %s GPU is empty leaves it idle for %s: %s such as %s%s.%s",
                  pass->profile->devices.count ? "a" : "the", draft_cost(pass, drains.ns).text,
                  draft_count(pass, drains.count, "call", "calls"), draft_call(pass, &drains),
                  draft_over_all(pass), sharing_caveat(pass)));
}

static int64_t cause_ns(const struct profile *profile, enum part part, const struct row *row) {
    array_for_each (cause, &profile->causes[part])
        if (cause->key == row->keys.exact)
            return cause->ns;
    return 0;
}

/* Freeing memory waits for the GPU's work to end, which is not the cost of freeing. */
static int64_t waiting_to_free_ns(struct pass *pass) {
    const struct profile *profile = pass->profile;
    int64_t ns = 0;
    array_for_each (row, &profile->rows)
        if (row->kind == EVENT_API && call_frees(row->name))
            sum_add(&ns, row->time.total - cause_ns(profile, PART_STARTUP, row) -
                             cause_ns(profile, PART_IDLE_API, row) -
                             cause_ns(profile, PART_SHUTDOWN, row));
    return ns;
}

/* These calls hold up the thread that feeds the GPU, which costs no more than the GPU is idle. */
static void check_allocations(struct pass *pass) {
    struct symptom calls = draft_symptoms(pass)->allocations;
    calls.ns = max_i64(calls.ns - waiting_to_free_ns(pass), 0);
    struct symptom symptom = draft_per_gpu(pass, calls);
    symptom.ns = min_i64(symptom.ns, profile_starved_ns(pass->profile, PART_IDLE_API) +
                                         profile_starved_ns(pass->profile, PART_IDLE_HOST));
    draft_report(
        pass,
        &(struct draft){
            "loop-allocation", "Allocation in a loop",
            advice_on(pass, TOPIC_ALLOCATION, symptom.evidence,
                      "Allocate once before the loop, or use cudaMallocAsync, which keeps a pool."),
            symptom, LOOP_CALLS},
        xasprintf("Allocating and freeing memory takes %s between GPU work: %s such as %s%s.",
                  draft_cost(pass, calls.ns).text, draft_count(pass, calls.count, "call", "calls"),
                  draft_call(pass, &calls), draft_over_all(pass)));
}

void check_calls(struct pass *pass) {
    check_launch_bound(pass);
    check_first_uses(pass);
    check_blocking_copies(pass);
    check_waits(pass);
    check_allocations(pass);
}
