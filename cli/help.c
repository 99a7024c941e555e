#include "cli/help.h"

#include "cli/commands.h"

#include <stdio.h>
#include <string.h>

enum {
    PAGE_WIDTH = 79,
    OPTION_INDENT = 26,
    COMMAND_INDENT = 15
};

/* The line starts in column `indent`. */
static void print_wrapped(const char *text, int indent) {
    for (int column = indent; *text;) {
        int spaces = (int)strspn(text, " "), length = (int)strcspn(text + spaces, " ");
        if (column > indent && column + spaces + length > PAGE_WIDTH) {
            printf("\n%*s", indent, "");
            column = indent;
            text += spaces;
            spaces = 0;
        }
        column += printf("%.*s", spaces + length, text);
        text += spaces + length;
    }
    putchar('\n');
}

static void print_paragraphs(const char *text, int indent, enum charset charset) {
    for (size_t length; *text; text += length + (text[length] == '\n')) {
        length = strcspn(text, "\n");
        char *line = xstrndup(text, length), *safe = text_safe(line, charset);
        print_wrapped(safe, indent);
        free(safe);
        free(line);
    }
}

static void print_entry(const char *label, const char *text, int indent, enum charset charset) {
    int used = printf("  %s", label);
    if (used + 2 > indent)
        printf("\n%*s", indent, "");
    else
        printf("%*s", indent - used, "");
    print_paragraphs(text, indent, charset);
}

static void print_options(const struct command *command, enum charset charset) {
    const struct option_spec *spec;
    for (size_t i = 0; (spec = command_option(command, i)); i++) {
        struct buffer label = {0};
        if (spec->letter)
            buffer_printf(&label, "-%c, ", spec->letter);
        buffer_printf(&label, "--%s", spec->name);
        if (spec->value)
            buffer_printf(&label, " %s", spec->choices ? spec->choices : spec->value);
        print_entry(label.data, spec->help, OPTION_INDENT, charset);
        buffer_free(&label);
    }
    print_entry("-h, --help", "Show this help", OPTION_INDENT, charset);
}

void help_print_overview(enum charset charset) {
    puts("cuview records a CUDA program, shows its timeline, and compares two runs.\n\n"
         "Usage: cuview RUN [RUN2] [OPTIONS]    open one run, or two side by side\n"
         "       cuview COMMAND [ARGUMENTS]     see 'cuview COMMAND --help'\n\n"
         "  cuview record -o before.db -- ./program\n"
         "  cuview record -o after.db -- ./program --faster\n"
         "  cuview before.db after.db\n\n"
         "A RUN is a cuview file, a trace of Nsight Systems, nvprof, PyTorch or Nsight\n"
         "Compute, or a folder of one job's per-rank files.\n\n"
         "Commands:");
    const struct command *command;
    for (size_t i = 0; (command = command_at(i)); i++)
        print_entry(command->name, command->summary, COMMAND_INDENT, charset);
    puts("\nOptions:");
    print_options(command_named("view"), charset);
    print_entry("--version", "Show the version", OPTION_INDENT, charset);
}

void help_print_command(const struct command *command, enum charset charset) {
    printf("Usage: cuview %s%s%s%s\n\n", command->name,
           command_option(command, 0) ? " [OPTIONS]" : "", *command->operands ? " " : "",
           command->operands);
    print_paragraphs(command->summary, 0, charset);
    if (command->details) {
        putchar('\n');
        print_paragraphs(command->details, 0, charset);
    }
    puts("\nOptions:");
    print_options(command, charset);
}
