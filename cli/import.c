/* The command `import`: converts a run, or each run of a folder, into a cuview file. */
#include "base/intern.h"
#include "base/number.h"
#include "base/text.h"
#include "capture/inject/placement.h"
#include "cli/command.h"
#include "cli/reports.h"
#include "cli/run.h"
#include "cli/slice.h"
#include "importers/members.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>

/* Says what the result lacks. `name` tells one input of several. It and `part` may be NULL. */
static bool convert(const struct invocation *call, const char *input, const struct scope *part,
                    const char *output, const char *name, struct error *error) {
    bool replace = option_given(call, "force");
    if (part ? !slice_save(input, part, output, replace, call->progress, error)
             : !run_convert(input, output, replace, call->progress, error))
        return false;
    struct trace *trace = run_open(output, call->progress, error);
    if (!trace)
        return false;
    reports_warn_of_trace(call, trace, name);
    trace_close(trace);
    return true;
}

static bool convert_member(const struct invocation *call, const struct member *member,
                           const char *folder, struct error *error) {
    char *output = xasprintf("%s/%s.db", folder, member->name.stem);
    for (char *slash = output + strlen(folder) + 1; (slash = strchr(slash, '/'));)
        *slash = '-'; /* of a rank's sub-folder */
    bool ok = convert(call, member->path, NULL, output, member->name.text, error);
    free(output);
    return ok;
}

struct conversions {
    const struct member **items;
    size_t count, capacity;
};

/* A job's log holds lines of Nsight Compute's too, but seldom its figures. */
static bool is_to_be_converted(const struct member *member) {
    static const char *const logs[] = {".out", ".err", ".log", ".txt"};
    if (member->kind != SOURCE_NO_TIMELINE)
        return member_is_meant_as_run(member) && !member->is_fallback;
    for (size_t i = 0; i < COUNT_OF(logs); i++)
        if (text_ends_with(member->path, logs[i]))
            return false;
    return true;
}

/* One for each name of an output. */
static struct conversions choose_members(const struct member_list *members) {
    struct conversions chosen = {0};
    struct interner stems = {0};
    array_reserve(&chosen, members->count);
    array_for_each (member, members) {
        if (!is_to_be_converted(member))
            continue;
        uint32_t id = intern_text(&stems, member->name.stem);
        array_extend(&chosen, id);
        const struct member **place = &chosen.items[id - 1];
        if (!*place || (*place)->kind == SOURCE_UNKNOWN)
            *place = member;
    }
    interner_free(&stems);
    return chosen;
}

/* Only a folder without any timeline, as of Nsight Compute's files, has to be listed whole. */
static bool has_work_for_others(const char *folder) {
    if (members_has_run(folder))
        return true;
    struct error ignored = {0};
    struct member_list all;
    members_list(folder, NULL, &all, &ignored);
    struct conversions chosen = choose_members(&all);
    free((void *)chosen.items);
    members_free(&all);
    error_clear(&ignored);
    return chosen.count > 0;
}

/* Under a launcher, each task takes every n-th file. One bad file does not stop the others. */
static int import_each(const struct invocation *call, const char *input, const char *output) {
    struct placement task = placement_from_environment();
    if (task.rank == UNKNOWN)
        task = (struct placement){.rank = 0, .ranks = 1};
    if (task.ranks == UNKNOWN)
        return command_misused(call, "this launcher does not say how many tasks share the work");
    struct error error = {0};
    struct member_list members = {0};
    char *folder = members_find_folder(input, &error);
    bool is_listed = folder && members_list_share(folder, task.rank, task.ranks, &members, &error);
    struct conversions chosen = choose_members(&members);
    if (!is_listed ||
        (!chosen.count && !has_work_for_others(folder) && !fail(&error, "it holds no runs")))
        error_prefix(&error, input);
    else if (mkdir(output, 0777) != 0 && errno != EEXIST)
        error_set(&error, "cannot make the folder %s: %s", output, strerror(errno));
    bool ready = !error.message;
    int status = ready ? EXIT_DONE : command_failed(call, &error);
    for (int64_t i = 0; ready && i < (int64_t)chosen.count; i++) {
        ready = progress_step(call->progress, "converting", i, (int64_t)chosen.count, &error);
        if (!ready || !convert_member(call, chosen.items[i], output, &error))
            status = command_failed(call, &error);
    }
    free((void *)chosen.items);
    members_free(&members);
    free(folder);
    return status;
}

static int run_import(const struct invocation *call) {
    const char *input = call->operands.items[0], *output = option_value(call, "output");
    if (!output)
        return command_misused(call, "say where to write with -o OUT.db");
    struct report_options chosen;
    if (!reports_read_options(call, &chosen))
        return EXIT_USAGE;
    bool is_part = scope_limits_time(&chosen.scope);
    if (is_part && option_given(call, "each"))
        return command_misused(call, "--each converts whole files; cut a part from the folder");
    if (option_given(call, "each"))
        return import_each(call, input, output);
    struct error error = {0};
    if (!convert(call, input, is_part ? &chosen.scope : NULL, output, NULL, &error))
        return command_failed(call, &error);
    return EXIT_DONE;
}

static const struct option_spec options[] = {
    {"output", 'o', "FILE", NULL, "The cuview file to write"},
    {"each", 0, NULL, NULL,
     "IN and OUT are folders: convert each file by itself. Tasks of srun or mpirun share the "
     "files among them"},
    {"force", 'f', NULL, NULL, "Replace the output if it exists"},
    {0},
};

const struct command import_command = {
    .name = "import",
    .operands = "IN -o OUT.db",
    .summary = "Convert a trace or a killed recording, or cut a part from a run",
    .details = "Every command opens such files directly, so import only to keep the result, to "
               "share it, or to read it with sqlite3. A folder of ranks becomes one file, unless "
               "--each is given.\n\n"
               "With --steps, --range, --window or --within it writes only that part, which makes "
               "a small file to send.",
    .options = {options, PART_OPTIONS},
    .min_operands = 1,
    .max_operands = 1,
    .run = run_import,
};
