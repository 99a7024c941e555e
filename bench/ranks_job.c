/* ranks-job FOLDER RANKS STEPS: writes a file for each rank of a simulated job with a late rank. */
#include "base/text.h"
#include "tests/support/job.h"
#include "trace/read/reader.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static int64_t rank_1_is_late(int rank, int step) {
    (void)step;
    return rank == 1 ? JOB_WORK_NS : 0;
}

static bool write_rank(const struct job *job, int rank, const char *folder, struct error *error) {
    char *path = xasprintf("%s/rank-%d.db", folder, rank);
    int fd = open(path, O_RDWR | O_CREAT | O_TRUNC, 0644);
    free(path);
    if (fd < 0)
        return fail(error, "cannot write into %s", folder);
    struct writer *writer = writer_new(&(struct writer_options){0});
    job_write(job, rank, rank + 1, writer);
    struct trace *trace = writer_finish(writer, fd, NULL, error);
    if (trace)
        trace_close(trace);
    writer_free(writer);
    close(fd);
    return trace != NULL;
}

int main(int argc, char **argv) {
    if (argc != 4) {
        fputs("usage: ranks-job FOLDER RANKS STEPS\n", stderr);
        return 2;
    }
    struct job job = {(int)strtol(argv[2], NULL, 10), (int)strtol(argv[3], NULL, 10),
                      .extra_ns = rank_1_is_late};
    struct error error = {0};
    for (int rank = 0; rank < job.ranks; rank++)
        if (!write_rank(&job, rank, argv[1], &error)) {
            fprintf(stderr, "ranks-job: %s\n", error.message);
            return 1;
        }
    return 0;
}
