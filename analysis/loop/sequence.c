#include "analysis/loop/sequence.h"

#include "analysis/names/blocking_copies.h"
#include "analysis/names/operations.h"
#include "analysis/profile/windows.h"
#include "base/heap.h"
#include "base/text.h"
#include "trace/message.h"

#include <string.h>

enum {
    PAGE_BYTES = PAGE_LAUNCHES * sizeof(struct launch),
    MOST_PAIRS = 1 << 18,
    MOST_GRAPHS = 1 << 12,
    /* A process or GPU leads only if it has this much more work than those before it. */
    LEAD_PERCENT = 10,
};

/* The next launch of one track. Within a track, launches run in the order of their issue. */
struct source {
    struct scan *scan;
    struct event work;
    int64_t call_ns;
    uint32_t thread;
    bool has_call, blocks;
};

struct builder {
    struct pass *pass;
    struct scope_window edges;
    struct sequence *sequence;
    ARRAY(struct source) sources;
    struct heap order; /* of the sources, by their next launch */
    bool *call_types;  /* of the calls that wait or record an event */
    bool *mpi_types;   /* of those that stand in for launches; NULL if the run has GPU work */
    struct stretches windows; /* of a recording that has any */
    size_t window;            /* that holds the last launch */
    struct scan *calls;
    const struct event *next_call;
    uint32_t *forms_by_type;
    struct map forms_by_graph, forms_by_row; /* of a row, its first */
    struct map pair_symbols; /* by two name symbols and whether a wait lies between */
    uint32_t name_count, previous_name;
    struct source previous;
    struct launch page[PAGE_LAUNCHES];
};

static bool holds_launches(const struct lane *lane, bool are_calls) {
    return are_calls ? lane->kind == LANE_SPANS && text_equal(lane->name, MPI_LANE)
                     : lane->kind == LANE_STREAM;
}

bool sequence_exists(const struct trace *trace) {
    for (uint32_t id = 1; id <= trace_counts(trace)->lanes; id++)
        if (holds_launches(trace_lane(trace, id), false) ||
            holds_launches(trace_lane(trace, id), true))
            return true;
    return false;
}

static void choose_lead(struct trace *trace, struct sequence *sequence) {
    struct map counts = {0};
    const uint32_t lanes = trace_counts(trace)->lanes;
    for (uint32_t id = 1; id <= lanes; id++) {
        const struct lane *lane = trace_lane(trace, id);
        if (holds_launches(lane, sequence->is_of_calls))
            *map_put(&counts, (int64_t)lane->process << 32 | lane->device) += lane->event_count;
    }
    int64_t most = 0;
    for (uint32_t id = 1; id <= lanes; id++) {
        const struct lane *lane = trace_lane(trace, id);
        const int64_t *count = map_find(&counts, (int64_t)lane->process << 32 | lane->device);
        if (holds_launches(lane, sequence->is_of_calls) && count &&
            *count > most + most / 100 * LEAD_PERCENT) {
            most = *count;
            sequence->process = lane->process;
            sequence->device = lane->device;
        }
    }
    map_free(&counts);
}

/* Unified memory moves when pages fault, which the program does not launch. */
static bool is_launched(const struct type_facts *facts) {
    return facts->has_row &&
           (facts->kind != EVENT_MEMCPY || facts->type->copy_kind < COPY_UNIFIED_HOST_TO_DEVICE);
}

struct scope_window sequence_window(const struct pass *pass) {
    const struct profile *profile = pass->profile;
    struct scope_window window = pass->request.scope.window;
    if (!profile->run.wall_is_guessed)
        return (struct scope_window){0};
    if (window.is_set || !profile->is_part || profile->part.count != UNKNOWN)
        return window;
    struct stretches all = windows_of(pass->trace);
    if (all.count)
        window = (struct scope_window){true, 0, all.items[0].start_ns, array_last(&all)->end_ns};
    array_free(&all);
    return window;
}

/* Work whose call was not recorded follows the work before it. False at the end of the track,
 * or of the window. */
static bool advance(struct builder *builder, struct source *source) {
    struct pass *pass = builder->pass;
    const struct event *work = scan_next(source->scan);
    while (work && !is_launched(catalog_facts(pass->catalog, work->type)))
        work = scan_next(source->scan);
    if (!work || (builder->edges.is_set && work->end_ns > builder->edges.to_ns))
        return false;
    source->work = *work;
    if (trace_lane_of(pass->trace, work)->kind == LANE_SPANS) {
        source->call_ns = work->start_ns;
        return true;
    }
    struct event call;
    pass_correct_end(pass, &source->work);
    if (!trace_event(pass->trace, source->work.link, &call)) {
        source->call_ns = source->has_call ? source->call_ns : source->work.start_ns;
        source->has_call = source->blocks = false;
        return true;
    }
    const struct type_facts *facts = catalog_facts(pass->catalog, source->work.type);
    source->call_ns = call.start_ns;
    source->thread = trace_lane_of(pass->trace, &call)->thread;
    source->has_call = true;
    source->blocks = facts->kind == EVENT_MEMCPY &&
                     copy_blocks(facts->type, catalog_facts(pass->catalog, call.type)->call_class);
    return true;
}

