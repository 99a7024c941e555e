/* What `summary`, `stats`, `diff` and `query` share, and what the viewer prints into a pipe. */
#ifndef CLI_REPORTS_H
#define CLI_REPORTS_H

#include "cli/command.h"

/* `summary` of one operand or `diff` of two, as text, with no options but --ncu if the command has
 * it. Returns the exit status. */
int reports_print_default(const struct invocation *call);

#endif
