/* The run as a whole: its span, its notes, and whether it is complete. */
#include "importers/spool/run.h"

#include "base/units.h"
#include "importers/common/checked.h"
#include "importers/importer.h"
#include "importers/spool/folder.h"
#include "importers/spool/ids.h"
#include "importers/spool/lacks.h"
#include "trace/old_notes.h"

enum {
    CLOCK_STEP_NS = 20000000
};

static void take_header(struct spool *spool, const struct spool_item *item) {
    const struct spool_record *record = &item->record;
    struct spool_source *source = spool->source;
    spool->newest_version = max_i64(spool->newest_version, record->source.version);
    if (source->has_header || record->source.version < SPOOL_OLDEST_VERSION ||
        record->source.version > SPOOL_VERSION)
        return;
    source->has_header = true;
    source->version = record->source.version;
    source->pid = (uint32_t)record->source.pid;
    source->rank = size_or_unknown(record->source.rank);
    source->ranks = record->source.ranks;
    source->host = item->text_id[0];
    source->start_ns = record->time_ns;
    if (source->is_recorder)
        return;
    source->process = spool_process(spool, source->pid);
    struct process *process = writer_edit_process(spool->writer, source->process);
    process->rank = source->rank == UNKNOWN ? process->rank : source->rank;
    process->name = writer_text(spool->writer, record->text[1]);
}

static void take_heartbeat(struct spool *spool, const struct spool_record *record) {
    spool->heartbeat_ns = record->time_ns;
    int64_t offset_ns = checked_subtract(record->time_ns, record->number);
    int64_t step_ns = checked_subtract(offset_ns, spool->clock_offset_ns);
    if (step_ns != UNKNOWN)
        spool->largest_clock_step_ns = max_i64(spool->largest_clock_step_ns, llabs(step_ns));
    spool->clock_offset_ns = offset_ns;
}

static void take_start(struct spool *spool, const struct spool_record *record) {
    struct run_info *run = writer_run(spool->writer);
    spool->start_ns = record->time_ns;
    spool->program_pid = (uint32_t)record->number;
    run->command = writer_text(spool->writer, record->text[0]);
    run->options = writer_text(spool->writer, record->text[1]);
    uint32_t program = spool_process(spool, spool->program_pid);
    writer_edit_process(spool->writer, program)->start_ns = record->time_ns;
}

static void take_exit(struct spool *spool, const struct spool_record *record) {
    spool->exit_ns = record->time_ns;
    spool->exit_signal = record->exit.signal;
    writer_run(spool->writer)->exit_status = record->exit.status;
    if (spool->program_pid != UNKNOWN) {
        uint32_t program = spool_process(spool, spool->program_pid);
        writer_edit_process(spool->writer, program)->end_ns = record->time_ns;
    }
}

static void take_note(struct spool *spool, const struct spool_record *record) {
    struct note note = {record->number == SPOOL_INFO ? NOTE_INFO : NOTE_WARNING, record->text[0],
                        NOTE_OTHER, lack_of(UNKNOWN)};
    if (!note.text)
        return;
    if (spool->source->version < SPOOL_VERSION_OF_NOTE_KINDS) {
        old_note_complete(&note);
    } else if (record->number == SPOOL_GPU_NOT_TRACED) {
        note.code = NOTE_GPU_NOT_TRACED;
    } else if (record->number == SPOOL_GPU_INCOMPLETE) {
        note.code = NOTE_RECORDS_DROPPED;
        note.lack.start_ns = record->time_ns;
    }
    writer_add_note(spool->writer, &note);
}

void spool_take_run(struct spool *spool, const struct spool_item *item) {
    const struct spool_record *record = &item->record;
    switch (record->kind) {
    case SPOOL_SOURCE:
        take_header(spool, item);
        break;
    case SPOOL_END:
        spool->source->has_ended = true;
        spool->source->ending =
            record->number == ENDING_NO_HANDLERS ? ENDING_NO_HANDLERS : ENDING_EXIT;
        break;
    case SPOOL_NOTE:
        take_note(spool, record);
        break;
    case SPOOL_HEARTBEAT:
        take_heartbeat(spool, record);
        break;
    case SPOOL_RUN:
        take_start(spool, record);
        break;
    case SPOOL_RECORDER:
        spool->recorder_pid = record->number;
        spool->recorder_identity = record->text[0];
        spool->recorder_version = record->text[1];
        break;
    case SPOOL_CPU_SOURCE:
        writer_run(spool->writer)->cpu_source = writer_text(spool->writer, record->text[0]);
        break;
    case SPOOL_EXIT:
        take_exit(spool, record);
        break;
    default:
        break;
    }
}

