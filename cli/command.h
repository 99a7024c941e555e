/* A command and its options, described once: parsing, --help and the completions come from it. */
#ifndef CLI_COMMAND_H
#define CLI_COMMAND_H

#include "base/array.h"
#include "base/progress.h"
#include "base/text.h"

enum exit_status {
    EXIT_DONE = 0,
    EXIT_FAILED = 1,
    EXIT_USAGE = 2,
    EXIT_GATE_TRIPPED = 3,
};

struct option_spec {
    const char *name;    /* without the dashes; NULL ends a list */
    char letter;         /* or 0 */
    const char *value;   /* its name in the help, as in "REGEX"; NULL for a switch */
    const char *choices; /* "table|csv|json": the only values allowed; or NULL */
    const char *help;
};

struct given_option {
    const struct option_spec *spec;
    const char *value;      /* "" for a switch */
    size_t operands_before; /* its place among the operands */
};

struct invocation {
    const struct command *command;
    ARRAY(struct given_option) options;
    ARRAY(char *) operands; /* followed by a NULL */
    enum charset charset;   /* of the user's locale */
    /* Shows on a terminal's stderr after half a second, and cancels on Ctrl-C. */
    const struct progress *progress;
};

struct command {
    const char *name;
    const char *operands; /* for the usage line */
    const char *summary;  /* one line */
    const char *details;  /* further paragraphs of --help; or NULL */
    /* Lists of options, so that commands can share some. Unused ones are NULL. */
    const struct option_spec *options[4];
    size_t min_operands, max_operands;
    /* The operands are a program: options end at the first, and signals are left alone. */
    bool runs_a_program;
    int (*run)(const struct invocation *call); /* returns the exit status */
};

/* Fills in the options and operands, or prints why not. `--help` sets `*wants_help`. */
bool command_parse(struct invocation *call, char **arguments, bool *wants_help);
/* The option at this place among all the command's; NULL past the last. */
const struct option_spec *command_option(const struct command *command, size_t index);

/* The last value given for an option of the command, or NULL. */
const char *option_value(const struct invocation *call, const char *name);
bool option_given(const struct invocation *call, const char *name);

/* Each prints one safe line on stderr and returns the exit status. The first clears the error. */
int command_failed(const struct invocation *call, struct error *error);
PRINTF_LIKE(2, 3) int command_misused(const struct invocation *call, const char *format, ...);
/* Erases any progress line. Call it before printing results or opening the screen. */
void command_end_progress(const struct invocation *call);

#endif
