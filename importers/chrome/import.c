/* Chrome Trace Event JSON: PyTorch, JAX, TensorFlow, cuview's own exports and any other tool's. */
#include "importers/chrome/import.h"

#include "base/text.h"
#include "base/units.h"
#include "importers/chrome/events.h"
#include "importers/chrome/held.h"
#include "importers/chrome/ids.h"
#include "importers/chrome/lookalikes.h"
#include "importers/chrome/pairing.h"
#include "importers/chrome/stacks.h"
#include "importers/chrome/state.h"

#include <string.h>

/* Follows whether the file is in time order, which tells what a cut has cost. */
static void saw_start(struct chrome *chrome, int64_t start_ns) {
    chrome->is_out_of_order |= start_ns < chrome->last_start_ns;
    chrome->last_start_ns = start_ns;
}

static void read_whole_event(struct chrome *chrome, uint32_t row, const struct record *record) {
    int64_t duration_ns = record->phase == 'X' ? record->duration_ns : 0;
    bool by_thread_clock = duration_ns == UNKNOWN && record->thread_duration_ns != UNKNOWN;
    struct new_event event = {
        .start_ns = record->start_ns,
        .end_ns =
            checked_add(record->start_ns, first_known(duration_ns, record->thread_duration_ns)),
        .correlation = UNKNOWN,
        .value = UNKNOWN};
    saw_start(chrome, record->start_ns);
    if (!chrome_describe(chrome, row, record, &event))
        return;
    chrome->by_thread_clock += by_thread_clock;
    if (chrome->nests && event.start_ns != UNKNOWN && event.end_ns >= event.start_ns)
        chrome_nest(chrome, record, &event);
    else
        chrome_add_event(chrome, &event);
    chrome_saw_time(chrome, event.start_ns, event.end_ns);
}

static void read_begin(struct chrome *chrome, uint32_t row, const struct record *record) {
    struct new_event event = {.correlation = UNKNOWN, .value = UNKNOWN};
    if (!chrome_describe(chrome, row, record, &event))
        event = (struct new_event){0}; /* not kept, but its end must still be paired with it */
    chrome_add_edge(chrome, row, record, &event);
    saw_start(chrome, record->start_ns);
    chrome_saw_time(chrome, record->start_ns, record->start_ns);
}

/* Each argument is a series of its own. */
static void read_counter(struct chrome *chrome, uint32_t row, const struct record *record) {
    uint32_t exported_lane = chrome->rows.items[row].lane;
    if (exported_lane && writer_edit_lane(chrome->writer, exported_lane)->kind != LANE_COUNTER)
        exported_lane = 0;
    for (size_t i = 0; i < record->arg_count; i++) {
        const struct record_arg *arg = &record->args[i];
        int64_t level = json_thousandths(arg->value, strlen(arg->value));
        if (level == UNKNOWN)
            continue;
        chrome_saw_time(chrome, record->start_ns, record->start_ns);
        if (exported_lane) {
            const char *unit = text_equal(arg->key, "value") ? NULL : arg->key;
            chrome_add_level(chrome, exported_lane, record->name, unit, record->start_ns, level);
            continue;
        }
        bool is_plain = text_equal(arg->key, "value") || text_equal(arg->key, record->name);
        char *name = xasprintf("%s%s%s%s%s", record->name, *record->id ? " " : "", record->id,
                               is_plain ? "" : " ", is_plain ? "" : arg->key);
        uint32_t lane =
            writer_host_lane(chrome->writer, LANE_COUNTER, chrome_process(chrome, row), 0, name);
        chrome_add_level(chrome, lane, name, NULL, record->start_ns, level);
        free(name);
    }
}

