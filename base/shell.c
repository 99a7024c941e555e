#include "base/shell.h"

#include "base/text.h"

#include <string.h>

void shell_add_word(struct buffer *command, const char *word) {
    bool is_plain = *word && !strpbrk(word, " \t\n\"'\\$`!*?[]{}()<>|&;#~");
    buffer_printf(command, "%s%s", command->size ? " " : "", is_plain ? "" : "'");
    for (const char *next = word; *next; next++)
        buffer_printf(command, *next == '\'' ? "'\\%c'" : "%c", *next);
    buffer_add_text(command, is_plain ? "" : "'");
}

static const char *word_end(const char *at) {
    char quote = 0;
    for (; *at && (quote || *at != ' '); at++)
        if (*at == '\\' && quote != '\'' && at[1])
            at++;
        else if (*at == quote)
            quote = 0;
        else if (!quote && (*at == '\'' || *at == '"'))
            quote = *at;
    return at;
}

/* A short option stays with its value. */
static const char *phrase_end(const char *at) {
    const char *end = word_end(at);
    return at[0] == '-' && end == at + 2 && *end ? word_end(end + 1) : end;
}

char *shell_next_line(const char **command, int columns) {
    const char *start = *command, *end = phrase_end(start);
    if (!*start)
        return NULL;
    while (*end) {
        const char *further = phrase_end(end + 1);
        if (further - start + (*further ? 2 : 0) > columns)
            break;
        end = further;
    }
    *command = *end ? end + 1 : end;
    return xasprintf("%.*s%s", (int)(end - start), start, **command ? " \\" : "");
}
