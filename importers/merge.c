/* Copies a run's records and events into a writer, under new ids and on the merged clock. */
#include "importers/merge.h"

#include "base/intern.h"
#include "base/text.h"
#include "importers/shared_notes.h"
#include "importers/windows.h"
#include "trace/read/scan.h"

/* Beyond a year apart, wall clocks say nothing about how runs lie to each other. */
#define MOST_OFFSET_NS (INT64_C(365) * 24 * 3600 * 1000000000)

/* A stretch of the merged clock. */
struct stretch {
    int64_t start_ns, end_ns;
};

struct merge {
    struct writer *writer;
    struct shared_notes *notes;
    int64_t run_count, unplaced_count;
    struct interner keys; /* see key_of */
    struct interner owners;
    ARRAY(struct stretch) lives; /* of each of `owners`: from its first window to its last */
    ARRAY(struct window) windows;
    int64_t base_utc_ns; /* the wall clock at time 0 of the merged events */
};

enum {
    REMEMBERED_SETS = 4096
};

/* A run's set of attributes, and the writer's id for it. */
struct copied_set {
    uint32_t from, to;
};

/* One run on its way in. Each array gives the writer's id for one of the run's, or 0 for what is
 * left out. */
struct copy {
    struct writer *writer;
    struct trace *trace;
    const struct merge_part *part;
    struct interner keys_used;
    int64_t offset_ns;
    uint32_t *processes, *threads, *devices, *types, *lanes, *frames;
    struct copied_set *sets; /* the latest, each at `from` modulo REMEMBERED_SETS */
};

struct merge *merge_new(struct writer *writer) {
    struct merge *merge = xmalloc(sizeof *merge);
    *merge = (struct merge){.writer = writer, .notes = shared_notes_new(), .base_utc_ns = UNKNOWN};
    return merge;
}

/* Returns the time, on the merged clock, of the run's time 0. */
static int64_t place_run(struct merge *merge, const struct run_info *run, int64_t owner) {
    if (merge->base_utc_ns == UNKNOWN && run->start_utc_ns > 0)
        merge->base_utc_ns = run->start_utc_ns;
    int64_t offset_ns = run->start_utc_ns > 0 ? run->start_utc_ns - merge->base_utc_ns : INT64_MAX;
    if (offset_ns > MOST_OFFSET_NS || offset_ns < -MOST_OFFSET_NS) {
        merge->unplaced_count++;
        offset_ns = 0;
    }
    bool is_new;
    uint32_t id = intern(&merge->owners, &owner, sizeof owner, &is_new);
    if (is_new)
        array_push(&merge->lives, (struct stretch){INT64_MAX, INT64_MIN});
    struct stretch *life = &merge->lives.items[id - 1];
    life->start_ns = min_i64(life->start_ns, offset_ns);
    life->end_ns = max_i64(life->end_ns, offset_ns + run->wall_ns);
    return offset_ns;
}

static void adopt_run_info(struct writer *writer, const struct run_info *run) {
    struct run_info *whole = writer_run(writer);
    *whole = *run;
    const char **texts[] = {&whole->tool,    &whole->tool_version, &whole->options,
                            &whole->command, &whole->driver,       &whole->cpu_source};
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        *texts[i] = writer_text(writer, *texts[i]);
}

static void combine_run_info(struct writer *writer, const struct run_info *run) {
    struct run_info *whole = writer_run(writer);
    if (!text_equal(whole->tool, run->tool))
        writer_note(writer, NOTE_WARNING, "The files were recorded by different tools.");
    if (run->dropped_records > 0 &&
        __builtin_add_overflow(max_i64(whole->dropped_records, 0), run->dropped_records,
                               &whole->dropped_records))
        whole->dropped_records = INT64_MAX;
    if (whole->exit_status == 0)
        whole->exit_status = run->exit_status;
    whole->state = run->state > whole->state ? run->state : whole->state;
    whole->wall_is_guessed |= run->wall_is_guessed;
    whole->has_no_timeline |= run->has_no_timeline;
}

static int64_t moved(const struct copy *copy, int64_t time_ns) {
    return time_ns == UNKNOWN ? UNKNOWN : time_ns + copy->offset_ns;
}

enum key_kind {
    KEY_PROCESS,
    KEY_THREAD,
    KEY_DEVICE,
};

/* The same for what has the same number and name in the windows of one owner, but never for two
 * things of one run. */
static uint32_t key_of(struct merge *merge, struct copy *copy, enum key_kind kind, int64_t parent,
                       int64_t number, const char *name, uint32_t id) {
    struct buffer key = {0};
    pack_int(&key, kind);
    pack_int(&key, parent);
    pack_int(&key, number);
    pack_text(&key, number == UNKNOWN ? name : NULL);
    bool is_new;
    intern(&copy->keys_used, key.data, key.size, &is_new);
    if (!is_new)
        pack_int(&key, id);
    uint32_t found = intern(&merge->keys, key.data, key.size, NULL);
    buffer_free(&key);
    return found;
}

