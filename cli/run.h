/* Opens a RUN of the command line, whatever it is: a cuview file, another tool's trace, what a
 * killed or running recording has left, or a folder of ranks. Errors name the path. */
#ifndef CLI_RUN_H
#define CLI_RUN_H

#include "base/progress.h"
#include "trace/read/reader.h"
#include "trace/write/writer.h"

/* A recording in progress has state RUN_LIVE: open it again to see more. Safe in any thread. */
struct trace *run_open(const char *path, const struct progress *progress, struct error *error);

/* Where a RUN's events are now. */
struct run_place {
    char *path;   /* the spool's, where the file is not there yet */
    char *folder; /* of a folder of ranks: `path`, or the one below it that holds the files */
};

/* False where run_open would say that it is not there. Free the place either way. */
bool run_find(const char *path, struct run_place *place);
void run_place_free(struct run_place *place);

/* Finishes a filled writer into a run that has no name, with its stored analysis. */
struct trace *run_finish(struct writer *writer, const struct progress *progress,
                         struct error *error);

/* Converts a RUN into the cuview file `output`. */
bool run_convert(const char *path, const char *output, bool replace,
                 const struct progress *progress, struct error *error);

/* Finishes a filled writer into the cuview file `output`, with its stored analysis. It is then on
 * the disk, so that the events' source may be removed. */
bool run_save(struct writer *writer, const char *output, bool replace,
              const struct progress *progress, struct error *error);

#endif
