/* The recorder's main loop: it starts the program, watches its threads and writes the spool. */
#include "capture/recorder.h"

#include "base/buffer.h"
#include "base/file.h"
#include "base/shell.h"
#include "base/text.h"
#include "base/units.h"
#include "capture/child.h"
#include "capture/converter.h"
#include "capture/perf.h"
#include "capture/polling.h"
#include "capture/sensors.h"
#include "config.h"
#include "importers/spool/windows.h"
#include "trace/model.h"

#include <errno.h>
#include <poll.h>
#include <sys/wait.h>
#include <unistd.h>

#define MILLISECOND INT64_C(1000000)
#define TIMES_PERIOD (50 * MILLISECOND)
#define HEARTBEAT_PERIOD (500 * MILLISECOND)
/* Between windows the file's time shows that the recorder lives. Readers believe that for ten
 * minutes after a heartbeat. */
#define RESTING_HEARTBEAT_PERIOD (300000 * MILLISECOND)
#define PERF_MARGIN (2 * MILLISECOND)

struct recorder {
    const struct recorder_options *options;
    struct child child;
    struct spool_output *output;
    struct tasks tasks;
    struct perf *perf;
    bool is_polling;
    struct polling polling;
    struct schedule schedule;
    bool has_notice; /* the schedule's descriptor was readable */
    struct sensors *sensors;
    /* On the monotonic clock. */
    int64_t next_poll_ns, next_times_ns, next_flush_ns, next_heartbeat_ns;
};

static void put_text(const struct recorder *recorder, enum spool_kind kind, int64_t number,
                     const char *text) {
    spool_output_put(recorder->output,
                     &(struct spool_record){kind, spool_now(), {text}, .number = number});
}

static char *command_line(char *const *arguments) {
    struct buffer line = {0};
    for (; *arguments; arguments++)
        shell_add_word(&line, *arguments);
    return buffer_take(&line);
}

static char *describe_options(const struct recorder_options *options) {
    int64_t flags = options->injection.flags;
    struct buffer text = {0};
    buffer_add_text(&text, flags & CAPTURE_WHOLE_GRAPHS ? "whole graphs" : "graphs by node");
    buffer_add_text(&text, options->sample_period_ns ? ", CPU samples" : "");
    buffer_add_text(&text, flags & CAPTURE_NATIVE_STACKS ? ", all stacks" : "");
    buffer_add_text(&text, flags & CAPTURE_STACKS ? "" : ", no stacks");
    buffer_add_text(&text, flags & CAPTURE_MPI ? "" : ", no MPI");
    buffer_add_text(&text, flags & CAPTURE_ALL_CALLS ? ", all calls" : "");
    buffer_add_text(&text, flags & CAPTURE_ALLOCATIONS ? ", memory use" : "");
    buffer_add_text(&text, flags & CAPTURE_UNIFIED_MEMORY ? ", page faults" : "");
    buffer_add_text(&text, flags & CAPTURE_PROFILER_API ? ", from cudaProfilerStart" : "");
    buffer_add_text(&text, options->reads_sensors ? "" : ", no GPU sensors");
    buffer_add_text(&text, options->windows.source == WINDOWS_ON_DEMAND ? ", " RUN_ON_DEMAND : "");
    if (options->injection.range)
        buffer_printf(&text, ", inside %s", options->injection.range);
    if (options->windows.delay_ns != UNKNOWN)
        buffer_printf(&text, ", after %s", units_duration(options->windows.delay_ns).text);
    if (options->windows.duration_ns != UNKNOWN)
        buffer_printf(&text, ", for %s", units_duration(options->windows.duration_ns).text);
    return buffer_take(&text);
}

static void fall_back_to_polling(struct recorder *recorder, int cause) {
    char *reason = cause ? perf_explain(cause) : xstrdup("--cpu poll was given");
    char *note =
        xasprintf("thread states are approximate, as they were polled from /proc: %s", reason);
    put_text(recorder, SPOOL_NOTE, SPOOL_INFO, note);
    free(note);
    if (recorder->options->sample_period_ns) {
        note = xasprintf("no functions were sampled: %s", reason);
        put_text(recorder, SPOOL_NOTE, SPOOL_WARNING, note);
        free(note);
    }
    free(reason);
    recorder->is_polling = true;
    polling_start(&recorder->polling, recorder->child.pid);
}

static void start_watching(struct recorder *recorder) {
    const struct recorder_options *options = recorder->options;
    if (options->cpu == CPU_NONE)
        return;
    bool copies_stacks =
        HAVE_LIBDW && options->sample_period_ns && (options->injection.flags & CAPTURE_STACKS);
    if (options->cpu == CPU_AUTO)
        recorder->perf = perf_open(recorder->child.pid,
                                   (struct perf_options){options->sample_period_ns, copies_stacks,
                                                         options->placement.ranks,
                                                         options->windows.source != WINDOWS_NONE});
    if (!recorder->perf)
        fall_back_to_polling(recorder, options->cpu == CPU_AUTO ? errno : 0);
    else if (options->sample_period_ns && !HAVE_ELFUTILS)
        put_text(recorder, SPOOL_NOTE, SPOOL_WARNING,
                 "samples name only libraries: this cuview was built without elfutils");
    put_text(recorder, SPOOL_CPU_SOURCE, 0,
             recorder->perf ? "perf context switches" : "/proc polling");
}