static struct heap_entry entry_of(const struct builder *builder, size_t index) {
    const struct source *source = &builder->sources.items[index];
    return (struct heap_entry){source->call_ns, source->work.start_ns, index};
}

/* How often a rank polls is chance. */
static bool *find_mpi_types(struct trace *trace) {
    bool *types = xcalloc((size_t)trace_counts(trace)->types + 1, sizeof *types);
    for (uint32_t id = 1; id <= trace_counts(trace)->types; id++) {
        if (trace_type_outline(trace, id)->style != RANGE_MPI)
            continue;
        struct operation operation = operation_of(trace_type(trace, id)->name);
        types[id] = operation.flow > FLOW_INIT && !operation.is_poll;
    }
    return types;
}

static struct scan_filter in_window(const struct pass *pass, uint32_t lane_kinds) {
    const struct scope whole = scope_of_loop(&pass->request.scope);
    return scope_scan(&whole, lane_kinds);
}

static void open_sources(struct builder *builder) {
    struct trace *trace = builder->pass->trace;
    struct scan_filter filter = in_window(builder->pass, UINT32_MAX);
    filter.types = builder->mpi_types;
    for (filter.track = 1; filter.track <= trace_counts(trace)->tracks; filter.track++) {
        const struct lane *lane = trace_lane(trace, trace_track(trace, filter.track)->lane);
        if (!holds_launches(lane, builder->sequence->is_of_calls) ||
            lane->process != builder->sequence->process ||
            lane->device != builder->sequence->device)
            continue;
        array_push(&builder->sources,
                   (struct source){.scan = scan_open(trace, &filter, SCAN_BY_TRACK)});
        if (advance(builder, array_last(&builder->sources)))
            heap_push(&builder->order, entry_of(builder, builder->sources.count - 1));
    }
}

static void open_calls(struct builder *builder) {
    struct trace *trace = builder->pass->trace;
    uint32_t types = trace_counts(trace)->types;
    builder->call_types = xcalloc((size_t)types + 1, sizeof(bool));
    for (uint32_t id = 1; id <= types; id++) {
        const struct event_type *type = trace_type_outline(trace, id);
        builder->call_types[id] =
            type->kind == EVENT_API &&
            (call_class_of(type->name) == CALL_WAIT || strstr(type->name, "EventRecord"));
    }
    struct scan_filter filter = in_window(builder->pass, LANE_BIT(LANE_API));
    filter.process = builder->sequence->process;
    filter.types = builder->call_types;
    builder->calls = scan_open(trace, &filter, SCAN_BY_TIME);
    builder->next_call = scan_next(builder->calls);
}

static uint32_t new_symbol(struct sequence *sequence) {
    array_push(&sequence->symbols, (struct symbol){.first = sequence->count});
    return (uint32_t)sequence->symbols.count - 1;
}

static void count_symbol(struct sequence *sequence, uint32_t id) {
    sequence->symbols.items[id].count++;
    sequence->symbols.items[id].last = sequence->count;
}

static uint32_t new_form(struct builder *builder, uint32_t type) {
    struct sequence *sequence = builder->sequence;
    const struct type_facts *facts = catalog_facts(builder->pass->catalog, type);
    int64_t *first_form = map_put(&builder->forms_by_row, facts->row);
    struct form form = sequence->forms.items[*first_form];
    form.is_first_of_name = !*first_form;
    if (form.is_first_of_name) {
        *first_form = (int64_t)sequence->forms.count;
        form.name = new_symbol(sequence);
        array_last(&sequence->symbols)->is_name = true;
        form.name_number = builder->name_count++;
        form.is_kernel = facts->kind != EVENT_MEMCPY && facts->kind != EVENT_MEMSET;
    }
    form.type = type;
    form.shape = new_symbol(sequence);
    array_push(&sequence->forms, form);
    return (uint32_t)sequence->forms.count - 1;
}

