#include "cli/commands.h"

#include <string.h>

extern const struct command view_command;
extern const struct command record_command;
extern const struct command trigger_command;
extern const struct command summary_command;
extern const struct command stats_command;
extern const struct command diff_command;
extern const struct command predict_command;
extern const struct command query_command;
extern const struct command import_command;
extern const struct command export_command;
extern const struct command snapshot_command;
extern const struct command doctor_command;

static const struct command *const commands[] = {
    &view_command,   &record_command, &trigger_command,  &summary_command,
    &stats_command,  &diff_command,   &predict_command,  &query_command,
    &import_command, &export_command, &snapshot_command, &doctor_command,
};

const struct command *command_at(size_t index) {
    return index < COUNT_OF(commands) ? commands[index] : NULL;
}

const struct command *command_named(const char *name) {
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        if (strcmp(commands[i]->name, name) == 0)
            return commands[i];
    return NULL;
}
