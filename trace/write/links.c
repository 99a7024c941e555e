/* Links calls to their ranges and GPU work to its calls, and projects ranges onto the GPU. */
#include "trace/write/links.h"

struct range {
    struct sort_key order;
    int64_t id, type;
};

struct call {
    struct sort_key key; /* correlation, start */
    int64_t end_ns, id, thread;
};

struct launch {
    struct sort_key key; /* the call's start, and nothing */
    int64_t work_start_ns, work_end_ns;
};

/* A thread that has ranges and launches work on a device. */
struct launcher {
    uint32_t thread, device;
};

struct links {
    struct writer *writer;
    struct sorter *ranges;   /* by thread */
    struct sorter *calls;    /* by process */
    struct sorter *launches; /* by id in `launchers` */
    struct interner launchers;
    ARRAY(ARRAY(uint32_t)) launchers_of_device;
    struct launcher last_launcher; /* cached with its id, which saves most look-ups */
    uint32_t last_launcher_id;
    ARRAY(uint32_t) projection_of_type;
};

/* GPU work, from its first start to its last end. A zeroed one is none. */
struct work_span {
    int64_t start_ns, end_ns, count;
};

/* A launch counts for every open range, but is given only to the last one, which shares it with
 * those before it when any of them closes. So a launch costs the same at any depth. */
struct open_range {
    int64_t id, end_ns;
    int64_t soonest_end_ns; /* of it and those before it */
    uint32_t type, depth;
    struct work_span work, unshared;
};

/* The ranges of one thread that are open at a time that only moves forward. */
struct range_sweep {
    struct links *links;
    struct sorted *cursor;
    const struct range *next;
    ARRAY(struct open_range) open; /* in order of start */
    struct sorter *projections;    /* NULL unless projecting */
    uint32_t depths_used;
};

struct links *links_new(struct writer *writer) {
    struct links *links = xcalloc(1, sizeof *links);
    links->writer = writer;
    links->ranges = writer_sorter(writer, sizeof(struct range));
    links->calls = writer_sorter(writer, sizeof(struct call));
    links->launches = writer_sorter(writer, sizeof(struct launch));
    return links;
}

void links_free(struct links *links) {
    writer_end_sorter(links->writer, &links->ranges);
    writer_end_sorter(links->writer, &links->calls);
    writer_end_sorter(links->writer, &links->launches);
    interner_free(&links->launchers);
    array_for_each (ids, &links->launchers_of_device)
        array_free(ids);
    array_free(&links->launchers_of_device);
    array_free(&links->projection_of_type);
    free(links);
}

void links_add_range(struct links *links, uint32_t thread, const struct pending *range,
                     int64_t id) {
    if (order_end(range->order) > range->order.major)
        sorter_add(links->ranges, thread, &(struct range){range->order, id, range->type});
}

struct range_sweep *range_sweep_open(struct links *links, uint32_t thread) {
    struct range_sweep *sweep = xcalloc(1, sizeof *sweep);
    sweep->links = links;
    sweep->cursor = sorted_open(links->ranges, &thread, 1);
    sweep->next = sorted_next(sweep->cursor);
    return sweep;
}

static uint32_t projection_type(struct links *links, uint32_t range_type) {
    array_extend(&links->projection_of_type, (size_t)range_type + 1);
    uint32_t *id = &links->projection_of_type.items[range_type];
    if (!*id) {
        struct event_type type = writer_get_type(links->writer, range_type);
        type.kind = EVENT_PROJECTION;
        *id = writer_type(links->writer, &type);
    }
    return *id;
}

static void add_projection(struct range_sweep *sweep, const struct open_range *range) {
    struct pending projection = {.order = pending_order(range->work.start_ns, range->work.end_ns),
                                 .correlation = UNKNOWN,
                                 .value = range->work.count,
                                 .link = range->id,
                                 .type = projection_type(sweep->links, range->type)};
    sorter_add(sweep->projections, range->depth, &projection);
    if (range->depth >= sweep->depths_used)
        sweep->depths_used = range->depth + 1;
}