/* PyTorch marks each allocation with the allocator's total, which reads better as a level. */
static bool read_allocation(struct chrome *chrome, uint32_t row, const struct record *record) {
    int64_t total = record_number(record, "Total Allocated");
    if (total == UNKNOWN || !text_equal(record->name, "[memory]"))
        return false;
    int64_t ordinal = record_number(record, "Device Id");
    const char *name = ordinal >= 0 ? DEVICE_MEMORY_LANE : "Host memory";
    uint32_t process = chrome_process(chrome, row);
    uint32_t lane = ordinal >= 0 ? writer_device_lane(chrome->writer, LANE_COUNTER, process,
                                                      chrome_device(chrome, row, ordinal), UNKNOWN,
                                                      UNKNOWN, name)
                                 : writer_host_lane(chrome->writer, LANE_COUNTER, process, 0, name);
    chrome_add_level(chrome, lane, name, "B", record->start_ns, checked_multiply(total, 1000));
    chrome_saw_time(chrome, record->start_ns, record->start_ns);
    return true;
}

static void read_event(struct chrome *chrome, uint32_t row, const struct record *record) {
    switch (record->phase) {
    case 'X':
    case 'n':
    case 'R':
        read_whole_event(chrome, row, record);
        break;
    case 'i':
    case 'I':
        if (!read_allocation(chrome, row, record))
            read_whole_event(chrome, row, record);
        break;
    case 'B':
    case 'b':
    case 'S':
        read_begin(chrome, row, record);
        break;
    case 'E':
    case 'e':
    case 'F':
        chrome_add_edge(chrome, row, record, NULL);
        chrome_saw_time(chrome, record->start_ns, record->start_ns);
        break;
    case 'C':
        read_counter(chrome, row, record);
        break;
    case 'M':
        chrome_read_metadata(chrome, row, record);
        break;
    default:
        chrome->unread++;
    }
}

static void read_file_facts(struct chrome *chrome, const struct record *record) {
    struct run_info *run = writer_run(chrome->writer);
    chrome->base_ns = record_number(record, "baseTimeNanoseconds");
    if (!run->tool && record_text(record, "schemaVersion"))
        run->tool = "PyTorch";
    const char *host = record_text(record, "host_name");
    chrome->host = host && *host ? writer_text(chrome->writer, host) : NULL;
}

static void read_job(struct chrome *chrome, const struct record *record) {
    chrome->rank = size_or_unknown(record_number(record, "rank"));
    chrome->job_size = record_number(record, "world_size");
}

static bool take_record(void *context, const struct record *record) {
    struct chrome *chrome = context;
    if (record->kind == RECORD_DEVICE)
        chrome_read_device(chrome, record);
    else if (record->kind == RECORD_DISTRIBUTED)
        read_job(chrome, record);
    else if (record->kind == RECORD_FILE)
        read_file_facts(chrome, record);
    /* Flows only repeat the correlation ids, by which the writer links calls to their work. */
    if (record->kind != RECORD_EVENT || strchr("stf", record->phase))
        return true;
    uint32_t row = chrome_row_of(chrome, record->pid, record->tid);
    if (!row)
        return fail(chrome->error, "more than %d threads, which is the limit", TRACE_MAX_LANES);
    read_event(chrome, row, record);
    return writer_ok(chrome->writer, chrome->error);
}

/* Most profilers write all of one kind of event and then the next, so a cut takes from any time.
 * Calls and GPU work that take turns, in time order, show that this file is not one of those. */
static void report_cut(struct chrome *chrome) {
    struct lack lack = lack_of(UNKNOWN);
    writer_run(chrome->writer)->state = RUN_CUT_SHORT;
    int64_t kept_ns = checked_subtract(chrome->last_start_ns, chrome->earliest_ns);
    if (chrome->is_out_of_order || !chrome->has_call_after_work || kept_ns <= 0) {
        writer_lack(chrome->writer, NOTE_CUT_SHORT, lack,
                    "partial trace: the file is cut off, and events may be missing from any time");
        return;
    }
    lack.start_ns = chrome->last_start_ns;
    writer_lack(chrome->writer, NOTE_CUT_SHORT, lack,
                "partial trace: the file is cut off, and events are missing from %s on",
                units_duration(kept_ns).text);
}

