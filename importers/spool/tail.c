#include "importers/spool/tail.h"

#include "importers/spool/folder.h"
#include "importers/spool/ids.h"
#include "importers/spool/import.h"
#include "importers/spool/run.h"
#include "importers/spool/stacks.h"
#include "importers/spool/trim.h"

/* Processes write at different moments, and CUPTI lags them. The stretch ends this long before the
 * heartbeats, where all have written: later on, a GPU would look idle. */
#define SETTLING_NS INT64_C(1000000000)
/* A rank whose heartbeat lies further behind another's is not waited for. */
#define LONGEST_WAIT_NS INT64_C(2000000000)

enum {
    RECORDS_BETWEEN_STEPS = 1 << 14
};

struct followed {
    struct tail *tail;
    struct spool *reader;             /* has no writer: its records come to `keep` */
    ARRAY(struct kept_records) files; /* as the reader's sources */
    struct spool_modules *modules;
    bool is_live;
};

struct tail {
    struct interner folders;
    ARRAY(struct followed *) spools; /* by that id, less 1 */
    size_t most_records, read_count;
    size_t kept_count, trim_at;
    int64_t from_ns, to_ns;            /* of the stretch; 0 at first */
    int64_t first_gpu_ns, last_gpu_ns; /* of all the work read so far */
};

struct tail *tail_new(size_t most_records) {
    struct tail *tail = xcalloc(1, sizeof *tail);
    tail->most_records = most_records;
    tail->trim_at = 2 * most_records;
    tail->first_gpu_ns = INT64_MAX;
    return tail;
}

void tail_free(struct tail *tail) {
    if (!tail)
        return;
    array_for_each (spool, &tail->spools) {
        array_for_each (file, &(*spool)->files)
            kept_free(file);
        array_free(&(*spool)->files);
        spool_modules_free((*spool)->modules);
        spool_free((*spool)->reader);
        free(*spool);
    }
    array_free(&tail->spools);
    interner_free(&tail->folders);
    free(tail);
}

static void move_end(struct tail *tail) {
    int64_t newest_ns = UNKNOWN, slowest_ns = INT64_MAX;
    array_for_each (spool, &tail->spools) {
        const struct spool *reader = (*spool)->reader;
        newest_ns = max_i64(newest_ns, reader->heartbeat_ns);
        if ((*spool)->is_live && reader->exit_ns == UNKNOWN && reader->heartbeat_ns != UNKNOWN)
            slowest_ns = min_i64(slowest_ns, reader->heartbeat_ns);
    }
    if (newest_ns != UNKNOWN)
        tail->to_ns =
            max_i64(tail->to_ns,
                    clamp_i64(slowest_ns, newest_ns - LONGEST_WAIT_NS, newest_ns) - SETTLING_NS);
}

static struct trim_stretch stretch_of(const struct followed *spool) {
    return (struct trim_stretch){spool->tail->from_ns, spool->tail->to_ns, &spool->reader->windows};
}

struct time_list {
    int64_t *items;
    size_t count, capacity;
};

static void list_ends(const struct followed *spool, struct time_list *ends) {
    struct trim_stretch stretch = stretch_of(spool);
    array_for_each (file, &spool->files)
        array_for_each (record, &file->list)
            if (record->class != KEPT_ALWAYS && record->end_ns <= stretch.to_ns &&
                record->kind != SPOOL_HEARTBEAT &&
                trim_needs(&stretch, record->time_ns, record->end_ns))
                array_push(ends, record->end_ns);
}

static size_t count_from(const struct time_list *ends, int64_t from_ns) {
    size_t count = 0;
    array_for_each (end_ns, ends)
        count += *end_ns >= from_ns;
    return count;
}

