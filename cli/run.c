#include "cli/run.h"

#include "analysis/analysis.h"
#include "base/file.h"
#include "base/text.h"
#include "cli/cache.h"
#include "importers/import.h"
#include "importers/members.h"
#include "importers/ranks.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* A conversion is worth keeping if it is large or was slow to read. */
enum {
    MOST_EVENTS_IN_MEMORY = 100000,
    SLOW_IMPORT_NS = 1000000000,
    MOST_MEMBER_EVENTS_IN_MEMORY = 1000000 /* of all the members of a folder */
};

enum run_form {
    FORM_CUVIEW_FILE,
    FORM_FOREIGN, /* or a spool: whatever import_path takes */
    FORM_RANKS,
};

/* The opening of one member of a folder, which wants only its events. */
struct membership {
    int64_t *events_in_memory; /* of the members before it */
    int *converted_fd;         /* see struct ranks_request */
};

struct located_run {
    char *path;   /* the spool's, where the file is not there yet */
    char *folder; /* of FORM_RANKS: `path`, or the one below it that holds the files */
    enum run_form form;
    const struct membership *member; /* or NULL */
    const char *output;              /* the file that it is to be converted into, or NULL */
    bool may_improve;                /* set as it is read; see struct ranks_request */
};

static void located_run_free(struct located_run *run) {
    free(run->path);
    free(run->folder);
}

/* What is read for it. */
static const char *content_of(const struct located_run *run) {
    return run->folder ? run->folder : run->path;
}

static bool is_folder_of_ranks(const char *path, const struct stat *status) {
    return S_ISDIR(status->st_mode) && !text_ends_with(path, ".spool") &&
           import_identify(path) == SOURCE_FOLDER;
}

static bool is_cuview_file(const char *path) {
    unsigned char head[100];
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    ssize_t size = fd >= 0 ? file_read_at(fd, head, sizeof head, 0) : -1;
    if (fd >= 0)
        close(fd);
    return size > 0 && trace_recognises(head, (size_t)size);
}

static bool locate(const char *path, struct located_run *run, struct error *error) {
    struct stat status;
    size_t length = strlen(path);
    while (length > 1 && path[length - 1] == '/')
        length--;
    *run = (struct located_run){.path = xstrndup(path, length), .form = FORM_FOREIGN};
    if (stat(run->path, &status) == 0) {
        if (S_ISREG(status.st_mode) && is_cuview_file(run->path))
            run->form = FORM_CUVIEW_FILE;
        if (!is_folder_of_ranks(run->path, &status))
            return true;
        run->form = FORM_RANKS;
        run->folder = members_find_folder(run->path, error);
        return run->folder != NULL;
    }
    int cause = errno;
    char *spool = xasprintf("%s.spool", run->path);
    free(run->path);
    run->path = spool;
    return (cause == ENOENT && stat(spool, &status) == 0) ||
           fail(error, "%s", cause == ENOENT ? "no such file or folder" : strerror(cause));
}

bool run_find(const char *path, struct run_place *place) {
    struct located_run run;
    struct error ignored = {0};
    bool found = locate(path, &run, &ignored);
    error_clear(&ignored);
    *place = (struct run_place){run.path, run.folder};
    return found;
}

void run_place_free(struct run_place *place) {
    free(place->path);
    free(place->folder);
}

static struct trace *open_member(void *events_in_memory, const char *path, int *converted_fd,
                                 const struct progress *progress, struct error *error);

static bool feed_writer(struct located_run *run, struct writer *writer,
                        const struct progress *progress, struct error *error) {
    if (run->form != FORM_RANKS)
        return import_path(run->path, writer, progress, error);
    int64_t events_in_memory = 0;
    struct ranks_request request = {.given = run->path,
                                    .folder = run->folder,
                                    .ignored = run->output,
                                    .open_member = open_member,
                                    .context = &events_in_memory};
    bool ok = ranks_import(&request, writer, progress, error);
    run->may_improve = request.may_improve;
    return ok;
}