static bool is_repeat(const struct copy *copy, uint32_t process) {
    const struct survey *survey = copy->part->survey;
    return process <= survey->processes.count && survey->processes.items[process - 1].is_repeat;
}

static void copy_processes(struct merge *merge, struct copy *copy) {
    struct writer *writer = copy->writer;
    for (uint32_t id = 1; id <= trace_counts(copy->trace)->processes; id++) {
        if (is_repeat(copy, id))
            continue;
        struct process process = *trace_process(copy->trace, id);
        if (process.rank == UNKNOWN && !copy->part->survey->rank_count)
            process.rank = copy->part->rank;
        process.name = writer_text(writer, process.name);
        process.host = writer_text(writer, process.host);
        process.start_ns = moved(copy, process.start_ns);
        process.end_ns = moved(copy, process.end_ns);
        copy->processes[id] =
            writer_process(writer, key_of(merge, copy, KEY_PROCESS, copy->part->owner, process.pid,
                                          process.name, id));
        *writer_edit_process(writer, copy->processes[id]) = process;
    }
}

static void copy_threads(struct merge *merge, struct copy *copy) {
    struct writer *writer = copy->writer;
    for (uint32_t id = 1; id <= trace_counts(copy->trace)->threads; id++) {
        struct thread thread = *trace_thread(copy->trace, id);
        thread.process = copy->processes[thread.process];
        if (!thread.process)
            continue;
        thread.name = writer_text(writer, thread.name);
        if (copy->part->filter)
            thread.user_ns = thread.system_ns = UNKNOWN; /* they are of the whole run */
        copy->threads[id] = writer_thread(
            writer, thread.process,
            key_of(merge, copy, KEY_THREAD, thread.process, thread.tid, thread.name, id));
        *writer_edit_thread(writer, copy->threads[id]) = thread;
    }
}

/* Ranks may share a GPU, and each may call its own "device 0": only a UUID tells. */
static uint32_t copied_device(struct merge *merge, struct copy *copy, uint32_t id) {
    if (copy->devices[id])
        return copy->devices[id];
    struct writer *writer = copy->writer;
    struct device device = *trace_device(copy->trace, id);
    uint32_t key = device.uuid ? key_of(merge, copy, KEY_DEVICE, UNKNOWN, UNKNOWN, device.uuid, id)
                               : key_of(merge, copy, KEY_DEVICE, copy->part->owner, device.ordinal,
                                        device.name, id);
    device.name = writer_text(writer, device.name);
    device.uuid = writer_text(writer, device.uuid);
    device.host = writer_text(writer, device.host);
    copy->devices[id] = writer_device(writer, key);
    *writer_edit_device(writer, copy->devices[id]) = device;
    return copy->devices[id];
}

/* Of a run that is read in part, only the devices that its lanes use are copied. */
static void copy_devices(struct merge *merge, struct copy *copy) {
    for (uint32_t id = 1; id <= trace_counts(copy->trace)->processes; id++)
        if (!copy->processes[id])
            return;
    for (uint32_t id = 1; id <= trace_counts(copy->trace)->devices; id++)
        copied_device(merge, copy, id);
}

static void copy_lanes(struct merge *merge, struct copy *copy) {
    for (uint32_t id = 1; id <= trace_counts(copy->trace)->lanes; id++) {
        const struct lane *lane = trace_lane(copy->trace, id);
        uint32_t process = copy->processes[lane->process];
        if (!process)
            continue;
        if (lane->device)
            copy->lanes[id] = writer_device_lane(copy->writer, lane->kind, process,
                                                 copied_device(merge, copy, lane->device),
                                                 lane->context, lane->stream, lane->name);
        else
            copy->lanes[id] = writer_host_lane(copy->writer, lane->kind, process,
                                               copy->threads[lane->thread], lane->name);
        struct lane *copied = writer_edit_lane(copy->writer, copy->lanes[id]);
        copied->is_default_stream |= lane->is_default_stream;
        if (lane->stream_kind != STREAM_UNKNOWN)
            copied->stream_kind = lane->stream_kind;
    }
}

static uint32_t copied_type(struct copy *copy, uint32_t id) {
    if (!copy->types[id])
        copy->types[id] = writer_type(copy->writer, trace_type_peek(copy->trace, id));
    return copy->types[id];
}

