#include "importers/spool/mpi_ranks.h"

/* Where the launcher's variables gave the process no rank. */
static void adopt_rank(struct spool *spool, int64_t rank, int64_t size) {
    struct spool_source *source = spool->source;
    if (source->rank == UNKNOWN && size > 1)
        source->rank = writer_edit_process(spool->writer, source->process)->rank = rank;
    if (source->rank == rank && source->ranks == UNKNOWN)
        source->ranks = size;
}

void spool_take_world(struct spool *spool, const struct spool_item *item) {
    struct mpi_job *job = &spool->job;
    int64_t rank = item->record.world.rank, size = item->record.world.size;
    if (spool->source->is_recorder) {
        job->is_expected = true;
        return;
    }
    job->has_calls = true;
    if (rank < 0 || rank >= size || size > INT32_MAX)
        return;
    adopt_rank(spool, rank, size);
    job->has_successor |= map_find(&job->ranks, rank) || (job->size && job->size != size);
    spool->source->is_in_later_job = job->has_successor;
    if (!job->has_successor) {
        job->size = size;
        map_put(&job->ranks, rank);
    }
}

void spool_report_ranks(struct spool *spool) {
    const struct mpi_job *job = &spool->job;
    int64_t rank = spool->sources.items[0]->rank, missing = job->size - (int64_t)job->ranks.count;
    if (job->has_successor)
        writer_note(spool->writer, NOTE_WARNING,
                    "the recording holds several MPI jobs, and only the calls of the first have "
                    "their communicators; record each job by itself");
    if (!job->is_expected || spool->exit_ns == UNKNOWN)
        return;
    static const char causes[] = "MPI is linked statically or called through dlsym, or LD_PRELOAD "
                                 "was lost; for a program without MPI, give --no-mpi";
    if (!job->has_calls && rank != UNKNOWN)
        writer_note(spool->writer, NOTE_WARNING, "rank %lld shows no MPI calls: perhaps %s",
                    (long long)rank, causes);
    else if (!job->has_calls)
        writer_note(spool->writer, NOTE_WARNING, "no rank shows MPI calls: perhaps %s", causes);
    else if (rank == UNKNOWN && missing > 0)
        writer_note(spool->writer, NOTE_WARNING,
                    "no MPI calls were recorded of %lld of the %lld ranks; for ranks on other "
                    "hosts, put cuview after the launcher",
                    (long long)missing, (long long)job->size);
}
