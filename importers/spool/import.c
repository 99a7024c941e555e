/* Reads a spool's files, and gives each record to the handler of its kind. */
#include "importers/spool/import.h"

#include "base/sorter.h"
#include "base/text.h"
#include "importers/spool/contexts.h"
#include "importers/spool/cpu.h"
#include "importers/spool/folder.h"
#include "importers/spool/gpu.h"
#include "importers/spool/graphs.h"
#include "importers/spool/lacks.h"
#include "importers/spool/memory.h"
#include "importers/spool/mpi.h"
#include "importers/spool/mpi_ranks.h"
#include "importers/spool/operations.h"
#include "importers/spool/payloads.h"
#include "importers/spool/ranges.h"
#include "importers/spool/readings.h"
#include "importers/spool/run.h"
#include "importers/spool/stacks.h"
#include "importers/spool/state.h"
#include "importers/spool/windows.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

struct spool_source *spool_source_named(struct spool *spool, const char *name) {
    size_t place = intern_text(&spool->source_names, name) - 1;
    if (place < spool->sources.count)
        return spool->sources.items[place];
    struct spool_source *source = xcalloc(1, sizeof *source);
    source->name = xstrdup(name);
    source->place = place;
    source->is_recorder = place == 0;
    array_push(&spool->sources, source);
    return source;
}

struct spool *spool_new(const char *folder, struct writer *writer, const char *scratch_folder) {
    struct spool *spool = xcalloc(1, sizeof *spool);
    spool->folder = xstrdup(folder);
    spool->windows_path = xasprintf("%s/" SPOOL_WINDOWS_FILE, folder);
    spool->scratch_folder = scratch_folder ? xstrdup(scratch_folder) : NULL;
    spool->writer = writer;
    spool->start_ns = spool->exit_ns = spool->heartbeat_ns = spool->clock_offset_ns = UNKNOWN;
    spool->recorder_pid = spool->program_pid = spool->last_event_ns = UNKNOWN;
    spool->take = spool_take;
    spool->take_context = spool;
    spool_source_named(spool, SPOOL_RECORDER_FILE);
    return spool;
}

enum record_home {
    IN_ANY_FILE,
    IN_PROCESS_FILE, /* in the recorder's file it is passed over, as it has no process */
};

static const struct handler {
    void (*take)(struct spool *spool, const struct spool_item *item);
    enum record_home home;
} handlers[SPOOL_KIND_COUNT] = {
    [SPOOL_SOURCE] = {spool_take_run, IN_ANY_FILE},
    [SPOOL_END] = {spool_take_run, IN_ANY_FILE},
    [SPOOL_NOTE] = {spool_take_run, IN_ANY_FILE},
    [SPOOL_LOST] = {spool_take_loss, IN_ANY_FILE},
    [SPOOL_HEARTBEAT] = {spool_take_run, IN_ANY_FILE},
    [SPOOL_RUN] = {spool_take_run, IN_ANY_FILE},
    [SPOOL_RECORDER] = {spool_take_run, IN_ANY_FILE},
    [SPOOL_CPU_SOURCE] = {spool_take_run, IN_ANY_FILE},
    [SPOOL_EXIT] = {spool_take_run, IN_ANY_FILE},
    [SPOOL_THREAD_START] = {spool_take_cpu, IN_ANY_FILE},
    [SPOOL_THREAD_NAME] = {spool_take_cpu, IN_ANY_FILE},
    [SPOOL_THREAD_STATE] = {spool_take_cpu, IN_ANY_FILE},
    [SPOOL_THREAD_TIME] = {spool_take_cpu, IN_ANY_FILE},
    [SPOOL_THREAD_END] = {spool_take_cpu, IN_ANY_FILE},
    [SPOOL_SAMPLE] = {spool_take_cpu, IN_ANY_FILE},
    [SPOOL_PUSH] = {spool_take_range, IN_PROCESS_FILE},
    [SPOOL_POP] = {spool_take_range, IN_PROCESS_FILE},
    [SPOOL_START] = {spool_take_range, IN_PROCESS_FILE},
    [SPOOL_STOP] = {spool_take_range, IN_PROCESS_FILE},
    [SPOOL_MARK] = {spool_take_range, IN_PROCESS_FILE},
    [SPOOL_DRIVER] = {spool_take_gpu, IN_PROCESS_FILE},
    [SPOOL_DEVICE] = {spool_take_gpu, IN_PROCESS_FILE},
    [SPOOL_STREAM] = {spool_take_gpu, IN_PROCESS_FILE},
    [SPOOL_STREAM_NAME] = {spool_take_gpu, IN_PROCESS_FILE},
    [SPOOL_CALL] = {spool_take_gpu, IN_PROCESS_FILE},
    [SPOOL_OPEN_CALL] = {spool_take_gpu, IN_PROCESS_FILE},
    [SPOOL_OVERHEAD] = {spool_take_gpu, IN_PROCESS_FILE},
    [SPOOL_KERNEL] = {spool_take_gpu, IN_PROCESS_FILE},
    [SPOOL_COPY] = {spool_take_gpu, IN_PROCESS_FILE},
    [SPOOL_MEMSET] = {spool_take_gpu, IN_PROCESS_FILE},
    [SPOOL_GRAPH] = {spool_take_gpu, IN_PROCESS_FILE},
    [SPOOL_PAGE_FAULT] = {spool_take_gpu, IN_PROCESS_FILE},
    [SPOOL_CUDA_EVENT] = {spool_take_gpu, IN_PROCESS_FILE},
    [SPOOL_ALLOCATION] = {spool_take_allocation, IN_PROCESS_FILE},
    [SPOOL_GREEN_CONTEXT] = {spool_take_gpu, IN_PROCESS_FILE},
    [SPOOL_MODULE] = {spool_take_stack, IN_ANY_FILE},
    [SPOOL_FRAME] = {spool_take_stack, IN_ANY_FILE},
    [SPOOL_CODE] = {spool_take_stack, IN_PROCESS_FILE},
    [SPOOL_MPI_WORLD] = {spool_take_world, IN_ANY_FILE},
    [SPOOL_MPI_CALL] = {spool_take_mpi, IN_PROCESS_FILE},
    [SPOOL_MPI_OPEN_CALL] = {spool_take_mpi, IN_PROCESS_FILE},
    [SPOOL_MPI_REQUEST] = {spool_take_mpi, IN_PROCESS_FILE},
    [SPOOL_PAYLOAD] = {spool_take_payload, IN_PROCESS_FILE},
    [SPOOL_NAMING_CALL] = {spool_take_gpu, IN_PROCESS_FILE},
    [SPOOL_STREAM_FLAG] = {spool_take_gpu, IN_PROCESS_FILE},
    [SPOOL_GRAPH_STEP] = {spool_take_graph_step, IN_PROCESS_FILE},
    [SPOOL_TALLY] = {spool_take_tally, IN_PROCESS_FILE},
    [SPOOL_SENSOR] = {spool_take_reading, IN_ANY_FILE},
};

