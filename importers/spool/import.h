/* Reads what a recording writes while it runs (see format.h), all at once through spool_importer,
 * or bit by bit as it grows. */
#ifndef IMPORTERS_SPOOL_IMPORT_H
#define IMPORTERS_SPOOL_IMPORT_H

#include "importers/importer.h"
#include "importers/spool/decode.h"

extern const struct importer spool_importer;

/* `scratch_folder` is as for file_scratch. */
NEVER_NULL struct spool *spool_new(const char *folder, struct writer *writer,
                                   const char *scratch_folder);
/* Feeds the writer all that was added since the last call. A cancelled call can be resumed. */
bool spool_read(struct spool *spool, const struct progress *progress, struct error *error);
/* Whether a process of this host that is still running has more to write. */
bool spool_expects_more(const struct spool *spool);
/* Ends what is still open, and describes the run. Call it once, after the last read. */
bool spool_finish(struct spool *spool, struct error *error);
void spool_free(struct spool *spool);

/* For tail.c, which takes the steps of spool_read apart. spool_take's context is the spool, and the
 * record is of its `source`. */
bool spool_read_recorder(struct spool *spool, const struct progress *progress, struct error *error);
bool spool_read_processes(struct spool *spool, const struct progress *progress,
                          struct error *error);
NEVER_NULL struct spool_source *spool_source_named(struct spool *spool, const char *name);
spool_item_fn spool_take;

/* Whether a recorder is at work in this folder, on this machine or another. */
bool spool_is_live(const char *folder);
#endif
