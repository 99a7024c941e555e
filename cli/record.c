/* The command `record`: runs a program under the recorder, saves the run and reports on it. */
#include "cli/command.h"

#include "base/file.h"
#include "base/units.h"
#include "capture/child.h"
#include "capture/recorder.h"
#include "cli/run.h"
#include "trace/message.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum {
    DEFAULT_SAMPLE_HZ = 997, /* a prime, so that samples do not keep step with the program */
    MAX_SAMPLE_HZ = 20000,
    STRAGGLER_PATIENCE_MS = 2000,
    STRAGGLER_PAUSE_MS = 20,
    EXIT_CANNOT_RUN = 126,
    EXIT_NOT_FOUND = 127,
};

static const struct option_spec record_options[] = {
    {"output", 'o', "FILE", NULL, "Where to write; %r rank, %h host, %p pid, %j job"},
    {"force", 'f', NULL, NULL, "Replace an earlier recording of that name"},
    {"stacks", 0, "WHICH", "auto|all|none",
     "Of CUDA and MPI calls; auto takes Python's, else native"},
    {"sample", 0, NULL, NULL, "Sample what each thread runs, with its callers"},
    {"sample-rate", 0, "HZ", NULL, "Sample this often, rather than 997 times a second"},
    {"allocations", 0, NULL, NULL, "Record how much GPU and pinned memory is in use"},
    {"unified-memory", 0, NULL, NULL, "Record migrations and page faults of managed memory"},
    {"all-calls", 0, NULL, NULL, "Record trivial CUDA calls too, such as cudaGetDevice"},
    {"whole-graphs", 0, NULL, NULL, "Record a graph launch as one event, which costs less"},
    {"no-mpi", 0, NULL, NULL, "Record no MPI calls, and leave LD_PRELOAD alone"},
    {"no-gpu-sensors", 0, NULL, NULL, "Record no clock, power, temperature or throttling of GPUs"},
    {"on-demand", 0, NULL, NULL, "Record nothing until cuview trigger opens a window"},
    {"delay", 0, "TIME", NULL, "Record nothing of the first TIME, as in 30s"},
    {"duration", 0, "TIME", NULL, "Record only this long; the program runs on"},
    {"profiler-api", 0, NULL, NULL, "Record only from cudaProfilerStart to cudaProfilerStop"},
    {"nvtx-range", 0, "NAME", NULL, "Record only inside NVTX ranges of this name"},
    {"catch-signals", 0, NULL, NULL, "Keep the last records of a process that a signal ends"},
    {"cpu", 0, "HOW", "auto|poll|none", "How to follow threads; auto tries perf events first"},
    {"cupti", 0, "PATH", NULL, "The libcupti to use, or its folder"},
    {"quiet", 'q', NULL, NULL, "Print only warnings and errors"},
    {0},
};

static int64_t capture_flags(const struct invocation *call) {
    const char *stacks = option_value(call, "stacks");
    return (text_equal(stacks, "none") ? 0 : CAPTURE_STACKS) |
           (text_equal(stacks, "all") ? CAPTURE_NATIVE_STACKS : 0) |
           (option_given(call, "sample") || option_given(call, "sample-rate") ? CAPTURE_SAMPLES
                                                                              : 0) |
           (option_given(call, "no-mpi") ? 0 : CAPTURE_MPI) |
           (option_given(call, "all-calls") ? CAPTURE_ALL_CALLS : 0) |
           (option_given(call, "allocations") ? CAPTURE_ALLOCATIONS : 0) |
           (option_given(call, "unified-memory") ? CAPTURE_UNIFIED_MEMORY : 0) |
           (option_given(call, "whole-graphs") ? CAPTURE_WHOLE_GRAPHS : 0) |
           (option_given(call, "profiler-api") ? CAPTURE_PROFILER_API : 0) |
           (option_given(call, "catch-signals") ? CAPTURE_CATCH_SIGNALS : 0);
}