static void add_work(struct work_span *sum, struct work_span part) {
    if (sum->count && part.count)
        part = (struct work_span){min_i64(sum->start_ns, part.start_ns),
                                  max_i64(sum->end_ns, part.end_ns), sum->count + part.count};
    if (part.count)
        *sum = part;
}

static void keep_open(struct range_sweep *sweep, struct open_range range) {
    int64_t before_ns = sweep->open.count ? array_last(&sweep->open)->soonest_end_ns : INT64_MAX;
    range.soonest_end_ns = min_i64(before_ns, range.end_ns);
    array_push(&sweep->open, range);
}

/* Ranges of different domains need not nest, so any of the open ones may be the first to end. */
static void close_ranges(struct range_sweep *sweep, int64_t time_ns) {
    struct open_range *open = sweep->open.items;
    size_t count = sweep->open.count, first = count;
    struct work_span shared = {0};
    for (; first > 0 && open[first - 1].soonest_end_ns <= time_ns; first--) {
        add_work(&shared, open[first - 1].unshared);
        add_work(&open[first - 1].work, shared);
        open[first - 1].unshared.count = 0;
    }
    if (first)
        add_work(&open[first - 1].unshared, shared);
    sweep->open.count = first;
    for (size_t i = first; i < count; i++) {
        if (sweep->open.items[i].end_ns > time_ns)
            keep_open(sweep, sweep->open.items[i]);
        else if (sweep->open.items[i].work.count)
            add_projection(sweep, &sweep->open.items[i]);
    }
}

static void advance(struct range_sweep *sweep, int64_t time_ns) {
    close_ranges(sweep, time_ns);
    for (; sweep->next && sweep->next->order.major <= time_ns;
         sweep->next = sorted_next(sweep->cursor)) {
        int64_t end_ns = order_end(sweep->next->order);
        if (end_ns > time_ns)
            keep_open(sweep, (struct open_range){.id = sweep->next->id,
                                                 .end_ns = end_ns,
                                                 .type = (uint32_t)sweep->next->type,
                                                 .depth = (uint32_t)sweep->open.count});
    }
}

int64_t range_sweep_enclosing(struct range_sweep *sweep, const struct pending *call) {
    advance(sweep, call->order.major);
    for (size_t i = sweep->open.count; i > 0; i--)
        if (sweep->open.items[i - 1].end_ns >= order_end(call->order))
            return sweep->open.items[i - 1].id;
    return 0;
}

void range_sweep_close(struct range_sweep *sweep) {
    if (!sweep)
        return;
    sorted_close(sweep->cursor);
    array_free(&sweep->open);
    free(sweep);
}

void links_add_call(struct links *links, const struct lane *lane, const struct pending *call,
                    int64_t id) {
    if (call->correlation == UNKNOWN || !sorter_count(links->writer->unlinked, lane->process))
        return;
    struct call record = {
        {call->correlation, call->order.major}, order_end(call->order), id, lane->thread};
    sorter_add(links->calls, lane->process, &record);
}

struct call_cursor {
    struct sorted *sorted;
    const struct call *next;
    struct call current; /* its id is 0 before the first */
};

/* Ids can wrap and repeat: the call meant is the last to start before the work, or else the first.
 * A call nested in another with its id, as a driver call is in a runtime call, never counts. */
static const struct call *call_of(struct call_cursor *calls, const struct unlinked *work) {
    int64_t correlation = work->key.major;
    for (; calls->next && calls->next->key.major <= correlation;
         calls->next = sorted_next(calls->sorted)) {
        bool repeats = calls->current.id && calls->current.key.major == calls->next->key.major;
        if (repeats && calls->next->key.major == correlation &&
            calls->next->key.minor > work->key.minor)
            break;
        if (!repeats || calls->next->end_ns > calls->current.end_ns)
            calls->current = *calls->next;
    }
    return calls->current.id && calls->current.key.major == correlation ? &calls->current : NULL;
}

static uint32_t launcher_id(struct links *links, struct launcher launcher) {
    bool is_new;
    uint32_t id = intern(&links->launchers, &launcher, sizeof launcher, &is_new);
    array_extend(&links->launchers_of_device, (size_t)launcher.device + 1);
    if (is_new)
        array_push(&links->launchers_of_device.items[launcher.device], id);
    return id;
}

