/* Pairs the starts and ends of NVTX and OpenACC ranges. */
#include "importers/spool/ranges.h"

#include "importers/spool/ids.h"
#include "importers/spool/lacks.h"
#include "importers/spool/payloads.h"

/* The writer refuses deeper lanes, which a loop that forgets to end its ranges would make. */
enum {
    MAX_OPEN = TRACE_MAX_DEPTH / 2, /* of one thread */
    MAX_STARTED = 1 << 20,          /* of one process, to bound the memory */
};

static enum event_style style_of(const struct spool_record *record) {
    if (record->kind == SPOOL_START)
        return RANGE_START_END;
    if (record->range.style < SPOOL_ACC_COMPUTE || record->range.style > SPOOL_ACC_OTHER)
        return RANGE_PUSH_POP;
    return (enum event_style)(RANGE_ACC_COMPUTE + (record->range.style - SPOOL_ACC_COMPUTE));
}

static struct open_range range_of(struct spool *spool, const struct spool_item *item) {
    const struct spool_record *record = &item->record;
    struct open_range range = {
        .start_ns = record->time_ns,
        .key = record->range.key,
        .bytes = record->range.bytes,
        .name = item->text_id[0],
        .detail = item->text_id[1],
        .thread = spool_thread(spool, spool->source->process, record->range.tid)->id,
        .tid = (uint32_t)record->range.tid,
        .style = style_of(record),
    };
    spool_apply_payload(spool, record, &range);
    return range;
}

static void add_range(struct spool *spool, enum event_kind kind, const struct open_range *range,
                      int64_t end_ns) {
    bool is_openacc = range->style >= RANGE_ACC_COMPUTE;
    const char *lane_name = is_openacc ? "OpenACC" : spool_text(spool, range->detail);
    uint32_t lane =
        spool_host_lane(spool, range->style == RANGE_START_END ? LANE_SPANS : LANE_RANGES,
                        spool->source->process, range->thread, lane_name);
    uint32_t type =
        spool_type(spool, kind, range->style, spool_text(spool, range->name), range->detail);
    struct new_event event = {
        lane, type,         range->start_ns,  max_i64(range->start_ns, end_ns),
        0,    range->bytes, range->attributes};
    if (range->message)
        spool_add_nccl_range(spool, &event, range->message);
    else
        spool_add_clipped(spool, event);
}

/* The thread's stack, after removing the ranges beyond the record's level, whose ends were lost. */
static struct range_stack *stack_of(struct spool *spool, const struct spool_item *item) {
    struct spool_source *source = spool->source;
    const struct spool_record *record = &item->record;
    bool is_nvtx = style_of(record) == RANGE_PUSH_POP;
    int64_t key[] = {record->range.tid, is_nvtx ? (int64_t)item->text_id[1] : -1};
    uint32_t *number = id_cache_slot(&source->stack_numbers, key, sizeof key);
    if (!*number) {
        array_extend(&source->stacks, source->stacks.count + 1);
        *number = (uint32_t)source->stacks.count;
    }
    struct range_stack *stack = &source->stacks.items[*number - 1];
    while (stack->ranges.count > 0 && array_last(&stack->ranges)->key > record->range.key)
        stack->ranges.count--;
    return stack;
}

/* GCC says neither where a region is nor in which function. Its kernel's name tells it apart. */
static void name_region_after_kernel(struct spool *spool, struct open_range *region,
                                     const char *launch) {
    static const char region_name[] = "Compute Construct";
    static const char launch_name[] = "Enqueue Launch";
    const char *name = spool_text(spool, region->name);
    if (region->detail || !name || strcmp(name, region_name) != 0 || !launch ||
        strncmp(launch, launch_name, strlen(launch_name)) != 0)
        return;
    char *longer = xasprintf("%s%s", region_name, launch + strlen(launch_name));
    region->name = intern_text(&spool->unpacker.texts, longer);
    free(longer);
}

static void push(struct spool *spool, const struct spool_item *item) {
    struct range_stack *stack = stack_of(spool, item);
    struct open_range range = range_of(spool, item);
    if (stack->ranges.count > 0 && array_last(&stack->ranges)->key == range.key)
        stack->ranges.count--;
    if (stack->ranges.count > 0 && range.style == RANGE_ACC_LAUNCH)
        name_region_after_kernel(spool, array_last(&stack->ranges), item->record.text[0]);
    if (stack->ranges.count < MAX_OPEN)
        array_push(&stack->ranges, range);
    else
        spool_leave_out(spool, item->record.time_ns);
}

static void pop(struct spool *spool, const struct spool_item *item) {
    struct range_stack *stack = stack_of(spool, item);
    if (stack->ranges.count == 0 || array_last(&stack->ranges)->key != item->record.range.key)
        return;
    spool_apply_payload(spool, &item->record, array_last(&stack->ranges));
    add_range(spool, EVENT_RANGE, array_last(&stack->ranges), item->record.time_ns);
    stack->ranges.count--;
}

static void start(struct spool *spool, const struct spool_item *item) {
    struct spool_source *source = spool->source;
    struct spool_thread *thread = spool_thread(spool, source->process, item->record.range.tid);
    if (thread->started_count >= MAX_OPEN || source->started.count >= MAX_STARTED ||
        map_find(&source->started_places, item->record.range.key)) {
        spool_leave_out(spool, item->record.time_ns);
        return;
    }
    thread->started_count++;
    *map_put(&source->started_places, item->record.range.key) = (int64_t)source->started.count;
    array_push(&source->started, range_of(spool, item));
}

static void stop(struct spool *spool, const struct spool_record *record) {
    struct spool_source *source = spool->source;
    const int64_t *found = map_find(&source->started_places, record->range.key);
    if (!found)
        return;
    int64_t place = *found;
    spool_thread(spool, source->process, source->started.items[place].tid)->started_count--;
    spool_apply_payload(spool, record, &source->started.items[place]);
    add_range(spool, EVENT_RANGE, &source->started.items[place], record->time_ns);
    source->started.items[place] = source->started.items[--source->started.count];
    *map_put(&source->started_places, source->started.items[place].key) = place;
    map_remove(&source->started_places, record->range.key);
}

void spool_take_range(struct spool *spool, const struct spool_item *item) {
    if (item->record.kind == SPOOL_PUSH) {
        push(spool, item);
    } else if (item->record.kind == SPOOL_POP) {
        pop(spool, item);
    } else if (item->record.kind == SPOOL_START) {
        start(spool, item);
    } else if (item->record.kind == SPOOL_STOP) {
        stop(spool, &item->record);
    } else {
        struct open_range mark = range_of(spool, item);
        mark.style = STYLE_NONE;
        add_range(spool, EVENT_MARK, &mark, mark.start_ns);
    }
}

void spool_finish_ranges(struct spool *spool, int64_t end_ns) {
    array_for_each (stack, &spool->source->stacks)
        array_for_each (range, &stack->ranges)
            add_range(spool, EVENT_RANGE, range, end_ns);
    array_for_each (range, &spool->source->started)
        add_range(spool, EVENT_RANGE, range, end_ns);
}
