#include "cli/command.h"
#include "cli/run.h"

static int run_import(const struct invocation *call) {
    const char *output = option_value(call, "output");
    if (!output)
        return command_misused(call, "say where to write with -o OUT.db");
    struct error error = {0};
    if (!run_convert(call->operands.items[0], output, option_given(call, "force"), call->progress,
                     &error))
        return command_failed(call, &error);
    return EXIT_DONE;
}

static const struct option_spec options[] = {
    {"output", 'o', "FILE", NULL, "The cuview file to write"},
    {"force", 'f', NULL, NULL, "Replace the output if it exists"},
    {0},
};

const struct command import_command = {
    .name = "import",
    .operands = "IN -o OUT.db",
    .summary = "Convert another tool's trace, or a killed recording, to a cuview file",
    .details = "Every command opens such files directly, so import only to keep the result, to "
               "share it, or to read it with sqlite3. A folder of ranks becomes one file.",
    .options = {options},
    .min_operands = 1,
    .max_operands = 1,
    .run = run_import,
};
