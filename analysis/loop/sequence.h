/* The work that one process launched on one GPU, in the order of its launches, over all threads
 * and streams; or its MPI calls, in a run with no GPU work. A long sequence lies in a scratch file,
 * so memory stays bounded. */
#ifndef ANALYSIS_LOOP_SEQUENCE_H
#define ANALYSIS_LOOP_SEQUENCE_H

#include "analysis/pass/collector.h"
#include "base/map.h"
#include "base/spill.h"

#define SEQUENCE_STAGE "Finding the loop" /* as progress names it */

enum launch_flag {
    /* What the host did since the last launch. */
    LAUNCH_AFTER_WAIT = 1,     /* it waited for the GPU's results */
    LAUNCH_AFTER_HANDOVER = 2, /* another thread took over */
    LAUNCH_AFTER_RECORD = 4,   /* it recorded a CUDA event, as it does to time a kernel */
    /* What the launch is. */
    LAUNCH_READS_BACK = 8, /* a copy to the host */
    LAUNCH_UPLOADS = 16,   /* a copy from the host */
    LAUNCH_NEW_NAME = 32,  /* the first of its name */
    LAUNCH_NEW_SHAPE = 64, /* the first of its form */
    LAUNCH_FLAG_COUNT = 7,
};

struct launch {
    int64_t call_ns; /* when the host issued it; never before the last launch's */
    int64_t start_ns, end_ns;
    uint32_t form;      /* an index into `forms` */
    unsigned pair : 25; /* a symbol, or 0 */
    unsigned flags : LAUNCH_FLAG_COUNT;
};

/* Something that may occur once in each step. Every launch has three: its name, its name with its
 * launch shape, and its name after the last name, with or without a wait. Ids count from 1. */
struct symbol {
    int64_t count;
    int64_t first, last; /* indexes of launches */
    bool is_name;
};

/* A name with one launch shape. For graphs, which all have one name, each is a shape. */
struct form {
    uint32_t type;
    uint32_t name, shape; /* symbols */
    uint32_t name_number; /* from 0, in the order of first use */
    bool is_first_of_name;
    bool is_kernel; /* or a graph, or an MPI call */
};

enum {
    PAGE_LAUNCHES = 1024,
    CACHED_PAGES = 256
};

struct sequence {
    uint32_t process, device;
    bool is_of_calls;
    int64_t count;
    ARRAY(struct symbol) symbols; /* by id */
    ARRAY(struct form) forms;     /* the first is zeroed, and unused */

    ARRAY(int64_t) gaps; /* the launches that follow a time that was not recorded */

    struct spill pages;
    struct cached_page {
        int64_t number; /* plus 1 */
        struct buffer launches;
    } cache[CACHED_PAGES];
    /* The page that last lost its slot. Two long steps are compared launch by launch, and their
     * pages may share slots all the way. */
    struct cached_page evicted;
    struct error error;
};

/* Whether the run has GPU work or MPI calls. */
bool sequence_exists(const struct trace *trace);
/* Whether some time between those two launches was not recorded. */
bool sequence_has_gap(const struct sequence *sequence, int64_t first, int64_t last);
/* The stretch whose edges may fall in mid-step: the scope's window, or all of a part that was cut
 * by time. It is not set for a whole program. */
struct scope_window sequence_window(const struct pass *pass);
/* Of the process and GPU that have the most launches; of equals, the first. Where the scope has a
 * window, only the launches in that. NULL on failure. */
struct sequence *sequence_new(struct pass *pass, struct error *error);
void sequence_free(struct sequence *sequence);
/* False if the scratch file failed, after which launches read as zeros. */
bool sequence_ok(const struct sequence *sequence, struct error *error);
void sequence_load_page(struct sequence *sequence, int64_t number);
/* The first launch from `from` on that was issued at or after the time; else the count. */
int64_t sequence_seek(struct sequence *sequence, int64_t from, int64_t time_ns);

static inline struct launch sequence_at(struct sequence *sequence, int64_t index) {
    size_t number = (size_t)index / PAGE_LAUNCHES;
    const struct cached_page *page = &sequence->cache[number % CACHED_PAGES];
    if (page->number != (int64_t)number + 1)
        sequence_load_page(sequence, (int64_t)number);
    return ((const struct launch *)page->launches.data)[(size_t)index % PAGE_LAUNCHES];
}

/* Its name's symbol; 0 outside the sequence. */
static inline uint32_t sequence_name_at(struct sequence *sequence, int64_t index) {
    return index >= 0 && index < sequence->count
               ? sequence->forms.items[sequence_at(sequence, index).form].name
               : 0;
}

static inline bool launch_has_symbol(const struct sequence *sequence, const struct launch *launch,
                                     uint32_t symbol) {
    const struct form *of = &sequence->forms.items[launch->form];
    return of->name == symbol || of->shape == symbol || launch->pair == symbol;
}

#endif