static void add_launch(struct links *links, const struct call *call, uint32_t device,
                       const struct unlinked *work) {
    struct launcher launcher = {(uint32_t)call->thread, device};
    if (!sorter_count(links->ranges, launcher.thread))
        return;
    if (!links->last_launcher_id || launcher.thread != links->last_launcher.thread ||
        device != links->last_launcher.device) {
        links->last_launcher = launcher;
        links->last_launcher_id = launcher_id(links, launcher);
    }
    struct launch launch = {{call->key.minor, 0}, work->key.minor, work->end_ns};
    sorter_add(links->launches, links->last_launcher_id, &launch);
}

static void note_lag(struct lane *lane, int64_t lag_ns) {
    lane->least_lag_ns =
        lane->least_lag_ns == UNKNOWN ? lag_ns : min_i64(lane->least_lag_ns, lag_ns);
    lane->most_lag_ns = max_i64(lane->most_lag_ns, lag_ns);
}

static void link_work(struct links *links, const struct unlinked *work, uint32_t extras,
                      const struct call *call) {
    struct lane *lane = writer_edit_lane(links->writer, work->lane);
    struct pending linked = {.order = pending_order(work->key.minor, work->end_ns),
                             .correlation = work->key.major,
                             .value = work->value,
                             .link = call ? call->id : 0,
                             .type = work->type,
                             .extras = extras};
    sorter_add(links->writer->device_events, work->lane, &linked);
    if (call)
        note_lag(lane, work->key.minor - call->key.minor);
    if (call && lane->kind == LANE_STREAM)
        add_launch(links, call, lane->device, work);
}

void links_join(struct links *links, const struct progress *progress) {
    struct writer *writer = links->writer;
    int64_t done = 0, total = 0;
    for (uint32_t process = 0; process <= writer->processes.count; process++)
        total += sorter_count(writer->unlinked, process);
    for (uint32_t process = 0; process <= writer->processes.count; process++) {
        struct sorted *works = sorted_open(writer->unlinked, &process, 1);
        struct call_cursor calls = {.sorted = sorted_open(links->calls, &process, 1)};
        calls.next = sorted_next(calls.sorted);
        uint32_t extras = 0;
        for (const struct unlinked *work; !writer->error.message && (work = sorted_next(works));) {
            if (work->lane)
                link_work(links, work, extras, call_of(&calls, work));
            extras = work->lane ? 0 : (uint32_t)work->value;
            if (++done % 65536 == 0)
                progress_step(progress, "linking launches", done, total, &writer->error);
        }
        sorted_close(works);
        sorted_close(calls.sorted);
    }
    writer_end_sorter(writer, &writer->unlinked);
    writer_end_sorter(writer, &links->calls);
}

static uint32_t project_launcher(struct links *links, uint32_t launcher, uint32_t thread,
                                 struct sorter *out) {
    struct range_sweep *sweep = range_sweep_open(links, thread);
    sweep->projections = out;
    struct sorted *launches = sorted_open(links->launches, &launcher, 1);
    for (const struct launch *launch; (launch = sorted_next(launches));) {
        advance(sweep, launch->key.major);
        if (sweep->open.count)
            add_work(&array_last(&sweep->open)->unshared,
                     (struct work_span){launch->work_start_ns, launch->work_end_ns, 1});
    }
    close_ranges(sweep, INT64_MAX);
    uint32_t depths = sweep->depths_used;
    sorted_close(launches);
    range_sweep_close(sweep);
    return depths;
}

uint32_t links_project(struct links *links, uint32_t process, uint32_t device, struct sorter *out) {
    uint32_t depths = 0;
    array_extend(&links->launchers_of_device, (size_t)device + 1);
    array_for_each (id, &links->launchers_of_device.items[device]) {
        const struct launcher *launcher = (const void *)interner_key(&links->launchers, *id);
        if (!launcher->thread ||
            writer_edit_thread(links->writer, launcher->thread)->process != process)
            continue;
        uint32_t used = project_launcher(links, *id, launcher->thread, out);
        depths = used > depths ? used : depths;
    }
    return depths;
}