static bool read_time(const struct invocation *call, const char *name, int64_t least_ns,
                      int64_t *ns, struct error *error) {
    const char *text = option_value(call, name);
    *ns = UNKNOWN;
    return !text ||
           (units_parse_duration(text, ns) && *ns >= least_ns && *ns < TRACE_MAX_TIME / 4) ||
           fail(error, "--%s takes a time such as 30s or 500ms, not '%s'", name, text);
}

static bool read_sample_period(const struct invocation *call, int64_t *period_ns,
                               struct error *error) {
    const char *text = option_value(call, "sample-rate");
    char *end = NULL;
    long rate = text ? strtol(text, &end, 10) : DEFAULT_SAMPLE_HZ;
    if (text && (*end || rate < 1 || rate > MAX_SAMPLE_HZ))
        return fail(error, "--sample-rate takes a number from 1 to %d", MAX_SAMPLE_HZ);
    *period_ns = text || option_given(call, "sample") ? 1000000000 / rate : 0;
    return true;
}

static bool read_windows(const struct invocation *call, struct window_options *windows,
                         struct error *error) {
    if (!read_time(call, "delay", 0, &windows->delay_ns, error) ||
        !read_time(call, "duration", 1, &windows->duration_ns, error))
        return false;
    bool is_timed = windows->delay_ns != UNKNOWN || windows->duration_ns != UNKNOWN;
    bool is_programs = option_given(call, "nvtx-range") || option_given(call, "profiler-api");
    if (is_timed && is_programs)
        return fail(error, "--delay and --duration do not go with --nvtx-range or --profiler-api");
    if (is_timed || is_programs)
        windows->source = is_timed ? WINDOWS_BY_CLOCK : WINDOWS_BY_PROGRAM;
    if (!option_given(call, "on-demand"))
        return true;
    windows->source = WINDOWS_ON_DEMAND;
    return (!is_timed && !is_programs) ||
           fail(error, "--on-demand does not go with other windows; give --duration to trigger");
}

static bool read_options(const struct invocation *call, struct recorder_options *options,
                         struct error *error) {
    const char *cpu = option_value(call, "cpu");
    *options = (struct recorder_options){
        .arguments = call->operands.items,
        .cpu = text_equal(cpu, "poll") ? CPU_POLL : CPU_AUTO,
        .reads_sensors = !option_given(call, "no-gpu-sensors"),
        .injection = {capture_flags(call), option_value(call, "nvtx-range"),
                      option_value(call, "cupti")},
        .placement = placement_from_environment(),
    };
    if (text_equal(cpu, "none"))
        options->cpu = CPU_NONE;
    if (!read_windows(call, &options->windows, error) ||
        !read_sample_period(call, &options->sample_period_ns, error))
        return false;
    if (options->sample_period_ns && options->cpu != CPU_AUTO)
        return fail(error, "samples need perf events, so they do not go with --cpu %s", cpu);
    if (options->windows.source != WINDOWS_NONE)
        options->injection.flags |= CAPTURE_WINDOWS;
    if (options->injection.cupti && access(options->injection.cupti, R_OK) != 0)
        return fail(error, "--cupti %s: %s", options->injection.cupti, strerror(errno));
    return true;
}

PRINTF_LIKE(2, 3) static void say(const struct invocation *call, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *text = xvasprintf(format, arguments);
    va_end(arguments);
    char *safe = text_safe(text, call->charset);
    (void)fprintf(stderr, "cuview: %s\n", safe);
    free(safe);
    free(text);
}

static int64_t count_events(const struct trace *trace, enum lane_kind kind) {
    int64_t count = 0;
    for (uint32_t id = 1; id <= trace_counts(trace)->lanes; id++)
        count += trace_lane(trace, id)->kind == kind ? trace_lane(trace, id)->event_count : 0;
    return count;
}