static void switch_watching(struct recorder *recorder, bool on) {
    int64_t now_ns = spool_now();
    if (recorder->perf) {
        perf_step(recorder->perf, &recorder->tasks, now_ns);
        perf_switch(recorder->perf, on);
    }
    if (on && recorder->is_polling)
        polling_resume(&recorder->polling);
    if (on)
        tasks_resume(&recorder->tasks, recorder->perf != NULL, now_ns);
    else
        tasks_rest(&recorder->tasks, now_ns);
    recorder->next_heartbeat_ns = 0;
}

/* Readings are taken at both ends of a planned window. The program's own may come too fast for
 * that, and so are read throughout. */
static struct spool_window window_for_sensors(const struct recorder *recorder, int64_t now_ns) {
    const struct schedule *schedule = &recorder->schedule;
    if (!schedule->windows.wanted || schedule->source == WINDOWS_BY_PROGRAM)
        return (struct spool_window){recorder->tasks.is_resting ? INT64_MAX : 0, INT64_MAX};
    size_t next = spool_windows_find(&schedule->windows, now_ns - 2 * TIMES_PERIOD);
    return next < schedule->windows.count ? schedule->windows.items[next]
                                          : (struct spool_window){INT64_MAX, INT64_MAX};
}

static void follow_windows(struct recorder *recorder) {
    int64_t now_ns = spool_now();
    bool is_near = schedule_is_near_window(&recorder->schedule, now_ns);
    if (is_near == recorder->tasks.is_resting)
        switch_watching(recorder, is_near);
    sensors_want(recorder->sensors, window_for_sensors(recorder, now_ns));
}

bool recorder_is_mpi_launcher(const char *program) {
    return text_starts_with(program, "mpirun") || text_starts_with(program, "mpiexec");
}

static bool expects_mpi(const struct recorder_options *options) {
    const struct launcher *launcher = options->placement.launcher;
    return (options->injection.flags & CAPTURE_MPI) &&
           ((launcher && launcher->is_for_mpi) ||
            recorder_is_mpi_launcher(path_name(options->arguments[0])));
}

/* The run starts when this returns. */
static bool write_preamble(struct recorder *recorder, const struct injection *injection,
                           const char *spool) {
    array_for_each (warning, &injection->warnings)
        put_text(recorder, SPOOL_NOTE, warning->kind, warning->text);
    if (expects_mpi(recorder->options))
        spool_output_put(recorder->output,
                         &(struct spool_record){SPOOL_MPI_WORLD, spool_now(), .world = {-1, -1}});
    start_watching(recorder);
    spool_output_flush(recorder->output);
    char *command = command_line(recorder->options->arguments);
    char *options = describe_options(recorder->options);
    struct spool_record run = {
        SPOOL_RUN, spool_now(), {command, options}, .number = recorder->child.pid};
    spool_output_put(recorder->output, &run);
    free(command);
    free(options);
    bool ok = schedule_start(&recorder->schedule, spool, recorder->options->windows, run.time_ns);
    int cause = errno;
    recorder->tasks.is_resting = recorder->options->windows.source != WINDOWS_NONE;
    follow_windows(recorder);
    errno = cause;
    return ok;
}

/* Tells readers that the recorder lives, and that thread states are known up to `time_ns`. */
static void put_heartbeat(const struct recorder *recorder, int64_t time_ns) {
    /* Preemption between reading the two clocks would look like a jump of the wall clock. */
    int64_t offset_ns = 0;
    for (int64_t doubt_ns = INT64_MAX; doubt_ns > MILLISECOND;) {
        int64_t before_ns = monotonic_ns();
        offset_ns = spool_now() - before_ns;
        doubt_ns = monotonic_ns() - before_ns;
    }
    spool_output_put(recorder->output, &(struct spool_record){SPOOL_HEARTBEAT, time_ns,
                                                              .number = time_ns - offset_ns});
}

/* Returns when more is due. */
static int64_t watch_threads(struct recorder *recorder, int64_t now) {
    if (recorder->tasks.is_resting || (!recorder->perf && !recorder->is_polling))
        return INT64_MAX;
    if (recorder->is_polling && now >= recorder->next_poll_ns)
        recorder->next_poll_ns = now + polling_step(&recorder->polling, &recorder->tasks);
    if (now >= recorder->next_times_ns) {
        int64_t cpu_start_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);
        tasks_read_times(&recorder->tasks);
        int64_t cost_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID) - cpu_start_ns;
        recorder->next_times_ns = now + max_i64(TIMES_PERIOD, 200 * cost_ns);
    }
    return min_i64(recorder->next_times_ns,
                   recorder->is_polling ? recorder->next_poll_ns : INT64_MAX);
}

