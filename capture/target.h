/* Chooses where a recording goes, and claims the place by making its spool folder. */
#ifndef CAPTURE_TARGET_H
#define CAPTURE_TARGET_H

#include "base/error.h"
#include "capture/inject/settings.h"

struct target {
    char *path;  /* the file to write */
    char *spool; /* absolute, as the program may change its folder */
    char *run;   /* what the user opens: the file, or the folder of the job's files */
    bool is_job; /* it is one of several ranks' */
};

/* `pattern` is what -o gave, or NULL to pick a free name after `program`. Where there are several
 * ranks and it would give them all one name, that name becomes a folder with a file for each. */
bool target_claim(struct target *target, const char *pattern, const char *program, bool replace,
                  struct placement placement, struct error *error);
/* Removes what an earlier run left under the name, once the program has started. */
void target_remove_earlier(const struct target *target, struct placement placement);
void target_free(struct target *target);

#endif