static void finish_run(struct chrome *chrome) {
    const int64_t year_2001_ns = INT64_C(1000000000) * 1000000000;
    struct run_info *run = writer_run(chrome->writer);
    if (!run->tool)
        run->tool = "Chrome trace";
    if (chrome->starts_at_zero && (chrome->earliest_ns == UNKNOWN || chrome->earliest_ns > 0))
        chrome->earliest_ns = 0;
    if (!chrome->is_export && chrome->earliest_ns != UNKNOWN) {
        int64_t utc_ns = chrome->earliest_ns;
        if (utc_ns < year_2001_ns)
            utc_ns = checked_add(utc_ns, chrome->base_ns);
        run->start_utc_ns = utc_ns >= year_2001_ns ? utc_ns : UNKNOWN;
        writer_set_origin(chrome->writer, chrome->earliest_ns);
    }
    if (chrome->by_thread_clock > 0)
        writer_note(chrome->writer, NOTE_WARNING,
                    "events with no duration, shown with their CPU time instead: %s",
                    units_count(chrome->by_thread_clock).text);
    if (chrome->has_summed_shared_memory)
        writer_note(chrome->writer, NOTE_INFO,
                    "PyTorch adds up static and dynamic shared memory; all is shown as dynamic");
    if (chrome->has_work_without_gpu)
        writer_note(chrome->writer, NOTE_INFO,
                    "the file does not say which GPU did the work; all is shown on GPU 0");
    if (chrome->unread > 0)
        writer_note(chrome->writer, NOTE_INFO,
                    "events of kinds that are not shown (samples, objects, dumps): %s",
                    units_count(chrome->unread).text);
}

static bool recognises(const struct source *source) {
    const char *blanks = " \t\r\n", *text = (const char *)source->head;
    text += strspn(text, blanks);
    if (*text != '{' && *text != '[')
        return false;
    char second = text[1 + strspn(text + 1, blanks)];
    return strchr(*text == '{' ? "\"'}" : "{]", second) != NULL;
}

static void release(struct chrome *chrome) {
    struct interner *interners[] = {&chrome->family_keys, &chrome->group_keys,   &chrome->row_keys,
                                    &chrome->device_keys, &chrome->held_kernels, &chrome->frames};
    for (size_t i = 0; i < COUNT_OF(interners); i++)
        interner_free(interners[i]);
    array_free(&chrome->families);
    array_free(&chrome->groups);
    array_free(&chrome->rows);
    array_free(&chrome->devices);
    array_free(&chrome->processes);
    array_free(&chrome->described_devices);
    map_free(&chrome->exported);
    id_cache_free(&chrome->lanes);
    id_cache_free(&chrome->types);
    buffer_free(&chrome->key);
    sorter_free(chrome->edges);
    sorter_free(chrome->held);
    waits_free(chrome->waits);
    sorter_free(chrome->nested);
    map_free(&chrome->frame_ids);
    id_cache_free(&chrome->callers);
}

static bool import(const struct source *source, struct writer *writer,
                   const struct progress *progress, struct error *error) {
    struct chrome chrome = {.writer = writer,
                            .error = error,
                            .edges = chrome_edges_new(writer),
                            .held = chrome_held_new(writer),
                            .waits = waits_new(writer),
                            .nested = chrome_nested_new(writer),
                            .earliest_ns = UNKNOWN,
                            .latest_ns = UNKNOWN,
                            .latest_from_zero_ns = UNKNOWN,
                            .last_start_ns = UNKNOWN,
                            .base_ns = UNKNOWN,
                            .rank = UNKNOWN,
                            .job_size = UNKNOWN};
    bool is_cut_off = false;
    bool ok =
        chrome_read_records(source, take_record, &chrome, writer, &is_cut_off, progress, error) &&
        chrome_release_nested(&chrome, progress) && chrome_pair_edges(&chrome, progress) &&
        chrome_release_held(&chrome, progress);
    if (ok) {
        chrome_finish_ids(&chrome);
        finish_run(&chrome);
        if (is_cut_off)
            report_cut(&chrome);
        chrome_report_lookalikes(&chrome);
    }
    release(&chrome);
    return ok;
}

const struct importer chrome_importer = {"Chrome Trace Event JSON", recognises, import};