static uint32_t form_of(struct builder *builder, const struct event *work) {
    if (builder->forms_by_type[work->type])
        return builder->forms_by_type[work->type];
    bool is_graph = catalog_facts(builder->pass->catalog, work->type)->kind == EVENT_GRAPH;
    if (!is_graph || builder->forms_by_graph.count >= MOST_GRAPHS)
        return builder->forms_by_type[work->type] = new_form(builder, work->type);
    int64_t *form = map_put(&builder->forms_by_graph, work->value);
    if (!*form)
        *form = new_form(builder, work->type);
    return (uint32_t)*form;
}

static uint32_t pair_symbol(struct builder *builder, uint32_t name, bool has_waited) {
    struct sequence *sequence = builder->sequence;
    int64_t key = (int64_t)builder->previous_name << 32 | name << 1 | has_waited;
    const int64_t *known = map_find(&builder->pair_symbols, key);
    if (known || builder->pair_symbols.count >= MOST_PAIRS)
        return known ? (uint32_t)*known : 0;
    return (uint32_t)(*map_put(&builder->pair_symbols, key) = new_symbol(sequence));
}

static int64_t copy_kind_of(struct builder *builder, uint32_t type) {
    const struct type_facts *facts = catalog_facts(builder->pass->catalog, type);
    return facts->kind == EVENT_MEMCPY ? facts->type->copy_kind : COPY_UNKNOWN;
}

/* What the host did since the last launch. A wait for a copy to the GPU is part of sending the
 * data, and does not count. */
static unsigned host_flags(struct builder *builder, const struct source *source, int64_t call_ns) {
    unsigned flags = builder->previous.blocks ? LAUNCH_AFTER_WAIT : 0;
    for (; builder->next_call && builder->next_call->start_ns < call_ns;
         builder->next_call = scan_next(builder->calls)) {
        const struct type_facts *call =
            catalog_facts(builder->pass->catalog, builder->next_call->type);
        flags |= call->call_class == CALL_WAIT ? LAUNCH_AFTER_WAIT : LAUNCH_AFTER_RECORD;
    }
    if (builder->sequence->count == 0)
        return 0;
    if (flags && copy_kind_of(builder, builder->previous.work.type) == COPY_HOST_TO_DEVICE)
        flags &= ~(unsigned)LAUNCH_AFTER_WAIT;
    return flags | (source->thread != builder->previous.thread ? LAUNCH_AFTER_HANDOVER : 0);
}

static void add_launch(struct builder *builder, const struct source *source) {
    struct sequence *sequence = builder->sequence;
    const struct event *work = &source->work;
    uint32_t form = form_of(builder, work);
    const struct form *of = &sequence->forms.items[form];
    struct launch launch = {max_i64(source->call_ns, builder->previous.call_ns), work->start_ns,
                            work->end_ns, form};
    launch.flags = host_flags(builder, source, launch.call_ns);
    launch.pair = pair_symbol(builder, of->name, launch.flags & LAUNCH_AFTER_WAIT);
    int64_t copy_kind = of->is_kernel ? COPY_UNKNOWN : copy_kind_of(builder, work->type);
    if (copy_kind == COPY_DEVICE_TO_HOST || copy_kind == COPY_HOST_TO_DEVICE)
        launch.flags |= copy_kind == COPY_DEVICE_TO_HOST ? LAUNCH_READS_BACK : LAUNCH_UPLOADS;
    if (sequence->symbols.items[of->name].count == 0)
        launch.flags |= LAUNCH_NEW_NAME;
    if (sequence->symbols.items[of->shape].count == 0)
        launch.flags |= LAUNCH_NEW_SHAPE;
    count_symbol(sequence, of->name);
    count_symbol(sequence, of->shape);
    count_symbol(sequence, launch.pair);
    builder->previous_name = of->name;
    builder->previous = *source;
    builder->previous.call_ns = launch.call_ns;
    builder->page[sequence->count++ % PAGE_LAUNCHES] = launch;
    if (sequence->count % PAGE_LAUNCHES == 0)
        spill_add(&sequence->pages, builder->page, PAGE_BYTES);
}

/* Notes where the next window begins. False for an MPI call that a window's edge has cut, which
 * would make its step look whole, and short. */
static bool follow_windows(struct builder *builder, const struct source *source) {
    const struct stretches *windows = &builder->windows;
    size_t before = builder->window;
    while (builder->window + 1 < windows->count &&
           source->call_ns >= windows->items[builder->window + 1].start_ns)
        builder->window++;
    if (builder->window != before)
        array_push(&builder->sequence->gaps, builder->sequence->count);
    return !windows->count || !builder->sequence->is_of_calls ||
           (source->work.start_ns > windows->items[builder->window].start_ns &&
            source->work.end_ns < windows->items[builder->window].end_ns);
}