/* A caller must be written before its callee. */
static uint32_t copied_frame(struct copy *copy, uint32_t id) {
    if (!id || copy->frames[id])
        return copy->frames[id];
    ARRAY(uint32_t) missing = {0};
    for (uint32_t at = id; at && !copy->frames[at]; at = trace_frame(copy->trace, at)->caller)
        array_push(&missing, at);
    while (missing.count-- > 0) {
        struct frame frame = *trace_frame(copy->trace, missing.items[missing.count]);
        frame.caller = copy->frames[frame.caller];
        copy->frames[missing.items[missing.count]] = writer_frame(copy->writer, &frame);
    }
    free(missing.items);
    return copy->frames[id];
}

static uint32_t copied_attributes(struct copy *copy, int64_t event_id) {
    uint32_t set = trace_attribute_set(copy->trace, event_id);
    if (!set)
        return 0;
    struct copied_set *known = &copy->sets[set % REMEMBERED_SETS];
    if (known->from != set) {
        size_t count;
        const struct attribute *attributes = trace_attributes_of_set(copy->trace, set, &count);
        *known = (struct copied_set){set, writer_attributes(copy->writer, attributes, count)};
    }
    return known->to;
}

/* The writer makes the projections and the links afresh. */
static bool copy_events(struct copy *copy, const struct progress *progress, struct error *error) {
    struct scan_filter filter = scan_everything();
    filter.lane_kinds &= ~LANE_BIT(LANE_PROJECTED);
    struct scan *scan = scan_open(copy->trace, &filter, SCAN_BY_TRACK);
    const struct merge_filter *only = copy->part->filter;
    bool ok = true;
    for (const struct event *event; ok && (event = scan_next(scan));) {
        uint32_t lane = copy->lanes[trace_track(copy->trace, event->track)->lane];
        if (lane && (!only || only->keeps(only->context, event)))
            writer_event(copy->writer,
                         &(struct new_event){
                             .lane = lane,
                             .type = copied_type(copy, event->type),
                             .start_ns = moved(copy, event->start_ns),
                             .end_ns = moved(copy, event->end_ns),
                             .correlation = event->correlation,
                             .value = event->value,
                             .attributes = copied_attributes(copy, event->id),
                             .stack = copied_frame(copy, trace_stack(copy->trace, event->id))});
        if (scan_done(scan) % 65536 == 0)
            ok = progress_step(progress, "reading", scan_done(scan), scan_total(scan), error) &&
                 writer_ok(copy->writer, error);
    }
    scan_close(scan);
    return ok;
}

/* What a window says of the time before or after it gives way to the windows there. Returns whether
 * any of the stretch is left. */
static bool clip_to_window(const struct merge_part *part, struct lack *lack) {
    if (lack->start_ns == UNKNOWN && lack->end_ns == UNKNOWN)
        return true;
    if (part->has_earlier_window)
        lack->start_ns = max_i64(lack->start_ns, part->survey->first_ns);
    if (part->has_later_window && (lack->end_ns == UNKNOWN || lack->end_ns > part->survey->last_ns))
        lack->end_ns = part->survey->last_ns;
    return lack->end_ns == UNKNOWN || lack->start_ns < lack->end_ns;
}

/* The folder counts the ranks anew. */
static bool is_of_whole_job(const struct note *note) {
    return note->code == NOTE_JOB_SIZE ||
           (note->code == NOTE_RANKS_MISSING && note->lack.count != UNKNOWN);
}

static void copy_notes(struct merge *merge, struct copy *copy) {
    const struct merge_part *part = copy->part;
    for (uint32_t id = 1; id <= trace_counts(copy->trace)->notes; id++) {
        struct note note = *trace_note(copy->trace, id);
        if ((part->name && is_of_whole_job(&note)) ||
            (part->filter && !part->filter->keeps_note(part->filter->context, &note)) ||
            (note.code == NOTE_TIME_NOT_RECORDED && !clip_to_window(part, &note.lack)))
            continue;
        note.lack.start_ns = moved(copy, note.lack.start_ns);
        note.lack.end_ns = moved(copy, note.lack.end_ns);
        if (note.lack.rank == UNKNOWN && note.code != NOTE_RANKS_MISSING)
            note.lack.rank = part->rank;
        if (part->name)
            shared_notes_add(merge->notes, &note, part->name, part->rank);
        else
            writer_add_note(copy->writer, &note);
    }
}

static void copy_metrics(struct copy *copy) {
    size_t count;
    const struct metric *metrics = trace_metrics(copy->trace, &count);
    for (size_t i = 0; i < count; i++) {
        struct metric metric = metrics[i];
        metric.type = copied_type(copy, metric.type);
        writer_metric(copy->writer, &metric);
    }
}