static bool write_with_analysis(struct writer *writer, int fd, const struct progress *progress,
                                struct error *error) {
    struct trace *trace = writer_finish(writer, fd, progress, error);
    bool ok = trace && analysis_finish(trace, writer_scratch_folder(writer), progress, error) &&
              trace_ok(trace, error);
    trace_close(trace);
    return ok;
}

static void hand_over_conversion(const struct membership *member, int fd) {
    if (member && member->converted_fd)
        *member->converted_fd = fcntl(fd, F_DUPFD_CLOEXEC, 0);
}

static void take_back_conversion(const struct membership *member) {
    if (member && member->converted_fd) {
        file_drop_scratch(*member->converted_fd);
        *member->converted_fd = -1;
    }
}

static bool fits_in_memory(const struct writer *writer, const struct membership *member) {
    int64_t count = writer_event_count(writer);
    if (count > MOST_EVENTS_IN_MEMORY)
        return false;
    if (!member || !member->converted_fd)
        return true;
    *member->events_in_memory += count;
    return *member->events_in_memory <= MOST_MEMBER_EVENTS_IN_MEMORY;
}

static struct trace *finish_nameless(struct writer *writer, const struct membership *member,
                                     const struct progress *progress, struct error *error) {
    int fd = fits_in_memory(writer, member) ? file_in_memory(error)
                                            : file_scratch(writer_scratch_folder(writer), error);
    if (fd < 0)
        return NULL;
    struct trace *trace = NULL;
    if (member)
        trace = writer_finish(writer, fd, progress, error);
    else if (write_with_analysis(writer, fd, progress, error))
        trace = trace_open_fd(fd, error);
    if (trace)
        hand_over_conversion(member, fd);
    close(fd);
    return trace;
}

struct trace *run_finish(struct writer *writer, const struct progress *progress,
                         struct error *error) {
    return finish_nameless(writer, NULL, progress, error);
}

/* The cache may be shared, and the source may not be for others to read. */
static struct trace *finish_in_cache(struct writer *writer, const struct membership *member,
                                     const struct cache_slot *slot, const struct progress *progress,
                                     struct error *error) {
    struct outfile out;
    struct error ignored = {0};
    struct trace *trace = NULL;
    if (!outfile_open_private(&out, slot->path, &ignored)) {
        trace = finish_nameless(writer, member, progress, error);
    } else if (write_with_analysis(writer, out.fd, progress, error) &&
               (trace = trace_open_fd(out.fd, error))) {
        hand_over_conversion(member, out.fd);
        if (outfile_commit(&out, &ignored))
            cache_trim(slot);
    }
    outfile_discard(&out);
    error_clear(&ignored);
    return trace;
}

/* `slot` may be NULL, and then nothing touches the cache's disk. */
static struct trace *convert(struct located_run *run, const struct cache_slot *slot,
                             const struct progress *progress, struct error *error) {
    if (slot && !path_make_folders(slot->folder))
        slot = NULL;
    struct writer *writer = writer_new(&(struct writer_options){slot ? slot->folder : NULL});
    struct trace *trace = NULL;
    int64_t started_ns = monotonic_ns();
    if (feed_writer(run, writer, progress, error)) {
        bool is_costly = writer_event_count(writer) > MOST_EVENTS_IN_MEMORY ||
                         monotonic_ns() - started_ns > SLOW_IMPORT_NS;
        trace = slot && is_costly && writer_run(writer)->state != RUN_LIVE && !run->may_improve
                    ? finish_in_cache(writer, run->member, slot, progress, error)
                    : finish_nameless(writer, run->member, progress, error);
    }
    writer_free(writer);
    return trace;
}

/* A small run is analysed faster than its results would be kept. */
static void keep_results_if_large(struct trace *trace, const struct located_run *run) {
    struct cache_slot slot;
    if (!trace || trace_counts(trace)->events <= MOST_EVENTS_IN_MEMORY ||
        trace_run(trace)->state == RUN_LIVE || run->may_improve)
        return;
    if (cache_slot_for(run->path, content_of(run), &slot))
        cache_keep_results(trace, &slot);
    cache_slot_free(&slot);
}

