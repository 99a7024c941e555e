/* What threads did in an Nsight Systems export: OS calls, overhead, samples and scheduling. */
#include "importers/nsys/cpu.h"

#include "base/file.h"
#include "base/units.h"
#include "importers/nsys/ids.h"
#include "importers/nsys/stacks.h"

enum {
    START,
    END,
    THREAD,
    NAME
};
#define CALL_COLUMNS "start end globalTid nameId"

static void add_timed(struct nsys *nsys, const int64_t *number, enum lane_kind lane_kind,
                      enum event_kind kind) {
    uint32_t lane = nsys_host_lane(nsys, lane_kind, number[THREAD], NULL);
    uint32_t type = nsys_named_type(nsys, kind, STYLE_NONE, number[NAME]);
    tables_event(&nsys->tables,
                 &(struct new_event){lane, type, number[START], number[END], 0, UNKNOWN});
}

static void read_os_call(void *context, const struct sql_row *row) {
    add_timed(context, row->number, LANE_OS_CALLS, EVENT_OS_CALL);
}

static void read_overhead(void *context, const struct sql_row *row) {
    add_timed(context, row->number, LANE_OVERHEAD, EVENT_OVERHEAD);
}

static void read_switch(void *context, const struct sql_row *row) {
    enum {
        TIME,
        SWITCHED_THREAD,
        IS_IN,
        CPU,
        STATE
    };
    /* ENUM_SAMPLING_THREAD_STATE. A thread that leaves while "running" was preempted. */
    static const enum event_style after_leaving[] = {
        STATE_OFF_CPU, STATE_PREEMPTED, STATE_SLEEPING, STATE_SLEEPING, STATE_SLEEPING,
        STYLE_NONE,    STATE_PREEMPTED, STATE_SLEEPING, STATE_SLEEPING,
    };
    struct nsys *nsys = context;
    const int64_t *number = row->number;
    enum event_style style = STATE_OFF_CPU;
    if (number[IS_IN] > 0)
        style = STATE_RUNNING;
    else if (number[STATE] >= 0 && number[STATE] < (int64_t)COUNT_OF(after_leaving))
        style = after_leaving[number[STATE]];
    /* Without states, a thread's last switch may be its exit: nothing is known after it. */
    bool may_be_exit = style != STATE_RUNNING && number[STATE] == UNKNOWN;
    struct deferred_row change = {.key = {nsys_thread_key(number[SWITCHED_THREAD]), number[TIME]},
                                  .time_ns = may_be_exit ? UNKNOWN : nsys_last_moment(nsys),
                                  .value = style == STATE_RUNNING ? number[CPU] : UNKNOWN,
                                  .type = style};
    deferred_add(&nsys->tables, GROUP_SWITCHES, &change);
}

static uint32_t state_type(struct nsys *nsys, enum event_style style) {
    static const char *const names[] = {"running", "preempted", "sleeping", "off CPU"};
    int64_t key[] = {EVENT_THREAD_STATE << 8 | style, 0};
    uint32_t *id = id_cache_slot(&nsys->types, key, sizeof key);
    if (!*id) {
        struct event_type type = event_type_of(EVENT_THREAD_STATE, names[style - STATE_RUNNING]);
        type.style = style;
        *id = writer_type(nsys->writer, &type);
    }
    return *id;
}

static void add_state(void *context, const struct deferred_row *change,
                      const struct deferred_row *next) {
    struct nsys *nsys = context;
    int64_t start_ns = change->key.minor, end_ns = next ? next->key.minor : change->time_ns;
    if (change->type == STYLE_NONE || end_ns <= start_ns)
        return;
    writer_run(nsys->writer)->cpu_source = "context switches";
    uint32_t lane = nsys_host_lane(nsys, LANE_STATES, change->key.major, NULL);
    tables_event(&nsys->tables, &(struct new_event){lane, state_type(nsys, change->type), start_ns,
                                                    end_ns, 0, change->value});
}