/* To the earliest time that leaves few enough records. */
static void move_start(struct tail *tail) {
    struct time_list ends = {0};
    array_for_each (spool, &tail->spools)
        list_ends(*spool, &ends);
    int64_t high_ns = ends.count > tail->most_records ? tail->to_ns : tail->from_ns;
    while (tail->from_ns < high_ns) {
        int64_t middle_ns = tail->from_ns + (high_ns - tail->from_ns) / 2;
        if (count_from(&ends, middle_ns) > tail->most_records)
            tail->from_ns = middle_ns + 1;
        else
            high_ns = middle_ns;
    }
    /* What ends just there would be kept, though it does not overlap the stretch. */
    while (tail->from_ns < tail->to_ns &&
           count_from(&ends, tail->from_ns) != count_from(&ends, tail->from_ns + 1))
        tail->from_ns++;
    array_free(&ends);
}

static void trim_all(struct tail *tail) {
    move_end(tail);
    move_start(tail);
    tail->kept_count = 0;
    array_for_each (spool, &tail->spools) {
        struct trim_stretch stretch = stretch_of(*spool);
        array_for_each (file, &(*spool)->files) {
            trim_records(file, &stretch);
            tail->kept_count += file->list.count;
        }
    }
    tail->trim_at = tail->kept_count + tail->kept_count / 2 + 2 * tail->most_records;
}

static void watch_gpu(struct followed *spool, const struct kept_record *record) {
    bool is_work = record->kind == SPOOL_KERNEL || record->kind == SPOOL_COPY ||
                   record->kind == SPOOL_MEMSET || record->kind == SPOOL_GRAPH;
    if (!is_work || !spool_windows_touch(&spool->reader->windows, record->time_ns, record->end_ns))
        return;
    spool->tail->first_gpu_ns = min_i64(spool->tail->first_gpu_ns, record->time_ns);
    spool->tail->last_gpu_ns = max_i64(spool->tail->last_gpu_ns, record->end_ns);
}

static void keep(void *context, const struct spool_item *item) {
    struct followed *spool = context;
    struct tail *tail = spool->tail;
    size_t place = spool->reader->source->place;
    spool_watch_run(spool->reader, item);
    array_extend(&spool->files, place + 1);
    kept_add(&spool->files.items[place], item);
    watch_gpu(spool, array_last(&spool->files.items[place].list));
    tail->read_count++;
    if (++tail->kept_count >= tail->trim_at)
        trim_all(tail);
}

void tail_add_spool(struct tail *tail, const char *folder) {
    if (intern_text(&tail->folders, folder) <= tail->spools.count)
        return;
    struct followed *spool = xmalloc(sizeof *spool);
    *spool = (struct followed){tail, spool_new(folder, NULL, NULL), .modules = spool_modules_new()};
    spool->reader->take = keep;
    spool->reader->take_context = spool;
    array_push(&tail->spools, spool);
}

size_t tail_find_spool(const struct tail *tail, const char *folder) {
    uint32_t id = interner_find(&tail->folders, folder, strlen(folder));
    return id ? id - 1 : tail->spools.count;
}

size_t tail_spool_count(const struct tail *tail) {
    return tail->spools.count;
}

bool tail_is_live(const struct tail *tail) {
    array_for_each (spool, &tail->spools)
        if ((*spool)->is_live)
            return true;
    return false;
}

/* The heartbeats come first, as they say which records are old. */
bool tail_read(struct tail *tail, const struct progress *progress, struct error *error) {
    array_for_each (spool, &tail->spools) {
        if (!spool_read_recorder((*spool)->reader, progress, error))
            return false;
        (*spool)->is_live = spool_recorder_is_live((*spool)->reader);
        array_free(&(*spool)->reader->unpacker.chunk);
    }
    if (!tail_is_live(tail))
        return true;
    array_for_each (spool, &tail->spools) {
        if (!spool_read_processes((*spool)->reader, progress, error))
            return false;
        array_free(&(*spool)->reader->unpacker.chunk);
    }
    trim_all(tail);
    return true;
}