void spool_take(void *context, const struct spool_item *item) {
    struct spool *spool = context;
    struct spool_source *source = spool->source;
    const struct handler *handler = &handlers[item->record.kind];
    if (!source->has_header && item->record.kind != SPOOL_SOURCE)
        return;
    source->last_ns = max_i64(source->last_ns, item->record.time_ns);
    if (handler->take && (handler->home == IN_ANY_FILE || !source->is_recorder))
        handler->take(spool, item);
}

static int is_process_file(const struct dirent *entry) {
    return text_starts_with(entry->d_name, SPOOL_PROCESS_PREFIX);
}

/* Names start with the time, so processes are numbered in the order in which they began. */
static bool find_sources(struct spool *spool, struct error *error) {
    struct dirent **entries = NULL;
    int count = scandir(spool->folder, &entries, is_process_file, alphasort);
    if (count < 0)
        return fail(error, "%s", strerror(errno));
    for (int i = 0; i < count; i++) {
        spool_source_named(spool, entries[i]->d_name);
        free(entries[i]);
    }
    free(entries);
    return true;
}

static bool read_chunks(struct spool *spool, int fd, const struct progress *progress,
                        struct error *error) {
    struct spool_source *source = spool->source;
    struct stat status;
    if (fstat(fd, &status) != 0)
        return fail(error, "%s: %s", source->name, strerror(errno));
    source->size = S_ISREG(status.st_mode) ? status.st_size : 0;
    /* An edge is written before any record that comes after it. */
    if (source->file.offset < source->size && (source->is_recorder || spool->windows.wanted))
        spool_windows_update(&spool->windows, spool->windows_path);
    for (;;) {
        enum chunk_outcome outcome = spool_decode_chunk(
            &source->file, fd, source->size, &spool->unpacker, spool->take, spool->take_context);
        if (outcome == CHUNK_FAILED)
            return fail(error, "%s: %s", source->name, strerror(errno));
        if (spool->newest_version > SPOOL_VERSION)
            return fail(error, "recorded by a newer cuview; open it with that one");
        if (outcome == CHUNK_NONE)
            return true;
        if ((spool->writer && !writer_ok(spool->writer, error)) ||
            !progress_step(progress, "reading the recording", source->file.offset, source->size,
                           error))
            return false;
    }
}

static bool read_source(struct spool *spool, struct spool_source *source,
                        const struct progress *progress, struct error *error) {
    if (source->has_ended)
        return true;
    char *path = xasprintf("%s/%s", spool->folder, source->name);
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    free(path);
    if (fd < 0)
        return fail(error, "%s: %s", source->name, strerror(errno));
    spool->source = source;
    bool ok = read_chunks(spool, fd, progress, error);
    close(fd);
    return ok;
}

