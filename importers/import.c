/* Lists the importers, and gives a source to the first that recognises it. */
#include "importers/import.h"

#include "base/file.h"
#include "importers/chrome/import.h"
#include "importers/closed_reports.h"
#include "importers/common/stream.h"
#include "importers/merge.h"
#include "importers/ncu/import.h"
#include "importers/nsys/import.h"
#include "importers/nvprof/import.h"
#include "importers/spool/import.h"
#include "importers/unrecognised.h"
#include "trace/read/reader.h"
#include "trace/sqlite/database.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define SQLITE_MAGIC "SQLite format 3"

/* The first that recognises a source imports it. */
static const struct listed_importer {
    const struct importer *importer;
    enum source_kind kind;
} importers[] = {
    {&nsys_importer, SOURCE_EXPORT},        {&nvprof_importer, SOURCE_TRACE},
    {&nsys_report_importer, SOURCE_REPORT}, {&ncu_report_importer, SOURCE_NO_TIMELINE},
    {&ncu_importer, SOURCE_NO_TIMELINE}, /* before JSON: the program's own output may come first */
    {&chrome_importer, SOURCE_TRACE},       {&spool_importer, SOURCE_TRACE},
};

static const struct listed_importer *importer_for(const struct source *source) {
    if (unrecognised_is_other_json(source))
        return NULL;
    for (size_t i = 0; i < COUNT_OF(importers); i++)
        if (importers[i].importer->recognises(source))
            return &importers[i];
    return NULL;
}

static bool dispatch(const struct source *source, struct writer *writer,
                     const struct progress *progress, struct error *error) {
    const struct listed_importer *found = importer_for(source);
    if (!found)
        return unrecognised_refuse(source, error);
    return found->importer->import(source, writer, progress, error) && writer_ok(writer, error);
}

static bool import_cuview_file(int fd, struct writer *writer, const struct progress *progress,
                               struct error *error) {
    struct trace *trace = trace_open_fd(fd, error);
    bool ok = trace && merge_copy(writer, trace, NULL, progress, error);
    trace_close(trace);
    return ok;
}

static void warn_of_side_file(const char *path, struct writer *writer) {
    char *log = xasprintf("%s-wal", path);
    struct stat status;
    if (stat(log, &status) == 0 && status.st_size > 0)
        writer_note(writer, NOTE_WARNING,
                    "changes in %s were not read; close the program that has the file open, or "
                    "open it once with sqlite3",
                    path_name(log));
    free(log);
}

static bool import_database(struct source source, struct writer *writer,
                            const struct progress *progress, struct error *error) {
    if (trace_recognises(source.head, source.head_size))
        return import_cuview_file(source.fd, writer, progress, error);
    source.database = database_open(source.fd, DATABASE_READ_THROUGH, error);
    if (!source.database)
        return false;
    warn_of_side_file(source.path, writer);
    bool ok = dispatch(&source, writer, progress, error);
    database_close(source.database);
    return ok;
}

/* SQLite needs to seek, so a compressed database goes through a scratch file. */
static bool import_packed_database(struct source source, struct stream *stream,
                                   struct stream_block block, struct writer *writer,
                                   const struct progress *progress, struct error *error) {
    int64_t packed_size = source.size;
    source.fd = file_scratch(writer_scratch_folder(writer), error);
    if (source.fd < 0)
        return false;
    bool ok = true;
    for (source.size = 0; ok && block.size > 0;) {
        if (!file_write_at(source.fd, block.bytes, block.size, source.size))
            ok = fail_system(error, errno, "cannot unpack it into a scratch file");
        source.size += (int64_t)block.size;
        ok = ok && stream_next(stream, &block, error) &&
             progress_step(progress, "unpacking", stream_position(stream), packed_size, error);
    }
    ok = ok && import_database(source, writer, progress, error);
    close(source.fd);
    return ok;
}

static struct source source_of(const char *path, int fd, const struct stat *status) {
    return (struct source){.path = path,
                           .fd = fd,
                           .is_folder = S_ISDIR(status->st_mode),
                           .size = status->st_size,
                           .head = (const unsigned char *)""};
}

