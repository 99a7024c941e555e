#include "cli/follow.h"

#include "base/file.h"
#include "base/text.h"
#include "base/units.h"
#include "cli/run.h"
#include "importers/members.h"
#include "importers/ranks.h"
#include "importers/spool/format.h"
#include "importers/spool/tail.h"

#include <unistd.h>

struct follower {
    char *path;
    size_t most_records;
    struct tail *tail; /* NULL unless it is a recording in progress */
};

struct follower *follower_new(const char *path, size_t most_records) {
    struct follower *follower = xmalloc(sizeof *follower);
    *follower = (struct follower){xstrdup(path), most_records};
    return follower;
}

void follower_free(struct follower *follower) {
    if (!follower)
        return;
    tail_free(follower->tail);
    free(follower->path);
    free(follower);
}

static bool add_spool(struct tail *tail, const char *path) {
    char *recorder = xasprintf("%s/" SPOOL_RECORDER_FILE, path);
    bool is_spool = text_ends_with(path, SPOOL_SUFFIX) && access(recorder, F_OK) == 0;
    free(recorder);
    if (is_spool)
        tail_add_spool(tail, path);
    return is_spool;
}

/* False unless all of the folder's runs are spools, and none has gone since the last time. */
static bool add_ranks(struct tail *tail, const char *folder) {
    struct member_list members;
    struct error ignored = {0};
    size_t count = 0;
    bool has_only_spools = members_list(folder, NULL, &members, &ignored);
    array_for_each (member, &members) {
        if (!member_is_meant_as_run(member))
            continue;
        has_only_spools = has_only_spools && add_spool(tail, member->path);
        count++;
    }
    members_free(&members);
    error_clear(&ignored);
    return has_only_spools && count == tail_spool_count(tail);
}

static bool add_spools(struct tail *tail, const struct run_place *place) {
    return place->folder ? add_ranks(tail, place->folder)
                         : add_spool(tail, place->path) && tail_spool_count(tail) == 1;
}

static struct trace *open_rank(void *context, const char *path, int *converted_fd,
                               const struct progress *progress, struct error *error) {
    struct tail *tail = context;
    size_t count = tail_spool_count(tail), number = tail_find_spool(tail, path);
    if (number == count) {
        error_set(error, "it is not being recorded, or has only just started");
        return NULL;
    }
    struct writer *writer = writer_new(NULL);
    int fd = tail_import(tail, number, writer, progress, error) ? file_in_memory(error) : -1;
    struct trace *trace = fd >= 0 ? writer_finish(writer, fd, progress, error) : NULL;
    writer_free(writer);
    if (trace && converted_fd)
        *converted_fd = fd;
    else if (fd >= 0)
        close(fd);
    return trace;
}

static bool import_stretch(struct tail *tail, const struct run_place *place, struct writer *writer,
                           const struct progress *progress, struct error *error) {
    if (!place->folder)
        return tail_import(tail, 0, writer, progress, error);
    struct ranks_request request = {
        .given = place->path, .folder = place->folder, .open_member = open_rank, .context = tail};
    return ranks_import(&request, writer, progress, error);
}

static struct trace *open_stretch(struct tail *tail, const struct run_place *place,
                                  int64_t *from_ns, const struct progress *progress,
                                  struct error *error) {
    struct writer *writer = writer_new(NULL);
    struct trace *trace = NULL;
    if (import_stretch(tail, place, writer, progress, error)) {
        const struct run_info *run = writer_run(writer);
        *from_ns = max_i64(run->start_utc_ns, tail_origin_ns(tail)) - tail_origin_ns(tail);
        writer_note(writer, NOTE_WARNING,
                    "Figures and step numbers cover only the %s from %s on. Pause to load the "
                    "whole run.",
                    units_duration(run->wall_ns).text, units_duration(*from_ns).text);
        tail_note_active_span(tail, writer);
        trace = run_finish(writer, progress, error);
    }
    writer_free(writer);
    return trace;
}

/* False with no error where the run is not made of spools that are being written. */
static bool read_news(struct follower *follower, const struct run_place *place,
                      const struct progress *progress, struct error *error) {
    if (!follower->tail)
        follower->tail = tail_new(follower->most_records);
    if (!add_spools(follower->tail, place))
        return false;
    if (tail_read(follower->tail, progress, error))
        return tail_is_live(follower->tail);
    if (!add_spools(follower->tail, place)) /* it has just become its file */
        error_clear(error);
    return false;
}

struct trace *follower_open(void *context, int64_t *stretch_from_ns,
                            const struct progress *progress, struct error *error) {
    struct follower *follower = context;
    struct run_place place;
    struct trace *trace = NULL;
    *stretch_from_ns = UNKNOWN;
    bool is_live = run_find(follower->path, &place) && read_news(follower, &place, progress, error);
    if (!is_live) {
        tail_free(follower->tail);
        follower->tail = NULL;
    }
    if (is_live && tail_is_long(follower->tail))
        trace = open_stretch(follower->tail, &place, stretch_from_ns, progress, error);
    run_place_free(&place);
    if (error->message)
        error_prefix(error, follower->path);
    return trace || error->message ? trace : run_open(follower->path, progress, error);
}
