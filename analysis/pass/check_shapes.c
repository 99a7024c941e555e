#include "analysis/pass/check_shapes.h"

#include "analysis/math/occupancy.h"
#include "analysis/names/authors.h"
#include "analysis/names/kernel_classes.h"
#include "analysis/pass/advice.h"
#include "analysis/pass/draft.h"
#include "analysis/pass/launches.h"
#include "base/map.h"
#include "base/units.h"

enum {
    KERNEL_FLOOR_NS = 2000, /* no launch shape makes a kernel faster than about this */
};

/* Below this share of a multiprocessor's threads there are too few to hide any latency. */
#define LOW_OCCUPANCY (1.0 / 3)

static struct evidence evidence_of_id(struct pass *pass, int64_t id) {
    struct event event;
    return trace_event(pass->trace, id, &event) ? evidence_of(&event) : (struct evidence){0};
}

/* Returns the share of its time that a launch wastes, 0 to 1. */
typedef double waste_fn(const struct device *device, const struct event_type *type);

static double small_grid_waste(const struct device *device, const struct event_type *type) {
    int64_t blocks = shape_volume(type->shape.grid);
    if (blocks == UNKNOWN || device->multiprocessors <= 0 || blocks >= device->multiprocessors)
        return 0;
    return 1 - (double)blocks / (double)device->multiprocessors;
}

/* A block that is no multiple of a warp leaves lanes unused, whatever its occupancy. */
static double low_occupancy_waste(const struct device *device, const struct event_type *type) {
    struct occupancy occupancy;
    if (!occupancy_of(device, &type->shape, &occupancy) || occupancy.waves < 1)
        return 0;
    double used = (double)(occupancy.blocks_per_sm * shape_volume(type->shape.block)) /
                  (double)(occupancy.max_warps_per_sm * 32);
    return used < LOW_OCCUPANCY ? 1 - 2 * used : 0;
}

/* Whether the user can do anything about a kernel's waste. */
typedef bool concern_fn(const char *name);

/* A framework sizes its grid by the data, which the user does choose. */
static bool grid_concerns_user(const char *name) {
    return kernel_author_of(name) != AUTHOR_TUNED;
}

/* Matrix products and their like trade occupancy for registers on purpose, whoever wrote them. */
static bool occupancy_concerns_user(const char *name) {
    enum kernel_class class = kernel_class_of(name);
    return kernel_author_of(name) == AUTHOR_USER && class != KERNEL_MATRIX_PRODUCT &&
           class != KERNEL_CONVOLUTION && class != KERNEL_ATTENTION;
}

/* Asks once for each name. */
static bool remember_concern(struct map *known, concern_fn *concerns_user, const char *name) {
    int64_t *answer = map_put(known, (int64_t)(intptr_t)name);
    *answer = *answer ? *answer : concerns_user(name) ? 1 : -1;
    return *answer > 0;
}

struct waste {
    struct symptom symptom;
    const struct launch_total *worst; /* NULL if there is none */
    int64_t worst_total_ns;           /* of its launch shape, on all devices */
    int64_t total_ns;                 /* of all the launches that waste some */
    int64_t others;                   /* launch shapes */
};

static struct waste sum_waste(struct pass *pass, waste_fn *waste_of, concern_fn *concerns_user) {
    struct waste waste = {0};
    struct map total_by_type = {0}, known = {0};
    array_for_each (launch, &pass->profile->launches) {
        const struct event_type *type = trace_type(pass->trace, launch->type);
        double share =
            launch->device ? waste_of(trace_device(pass->trace, launch->device), type) : 0;
        double above_floor = (double)launch->total_ns - (double)launch->count * KERNEL_FLOOR_NS;
        int64_t ns = round_ns(share * above_floor);
        if (ns <= 0 || !remember_concern(&known, concerns_user, type->name))
            continue;
        waste.worst = ns > waste.symptom.worst_ns ? launch : waste.worst;
        symptom_add(&waste.symptom, 0, ns, (struct evidence){0});
        sum_add(&waste.total_ns, launch->total_ns);
        sum_add(map_put(&total_by_type, launch->type), launch->total_ns);
    }
    if (waste.worst) {
        waste.worst_total_ns = *map_put(&total_by_type, waste.worst->type);
        waste.others = (int64_t)total_by_type.count - 1;
        waste.symptom.evidence = evidence_of_id(pass, waste.worst->first_event);
    }
    map_free(&total_by_type);
    map_free(&known);
    waste.symptom = draft_per_gpu(pass, waste.symptom);
    return waste;
}

/* Kernels that overlap fill the GPU together, so only their share of `open_ns` can be wasted: the
 * time in which the mean GPU runs kernels and has room. */
static void limit_waste(const struct pass *pass, struct waste *waste, int64_t open_ns) {
    int64_t total_ns = draft_per_gpu(pass, (struct symptom){.ns = waste->total_ns}).ns;
    if (!pass->profile->run.has_no_timeline && open_ns < total_ns)
        waste->symptom.ns =
            round_ns((double)waste->symptom.ns * percent_of(max_i64(open_ns, 0), total_ns) / 100);
}

