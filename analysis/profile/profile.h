/* Everything that is computed from one run's events. A profile owns all that it points to, so it
 * may outlive its trace and move between threads. Its text is untrusted. */
#ifndef ANALYSIS_PROFILE_PROFILE_H
#define ANALYSIS_PROFILE_PROFILE_H

#include "analysis/math/distribution.h"
#include "analysis/math/sums.h"
#include "analysis/names/canonical.h"
#include "analysis/names/classes.h"
#include "analysis/profile/breakdown.h"
#include "analysis/profile/communication.h"
#include "analysis/profile/costs.h"
#include "analysis/profile/lacks.h"
#include "analysis/profile/loop.h"
#include "analysis/profile/scope.h"
#include "analysis/profile/sensors.h"
#include "base/intern.h"

/* Within a row: one grid and block of a kernel, one pair of memory kinds of a copy, one exact
 * spelling of a call, or one member of a family of ranges. */
struct variant {
    uint32_t type;    /* one of its types */
    const char *name; /* a range's own; otherwise the row's */
    enum event_style style;
    int64_t grid[3], block[3];
    int64_t source_memory, dest_memory;
    int64_t bytes;    /* in all; UNKNOWN where none are known */
    int64_t blocking; /* copies whose call waited for them */
    struct distribution time;
};

/* All events of one name: kernels, graphs, copies, memsets, calls, ranges, OS calls, sampled
 * functions (whose time is CPU time), profiler overhead or page faults. */
struct row {
    enum event_kind kind;
    uint32_t type;    /* one of its types, for names_short */
    const char *name; /* in full. Calls have no _v suffix, and "step 7" is "step #" */
    const char *domain, *location;
    struct name_keys keys; /* `keys.exact` is its name_key */
    struct distribution time;
    struct distribution bytes;          /* of copies, memsets and MPI calls */
    int64_t overlapped_ns;              /* while an earlier kernel still ran on the same GPU */
    int64_t first_event, slowest_event; /* ids */
    /* Of a kernel, the usual neighbours in the order of launch, and the usual enclosing range:
     * keys, or 0. */
    uint64_t previous_key, next_key, range_key;
    ARRAY(struct variant) variants; /* the most time first */
    /* Of a family of very many ranges: those that have no variant or projection of their own, but
     * share one that bears the row's name. Empty if the scope `lists_every_range`. */
    ARRAY(uint32_t) folded_types;
};

/* The launches of one kernel type on one device, from which occupancy follows. */
struct launch_total {
    uint32_t type, device;
    uint64_t key;
    int64_t count, total_ns;
    int64_t first_event;
};

/* The launches of one kernel by one call, from one thread, on one device. */
struct launch_timing {
    uint32_t thread, device; /* `thread` may be 0 */
    uint32_t call_type, kernel_type;
    /* From the call's start until both have ended; the call; the wait after it, where there was
     * one; the kernel. */
    struct distribution total, call, queue, kernel;
};

/* The ranges of one exact name that launched GPU work. */
struct projection {
    uint32_t type;
    struct distribution time;                       /* from first to last GPU work */
    int64_t range_ns, operations, levels, children; /* sums */
};

struct device_time {
    uint32_t device;
    struct breakdown breakdown;
    int64_t queued_api_ns, queued_host_ns; /* as those of a profile */
};

/* Nanoseconds. What was not recorded is UNKNOWN. */
struct thread_time {
    uint32_t thread;
    int64_t user_ns, system_ns; /* known only for a whole run */
    int64_t running_ns, off_cpu_ns;
    int64_t preempted_ns, sleeping_ns; /* of the time off the CPU */
    int64_t cuda_ns;                   /* in CUDA calls */
    int64_t waiting_ns;                /* of that, in calls that wait for the GPU */
    int64_t spinning_ns;               /* of that, on the CPU: it counts as running too */
    int64_t os_ns;                     /* in traced OS calls */
    int64_t calls;                     /* CUDA calls */
    const char *function;              /* the one most sampled, or NULL */
};

/* One process of several. Its active span is compute + wait + the rest. */
struct rank_time {
    uint32_t process;
    int64_t rank;      /* UNKNOWN if it has none */
    const char *label; /* its process_label */
    int64_t active_ns;
    int64_t compute_ns; /* a kernel other than NCCL's runs */
    int64_t wait_ns;    /* in NCCL or MPI, and no such kernel runs */
    int64_t nccl_ns, mpi_ns;
};

struct path_share {
    uint64_t key; /* a row's */
    int64_t ns;   /* of a range: all that the host does in it, and the work that it launches */
};

/* The names with the most time on the critical path. */
struct path_shares {
    int64_t ns; /* the path's length; 0 if it is not known */
    ARRAY(struct path_share) names;
    const char *host_code; /* what holds much of it: "io.c:27 load (20%)"; or NULL */
};

/* Stored apart, so that a first frame need not load a table of every name. */
enum profile_detail {
    PROFILE_OVERVIEW,   /* a few kilobytes */
    PROFILE_ROWS,       /* and `rows` and `launches` */
    PROFILE_ALL,        /* and `timings` and `projections` */
    PROFILE_ON_REQUEST, /* of a collector: loaded only for another that needs it, or by name */
};

/* A collector's results, where they have no members of their own in the profile. */
struct section_type {
    size_t size;
    void (*release)(void *data); /* frees what the data points to; may be NULL */
};

struct section {
    const struct section_type *type;
    void *data;
};