static void flush(struct recorder *recorder, int64_t now, int64_t known_ns) {
    sensors_step(recorder->sensors, recorder->output);
    if (recorder->tasks.is_resting && now < recorder->next_heartbeat_ns) {
        spool_output_touch(recorder->output);
    } else {
        put_heartbeat(recorder, known_ns);
        recorder->next_heartbeat_ns = now + RESTING_HEARTBEAT_PERIOD;
    }
    spool_output_flush(recorder->output); /* what fails is counted, and reported at the end */
    recorder->next_flush_ns = now + HEARTBEAT_PERIOD;
}

/* Does the periodic work that is due, and returns the time at which more is due. */
static int64_t step(struct recorder *recorder) {
    int64_t next_ns = schedule_step(&recorder->schedule, recorder->has_notice);
    follow_windows(recorder);
    int64_t now = monotonic_ns();
    int64_t known_ns = spool_now() - PERF_MARGIN;
    if (recorder->perf)
        perf_step(recorder->perf, &recorder->tasks, known_ns);
    next_ns = min_i64(next_ns, watch_threads(recorder, now));
    if (now >= recorder->next_flush_ns)
        flush(recorder, now, known_ns);
    return min_i64(next_ns, recorder->next_flush_ns);
}

static void follow_program(struct recorder *recorder) {
    while (!recorder->child.has_ended) {
        int64_t wait_ns = step(recorder) - monotonic_ns();
        struct pollfd watched[] = {
            {recorder->tasks.is_resting ? schedule_fd(&recorder->schedule) : -1, POLLIN, 0},
            {recorder->child.signal_fd, POLLIN, 0},
            {recorder->perf ? perf_fd(recorder->perf) : -1, POLLIN, 0},
        };
        poll(watched, COUNT_OF(watched), (int)max_i64(wait_ns / MILLISECOND + 1, 0));
        recorder->has_notice = watched[0].revents != 0;
        child_attend(&recorder->child);
    }
}

static void write_ending(struct recorder *recorder) {
    int64_t end_ns = spool_now();
    if (recorder->perf)
        perf_step(recorder->perf, &recorder->tasks, end_ns);
    if (recorder->is_polling && !recorder->tasks.is_resting)
        polling_step(&recorder->polling, &recorder->tasks);
    sensors_finish(recorder->sensors, end_ns, recorder->output);
    recorder->sensors = NULL;
    put_heartbeat(recorder, end_ns);
    int status = recorder->child.wait_status;
    int signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
    spool_output_put(
        recorder->output,
        &(struct spool_record){SPOOL_EXIT, end_ns,
                               .exit = {signal ? 128 + signal : WEXITSTATUS(status), signal}});
    spool_output_put(recorder->output, &(struct spool_record){SPOOL_END, end_ns});
    spool_output_flush(recorder->output);
}

static void start_sensors(struct recorder *recorder, const struct target *target) {
    if (!recorder->options->reads_sensors)
        return;
    char *job = target->is_job ? realpath(target->run, NULL) : NULL;
    const char *spool = target->slot.spool;
    recorder->sensors = sensors_start(spool, target->is_job && !job ? spool : job);
    free(job);
    if (!recorder->sensors)
        put_text(recorder, SPOOL_NOTE, SPOOL_INFO,
                 "no GPU sensors were recorded: their thread or their file could not be made");
}

static bool start_program(struct recorder *recorder, const struct target *target,
                          struct recorder_outcome *outcome, struct error *error) {
    const struct recorder_options *options = recorder->options;
    struct injection injection;
    injection_plan(&injection, target->slot.spool, &options->injection);
    bool ok = child_prepare(&recorder->child, options->arguments, injection.variables.items, error);
    if (ok)
        start_sensors(recorder, target);
    if (ok && !write_preamble(recorder, &injection, target->slot.spool)) {
        ok = target->is_job || fail_system(error, errno, "%s", target->slot.path);
        put_text(recorder, SPOOL_NOTE, SPOOL_WARNING, "the capture window could not be written");
    }
    injection_free(&injection);
    outcome->start_error = ok ? child_release(&recorder->child) : 0;
    if (outcome->start_error)
        return child_explain_failure(options->arguments[0], outcome->start_error, error);
    return ok;
}

bool recorder_run(const struct recorder_options *options, const struct target *target,
                  struct spool *spool, struct recorder_outcome *outcome, struct error *error) {
    struct recorder recorder = {.options = options, .output = target->slot.output};
    recorder.tasks.output = recorder.output;
    bool started = start_program(&recorder, target, outcome, error);
    if (started) {
        outcome->last_resort = last_resort_arm(&recorder.child, options->out_of_memory);
        target_settle(target);
        struct converter *converter = converter_start(spool);
        follow_program(&recorder);
        schedule_free(&recorder.schedule);
        write_ending(&recorder);
        last_resort_note_end(outcome->last_resort, recorder.child.wait_status);
        converter_stop(converter);
        outcome->wait_status = recorder.child.wait_status;
    }
    sensors_finish(recorder.sensors, spool_now(), recorder.output);
    schedule_free(&recorder.schedule);
    perf_close(recorder.perf);
    polling_free(&recorder.polling);
    tasks_free(&recorder.tasks);
    child_free(&recorder.child);
    return started;
}
