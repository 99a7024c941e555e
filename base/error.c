#include "base/error.h"

#include <stdlib.h>

void error_set(struct error *error, const char *format, ...) {
    if (error->message)
        return;
    va_list arguments;
    va_start(arguments, format);
    error->message = xvasprintf(format, arguments);
    va_end(arguments);
}

void error_prefix(struct error *error, const char *context) {
    char *cause = error->message;
    error->message = xasprintf("%s: %s", context, cause ? cause : "failed");
    free(cause);
}

void error_clear(struct error *error) {
    free(error->message);
    error->message = NULL;
}
