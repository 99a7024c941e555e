/* Gets the injected library into a program: where it is, and the variables that load it. */
#ifndef CAPTURE_INJECTION_H
#define CAPTURE_INJECTION_H

#include "base/array.h"
#include "capture/inject/settings.h"
#include "importers/spool/format.h"

#include <stdbool.h>
#include <stdint.h>

struct injection_options {
    int64_t flags;     /* enum capture_flag */
    const char *range; /* the NVTX range to capture, or NULL */
    const char *cupti; /* or NULL */
};

struct injection_warning {
    enum spool_note_kind kind;
    char *text;
};

struct injection {
    ARRAY(char *) variables;                  /* NAME=VALUE, followed by a NULL */
    ARRAY(struct injection_warning) warnings; /* what will not be recorded, and why */
};

void injection_plan(struct injection *injection, const char *spool,
                    const struct injection_options *options);
void injection_free(struct injection *injection);

/* The library's absolute path, found from where cuview itself is; or NULL. The caller frees it. */
char *injection_library(void);
/* The preloaded library's path, beside that one. NULL, with the reason, if it cannot be preloaded.
 * The caller frees it. */
char *injection_preload(const char *library, const char **problem);
/* The other tool that this variable would load, or NULL. */
const char *injection_rival(const char *variable);
bool injection_machine_has_driver(void);

#endif
