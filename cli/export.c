/* `cuview export`: writes a run as a trace that other viewers open. */
#include "report/export.h"
#include "base/file.h"
#include "cli/reports.h"
#include "cli/run.h"
#include "cli/slice.h"
#include "report/folded.h"

#include <sys/stat.h>
#include <unistd.h>

static bool is_folded(const struct invocation *call) {
    return text_equal(option_value(call, "format"), "folded");
}

static bool export_events(const struct invocation *call, const struct scope *scope, int fd,
                          bool gzip, struct error *error) {
    const char *path = call->operands.items[0];
    struct trace *trace = slice_open(path, scope, call->progress, error);
    if (!trace)
        return false;
    bool ok = export_chrome(trace, fd, gzip, call->progress, error);
    if (ok)
        reports_warn_of_trace(call, trace, NULL);
    else
        error_prefix(error, path);
    trace_close(trace);
    return ok;
}

static bool export_stacks(const struct invocation *call, const struct scope *scope, int fd,
                          bool gzip, struct error *error) {
    const char *path = call->operands.items[0], *name = option_value(call, "weight");
    enum weight weight = text_equal(name, "idle")  ? WEIGHT_IDLE
                         : text_equal(name, "cpu") ? WEIGHT_CPU
                                                   : WEIGHT_GPU;
    struct trace *trace = run_open(path, call->progress, error);
    if (!trace)
        return false;
    struct profile *profile = reports_profile(call, path, trace, scope, PROFILE_OVERVIEW, error);
    struct names *names = names_new(&trace, 1);
    command_end_progress(call);
    bool ok = profile &&
              export_folded(&(struct report_run){trace, profile, names}, weight, fd, gzip, error) &&
              trace_ok(trace, error);
    if (ok)
        reports_warn(call, profile, NULL);
    else if (profile)
        error_prefix(error, path);
    names_free(names);
    profile_free(profile);
    trace_close(trace);
    return ok;
}

static bool export_run(const struct invocation *call, const struct scope *scope, int fd, bool gzip,
                       struct error *error) {
    return is_folded(call) ? export_stacks(call, scope, fd, gzip, error)
                           : export_events(call, scope, fd, gzip, error);
}

static bool export_to_file(const struct invocation *call, const struct scope *scope,
                           const char *output, struct error *error) {
    struct outfile out;
    if (path_is_same_file(call->operands.items[0], output))
        return fail(error, "%s is the input too; choose another name for the output", output);
    if (!outfile_open(&out, output, option_given(call, "force"), error))
        return false;
    bool ok = export_run(call, scope, out.fd, text_ends_with(output, ".gz"), error) &&
              outfile_commit(&out, error);
    outfile_discard(&out);
    return ok;
}

static const struct option_spec options[] = {
    {"output", 'o', "FILE", NULL, "The file to write: compressed if it ends in .gz, stdout if -"},
    {"force", 'f', NULL, NULL, "Replace the output if it exists"},
    {"format", 0, "FORMAT", "json|folded", "Events as JSON, or stacks for flame graph tools"},
    {"weight", 0, "TIME", "gpu|idle|cpu", "Of folded stacks: GPU time, GPU idle time or CPU time"},
    {0},
};

static int run_export(const struct invocation *call) {
    const char *output = option_value(call, "output");
    if (option_given(call, "weight") && !is_folded(call))
        return command_misused(call, "--weight goes with --format folded");
    if (!output && !is_folded(call))
        return command_misused(call, "say where to write with -o OUT.json, or -o OUT.json.gz");
    struct report_options chosen;
    if (!reports_read_options(call, &chosen))
        return EXIT_USAGE;
    struct error error = {0};
    bool ok = !output || text_equal(output, "-")
                  ? export_run(call, &chosen.scope, STDOUT_FILENO, false, &error)
                  : export_to_file(call, &chosen.scope, output, &error);
    return ok ? EXIT_DONE : command_failed(call, &error);
}

const struct command export_command = {
    .name = "export",
    .operands = "RUN -o OUT.json[.gz]",
    .summary = "Write a run as JSON for Perfetto, or its stacks for a flame graph",
    .details = "Arrows lead from each launch to its work on the GPU. cuview opens the result "
               "again with every event exact to the nanosecond.\n\n"
               "With --format folded, each line is a call stack, outermost first, and its time in "
               "nanoseconds. They go to stdout unless -o names a file.",
    .options = {options, PART_OPTIONS},
    .min_operands = 1,
    .max_operands = 1,
    .run = run_export,
};