void spool_watch_run(struct spool *spool, const struct spool_item *item) {
    const struct spool_record *record = &item->record;
    struct spool_source *source = spool->source;
    source->last_ns = max_i64(source->last_ns, record->time_ns);
    if (record->kind == SPOOL_SOURCE) {
        spool->newest_version = max_i64(spool->newest_version, record->source.version);
        source->start_ns = record->time_ns;
    } else if (record->kind == SPOOL_RUN) {
        spool->start_ns = record->time_ns;
    } else if (record->kind == SPOOL_EXIT) {
        spool->exit_ns = record->time_ns;
    } else if (record->kind == SPOOL_END || record->kind == SPOOL_HEARTBEAT ||
               record->kind == SPOOL_RECORDER) {
        spool_take_run(spool, item);
    }
}

/* Returns how many of the windows the run reached. */
static size_t set_span(struct spool *spool) {
    const struct spool_windows *windows = &spool->windows;
    int64_t start_ns = spool->start_ns;
    int64_t end_ns = spool->exit_ns != UNKNOWN ? spool->exit_ns : spool->heartbeat_ns;
    size_t count = windows->count;
    while (count > 0 && windows->items[count - 1].from_ns > max_i64(end_ns, spool->last_event_ns))
        count--;
    if (count > 0) {
        start_ns = windows->items[0].from_ns;
        end_ns = min_i64(end_ns, windows->items[count - 1].to_ns);
    }
    if (start_ns == UNKNOWN)
        return 0;
    end_ns = max_i64(end_ns, spool->last_event_ns);
    if (spool->stretch) {
        start_ns = max_i64(start_ns, spool->stretch->from_ns);
        end_ns = min_i64(end_ns, spool->stretch->to_ns);
    }
    writer_set_origin(spool->writer, start_ns);
    struct run_info *run = writer_run(spool->writer);
    run->start_utc_ns = start_ns;
    run->wall_ns = max_i64(end_ns, start_ns) - start_ns;
    run->wall_is_guessed = count > 0 || spool->stretch;
    /* Processes live through the window at most. */
    for (size_t i = 0; run->wall_is_guessed && i < spool->threads.count; i++) {
        struct process *process =
            writer_edit_process(spool->writer, spool->threads.items[i].process);
        if (process->start_ns != UNKNOWN)
            process->start_ns = clamp_i64(process->start_ns, start_ns, start_ns + run->wall_ns);
        if (process->end_ns != UNKNOWN)
            process->end_ns = clamp_i64(process->end_ns, start_ns, start_ns + run->wall_ns);
    }
    return count;
}

static void report_doubts(struct spool *spool) {
    if (spool->unpacker.has_too_many_texts)
        writer_note(spool->writer, NOTE_WARNING,
                    "the run has too many different names; the later ones share one");
    if (spool->largest_clock_step_ns > CLOCK_STEP_NS)
        writer_note(spool->writer, NOTE_WARNING,
                    "the machine's clock jumped by %s during the run; times across the jump are "
                    "off by that much",
                    units_duration(spool->largest_clock_step_ns).text);
}

/* A launcher inside the recorded program, such as torchrun, makes a larger job than one outside. */
static int64_t job_size(const struct spool *spool) {
    int64_t ranks = UNKNOWN;
    array_for_each (source, &spool->sources)
        ranks = max_i64(ranks, (*source)->ranks);
    return ranks;
}

/* A stretch stays live while the recorder writes the file, which is then opened in its place. */
static bool is_live(const struct spool *spool) {
    return spool->stretch ? spool->stretch->is_live
                          : spool->exit_ns == UNKNOWN && spool_recorder_is_live(spool);
}

void spool_describe_run(struct spool *spool) {
    struct run_info *run = writer_run(spool->writer);
    run->tool = "cuview";
    /* Only the first release did not say. */
    run->tool_version =
        spool->recorder_version ? writer_text(spool->writer, spool->recorder_version) : "0.1.0";
    if (is_live(spool))
        run->state = RUN_LIVE;
    else
        run->state = spool_report_endings(spool) ? RUN_CUT_SHORT : RUN_COMPLETE;
    struct spool_windows shown = spool->windows;
    spool->windows = *spool_own_windows(spool); /* a stretch is no window of the recording's */
    spool_report_windows(spool, set_span(spool));
    spool->windows = shown;
    spool_report_losses(spool);
    report_doubts(spool);
    importer_note_job_size(spool->writer, job_size(spool));
}
