/* Nsight Systems SQLite exports, from 2020 on. */
#include "importers/nsys.h"

#include "base/buffer.h"

enum {
    ROWS_PER_STEP = 65536
};

uint32_t nsys_named_type(struct nsys *nsys, enum event_kind kind, enum event_style style,
                         int64_t name_id) {
    int64_t key[] = {kind << 8 | style, name_id};
    uint32_t *id = memo_slot(&nsys->types, key, sizeof key);
    if (!*id) {
        struct event_type type = event_type_of(kind, tables_name(&nsys->tables, name_id));
        type.style = style;
        *id = writer_type(nsys->writer, &type);
    }
    return *id;
}

int64_t nsys_last_moment(const struct nsys *nsys) {
    return nsys->end_ns != UNKNOWN ? nsys->end_ns : nsys->tables.latest_ns;
}

static int compare_keys(const struct sort_key *a, const struct sort_key *b) {
    return a->major != b->major ? compare_i64(a->major, b->major) : compare_i64(a->minor, b->minor);
}

static bool may_go_on(struct nsys *nsys, int64_t rows) {
    return rows % ROWS_PER_STEP != 0 || tables_step(&nsys->tables);
}

void nsys_join(struct nsys *nsys, enum nsys_group group, enum nsys_group partners,
               nsys_pending_fn *visit) {
    struct sorted *rows = sorted_open(nsys->pending, &(uint32_t){group}, 1);
    struct sorted *others = sorted_open(nsys->pending, &(uint32_t){partners}, 1);
    const struct nsys_pending *row, *other = sorted_next(others);
    for (int64_t count = 0; may_go_on(nsys, count) && (row = sorted_next(rows)); count++) {
        while (other && compare_keys(&other->key, &row->key) < 0)
            other = sorted_next(others);
        visit(nsys, row, other && compare_keys(&other->key, &row->key) == 0 ? other : NULL);
    }
    sorted_close(others);
    sorted_close(rows);
}

void nsys_walk(struct nsys *nsys, enum nsys_group group, nsys_pending_fn *visit) {
    struct sorted *rows = sorted_open(nsys->pending, &(uint32_t){group}, 1);
    const struct nsys_pending *next = sorted_next(rows);
    for (int64_t count = 0; next && may_go_on(nsys, count); count++) {
        struct nsys_pending row = *next;
        next = sorted_next(rows);
        visit(nsys, &row, next && next->key.major == row.key.major ? next : NULL);
    }
    sorted_close(rows);
}

static void note_unread_tables(struct nsys *nsys) {
    static const char *const unread[][2] = {
        {"GPU_METRICS", "GPU metrics"},
        {"GENERIC_EVENTS", "generic events"},
        {"GPU_CONTEXT_SWITCH_EVENTS", "GPU context switches"},
        {"OPENMP_EVENT_KIND_THREAD", "OpenMP"},
        {"UCP_EVENTS", "UCX"},
        {"NET_NIC_METRIC", "network metrics"},
        {"OPENGL_API", "OpenGL"},
        {"VULKAN_API", "Vulkan"},
        {"DX12_API", "Direct3D"},
        {"WDDM_QUEUE_PACKET_START_EVENTS", "WDDM"},
    };
    struct buffer list = {0};
    for (size_t i = 0; i < COUNT_OF(unread); i++)
        if (table_has_rows(nsys->tables.source->database, unread[i][0]))
            buffer_printf(&list, "%s%s", list.size ? ", " : "", unread[i][1]);
    if (list.size)
        writer_note(nsys->writer, NOTE_INFO, "in the export but not shown: %s", list.data);
    buffer_free(&list);
}

static void set_span(struct nsys *nsys) {
    struct run_info *run = writer_run(nsys->writer);
    int64_t origin_ns = nsys->origin_ns;
    if (nsys->end_ns != UNKNOWN)
        run->wall_ns = nsys->end_ns - origin_ns;
    else if (nsys->tables.events > 0)
        origin_ns = nsys->tables.earliest_ns;
    writer_set_origin(nsys->writer, origin_ns);
    run->start_utc_ns =
        checked_add(run->start_utc_ns, checked_subtract(origin_ns, nsys->origin_ns));
}

static void release(struct nsys *nsys) {
    struct map *maps[] = {&nsys->process_names, &nsys->thread_names,  &nsys->stream_names,
                          &nsys->domain_names,  &nsys->ranks,         &nsys->default_streams,
                          &nsys->gpu_ids,       &nsys->processes,     &nsys->threads,
                          &nsys->devices,       &nsys->first_ordinals};
    for (size_t i = 0; i < COUNT_OF(maps); i++)
        map_free(maps[i]);
    interner_free(&nsys->labels);
    array_free(&nsys->gpus);
    memo_free(&nsys->lanes);
    memo_free(&nsys->types);
    sorter_free(nsys->pending);
}

static bool recognises(const struct source *source) {
    return source->database && table_exists(source->database, "StringIds");
}

static bool import(const struct source *source, struct writer *writer,
                   const struct progress *progress, struct error *error) {
    struct nsys nsys = {
        .tables = tables_begin(source, writer, progress, error),
        .writer = writer,
        .end_ns = UNKNOWN,
        .sample_ns = UNKNOWN,
        .pending = sorter_new(sizeof(struct nsys_pending), IMPORT_SORT_BYTES, NULL),
    };
    tables_use_strings(&nsys.tables, "StringIds", "id");
    nsys_read_run(&nsys);
    nsys_read_places(&nsys);
    nsys_read_nvtx_names(&nsys);
    nsys_read_cuda(&nsys);
    nsys_read_cpu(&nsys);
    nsys_read_ranges(&nsys);
    nsys_read_memory_use(&nsys);
    nsys_read_diagnostics(&nsys);
    nsys_settle_ordinals(&nsys);
    note_unread_tables(&nsys);
    set_span(&nsys);
    if (!sorter_ok(nsys.pending, error))
        nsys.tables.failed = true;
    release(&nsys);
    return tables_end(&nsys.tables);
}

const struct importer nsys_importer = {"Nsight Systems", recognises, import};
