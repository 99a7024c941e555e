#include "analysis/pass/check_copies.h"

#include "analysis/pass/advice.h"
#include "analysis/pass/draft.h"

enum {
    MOSTLY_PERCENT = 50,
};

static bool is_unified(const struct event_type *type) {
    return type->kind == EVENT_MEMCPY && type->copy_kind >= COPY_UNIFIED_HOST_TO_DEVICE;
}

/* The slowest copy of the row may be of another variant; then the first of this one serves. */
static struct evidence evidence_of_variant(struct pass *pass, const struct row *row,
                                           const struct variant *variant) {
    struct event event;
    if (trace_event(pass->trace, row->slowest_event, &event) && event.type == variant->type)
        return evidence_of(&event);
    bool *types = xcalloc((size_t)trace_counts(pass->trace)->types + 1, sizeof *types);
    types[variant->type] = true;
    struct scan_filter filter = scope_scan(&pass->request.scope, LANE_BIT(LANE_STREAM));
    filter.types = types;
    bool found = scan_nth(pass->trace, &filter, 0, NULL, &event);
    free(types);
    return found ? evidence_of(&event) : (struct evidence){0};
}

struct traffic {
    struct symptom symptom;
    int64_t bytes;
};

static void add_traffic(struct pass *pass, struct traffic *traffic, const struct row *row,
                        const struct variant *variant) {
    sum_add(&traffic->bytes, variant->bytes);
    bool is_worst = variant->time.total > traffic->symptom.worst_ns;
    symptom_add(&traffic->symptom, variant->time.count, variant->time.total,
                is_worst ? evidence_of_variant(pass, row, variant) : (struct evidence){0});
}

static char *describe_pageable(struct pass *pass, const struct traffic *traffic) {
    const struct symptom *symptom = &traffic->symptom;
    struct buffer text = {0};
    buffer_printf(&text, "Copying with pageable host memory takes %s: %s",
                  draft_cost(pass, symptom->ns).text,
                  draft_count(pass, symptom->count, "copy", "copies"));
    if (traffic->bytes)
        buffer_printf(&text, ", %s at %s", draft_bytes(pass, symptom->count, traffic->bytes).text,
                      units_rate(traffic->bytes, symptom->ns).text);
    buffer_printf(&text, "%s.", draft_over_all(pass));
    return buffer_take(&text);
}

static void check_pageable(struct pass *pass) {
    struct traffic pageable = {0};
    array_for_each (row, &pass->profile->rows) {
        for (size_t i = 0; row->kind == EVENT_MEMCPY && i < row->variants.count; i++) {
            const struct variant *variant = &row->variants.items[i];
            if (!is_unified(trace_type(pass->trace, variant->type)) &&
                (variant->source_memory == MEMORY_PAGEABLE ||
                 variant->dest_memory == MEMORY_PAGEABLE))
                add_traffic(pass, &pageable, row, variant);
        }
    }
    draft_report(
        pass,
        &(struct draft){
            "pageable-copies", "Pageable copies",
            advice_on_copy(pass, TOPIC_PAGEABLE_READS, TOPIC_PAGEABLE_UPLOADS,
                           pageable.symptom.evidence,
                           "Allocate host buffers with cudaMallocHost: pinned memory copies "
                           "faster, and can overlap kernels."),
            draft_per_gpu(pass, pageable.symptom), 1},
        describe_pageable(pass, &pageable));
}

static int64_t bytes_in(const struct row *row) {
    int64_t bytes = 0;
    array_for_each (variant, &row->variants)
        sum_add(&bytes, variant->bytes);
    return bytes;
}

static void check_migrations(struct pass *pass) {
    const struct symptom *migrations = &draft_symptoms(pass)->migrations;
    int64_t bytes = 0;
    array_for_each (row, &pass->profile->rows)
        if (row->kind == EVENT_MEMCPY && is_unified(trace_type(pass->trace, row->type)))
            sum_add(&bytes, bytes_in(row));
    draft_report(
        pass,
        &(struct draft){
            "unified-memory", "Unified-memory migration",
            advice_on(pass, TOPIC_MIGRATION, migrations->evidence,
                      "Move the data ahead of its use with cudaMemPrefetchAsync: kernels stall "
                      "on each fault."),
            draft_per_gpu(pass, *migrations), 1},
        xasprintf("Moving unified memory takes about %s, with its page faults: %s of %s in all%s.",
                  draft_cost(pass, migrations->ns).text,
                  draft_count(pass, migrations->count, "migration", "migrations"),
                  draft_bytes(pass, migrations->count, bytes).text, draft_over_all(pass)));
}

static void check_tiny(struct pass *pass) {
    const struct symptom *tiny = &draft_symptoms(pass)->tiny_copies;
    draft_report(
        pass,
        &(struct draft){
            "tiny-copies", "Many tiny copies",
            advice_on_copy(pass, TOPIC_SMALL_READS, TOPIC_SMALL_UPLOADS, tiny->evidence,
                           "Pack them into fewer, larger copies, or keep the data on the GPU."),
            draft_per_gpu(pass, *tiny), MANY_CALLS},
        xasprintf("Copies of under 64 kB take %s, most of it a fixed cost for each: %s%s.",
                  draft_cost(pass, tiny->ns).text, draft_count(pass, tiny->count, "copy", "copies"),
                  draft_over_all(pass)));
}

static const char *advice_on_moving(struct pass *pass, const struct event_type *type,
                                    struct evidence evidence) {
    if (type->kind == EVENT_MEMSET)
        return "Clear less memory, or let the kernel that uses it write every element.";
    if (type->copy_kind == COPY_DEVICE_TO_DEVICE)
        return "Swap pointers or work in place, where a copy only moves data within the GPU.";
    return advice_on(
        pass, TOPIC_MOSTLY_COPIES, evidence,
        "Move less data, or keep it on the GPU for more work: faster kernels would gain little.");
}

/* Migrations have a finding of their own. */
static void check_copy_bound(struct pass *pass) {
    const struct profile *profile = pass->profile;
    int64_t ns = profile_mean_part(profile, PART_COPIES);
    double percent = percent_of(ns, draft_span_ns(pass));
    const struct row *largest = NULL;
    array_for_each (row, &profile->rows)
        if (!largest && (row->kind == EVENT_MEMCPY || row->kind == EVENT_MEMSET))
            largest = row;
    if (percent < MOSTLY_PERCENT || !largest || is_unified(trace_type(pass->trace, largest->type)))
        return;
    struct buffer text = {0};
    buffer_printf(
        &text, "%s only copies for %s (%.0f%%), and runs kernels for %s. The most goes to %s",
        draft_gpu(pass), draft_cost(pass, ns).text, percent,
        units_duration(profile_per_step_ns(profile, profile_mean_part(profile, PART_KERNELS))).text,
        names_short(pass->names, 0, largest->type));
    if (bytes_in(largest))
        buffer_printf(&text, ": %s at %s%s",
                      units_bytes(profile_per_step_ns(profile, bytes_in(largest))).text,
                      units_rate(bytes_in(largest), largest->time.total).text,
                      draft_over_all(pass));
    buffer_add_char(&text, '.');
    struct evidence evidence = evidence_of_variant(pass, largest, largest->variants.items);
    draft_report(
        pass,
        &(struct draft){"copy-bound",
                        "Mostly copies",
                        advice_on_moving(pass, trace_type(pass->trace, largest->type), evidence),
                        {.ns = ns, .evidence = evidence}},
        buffer_take(&text));
}

void check_copies(struct pass *pass) {
    check_copy_bound(pass);
    check_pageable(pass);
    check_migrations(pass);
    check_tiny(pass);
}