struct profile {
    struct run_info run; /* with has_no_timeline, only kernel rows and launches mean anything */
    const char *gpus;    /* those used, as in "2 x NVIDIA H200"; NULL if not known */
    struct warning_list warnings;     /* why the figures may be incomplete */
    struct warning_list folder_notes; /* what was done with the files of a folder */
    struct lack_list lacks;           /* of the whole run, whatever the scope */
    int64_t rank_count, job_size;     /* the ranks that it has, and that its job had or UNKNOWN */
    bool is_part;                     /* of a longer run */
    struct lack part;                 /* as NOTE_PART gives it */
    struct scope scope;
    enum profile_detail detail;

    struct breakdown breakdown;
    struct cause_list causes[PART_COUNT];
    struct cost_list costs;            /* analysis/code/ reads them, with the trace's frames */
    ARRAY(struct device_time) devices; /* those with work, where there are several */
    bool awaits_window;                /* it is live, and has had none yet */
    int64_t first_gpu_ns, last_gpu_ns; /* of the whole run; UNKNOWN without GPU work */
    int64_t kernel_count, kernel_sum_ns;
    int64_t work_count, work_sum_ns, longest_work_ns; /* of kernels, copies and memsets */
    const char *top_kernel; /* the short name of the one with most of that sum, or NULL */
    int64_t top_kernel_ns;
    int64_t nccl_sum_ns;                   /* of that sum */
    int64_t copy_busy_ns, copy_overlap_ns; /* a copy runs; and a kernel too, on the same GPU */
    /* Of the two idle parts: before work whose launch had returned, and so not the host's doing. */
    int64_t queued_api_ns, queued_host_ns;
    int64_t overhead_ns;               /* the profiler's, on the program's threads */
    int64_t gpu_step_ns, host_step_ns; /* of the clocks */
    ARRAY(struct thread_time) threads; /* those with anything to show, the busiest first */
    ARRAY(struct rank_time) ranks;     /* empty for a single process */
    struct communication communication;
    struct sensors sensors;
    struct path_shares path;      /* where there is a loop, only its steady profile has them */
    struct finding_list findings; /* the costliest first */
    struct finding_list minor_findings; /* too cheap to show */

    struct loop *loop; /* NULL if the run has none, or the scope limits time other than by steps */
    const char *no_loop; /* where one was looked for in vain: why, in a sentence */
    int64_t step_count;  /* of a `loop->steady`: the steps that its figures sum; otherwise 0 */

    ARRAY(struct row) rows;              /* the most time first, kinds mixed */
    ARRAY(struct launch_total) launches; /* the most time first */

    ARRAY(struct launch_timing) timings;
    ARRAY(struct projection) projections;

    ARRAY(struct section) sections;
    struct interner text;
};

/* One with only what the file says outright. analysis/analysis.h gives filled ones. */
NEVER_NULL struct profile *profile_new(struct trace *trace, const struct scope *scope);
void profile_free(struct profile *profile);
void row_free(struct row *row);

/* The profile's section of this type, which starts zeroed; and the same, or NULL if it has none. */
NEVER_NULL void *profile_section(struct profile *profile, const struct section_type *type);
const void *profile_find_section(const struct profile *profile, const struct section_type *type);

/* A copy of `text` that lives as long as the profile. NULL stays NULL. */
const char *profile_text(struct profile *profile, const char *text);
/* Those to show: the loop's if there is one, and otherwise those of the whole scope. */
NEVER_NULL const struct finding_list *profile_findings(const struct profile *profile);
/* That which says who is late: the steady steps' if there is a loop. */
NEVER_NULL const struct communication *profile_communication(const struct profile *profile);
/* One of its sums, for one step if it is of steps, and otherwise as it is. */
double profile_per_step(const struct profile *profile, int64_t sum);
int64_t profile_per_step_ns(const struct profile *profile, int64_t sum_ns); /* rounded */
/* A part of the breakdown, as the mean of the GPUs where there are several. */
int64_t profile_mean_part(const struct profile *profile, enum part part);
/* From the first GPU work of the whole run to its last; UNKNOWN where it has none. */
struct extent profile_gpu_extent(const struct trace *trace);
/* Of an idle part: the mean GPU's time in it, less that before work which was already queued. */
int64_t profile_starved_ns(const struct profile *profile, enum part part);
/* Why a lack of GPU work in the scope is not to be believed, as a clause; NULL if it is true. */
const char *profile_why_no_gpu_work(const struct profile *profile);
/* Whether so much GPU work has no record that its sums are not to be compared with each other. */
bool profile_lacks_work(const struct profile *profile);
/* A GPU runs one process's work at a time, and is idle while it turns to the next. */
bool profile_ranks_share_gpus(const struct profile *profile);
/* The share of the idle time, 0 to 1, in which the GPU waits for the host. */
double profile_host_share(const struct profile *profile);
/* The line that holds over half of the GPU's idle time, in calls and in host code; or NULL. */
const struct cause *profile_idle_line(const struct profile *profile);
/* Of a copy: "pageable", "pinned" or "managed"; NULL if it has no such side, or does not say. */
const char *variant_host_memory(const struct variant *variant);
/* A row's name, but a family of one range goes by that range's own. */
NEVER_NULL const char *row_title(const struct row *row);
/* The row's share of the critical path; NAN if that is not known. */
double profile_path_percent(const struct profile *profile, const struct row *row);
/* The row with this name_key, or NULL. It searches them all. */
const struct row *profile_find_row(const struct profile *profile, uint64_t key);

#endif
