#include "report/stats.h"

#include "report/stats_steps.h"
#include "report/stats_windows.h"
#include "report/tables_code.h"
#include "report/tables_comm.h"

#include <string.h>

static struct table *stats_threads(const struct stats_input *input) {
    return table_of_threads(&input->run, SIZE_MAX);
}

static struct table *stats_ranks(const struct stats_input *input) {
    return table_of_ranks(&input->run, false);
}

static struct table *stats_communication(const struct stats_input *input) {
    return table_of_comm_sums(input->run.profile);
}

static struct table *stats_lines(const struct stats_input *input) {
    return table_of_run_lines(&input->run, NULL);
}

static struct table *stats_operators(const struct stats_input *input) {
    return table_of_run_operators(&input->run);
}

static const struct stats_report reports[] = {
    {"nvtx_sum", "nvtxsum", "NVTX ranges", true, PROFILE_ROWS, stats_ranges,
     .lists_every_range = true},
    {"osrt_sum", "osrtsum", "OS calls", true, PROFILE_ROWS, stats_os_calls},
    {"openacc_sum", "openaccsum", "OpenACC regions", true, PROFILE_ALL, stats_openacc},
    {"cuda_api_sum", "cudaapisum", "CUDA calls", true, PROFILE_ROWS, stats_calls},
    {"cuda_gpu_kern_sum", NULL, "Kernels", true, PROFILE_ROWS, stats_kernels},
    {"cuda_gpu_mem_time_sum", "gpumemtimesum", "Copies by time", true, PROFILE_ROWS,
     stats_copy_times},
    {"cuda_gpu_mem_size_sum", "gpumemsizesum", "Copies by size", true, PROFILE_ROWS,
     stats_copy_sizes},
    {"comm_sum", NULL, "MPI and NCCL operations, over all ranks", true, PROFILE_OVERVIEW,
     stats_communication},
    {"cpu_function_sum", NULL, "Sampled functions, over all threads", true, PROFILE_ROWS,
     stats_functions},
    {"ncu_sum", NULL, "Kernels as Nsight Compute measured them", true, PROFILE_ROWS,
     stats_measured},
    {"cuda_gpu_kern_gb_sum", "gpukernsum", "Kernels by grid and block", false, PROFILE_ROWS,
     stats_kernel_shapes},
    {"cuda_gpu_sum", "gpusum", "All GPU work", false, PROFILE_ROWS, stats_gpu_work},
    {"cuda_kern_exec_sum", "kernexecsum", "Launches: call, queue and kernel", false, PROFILE_ALL,
     stats_timings},
    {"nvtx_gpu_proj_sum", NULL, "NVTX ranges projected onto the GPU", false, PROFILE_ALL,
     stats_projections, .lists_every_range = true},
    {"cuda_gpu_occupancy_sum", NULL, "Theoretical occupancy by launch shape", false, PROFILE_ROWS,
     stats_occupancy},
    {"mpi_event_sum", NULL, "MPI calls", false, PROFILE_ROWS, stats_mpi_calls},
    {"mpi_msg_size_sum", NULL, "MPI calls by size", false, PROFILE_ROWS, stats_mpi_sizes},
    {"cpu_thread_sum", NULL, "Threads", false, PROFILE_OVERVIEW, stats_threads},
    {"rank_sum", NULL, "Ranks", false, PROFILE_OVERVIEW, stats_ranks},
    {"source_sum", NULL, "Lines of the program", false, PROFILE_OVERVIEW, stats_lines},
    {"operator_sum", NULL, "Operators", false, PROFILE_OVERVIEW, stats_operators},
    {"critical_path_sum", NULL, "The critical path", .stream = stats_critical_path},
    {"step_trace", NULL, "Each step", .stream = stats_step_trace},
    {"window_trace", NULL, "Each window", .stream = stats_window_trace},
    {"cuda_gpu_trace", "gputrace", "Each GPU operation", .stream = stats_gpu_trace},
    {"cuda_api_trace", "cudaapitrace", "Each CUDA call", .stream = stats_call_trace},
    {"cuda_event_trace", NULL, "GPU work and gaps between CUDA event records",
     .stream = stats_record_trace},
};

const struct stats_report *stats_report_at(size_t index) {
    return index < COUNT_OF(reports) ? &reports[index] : NULL;
}

const struct stats_report *stats_report_named(const char *name) {
    for (size_t i = 0; i < COUNT_OF(reports); i++)
        if (text_equal(reports[i].name, name) || text_equal(reports[i].alias, name))
            return &reports[i];
    return NULL;
}