static bool has_mpi_calls(const struct trace *trace) {
    for (uint32_t id = 1; id <= trace_counts(trace)->lanes; id++)
        if (trace_lane(trace, id)->kind == LANE_SPANS &&
            text_equal(trace_lane(trace, id)->name, MPI_LANE))
            return true;
    return false;
}

static void explain_missing_cuda(const struct invocation *call) {
    const char *program = path_name(call->operands.items[0]);
    if (text_equal(program, "srun") || recorder_is_mpi_launcher(program))
        say(call, "to record each rank, put cuview after the launcher: %s ... cuview record ...",
            program);
    else if (!injection_machine_has_driver())
        say(call, "this machine has no NVIDIA driver; for GPU work, record on a GPU node");
    else
        say(call, "no CUDA call was seen; if the program runs in a container or with a cleared "
                  "environment, run cuview record inside that");
}

static void report(const struct invocation *call, const struct target *target,
                   const struct trace *trace) {
    bool is_explained = false;
    for (uint32_t id = 1; id <= trace_counts(trace)->notes; id++) {
        const struct note *note = trace_note(trace, id);
        if (note->level == NOTE_WARNING)
            say(call, "warning: %s", note->text);
        is_explained = is_explained || note->code == NOTE_GPU_NOT_TRACED;
    }
    if (option_given(call, "quiet"))
        return;
    int64_t operations = count_events(trace, LANE_STREAM);
    const struct run_info *run = trace_run(trace);
    if (!is_explained && !run->driver && count_events(trace, LANE_API) == 0 &&
        !has_mpi_calls(trace))
        explain_missing_cuda(call);
    say(call, "wrote %s (%s%s, %s GPU operation%s, %s event%s); open %s with: cuview %s",
        target->slot.path, run->state == RUN_CUT_SHORT ? "cut short, " : "",
        units_duration(run->wall_ns).text, units_count(operations).text, plural_s(operations),
        units_count(trace_counts(trace)->events).text, plural_s(trace_counts(trace)->events),
        target->is_job ? "all ranks" : "it", target->run);
}

static bool show_progress(void *context, const char *stage, int64_t done, int64_t total) {
    const struct progress *shown = context;
    return !child_interrupted() && (!shown || shown->update(shown->context, stage, done, total));
}

/* Children may outlive the program by a moment. A daemon must not hold the job up. */
static bool read_the_rest(struct spool *spool, const struct progress *progress,
                          struct error *error) {
    for (int waited_ms = 0;; waited_ms += STRAGGLER_PAUSE_MS) {
        if (!spool_read(spool, progress, error))
            return false;
        if (waited_ms >= STRAGGLER_PATIENCE_MS || !spool_expects_more(spool))
            return spool_read(spool, progress, error);
        usleep(STRAGGLER_PAUSE_MS * 1000);
    }
}

/* One rank speaks for the job. What the others have to say is in their files. */
static bool speaks_for(const struct target *target, const struct recorder_options *options) {
    return !target->is_job || options->placement.rank == 0;
}

static void save(const struct invocation *call, const struct recorder_options *options,
                 const struct target *target, struct spool *spool, struct writer *writer,
                 struct last_resort *resort) {
    struct error error = {0};
    struct progress shown = call->progress ? *call->progress : (struct progress){0};
    struct progress progress = {show_progress, shown.update ? &shown : NULL};
    bool saved = read_the_rest(spool, &progress, &error) && spool_finish(spool, &error) &&
                 run_save(writer, target->slot.path, target->replace, &progress, &error);
    command_end_progress(call);
    if (saved) {
        last_resort_hush(resort);
        slot_release(&target->slot);
        struct trace *trace =
            speaks_for(target, options) ? trace_open(target->slot.path, &error) : NULL;
        if (trace) {
            report(call, target, trace);
            trace_close(trace);
        }
    } else if (access(target->slot.spool, F_OK) == 0) {
        say(call, "%s; what was recorded is kept in %s.spool, and opens with: cuview %s",
            error.message, target->slot.path, target->run);
    } else {
        say(call, "%s.spool was removed while the program ran, so nothing is saved",
            target->slot.path);
    }
    error_clear(&error);
}