bool sequence_has_gap(const struct sequence *sequence, int64_t first, int64_t last) {
    array_for_each (gap, &sequence->gaps)
        if (*gap > first)
            return *gap <= last;
    return false;
}

static bool merge_sources(struct builder *builder, struct error *error) {
    struct sequence *sequence = builder->sequence;
    int64_t total = 0;
    array_for_each (source, &builder->sources)
        total += scan_total(source->scan);
    while (builder->order.count) {
        size_t next = builder->order.items[0].item;
        if (follow_windows(builder, &builder->sources.items[next]))
            add_launch(builder, &builder->sources.items[next]);
        if (advance(builder, &builder->sources.items[next]))
            heap_replace_least(&builder->order, entry_of(builder, next));
        else
            heap_remove_least(&builder->order);
        if (sequence->count % 8192 == 0 &&
            !progress_step(builder->pass->request.progress, SEQUENCE_STAGE, sequence->count, total,
                           error))
            return false;
    }
    spill_add(&sequence->pages, builder->page, PAGE_BYTES);
    return trace_ok(builder->pass->trace, error);
}

struct sequence *sequence_new(struct pass *pass, struct error *error) {
    struct sequence *sequence = xcalloc(1, sizeof *sequence);
    sequence->pages = spill_new(pass->request.scratch_folder);
    array_extend(&sequence->forms, 1);
    array_extend(&sequence->symbols, 1);
    sequence->is_of_calls = pass->profile->first_gpu_ns == UNKNOWN;
    choose_lead(pass->trace, sequence);
    if (!sequence->process)
        return sequence;

    struct builder *builder = xcalloc(1, sizeof *builder);
    builder->pass = pass;
    builder->sequence = sequence;
    builder->edges = sequence_window(pass);
    builder->forms_by_type =
        xcalloc((size_t)trace_counts(pass->trace)->types + 1, sizeof(uint32_t));
    builder->previous.call_ns = REACHES_NOTHING;
    builder->mpi_types = sequence->is_of_calls ? find_mpi_types(pass->trace) : NULL;
    if (pass->profile->run.wall_is_guessed && text_equal(pass->profile->run.tool, "cuview"))
        builder->windows = windows_of(pass->trace);
    open_sources(builder);
    open_calls(builder);
    bool ok = merge_sources(builder, error);
    array_for_each (source, &builder->sources)
        scan_close(source->scan);
    scan_close(builder->calls);
    array_free(&builder->sources);
    array_free(&builder->order);
    map_free(&builder->forms_by_row);
    map_free(&builder->forms_by_graph);
    free(builder->forms_by_type);
    map_free(&builder->pair_symbols);
    array_free(&builder->windows);
    free(builder->call_types);
    free(builder->mpi_types);
    free(builder);
    if (ok)
        return sequence;
    sequence_free(sequence);
    return NULL;
}

void sequence_free(struct sequence *sequence) {
    for (size_t i = 0; i < CACHED_PAGES; i++)
        buffer_free(&sequence->cache[i].launches);
    buffer_free(&sequence->evicted.launches);
    spill_free(&sequence->pages);
    array_free(&sequence->symbols);
    array_free(&sequence->gaps);
    error_clear(&sequence->error);
    array_free(&sequence->forms);
    free(sequence);
}

bool sequence_ok(const struct sequence *sequence, struct error *error) {
    return error_pass_on(error, &sequence->error);
}

void sequence_load_page(struct sequence *sequence, int64_t number) {
    static const struct launch zeros[PAGE_LAUNCHES];
    struct cached_page *page = &sequence->cache[number % CACHED_PAGES];
    struct cached_page spare = sequence->evicted;
    sequence->evicted = *page;
    *page = spare;
    if (page->number == number + 1)
        return;
    page->number = number + 1;
    if (spill_read(&sequence->pages, number * PAGE_BYTES, PAGE_BYTES, &page->launches,
                   &sequence->error))
        return;
    buffer_truncate(&page->launches, 0);
    buffer_add(&page->launches, zeros, sizeof zeros);
}

/* It gallops, as the answer is mostly near. */
int64_t sequence_seek(struct sequence *sequence, int64_t from, int64_t time_ns) {
    int64_t low = from, high = from;
    for (int64_t stride = 1;
         high < sequence->count && sequence_at(sequence, high).call_ns < time_ns; stride *= 2) {
        low = high + 1;
        high = min_i64(high + stride, sequence->count);
    }
    while (low < high) {
        int64_t middle = low + (high - low) / 2;
        if (sequence_at(sequence, middle).call_ns < time_ns)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}