static void copy_graph_edges(struct copy *copy) {
    size_t count;
    const struct graph_edge *edges = trace_graph_edges(copy->trace, &count);
    for (size_t i = 0; i < count; i++) {
        struct graph_edge edge = edges[i];
        edge.process = copy->processes[edge.process];
        if (edge.process)
            writer_graph_edge(copy->writer, &edge);
    }
}

static uint32_t *id_map(uint32_t count) {
    return xcalloc((size_t)count + 1, sizeof(uint32_t));
}

/* The gaps of a process that is no rank would be taken for those of all. */
static void add_window(struct merge *merge, const struct copy *copy) {
    const struct merge_part *part = copy->part;
    if (part->survey->start_utc_ns != UNKNOWN && !part->is_bystander)
        array_push(&merge->windows,
                   (struct window){part->owner, part->rank, moved(copy, part->survey->first_ns),
                                   moved(copy, part->survey->last_ns)});
}

bool merge_add(struct merge *merge, struct trace *trace, const struct merge_part *part,
               const struct progress *progress, struct error *error) {
    const struct trace_counts *counts = trace_counts(trace);
    struct copy copy = {.writer = merge->writer,
                        .trace = trace,
                        .part = part,
                        .offset_ns = place_run(merge, trace_run(trace), part->owner),
                        .processes = id_map(counts->processes),
                        .threads = id_map(counts->threads),
                        .devices = id_map(counts->devices),
                        .types = id_map(counts->types),
                        .lanes = id_map(counts->lanes),
                        .frames = id_map(counts->frames),
                        .sets = xcalloc(REMEMBERED_SETS, sizeof(struct copied_set))};
    if (merge->run_count++ == 0)
        adopt_run_info(merge->writer, trace_run(trace));
    else
        combine_run_info(merge->writer, trace_run(trace));
    copy_processes(merge, &copy);
    copy_threads(merge, &copy);
    copy_devices(merge, &copy);
    copy_lanes(merge, &copy);
    copy_notes(merge, &copy);
    copy_metrics(&copy);
    copy_graph_edges(&copy);
    add_window(merge, &copy);
    bool ok = writer_ok(merge->writer, error) && copy_events(&copy, progress, error);
    interner_free(&copy.keys_used);
    free(copy.processes);
    free(copy.threads);
    free(copy.devices);
    free(copy.types);
    free(copy.lanes);
    free(copy.frames);
    free(copy.sets);
    return ok && trace_ok(trace, error) && writer_ok(merge->writer, error);
}

static void note_clocks(const struct merge *merge) {
    struct stretch shared = {INT64_MIN, INT64_MAX};
    array_for_each (life, &merge->lives)
        shared = (struct stretch){max_i64(shared.start_ns, life->start_ns),
                                  min_i64(shared.end_ns, life->end_ns)};
    if (merge->unplaced_count)
        writer_note(
            merge->writer, NOTE_WARNING,
            "%d of the files give no usable start time, and are drawn as starting together.",
            (int)merge->unplaced_count);
    else
        writer_note(merge->writer, NOTE_INFO,
                    "Ranks are placed by their hosts' wall clocks, which may disagree.");
    if (shared.start_ns > shared.end_ns && writer_run(merge->writer)->state != RUN_LIVE)
        writer_note(merge->writer, NOTE_WARNING,
                    "Some of the files do not overlap in time: they may not be of one job.");
}

static void settle_clock(const struct merge *merge) {
    struct run_info *run = writer_run(merge->writer);
    struct stretch whole = {INT64_MAX, INT64_MIN};
    array_for_each (life, &merge->lives)
        whole = (struct stretch){min_i64(whole.start_ns, life->start_ns),
                                 max_i64(whole.end_ns, life->end_ns)};
    writer_set_origin(merge->writer, whole.start_ns);
    run->wall_ns = whole.end_ns - whole.start_ns;
    if (merge->base_utc_ns != UNKNOWN)
        run->start_utc_ns = merge->base_utc_ns + whole.start_ns;
}

void merge_end(struct merge *merge) {
    shared_notes_end(merge->notes, merge->writer);
    windows_note_gaps(merge->windows.items, merge->windows.count, merge->writer);
    if (merge->lives.count)
        settle_clock(merge);
    if (merge->lives.count > 1)
        note_clocks(merge);
    interner_free(&merge->keys);
    interner_free(&merge->owners);
    array_free(&merge->lives);
    array_free(&merge->windows);
    free(merge);
}

bool merge_copy(struct writer *writer, struct trace *trace, const struct merge_filter *filter,
                const struct progress *progress, struct error *error) {
    struct merge *merge = merge_new(writer);
    struct survey nothing = {.start_utc_ns = UNKNOWN};
    bool ok = merge_add(merge, trace,
                        &(struct merge_part){.rank = UNKNOWN, .survey = &nothing, .filter = filter},
                        progress, error);
    merge_end(merge);
    return ok;
}