static char *end_with_others(struct pass *pass, struct buffer *text, const struct waste *waste) {
    buffer_printf(text, ", for %s%s.", draft_cost(pass, waste->worst_total_ns).text,
                  draft_over_all(pass));
    if (waste->others)
        buffer_printf(text, " %s other launch shape%s alike.", units_count(waste->others).text,
                      waste->others > 1 ? "s are" : " is");
    return buffer_take(text);
}

/* It goes by who wrote the kernel, whatever the rest of the program is written with. */
static const char *advice_on_grid(struct pass *pass, const struct event_type *kernel) {
    const char *advice =
        kernel_author_of(kernel->name) == AUTHOR_USER
            ? "Launch several blocks for each multiprocessor, or run other work beside it."
            : "A library chose this grid: try another routine or shape of data, or run other "
              "work beside it.";
    enum framework framework = usage_framework_of_kernel(pass, kernel);
    if (framework == FRAMEWORK_PYTORCH && usage_of(pass)->is_compiled)
        return advice;
    advice = advice_in(framework, TOPIC_SMALL_GRID, advice);
    return kernel_class_of(kernel->name) == KERNEL_REDUCTION
               ? advice_in(framework, TOPIC_SMALL_REDUCTION, advice)
               : advice;
}

static void check_small_grids(struct pass *pass) {
    struct waste waste = sum_waste(pass, small_grid_waste, grid_concerns_user);
    const int64_t *filled_ns = profile_section(pass->profile, &filled_time_section);
    limit_waste(pass, &waste,
                profile_mean_part(pass->profile, PART_KERNELS) -
                    draft_per_gpu(pass, (struct symptom){.ns = *filled_ns}).ns);
    const struct launch_total *worst = waste.worst;
    if (!worst)
        return;
    const struct event_type *type = trace_type(pass->trace, worst->type);
    int64_t blocks = shape_volume(type->shape.grid);
    struct buffer text = {0};
    buffer_printf(&text, "%s runs %s block%s on %s multiprocessors",
                  names_short(pass->names, 0, worst->type), units_count(blocks).text,
                  plural_s(blocks),
                  units_count(trace_device(pass->trace, worst->device)->multiprocessors).text);
    draft_report(pass,
                 &(struct draft){"small-grid", "Grid smaller than the GPU",
                                 advice_on_grid(pass, type), waste.symptom, .is_of_kernel = true},
                 end_with_others(pass, &text, &waste));
}

static const char *advice_on_occupancy(struct pass *pass, const struct event_type *kernel,
                                       enum limiter limiter) {
    static const char *const advice[LIMITER_COUNT] = {
        [LIMITER_WARPS] = "Choose a block size that is a multiple of 32, such as 128 or 256.",
        [LIMITER_REGISTERS] =
            "Use fewer registers (__launch_bounds__), and check with Nsight Compute that it helps.",
        [LIMITER_BLOCKS] = "Use larger blocks, such as 128 or 256 threads.",
        [LIMITER_SHARED_MEMORY] =
            "Use less shared memory a block, and check with Nsight Compute that it helps.",
    };
    if (limiter == LIMITER_SHARED_MEMORY)
        return advice[limiter];
    return advice_in(usage_framework_of_kernel(pass, kernel),
                     limiter == LIMITER_REGISTERS ? TOPIC_REGISTERS : TOPIC_BLOCK_SIZE,
                     advice[limiter]);
}

static void check_occupancy(struct pass *pass) {
    struct waste waste = sum_waste(pass, low_occupancy_waste, occupancy_concerns_user);
    limit_waste(pass, &waste, profile_mean_part(pass->profile, PART_KERNELS));
    const struct launch_total *worst = waste.worst;
    const struct launch_shape *shape = worst ? &trace_type(pass->trace, worst->type)->shape : NULL;
    struct occupancy occupancy;
    if (!worst || !occupancy_of(trace_device(pass->trace, worst->device), shape, &occupancy))
        return;
    struct buffer text = {0};
    buffer_printf(&text, "%s runs at %.3g%% theoretical occupancy, limited by %s",
                  names_short(pass->names, 0, worst->type), 100 * occupancy.theoretical,
                  limiter_name(occupancy.limiter));
    int64_t threads = shape_volume(shape->block);
    if (threads < 32)
        buffer_printf(&text, ", with only %d of each warp's 32 threads", (int)threads);
    draft_report(
        pass,
        &(struct draft){"low-occupancy", "Low occupancy",
                        advice_on_occupancy(pass, trace_type(pass->trace, worst->type),
                                            threads < 32 ? LIMITER_BLOCKS : occupancy.limiter),
                        waste.symptom, .is_of_kernel = true},
        end_with_others(pass, &text, &waste));
}

void check_shapes(struct pass *pass) {
    check_small_grids(pass);
    check_occupancy(pass);
}