/* Gives the source a copy of the block, which ends in a NUL. The caller frees it. */
static unsigned char *take_head(struct source *source, struct stream_block first) {
    unsigned char *head = memcpy(xcalloc(first.size + 1, 1), first.bytes, first.size);
    source->head = head;
    source->head_size = first.size;
    return head;
}

static bool import_file(struct source source, struct writer *writer,
                        const struct progress *progress, struct error *error) {
    struct stream *stream = stream_open(source.fd);
    struct stream_block first;
    if (!stream_next(stream, &first, error)) {
        stream_close(stream);
        return false;
    }
    unsigned char *head = take_head(&source, first);
    bool ok;
    if (first.size == 0 && stream_is_cut_short(stream))
        ok = fail(error, "cut off before any of its content; copy the file again");
    else if (!source_starts_with(&source, SQLITE_MAGIC))
        ok = dispatch(&source, writer, progress, error);
    else if (stream_is_compressed(stream))
        ok = import_packed_database(source, stream, first, writer, progress, error);
    else
        ok = import_database(source, writer, progress, error);
    free(head);
    stream_close(stream);
    return ok;
}

static enum source_kind identify_source(const struct source *source) {
    const struct listed_importer *found = importer_for(source);
    if (!found && source->is_folder)
        return SOURCE_FOLDER;
    if (!found)
        return unrecognised_is_foreign(source) ? SOURCE_FOREIGN : SOURCE_UNKNOWN;
    if (found->importer != &chrome_importer || source_holds(source, "traceEvents") ||
        source_holds(source, "deviceProperties") || source_holds(source, "\"ph\"") ||
        source_holds(source, "'ph'"))
        return found->kind;
    return source->head_size < STREAM_BLOCK_BYTES / 2 ? SOURCE_FOREIGN : SOURCE_LARGE_JSON;
}

/* Its list of tables may lie anywhere, so a compressed one is not told from a trace. */
static enum source_kind identify_database(struct source source, bool is_compressed) {
    if (trace_recognises(source.head, source.head_size))
        return SOURCE_CUVIEW;
    if (is_compressed)
        return SOURCE_EXPORT;
    struct error ignored = {0};
    source.database = database_open(source.fd, DATABASE_READ_THROUGH, &ignored);
    enum source_kind kind = source.database ? identify_source(&source) : SOURCE_UNKNOWN;
    database_close(source.database);
    error_clear(&ignored);
    return kind;
}

static enum source_kind identify_file(struct source source) {
    struct error ignored = {0};
    struct stream *stream = stream_open(source.fd);
    struct stream_block first;
    enum source_kind kind = SOURCE_UNKNOWN;
    if (stream_next(stream, &first, &ignored)) {
        unsigned char *head = take_head(&source, first);
        kind = source_starts_with(&source, SQLITE_MAGIC)
                   ? identify_database(source, stream_is_compressed(stream))
                   : identify_source(&source);
        free(head);
    }
    stream_close(stream);
    error_clear(&ignored);
    return kind;
}

enum source_kind import_identify(const char *path) {
    struct stat status;
    if (stat(path, &status) != 0)
        return SOURCE_UNREADABLE;
    if (!S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode))
        return SOURCE_UNKNOWN;
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0)
        return SOURCE_UNREADABLE;
    struct source source = source_of(path, fd, &status);
    enum source_kind kind = source.is_folder ? identify_source(&source) : identify_file(source);
    close(fd);
    return kind;
}

bool import_fd(const char *path, int fd, struct writer *writer, const struct progress *progress,
               struct error *error) {
    struct stat status;
    if (fstat(fd, &status) != 0)
        return fail(error, "%s", strerror(errno));
    struct source source = source_of(path, fd, &status);
    if (source.is_folder)
        return dispatch(&source, writer, progress, error);
    if (!S_ISREG(status.st_mode))
        return fail(error, "a pipe or a device, not a file; save the trace to a file first");
    return import_file(source, writer, progress, error);
}

bool import_path(const char *path, struct writer *writer, const struct progress *progress,
                 struct error *error) {
    /* Without O_NONBLOCK, opening a named pipe would wait for a writer. */
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0)
        return fail(error, "%s", strerror(errno));
    bool ok = import_fd(path, fd, writer, progress, error);
    close(fd);
    return ok;
}
