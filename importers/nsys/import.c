/* Nsight Systems SQLite exports, from 2020 on. */
#include "importers/nsys/import.h"

#include "base/buffer.h"
#include "base/units.h"
#include "importers/nsys/cpu.h"
#include "importers/nsys/gaps.h"
#include "importers/nsys/gpu.h"
#include "importers/nsys/ids.h"
#include "importers/nsys/metrics.h"
#include "importers/nsys/mpi.h"
#include "importers/nsys/ranges.h"
#include "importers/nsys/run.h"
#include "importers/nsys/state.h"

static void note_unread_tables(struct nsys *nsys) {
    static const char *const unread[][2] = {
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
        if (tables_have_rows_in(nsys->tables.source->database, unread[i][0]))
            buffer_printf(&list, "%s%s", list.size ? ", " : "", unread[i][1]);
    if (list.size)
        writer_note(nsys->writer, NOTE_INFO, "in the export but not shown: %s", list.data);
    buffer_free(&list);
}

/* --ts-shift aligns ranks by hand, and a job's ranks are placed by their wall clocks. */
static void apply_shift(struct nsys *nsys) {
    struct run_info *run = writer_run(nsys->writer);
    if (nsys->shift_ns == 0 || run->start_utc_ns == UNKNOWN)
        return;
    run->start_utc_ns = positive_or_unknown(checked_add(run->start_utc_ns, nsys->shift_ns));
    writer_note(nsys->writer, NOTE_INFO, "the wall clock was set %s %s with --ts-shift",
                units_duration(llabs(nsys->shift_ns)).text,
                nsys->shift_ns > 0 ? "forward" : "back");
}

static void set_span(struct nsys *nsys) {
    struct run_info *run = writer_run(nsys->writer);
    /* An old export made with --ts-normalize counts from 1970, and does not say so. */
    if (run->start_utc_ns > YEAR_NS && nsys->origin_ns == 0 &&
        nsys->tables.earliest_ns > run->start_utc_ns - YEAR_NS) {
        nsys->origin_ns = run->start_utc_ns;
        nsys->end_ns = checked_add(nsys->end_ns, nsys->origin_ns);
    }
    int64_t origin_ns = nsys->origin_ns;
    if (nsys->end_ns != UNKNOWN)
        run->wall_ns = nsys->end_ns - origin_ns;
    else if (nsys->tables.events > 0)
        origin_ns = nsys->tables.earliest_ns;
    writer_set_origin(nsys->writer, origin_ns);
    run->start_utc_ns =
        checked_add(run->start_utc_ns, checked_subtract(origin_ns, nsys->origin_ns));
    nsys->origin_ns = origin_ns;
    apply_shift(nsys);
}

static void release(struct nsys *nsys) {
    struct map *maps[] = {&nsys->process_names, &nsys->thread_names,   &nsys->stream_names,
                          &nsys->domain_names,  &nsys->ranks,          &nsys->stream_kinds,
                          &nsys->view_ids,      &nsys->processes,      &nsys->threads,
                          &nsys->devices,       &nsys->first_ordinals, &nsys->green_contexts,
                          &nsys->shares,        &nsys->gpu_users};
    for (size_t i = 0; i < COUNT_OF(maps); i++)
        map_free(maps[i]);
    interner_free(&nsys->labels);
    array_free(&nsys->gpus);
    array_free(&nsys->views);
    id_cache_free(&nsys->lanes);
    id_cache_free(&nsys->types);
}

static bool recognises(const struct source *source) {
    return source->database && tables_include(source->database, "StringIds");
}

static bool import(const struct source *source, struct writer *writer,
                   const struct progress *progress, struct error *error) {
    struct nsys nsys = {
        .tables = tables_begin(source, writer, progress, error),
        .writer = writer,
        .end_ns = UNKNOWN,
        .sample_ns = UNKNOWN,
    };
    tables_use_strings(&nsys.tables, "StringIds", "id");
    nsys_read_run(&nsys);
    nsys_read_ids(&nsys);
    nsys_read_nvtx_names(&nsys);
    nsys_read_cuda(&nsys);
    nsys_read_cpu(&nsys);
    nsys_read_mpi(&nsys);
    nsys_read_ranges(&nsys);
    nsys_read_memory_use(&nsys);
    nsys_read_diagnostics(&nsys);
    nsys_settle_devices(&nsys);
    note_unread_tables(&nsys);
    set_span(&nsys);
    nsys_read_metrics(&nsys);
    nsys_report_gaps(&nsys);
    release(&nsys);
    return tables_end(&nsys.tables);
}

const struct importer nsys_importer = {"Nsight Systems", recognises, import};