static int failed_to_start(const struct invocation *call, int start_error, struct error *error) {
    int status = command_failed(call, error);
    if (start_error)
        return start_error == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN;
    return status;
}

/* A rank that did not start would end the whole job, or leave it waiting. */
static int run_unrecorded(const struct invocation *call, const struct recorder_options *options,
                          struct error *error) {
    say(call, "warning: rank %lld runs without being recorded: %s",
        (long long)options->placement.rank, error->message);
    error_clear(error);
    execvp(options->arguments[0], options->arguments);
    int cause = errno;
    child_explain_failure(options->arguments[0], cause, error);
    return failed_to_start(call, cause, error);
}

/* Made beforehand, as there will be no memory for it. The caller frees it. */
static char *out_of_memory_line(const struct invocation *call, const struct target *target) {
    char *text = xasprintf("out of memory; what was recorded is kept in %s" SPOOL_SUFFIX
                           ", and opens with: cuview %s",
                           target->slot.path, target->run);
    char *safe = text_safe(text, call->charset);
    char *line = xasprintf("cuview: %s\n", safe);
    free(safe);
    free(text);
    return line;
}

static int run_record(const struct invocation *call) {
    struct error error = {0};
    struct recorder_options options;
    if (!read_options(call, &options, &error)) {
        int status = command_misused(call, "%s", error.message);
        error_clear(&error);
        return status;
    }
    struct target target;
    enum target_outcome claim =
        target_claim(&target, option_value(call, "output"), options.arguments[0],
                     option_given(call, "force"), options.placement, &error);
    if (claim != TARGET_CLAIMED) {
        target_free(&target);
        return claim == TARGET_NONE ? run_unrecorded(call, &options, &error)
                                    : command_failed(call, &error);
    }
    if (target.taken)
        say(call, "warning: %s is taken, so this run goes to %s%s", target.taken,
            target.job ? target.run : target.slot.path,
            option_given(call, "force") ? "" : "; --force replaces an earlier recording");
    /* Not TMPDIR, which on a compute node is often memory that counts against the job. */
    char *scratch = path_folder(target.slot.spool);
    struct writer *writer = writer_new(&(struct writer_options){.scratch_folder = scratch});
    struct spool *spool = spool_new(target.slot.spool, writer, scratch);
    struct recorder_outcome outcome = {0};
    char *out_of_memory = out_of_memory_line(call, &target);
    options.out_of_memory = out_of_memory;
    if (options.windows.source == WINDOWS_ON_DEMAND && speaks_for(&target, &options) &&
        !option_given(call, "quiet"))
        say(call, "recording nothing until you run: cuview trigger %s", target.run);
    bool started = recorder_run(&options, &target, spool, &outcome, &error);
    if (started)
        save(call, &options, &target, spool, writer, outcome.last_resort);
    else
        slot_release(&target.slot);
    last_resort_disarm(outcome.last_resort);
    free(out_of_memory);
    spool_free(spool);
    writer_free(writer);
    free(scratch);
    target_free(&target);
    return started ? child_mimic(outcome.wait_status)
                   : failed_to_start(call, outcome.start_error, &error);
}

const struct command record_command = {
    .name = "record",
    .operands = "[--] PROGRAM [ARGUMENT...]",
    .summary = "Run a program and record its GPU work, CUDA and MPI calls, and threads",
    .details = "The program needs no changes, and record exits as it does. While it runs, and "
               "after a kill, the recording opens under the same name.\n\n"
               "Under srun or mpirun, put cuview after the launcher. Each rank writes its own "
               "file: without %r in the name, FILE becomes a folder of them. If the name is "
               "taken, the job still runs, and records into a new folder.",
    .options = {record_options},
    .min_operands = 1,
    .max_operands = SIZE_MAX,
    .runs_a_program = true,
    .run = run_record,
};
