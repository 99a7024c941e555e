/* Runs the user's own copy of another profiler, to convert a report that only it can read. */
#ifndef IMPORTERS_TOOL_H
#define IMPORTERS_TOOL_H

#include "importers/importer.h"

/* Among a tool's arguments, these two stand for the report and for the file to write. A tool
 * that is given no TOOL_OUTPUT writes to its standard output. */
#define TOOL_INPUT "<input>"
#define TOOL_OUTPUT "<output>"

struct tool {
    const char *report;           /* what the source is: "an Nsight Systems report" */
    const char *const *arguments; /* the program first, and NULL last */
    const char *input_suffix;     /* what the tool wants its input to be called */
    const char *output_suffix;
};

/* Converts in a private folder, with no shell, and imports the result. Where the tool is not on
 * PATH, the error gives the command to run elsewhere. */
bool tool_import(const struct tool *tool, const struct source *source, struct writer *writer,
                 const struct progress *progress, struct error *error);

#endif