int64_t tail_origin_ns(const struct tail *tail) {
    int64_t origin_ns = INT64_MAX;
    array_for_each (spool, &tail->spools) {
        const struct spool *reader = (*spool)->reader;
        int64_t own_ns =
            reader->windows.count ? reader->windows.items[0].from_ns : reader->start_ns;
        origin_ns = own_ns == UNKNOWN ? origin_ns : min_i64(origin_ns, own_ns);
    }
    return origin_ns;
}

bool tail_is_long(const struct tail *tail) {
    return tail->read_count > tail->most_records && tail->to_ns > tail_origin_ns(tail);
}

void tail_note_active_span(const struct tail *tail, struct writer *writer) {
    const struct run_info *run = writer_run(writer);
    writer_note_part(writer, max_i64(tail->first_gpu_ns - run->start_utc_ns, 0),
                     min_i64(tail->last_gpu_ns - run->start_utc_ns, run->wall_ns), UNKNOWN);
}

/* The spool's windows inside the stretch. Free the items. */
static struct spool_windows windows_in(const struct tail *tail, const struct spool_windows *all) {
    struct spool_windows inside = {.wanted = true, .no_more = true, .capacity = all->count + 1};
    inside.items = xcalloc(inside.capacity, sizeof *inside.items);
    if (!all->wanted)
        inside.items[inside.count++] = (struct spool_window){tail->from_ns, tail->to_ns};
    for (size_t i = spool_windows_find(all, tail->from_ns);
         i < all->count && all->items[i].from_ns <= tail->to_ns; i++)
        inside.items[inside.count++] =
            (struct spool_window){max_i64(all->items[i].from_ns, tail->from_ns),
                                  min_i64(all->items[i].to_ns, tail->to_ns)};
    return inside;
}

static bool replay_file(struct spool *spool, const struct spool_source *read,
                        const struct kept_records *kept, const struct progress *progress,
                        struct error *error) {
    struct spool_source *source = spool->source = spool_source_named(spool, read->name);
    source->size = read->size;
    source->file.offset = read->file.offset;
    source->last_ns = read->last_ns;
    source->lost_from_ns = kept->has_lost_count;
    for (size_t i = 0; i < kept->list.count; i++) {
        const struct kept_record *record = &kept->list.items[i];
        if (i % RECORDS_BETWEEN_STEPS == 0 &&
            !progress_step(progress, "reading the recording", 0, 0, error))
            return false;
        if (record->class == KEPT_EVENT && record->time_ns > spool->stretch->to_ns)
            continue;
        struct spool_item item;
        kept_unpack(kept, record, &item);
        item.record.text[0] = spool_text(spool, item.text_id[0]);
        item.record.text[1] = spool_text(spool, item.text_id[1]);
        spool->more_like_it = record->amount > 0 ? record->amount - 1 : 0;
        spool_take(spool, &item);
    }
    spool->more_like_it = 0;
    return true;
}

/* A new importer takes the records that are left, as if the stretch were a capture window. It
 * borrows the reader's texts. */
bool tail_import(struct tail *tail, size_t number, struct writer *writer,
                 const struct progress *progress, struct error *error) {
    struct followed *followed = tail->spools.items[number];
    struct spool *reader = followed->reader, *spool = spool_new(reader->folder, writer, NULL);
    spool->stretch = &(struct spool_stretch){tail->from_ns, tail->to_ns, &reader->windows,
                                             followed->modules, followed->is_live};
    spool->windows = windows_in(tail, &reader->windows);
    spool->unpacker = reader->unpacker;
    array_extend(&followed->files, reader->sources.count);
    bool ok = true;
    for (size_t i = 0; ok && i < reader->sources.count; i++)
        ok = replay_file(spool, reader->sources.items[i], &followed->files.items[i], progress,
                         error);
    ok = ok && spool_finish(spool, error);
    reader->unpacker = spool->unpacker;
    spool->unpacker = (struct spool_unpacker){0};
    spool_free(spool);
    return ok;
}
