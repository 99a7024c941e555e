/* Gives each thing that a recording lacks its code, its size and its stretch of time. */
#include "importers/spool/lacks.h"

#include "base/text.h"
#include "base/units.h"
#include "importers/common/checked.h"
#include "importers/spool/graphs.h"

enum {
    UNANSWERED_LAUNCHES = 32,
    FLUSH_NS = 250000000,    /* how often a process writes */
    UNWRITTEN_NS = 500000000 /* what one that is killed may not have written: CUPTI lags a flush */
};

#define MOST_RECORDS (INT64_C(1) << 56)

static struct lack lack_in(const struct spool *spool, int64_t count, int64_t start_ns,
                           int64_t end_ns) {
    const struct spool_source *recorder = spool->sources.items[0];
    return (struct lack){count, recorder->has_header ? recorder->rank : UNKNOWN, start_ns, end_ns};
}

/* One loss with no place leaves the sum with none. */
static void add_loss(struct spool_losses *sum, int64_t records, int64_t from_ns, int64_t to_ns) {
    if (records <= 0)
        return;
    bool is_placed = from_ns > 0 && from_ns <= to_ns && to_ns <= SPOOL_MAX_TIME &&
                     (sum->records == 0 || sum->from_ns != UNKNOWN);
    if (is_placed && sum->records > 0) {
        from_ns = min_i64(from_ns, sum->from_ns);
        to_ns = max_i64(to_ns, sum->to_ns);
    }
    *sum =
        (struct spool_losses){min_i64(sum->records + min_i64(records, MOST_RECORDS), MOST_RECORDS),
                              is_placed ? from_ns : UNKNOWN, is_placed ? to_ns : UNKNOWN};
}

static bool lies_between_windows(const struct spool_windows *windows, int64_t from_ns,
                                 int64_t to_ns) {
    size_t next = spool_windows_find(windows, from_ns);
    return windows->wanted && from_ns > 0 &&
           (next == windows->count || windows->items[next].from_ns > to_ns);
}

void spool_take_loss(struct spool *spool, const struct spool_item *item) {
    const struct spool_record *record = &item->record;
    int64_t cause = record->lost.cause;
    if (cause < 0 || cause >= LOSS_COUNT)
        return;
    if ((cause == LOSS_QUEUE || cause == LOSS_DISK) && !spool->source->lost_from_ns)
        spool->source->lost_from_ns = max_i64(record->lost.from_ns, 1);
    if (cause == LOSS_QUEUE || cause == LOSS_DISK)
        spool_doubt_graphs(spool);
    /* Nobody misses those. What the disk refused, though, was all wanted. */
    if (cause != LOSS_DISK &&
        lies_between_windows(&spool->windows, record->lost.from_ns, record->lost.to_ns))
        return;
    add_loss(&spool->lost[cause], record->lost.records, record->lost.from_ns, record->lost.to_ns);
}

void spool_leave_out(struct spool *spool, int64_t time_ns) {
    add_loss(&spool->left_out, 1, time_ns, time_ns);
}

void spool_leave_out_sample(struct spool *spool, int64_t time_ns) {
    add_loss(&spool->lost[LOSS_CPU], 1, time_ns, time_ns);
}

static void report_loss(struct spool *spool, enum note_code code, const struct spool_losses *lost,
                        const char *what) {
    if (!lost->records)
        return;
    writer_run(spool->writer)->dropped_records += lost->records;
    writer_lack(spool->writer, code, lack_in(spool, lost->records, lost->from_ns, lost->to_ns),
                "%s %s", units_count(lost->records).text, what);
}

void spool_report_losses(struct spool *spool) {
    static const char *const causes[LOSS_COUNT] = {
        [LOSS_QUEUE] = "records were dropped because the disk could not keep up; record to a "
                       "faster one",
        [LOSS_DISK] = "records could not be written; the disk or quota was full, or the file too "
                      "large",
        [LOSS_CUPTI] = "GPU records were dropped by CUPTI, whose buffers were full",
        [LOSS_UNFINISHED] = "of the GPU's operations had no times: still running when the program "
                            "ended, or CUPTI ran out of room",
        [LOSS_CPU] = "context switches or samples were dropped, so some thread states are wrong",
    };
    writer_run(spool->writer)->dropped_records = 0;
    for (int cause = 0; cause < LOSS_COUNT; cause++)
        report_loss(spool, cause == LOSS_CPU ? NOTE_SAMPLES_DROPPED : NOTE_RECORDS_DROPPED,
                    &spool->lost[cause], causes[cause]);
    report_loss(spool, NOTE_RECORDS_DROPPED, &spool->left_out,
                "events were left out: the run has too many threads or streams, or too many "
                "ranges that never end");
}