static struct trace *open_foreign(struct located_run *run, const struct progress *progress,
                                  struct error *error) {
    struct cache_slot slot;
    if (!cache_slot_for(run->path, content_of(run), &slot))
        return convert(run, NULL, progress, error);
    struct trace *trace = cache_open(&slot);
    if (!trace)
        trace = convert(run, &slot, progress, error);
    if (!trace && error->code == ERROR_NO_ROOM) {
        error_clear(error);
        trace = convert(run, NULL, progress, error);
    }
    cache_slot_free(&slot);
    return trace;
}

/* A recording that ends while its spool is being read has left its file: hence the second try. */
static struct trace *open_path(const char *path, const struct membership *member,
                               const struct progress *progress, struct error *error) {
    struct located_run run;
    struct trace *trace = NULL;
    bool found = locate(path, &run, error);
    run.member = member;
    if (found && run.form == FORM_CUVIEW_FILE)
        trace = trace_open(run.path, error);
    else if (found)
        trace = open_foreign(&run, progress, error);
    if (!member)
        keep_results_if_large(trace, &run);
    if (found && strlen(run.path) > strlen(path) && is_cuview_file(path)) {
        trace_close(trace);
        error_clear(error);
        take_back_conversion(member);
        trace = trace_open(path, error);
    }
    located_run_free(&run);
    return trace;
}

/* A spool may have become its file since the folder was listed, and the file's name finds either.
 * The caller frees it. */
static char *name_of_recording(const char *path) {
    if (!text_ends_with(path, ".spool"))
        return xstrdup(path);
    char *file = xstrndup(path, strlen(path) - strlen(".spool"));
    if (access(file, F_OK) != 0 || access(path, F_OK) != 0)
        return file;
    free(file);
    return xstrdup(path);
}

static struct trace *open_member(void *events_in_memory, const char *path, int *converted_fd,
                                 const struct progress *progress, struct error *error) {
    char *name = name_of_recording(path);
    struct membership member = {events_in_memory, converted_fd};
    struct trace *trace = open_path(name, &member, progress, error);
    free(name);
    return trace;
}

struct trace *run_open(const char *path, const struct progress *progress, struct error *error) {
    struct trace *trace = open_path(path, NULL, progress, error);
    if (!trace)
        error_prefix(error, path);
    return trace;
}

static bool save_into(struct writer *writer, struct outfile *out, const struct progress *progress,
                      struct error *error) {
    if (writer_run(writer)->state == RUN_LIVE) {
        writer_run(writer)->state = RUN_CUT_SHORT;
        writer_note(writer, NOTE_WARNING, "The program was still running when this file was made.");
    }
    if (write_with_analysis(writer, out->fd, progress, error))
        return outfile_commit(out, error);
    error_prefix(error, out->path);
    return false;
}

bool run_save(struct writer *writer, const char *output, bool replace,
              const struct progress *progress, struct error *error) {
    struct outfile out;
    bool ok = outfile_open(&out, output, replace, error);
    out.is_only_copy = true;
    ok = ok && save_into(writer, &out, progress, error);
    outfile_discard(&out);
    return ok;
}

bool run_convert(const char *path, const char *output, bool replace,
                 const struct progress *progress, struct error *error) {
    struct outfile out;
    if (path_is_same_file(path, output))
        return fail(error, "%s is the input too; choose another name for the output", output);
    if (!outfile_open(&out, output, replace, error))
        return false;
    char *folder = path_folder(output);
    struct writer *writer = writer_new(&(struct writer_options){folder});
    struct located_run run;
    bool ok = locate(path, &run, error);
    run.output = output;
    ok = ok && feed_writer(&run, writer, progress, error);
    if (!ok)
        error_prefix(error, path);
    ok = ok && save_into(writer, &out, progress, error);
    outfile_discard(&out);
    writer_free(writer);
    located_run_free(&run);
    free(folder);
    return ok;
}
