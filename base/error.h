/* Errors travel upward as one line for the user: the file, the cause, what to do. */
#ifndef BASE_ERROR_H
#define BASE_ERROR_H

#include "base/alloc.h"

#include <stdbool.h>

struct error {
    char *message; /* owned; NULL while nothing has failed */
};

/* Keeps the first message, as that one names the cause. */
PRINTF_LIKE(2, 3) void error_set(struct error *error, const char *format, ...);
/* `return fail(error, ...)`. A macro, so that static analysis sees the false. */
#define fail(error, ...) (error_set(error, __VA_ARGS__), false)
/* Puts "CONTEXT: " before the message. */
void error_prefix(struct error *error, const char *context);
void error_clear(struct error *error);

#endif