/* When the process went on as another program, or UNKNOWN. */
static int64_t exec_time(const struct spool *spool, const struct spool_source *source) {
    const int64_t *time_ns = map_find(&spool->exec_times, source->process);
    return !source->has_ended && time_ns && *time_ns > source->start_ns ? *time_ns : UNKNOWN;
}

int64_t spool_source_end(const struct spool *spool, const struct spool_source *source) {
    int64_t end_ns = exec_time(spool, source);
    if (end_ns == UNKNOWN)
        end_ns = writer_edit_process(spool->writer, source->process)->end_ns;
    if (end_ns == UNKNOWN && !source->has_ended)
        end_ns = spool->heartbeat_ns;
    return max_i64(end_ns, source->last_ns);
}

/* From when the file of a process that did not end it may lack records. A kernel that hangs holds
 * back those before it, however long ago that was. */
static int64_t unwritten_from(const struct spool *spool, const struct spool_source *source) {
    int64_t from_ns = spool_source_end(spool, source) - UNWRITTEN_NS;
    if (source->last_launch > source->last_work)
        from_ns = min_i64(from_ns, source->last_work_ns);
    return max_i64(from_ns, source->start_ns);
}

static void report_exec(struct spool *spool, const struct spool_source *source, int64_t exec_ns) {
    static const char text[] =
        "a process called exec; up to 0.25 s of its records before that are missing";
    if (source->last_launch > 0 || source->last_work > 0)
        writer_lack(spool->writer, NOTE_RECORDS_DROPPED,
                    lack_in(spool, UNKNOWN, max_i64(exec_ns - FLUSH_NS, source->start_ns), exec_ns),
                    "%s", text);
    else
        writer_note(spool->writer, NOTE_WARNING, "%s", text);
}

static void report_damage(struct spool *spool, const struct spool_source *source) {
    int64_t from_ns =
        source->has_header ? max_i64(source->last_ns - UNWRITTEN_NS, source->start_ns) : UNKNOWN;
    writer_lack(spool->writer, NOTE_CUT_SHORT, lack_in(spool, UNKNOWN, from_ns, UNKNOWN),
                "part of the recording is cut off or damaged");
}

static void report_rival(struct spool *spool, const struct spool_source *source) {
    if (!spool->lost[LOSS_UNFINISHED].records && source->last_launch > 0 &&
        (source->last_work == 0 || source->last_launch - UNANSWERED_LAUNCHES > source->last_work))
        writer_lack(spool->writer, NOTE_LAUNCHES_UNRECORDED,
                    lack_in(spool, UNKNOWN, max_i64(source->last_work_ns, source->start_ns),
                            spool_source_end(spool, source)),
                    "launches went on after the last recorded kernel; if the program starts a "
                    "profiler of its own, such as torch.profiler, turn that off");
}

/* Says what a process's file lacks, or adds it to `unended`. True if that cuts the run short. */
static bool report_process(struct spool *spool, const struct spool_source *source,
                           struct spool_losses *unended) {
    if (!source->has_header) {
        writer_lack(spool->writer, NOTE_CUT_SHORT, lack_in(spool, UNKNOWN, UNKNOWN, UNKNOWN),
                    "a process could write none of its records");
        return true;
    }
    if (exec_time(spool, source) != UNKNOWN) {
        report_exec(spool, source, exec_time(spool, source));
        return false;
    }
    if (!source->has_ended) {
        add_loss(unended, 1, unwritten_from(spool, source), spool_source_end(spool, source));
        return true;
    }
    if (source->ending == ENDING_NO_HANDLERS && source->pid == spool->program_pid) {
        writer_lack(spool->writer, NOTE_CUT_SHORT,
                    lack_in(spool, UNKNOWN, source->last_ns, UNKNOWN),
                    "the program ended by _exit, skipping its exit handlers");
        return true;
    }
    report_rival(spool, source);
    return false;
}

