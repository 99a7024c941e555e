#include "cli/command.h"

#include "cli/meter.h"

#include <stdio.h>
#include <string.h>

const struct option_spec *command_option(const struct command *command, size_t index) {
    for (size_t list = 0; list < COUNT_OF(command->options); list++)
        for (const struct option_spec *spec = command->options[list]; spec && spec->name; spec++)
            if (index-- == 0)
                return spec;
    return NULL;
}

const char *option_value(const struct invocation *call, const char *name) {
    for (size_t i = call->options.count; i > 0; i--)
        if (strcmp(call->options.items[i - 1].spec->name, name) == 0)
            return call->options.items[i - 1].value;
    return NULL;
}

bool option_given(const struct invocation *call, const char *name) {
    return option_value(call, name) != NULL;
}

void command_end_progress(const struct invocation *call) {
    if (call->progress)
        meter_erase(call->progress->context);
}

static void print_error(const struct invocation *call, const char *message) {
    command_end_progress(call);
    char *safe = text_safe(message, call->charset);
    fprintf(stderr, "cuview: %s\n", safe);
    free(safe);
}

int command_failed(const struct invocation *call, struct error *error) {
    print_error(call, error->message ? error->message : "failed");
    error_clear(error);
    return EXIT_FAILED;
}

int command_misused(const struct invocation *call, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *cause = xvasprintf(format, arguments);
    va_end(arguments);
    const char *name =
        call->command && !text_equal(call->command->name, "view") ? call->command->name : "";
    char *message = xasprintf("%s; see 'cuview %s%s--help'", cause, name, *name ? " " : "");
    print_error(call, message);
    free(message);
    free(cause);
    return EXIT_USAGE;
}

/* By the first `length` bytes of its name, or by its letter where `length` is 0. */
static const struct option_spec *find_option(const struct command *command, const char *name,
                                             size_t length) {
    const struct option_spec *spec;
    for (size_t i = 0; (spec = command_option(command, i)); i++)
        if (length ? strlen(spec->name) == length && strncmp(spec->name, name, length) == 0
                   : spec->letter && spec->letter == *name)
            break;
    return spec;
}

static bool is_choice(const char *choices, const char *value) {
    for (size_t length; *choices; choices += length + (choices[length] == '|')) {
        length = strcspn(choices, "|");
        if (strlen(value) == length && strncmp(choices, value, length) == 0)
            return true;
    }
    return false;
}

/* `value` is any that was within the option's own word. Returns how many words the option took, or
 * 0 after saying what is wrong. */
static size_t add_option(struct invocation *call, const struct option_spec *spec, const char *value,
                         char **words) {
    bool takes_next = spec && spec->value && !value;
    value = takes_next ? words[1] : value;
    if (!spec)
        command_misused(call, "unknown option '%s'", words[0]);
    else if (spec->value && !value)
        command_misused(call, "--%s needs a value (%s)", spec->name, spec->value);
    else if (!spec->value && value)
        command_misused(call, "--%s takes no value", spec->name);
    else if (spec->choices && value && !is_choice(spec->choices, value))
        command_misused(call, "--%s must be one of %s, not '%s'", spec->name, spec->choices, value);
    else {
        array_push(&call->options,
                   (struct given_option){spec, value ? value : "", call->operands.count});
        return 1 + takes_next;
    }
    return 0;
}

/* Takes --output=x, --output x, -ox, -o x, and letters run together as in -fo x. */
static size_t take_option(struct invocation *call, char **words) {
    const char *word = words[0];
    if (word[1] == '-') {
        size_t length = strcspn(word + 2, "=");
        const char *rest = word + 2 + length;
        return add_option(call, find_option(call->command, word + 2, length),
                          *rest ? rest + 1 : NULL, words);
    }
    for (const char *letter = word + 1;; letter++) {
        const struct option_spec *spec = find_option(call->command, letter, 0);
        if (!spec || spec->value || !letter[1])
            return add_option(call, spec, letter[1] ? letter + 1 : NULL, words);
        add_option(call, spec, NULL, words);
    }
}

static bool check_operands(const struct invocation *call) {
    const struct command *command = call->command;
    if (call->operands.count < command->min_operands)
        command_misused(call, "expected %s", command->operands);
    else if (call->operands.count > command->max_operands)
        command_misused(call, "unexpected argument '%s'",
                        call->operands.items[command->max_operands]);
    else
        return true;
    return false;
}

bool command_parse(struct invocation *call, char **arguments, bool *wants_help) {
    bool options_ended = false;
    for (size_t taken; *arguments; arguments += taken) {
        const char *word = *arguments;
        taken = 1;
        if (options_ended || word[0] != '-' || !word[1]) {
            array_push(&call->operands, *arguments);
            options_ended |= call->command->runs_a_program;
        } else if (strcmp(word, "--") == 0) {
            options_ended = true;
        } else if (strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0) {
            *wants_help = true;
            return true;
        } else if (!(taken = take_option(call, arguments))) {
            return false;
        }
    }
    array_push(&call->operands, NULL);
    call->operands.count--;
    return check_operands(call);
}