bool spool_read_recorder(struct spool *spool, const struct progress *progress,
                         struct error *error) {
    return read_source(spool, spool->sources.items[0], progress, error);
}

bool spool_read_processes(struct spool *spool, const struct progress *progress,
                          struct error *error) {
    if (!find_sources(spool, error))
        return false;
    for (size_t i = 1; i < spool->sources.count; i++)
        if (!read_source(spool, spool->sources.items[i], progress, error))
            return false;
    return true;
}

/* The recorder's first: once that has ended, all the others are there. */
bool spool_read(struct spool *spool, const struct progress *progress, struct error *error) {
    return spool_read_recorder(spool, progress, error) &&
           spool_read_processes(spool, progress, error);
}

bool spool_expects_more(const struct spool *spool) {
    bool expects = false;
    for (size_t i = 1; i < spool->sources.count && !expects; i++) {
        const struct spool_source *source = spool->sources.items[i];
        if (source->has_ended || source->host != spool->sources.items[0]->host)
            continue;
        char *identity = spool_identity(source->pid);
        expects = identity != NULL;
        free(identity);
    }
    return expects;
}

bool spool_finish(struct spool *spool, struct error *error) {
    spool_finish_cpu(spool);
    for (size_t i = 1; i < spool->sources.count; i++) {
        spool->source = spool->sources.items[i];
        if (!spool->source->has_header)
            continue;
        spool_finish_ranges(spool, spool_source_end(spool, spool->source));
        spool_finish_gpu(spool);
        spool_finish_mpi(spool);
    }
    bool ok = spool_finish_operations(spool, error) && spool_finish_memory(spool, error);
    spool_report_ranks(spool);
    spool_finish_contexts(spool);
    spool_finish_stacks(spool);
    spool_describe_run(spool);
    return ok && writer_ok(spool->writer, error);
}

static void free_source(struct spool_source *source) {
    free(source->name);
    array_free(&source->file.text_ids);
    id_cache_free(&source->stack_numbers);
    array_for_each (stack, &source->stacks)
        array_free(&stack->ranges);
    array_free(&source->stacks);
    map_free(&source->started_places);
    array_free(&source->started);
    array_free(&source->open_calls);
    array_free(&source->slow_calls);
    array_free(&source->devices);
    array_free(&source->waiting);
    map_free(&source->stream_places);
    array_free(&source->streams);
    array_free(&source->stream_lanes);
    map_free(&source->stream_kinds);
    map_free(&source->event_ids);
    spool_graphs_free(source->graphs);
    map_free(&source->used_devices);
    map_free(&source->green_sizes);
    map_free(&source->module_ids);
    map_free(&source->stack_places);
    spool_mpi_free(source->mpi);
    nccl_groups_free(&source->nccl_groups);
    array_free(&source->payloads);
    free(source);
}

void spool_free(struct spool *spool) {
    if (!spool)
        return;
    array_for_each (source, &spool->sources)
        free_source(*source);
    array_free(&spool->sources);
    free(spool->folder);
    free(spool->windows_path);
    free(spool->scratch_folder);
    spool_unpacker_free(&spool->unpacker);
    free(spool->windows.items);
    interner_free(&spool->source_names);
    id_cache_free(&spool->lanes);
    id_cache_free(&spool->types);
    map_free(&spool->kernel_lanes);
    map_free(&spool->process_ids);
    map_free(&spool->thread_places);
    array_free(&spool->threads);
    map_free(&spool->given_names);
    map_free(&spool->exec_times);
    id_cache_free(&spool->pool_numbers);
    array_free(&spool->pools);
    spool_stacks_free(spool->stacks);
    message_cache_free(&spool->messages);
    interner_free(&spool->nccl_messages);
    spool_operations_free(spool->operations);
    map_free(&spool->job.ranks);
    if (spool->allocations)
        sorter_free(spool->allocations);
    free(spool);
}

bool spool_is_live(const char *folder) {
    struct writer *writer = writer_new(&(struct writer_options){0});
    struct spool *spool = spool_new(folder, writer, NULL);
    struct error error = {0};
    bool is_live = spool_read_recorder(spool, NULL, &error) && spool_recorder_is_live(spool);
    error_clear(&error);
    spool_free(spool);
    writer_free(writer);
    return is_live;
}

static bool recognises(const struct source *source) {
    struct stat status;
    return source->is_folder && fstatat(source->fd, SPOOL_RECORDER_FILE, &status, 0) == 0 &&
           S_ISREG(status.st_mode);
}

static bool import(const struct source *source, struct writer *writer,
                   const struct progress *progress, struct error *error) {
    struct spool *spool = spool_new(source->path, writer, NULL);
    bool ok = spool_read(spool, progress, error) && spool_finish(spool, error);
    spool_free(spool);
    return ok;
}

const struct importer spool_importer = {"cuview spool", recognises, import};