static void report_last_records(struct spool *spool, const struct spool_losses *unended) {
    if (spool->exit_ns == UNKNOWN) {
        int64_t from_ns = max_i64(spool->heartbeat_ns, spool->start_ns);
        if (unended->records > 0)
            from_ns = min_i64(from_ns, unended->from_ns);
        writer_lack(spool->writer, NOTE_CUT_SHORT, lack_in(spool, UNKNOWN, from_ns, UNKNOWN),
                    "the recording stops before the program's end: the job was killed, or the "
                    "disk was full");
        return;
    }
    if (spool->exit_signal > 0 && spool->exit_signal < 128)
        writer_lack(spool->writer, NOTE_CUT_SHORT, lack_in(spool, UNKNOWN, spool->exit_ns, UNKNOWN),
                    "the program was ended by signal %d (%s)", (int)spool->exit_signal,
                    strsignal((int)spool->exit_signal));
    if (unended->records > 0 && !spool->lost[LOSS_DISK].records)
        writer_lack(spool->writer, NOTE_CUT_SHORT,
                    lack_in(spool, UNKNOWN, unended->from_ns, unended->to_ns),
                    "%s %s last records, usually those of under a second; --catch-signals keeps "
                    "them when a signal is the cause",
                    units_count(unended->records).text,
                    unended->records == 1 ? "process did not write its"
                                          : "processes did not write their");
}

bool spool_report_endings(struct spool *spool) {
    bool is_cut = spool->exit_ns == UNKNOWN || spool->exit_signal != 0 ||
                  spool->lost[LOSS_DISK].records > 0 || !spool->sources.items[0]->has_ended;
    struct spool_losses unended = {0}; /* of processes, not of records */
    for (size_t i = 0; i < spool->sources.count; i++) {
        const struct spool_source *source = spool->sources.items[i];
        if (source->file.offset < source->size)
            report_damage(spool, source);
        if (!source->is_recorder && report_process(spool, source, &unended))
            is_cut = true;
    }
    report_last_records(spool, &unended);
    return is_cut;
}

/* The run's clock covers the windows alone, so what lies outside is no cause for a warning. */
static void report_outside(struct spool *spool, int64_t from_ns, int64_t to_ns, const char *side) {
    int64_t length_ns = checked_subtract(to_ns, from_ns);
    if (length_ns <= 0)
        return;
    char *text = xasprintf("only a window of the run was recorded; the %s %s it was not",
                           units_duration(length_ns).text, side);
    writer_add_note(spool->writer, &(struct note){NOTE_INFO, text, NOTE_TIME_NOT_RECORDED,
                                                  lack_in(spool, UNKNOWN, from_ns, to_ns)});
    free(text);
}

static void report_no_window(struct spool *spool, int64_t last_ns) {
    const struct run_info *run = writer_run(spool->writer);
    bool is_on_demand = run_is_on_demand(run);
    struct note note = {NOTE_WARNING,
                        is_on_demand ? "nothing was recorded, because no cuview trigger came"
                                     : "nothing was recorded, because the program never reached "
                                       "the capture window",
                        NOTE_TIME_NOT_RECORDED, lack_in(spool, UNKNOWN, spool->start_ns, last_ns)};
    if (run->state == RUN_LIVE) {
        note.level = NOTE_INFO;
        note.text = is_on_demand ? "nothing is recorded until cuview trigger opens a window"
                                 : "nothing is recorded until the capture window opens";
    }
    writer_add_note(spool->writer, &note);
}

void spool_report_windows(struct spool *spool, size_t count) {
    const struct run_info *run = writer_run(spool->writer);
    const struct spool_window *windows = spool->windows.items;
    int64_t last_ns = spool->exit_ns != UNKNOWN ? spool->exit_ns : spool->heartbeat_ns;
    if (count == 0) {
        if (spool->windows.wanted)
            report_no_window(spool, last_ns);
        return;
    }
    report_outside(spool, spool->start_ns, windows[0].from_ns, "before");
    report_outside(spool, run->start_utc_ns + run->wall_ns, last_ns, "after");
    for (size_t i = 1; i < count; i++)
        writer_lack(spool->writer, NOTE_TIME_NOT_RECORDED,
                    lack_in(spool, UNKNOWN, windows[i - 1].to_ns, windows[i].from_ns),
                    "%zu separate windows were recorded; nothing is known of the time between them",
                    count);
}
