/* Knows the launchers of parallel jobs, and finds the one that started this process. */
#ifndef CAPTURE_INJECT_PLACEMENT_H
#define CAPTURE_INJECT_PLACEMENT_H

#include <stdbool.h>
#include <stdint.h>

/* What tells a launch from others, besides the variables in `launcher.marks`. */
enum launch_scope {
    SCOPE_OWN,   /* nothing. Its ranks need not even agree on the scheduler's variables */
    SCOPE_HYDRA, /* the address of mpiexec, which only the command line of its proxy holds */
    SCOPE_JOB,   /* the scheduler's job, as the marks may repeat from one job to the next */
    SCOPE_STEP,  /* Slurm's job and step */
};

/* All texts but `proof_start` name variables. All but `rank` may be NULL. */
struct launcher {
    const char *rank, *ranks;
    enum launch_scope scope;
    const char *marks[3];    /* those that all ranks of one launch share */
    const char *proof;       /* must be set too */
    const char *proof_start; /* and start so */
    bool is_for_mpi;         /* it is part of an MPI, so its ranks are expected to call that */
};

/* Where the launcher put this process. */
struct placement {
    int64_t rank, ranks;             /* INT64_MIN where not known */
    const struct launcher *launcher; /* NULL without a rank */
};

struct placement placement_from_environment(void);

#endif