/* A function with no symbol is named for its module: addresses differ from run to run. */
static uint32_t sample_type(struct nsys *nsys, int64_t symbol_id, int64_t module_id) {
    int64_t key[] = {EVENT_SAMPLE, symbol_id, module_id};
    uint32_t *id = id_cache_slot(&nsys->types, key, sizeof key);
    if (!*id) {
        const char *symbol = tables_string(&nsys->tables, symbol_id);
        const char *module = tables_string(&nsys->tables, module_id);
        module = module && *module ? path_name(module) : NULL;
        const char *place = module ? module : "unknown"; /* may be "[vdso]" already */
        char *name = symbol          ? xstrdup(symbol)
                     : *place == '[' ? xstrdup(place)
                                     : xasprintf("[%s]", place);
        struct event_type type = event_type_of(EVENT_SAMPLE, name);
        type.domain = module;
        *id = writer_type(nsys->writer, &type);
        free(name);
    }
    return *id;
}

static void take_chain(void *context, const struct nsys_chain *chain) {
    struct nsys *nsys = context;
    deferred_add(&nsys->tables, GROUP_SAMPLE_FUNCTIONS,
                 &(struct deferred_row){.key = {chain->id, 0},
                                        .value = chain->stack,
                                        .type = sample_type(nsys, chain->symbol, chain->module)});
}

enum {
    MAX_GAPS = 4096
};

struct samples {
    struct nsys *nsys;
    struct map last_ns; /* by lane */
    ARRAY(int64_t) gaps;
};

static void read_sample(void *context, const struct sql_row *row) {
    enum {
        ID,
        TIME,
        SAMPLED_THREAD,
        CYCLES
    };
    struct samples *samples = context;
    const int64_t *number = row->number;
    if (number[CYCLES] == 0) /* a backtrace taken at a context switch, which is no CPU time */
        return;
    uint32_t lane = nsys_host_lane(samples->nsys, LANE_SAMPLES, number[SAMPLED_THREAD], NULL);
    deferred_add(
        &samples->nsys->tables, GROUP_SAMPLES,
        &(struct deferred_row){.key = {number[ID], 0}, .time_ns = number[TIME], .lane = lane});
    int64_t *last_ns = map_put(&samples->last_ns, lane);
    int64_t gap = checked_subtract(number[TIME], *last_ns);
    if (*last_ns && gap > 0 && samples->gaps.count < MAX_GAPS)
        array_push(&samples->gaps, gap);
    *last_ns = number[TIME];
}

static void add_sample(void *context, const struct deferred_row *sample,
                       const struct deferred_row *function) {
    struct nsys *nsys = context;
    uint32_t type = function ? function->type : sample_type(nsys, UNKNOWN, UNKNOWN);
    tables_event(&nsys->tables,
                 &(struct new_event){sample->lane, type, sample->time_ns, sample->time_ns, 0,
                                     nsys->sample_ns,
                                     .stack = function ? (uint32_t)function->value : 0});
}

static void read_samples(struct nsys *nsys) {
    struct samples samples = {.nsys = nsys};
    tables_read(&nsys->tables, "COMPOSITE_EVENTS", "id start globalTid cpuCycles", read_sample,
                &samples);
    if (nsys->sample_ns == UNKNOWN && samples.gaps.count > 0) {
        array_sort(&samples.gaps, lowest_i64_first);
        nsys->sample_ns = samples.gaps.items[samples.gaps.count / 2];
        writer_note(nsys->writer, NOTE_INFO,
                    "a CPU sample is taken as %s, the median gap between a thread's samples",
                    units_duration(nsys->sample_ns).text);
    }
    map_free(&samples.last_ns);
    array_free(&samples.gaps);
    nsys_read_sample_chains(nsys, take_chain, nsys);
    deferred_join(&nsys->tables, GROUP_SAMPLES, GROUP_SAMPLE_FUNCTIONS, add_sample, nsys);
}

void nsys_read_cpu(struct nsys *nsys) {
    struct tables *tables = &nsys->tables;
    tables_read(tables, "OSRT_API", CALL_COLUMNS, read_os_call, nsys);
    tables_read(tables, "PROFILER_OVERHEAD", CALL_COLUMNS, read_overhead, nsys);
    tables_read(tables, CUPTI_TABLE("OVERHEAD"), CALL_COLUMNS, read_overhead, nsys);
    read_samples(nsys);
    tables_read(tables, "SCHED_EVENTS", "start globalTid isSchedIn cpu threadState", read_switch,
                nsys);
    deferred_walk(&nsys->tables, GROUP_SWITCHES, add_state, nsys);
}
