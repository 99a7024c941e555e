/* The table of launchers. Ranks, sizes and launches are all decided from it. */
#include "capture/inject/placement.h"

#include "capture/inject/settings.h"

#include <stdlib.h>
#include <string.h>

/* The first that fits wins. A launcher inherits the variables of the one that it runs under, so
 * inner ones come first, and PMIx and PMI, which many speak, come after those that speak them. */
static const struct launcher launchers[] = {
    /* torchrun and its like */
    {"RANK",
     "WORLD_SIZE",
     SCOPE_JOB,
     {"TORCHELASTIC_RUN_ID", "MASTER_ADDR", "MASTER_PORT"},
     .proof = "LOCAL_RANK"},
    /* Open MPI */
    {"OMPI_COMM_WORLD_RANK",
     "OMPI_COMM_WORLD_SIZE",
     SCOPE_OWN,
     {"PMIX_NAMESPACE", "OMPI_MCA_ess_base_jobid"},
     .is_for_mpi = true},
    /* Hydra, of MPICH and Intel MPI. With -pmi-port it gives no size, and any is an outer one's. */
    {"PMI_ID",
     NULL,
     SCOPE_HYDRA,
     {"I_MPI_HYDRA_UUID"},
     .proof = "MPI_LOCALRANKID",
     .is_for_mpi = true},
    {"PMI_RANK",
     "PMI_SIZE",
     SCOPE_HYDRA,
     {"I_MPI_HYDRA_UUID"},
     .proof = "MPI_LOCALRANKID",
     .is_for_mpi = true},
    /* MVAPICH's mpirun_rsh */
    {"MV2_COMM_WORLD_RANK", "MV2_COMM_WORLD_SIZE", SCOPE_JOB, {"MPIRUN_ID"}, .is_for_mpi = true},
    {"FLUX_TASK_RANK", "FLUX_JOB_SIZE", SCOPE_JOB, {"FLUX_JOB_ID"}},
    {"PALS_RANKID", "PMI_SIZE", SCOPE_STEP, {"PALS_APID"}},
    /* PMIx from srun, from another such as jsrun or prterun, and from nobody knows whom */
    {"PMIX_RANK",
     "SLURM_STEP_NUM_TASKS",
     SCOPE_STEP,
     {"PMIX_NAMESPACE"},
     .proof = "PMIX_NAMESPACE",
     .proof_start = "slurm.pmix."},
    {"PMIX_RANK", "JSM_NAMESPACE_SIZE", SCOPE_OWN, {"PMIX_NAMESPACE"}, .proof = "PMIX_NAMESPACE"},
    {"PMIX_RANK", "SLURM_STEP_NUM_TASKS", SCOPE_STEP},
    {"PMI_RANK", "PMI_SIZE", SCOPE_STEP},
    {"PMI_ID", "PMI_SIZE", SCOPE_STEP},
    /* A batch script has SLURM_PROCID too. */
    {"SLURM_PROCID", "SLURM_STEP_NUM_TASKS", SCOPE_STEP, .proof = "SLURM_STEP_NUM_TASKS"},
};

static bool is_proven(const struct launcher *launcher) {
    if (!launcher->proof)
        return true;
    const char *value = getenv(launcher->proof);
    const char *start = launcher->proof_start ? launcher->proof_start : "";
    return value && strncmp(value, start, strlen(start)) == 0;
}

static struct placement first_from(size_t index) {
    for (; index < sizeof launchers / sizeof *launchers; index++) {
        const struct launcher *launcher = &launchers[index];
        int64_t rank = setting_number(launcher->rank);
        if (rank < 0 || !is_proven(launcher))
            continue;
        int64_t ranks = launcher->ranks ? setting_number(launcher->ranks) : INT64_MIN;
        return (struct placement){rank, ranks > rank ? ranks : INT64_MIN, launcher};
    }
    return (struct placement){INT64_MIN, INT64_MIN, NULL};
}

struct placement placement_from_environment(void) {
    struct placement inner = first_from(0);
    if (inner.launcher != &launchers[0] || inner.ranks != 1)
        return inner;
    /* Container images and scripts set RANK=0 and WORLD_SIZE=1 as mere defaults. */
    struct placement outer = first_from(1);
    return outer.launcher ? outer : inner;
}
