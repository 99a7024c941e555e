/* Commands that can be pasted into a shell. */
#ifndef BASE_SHELL_H
#define BASE_SHELL_H

#include "base/buffer.h"

/* Appends a word, quoted if need be, after a space unless it is the first. */
void shell_add_word(struct buffer *command, const char *word);
/* Takes the next line of at most `columns` from `*command`, with a backslash if more follows. A
 * word that is longer stays whole. NULL at the end; otherwise the caller frees it. */
char *shell_next_line(const char **command, int columns);

#endif
