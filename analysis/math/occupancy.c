#include "analysis/math/occupancy.h"

#include "base/buffer.h"
#include "base/units.h"

#include <math.h>

enum {
    REGISTER_GRAIN = 256,     /* a warp's registers come in these */
    LARGEST_FIGURE = 1 << 24, /* far above any limit of a real GPU */
};

static bool is_sane(int64_t figure) {
    return figure >= 0 && figure <= LARGEST_FIGURE;
}

static int64_t round_up(int64_t value, int64_t grain) {
    return (value + grain - 1) / grain * grain;
}

int64_t shape_volume(const int64_t size[3]) {
    int64_t volume = 1;
    for (int i = 0; i < 3; i++)
        if (size[i] <= 0 || __builtin_mul_overflow(volume, size[i], &volume))
            return UNKNOWN;
    return volume;
}

char *shape_text(const int64_t size[3]) {
    if (shape_volume(size) == UNKNOWN)
        return xstrdup("?");
    struct buffer text = {0};
    int count = size[2] > 1 ? 3 : 1 + (size[1] > 1);
    for (int i = 0; i < count; i++)
        buffer_printf(&text, "%s%lld", i ? "x" : "", (long long)size[i]);
    return buffer_take(&text);
}

/* Some tools leave out the limits that follow from the compute capability. */
static int64_t blocks_per_sm(const struct device *device) {
    static const struct {
        int64_t major, minor, blocks;
    } known[] = {{3, 0, 16},  {3, 5, 16},  {3, 7, 16}, {5, 0, 32},  {5, 2, 32},  {6, 0, 32},
                 {6, 1, 32},  {7, 0, 32},  {7, 2, 32}, {7, 5, 16},  {8, 0, 32},  {8, 6, 16},
                 {8, 7, 16},  {8, 9, 24},  {9, 0, 32}, {10, 0, 32}, {10, 1, 24}, {10, 3, 32},
                 {11, 0, 24}, {12, 0, 24}, {12, 1, 24}};
    if (device->max_blocks_per_sm > 0)
        return device->max_blocks_per_sm;
    for (size_t i = 0; i < COUNT_OF(known); i++)
        if (known[i].major == device->compute_major && known[i].minor == device->compute_minor)
            return known[i].blocks;
    return UNKNOWN;
}

/* The register file is split between the schedulers, and a warp's registers lie in one part. */
static int64_t register_limit(const struct device *device, int64_t warp_registers, int64_t warps) {
    if (warp_registers == 0)
        return INT64_MAX;
    int64_t parts = device->compute_major == 6 && device->compute_minor == 0 ? 2 : 4;
    int64_t allotted = round_up(warp_registers, REGISTER_GRAIN);
    if (device->registers_per_block > 0 &&
        round_up(warps, parts) > device->registers_per_block / allotted)
        return 0;
    return device->registers_per_sm / parts / allotted * parts / warps;
}

static int64_t shared_limit(const struct device *device, const struct launch_shape *shape) {
    bool is_ampere_or_later = device->compute_major >= 8;
    int64_t usual_reserve = is_ampere_or_later ? 1024 : 0;
    int64_t reserved = is_sane(device->shared_reserved_per_block)
                           ? device->shared_reserved_per_block
                           : usual_reserve;
    int64_t allotted = round_up(shape->static_shared_bytes + shape->dynamic_shared_bytes + reserved,
                                is_ampere_or_later ? 128 : 256);
    if (allotted == 0)
        return INT64_MAX;
    bool was_set = shape->shared_executed_bytes >= allotted &&
                   shape->shared_executed_bytes <= device->shared_per_sm;
    return (was_set ? shape->shared_executed_bytes : device->shared_per_sm) / allotted;
}

bool occupancy_of(const struct device *device, const struct launch_shape *shape,
                  struct occupancy *occupancy) {
    int64_t warp_size = device->warp_size == UNKNOWN ? 32 : device->warp_size;
    int64_t threads = shape_volume(shape->block);
    int64_t most_blocks = blocks_per_sm(device);
    const int64_t needed[] = {threads,
                              most_blocks,
                              device->compute_major,
                              device->max_warps_per_sm,
                              device->registers_per_sm,
                              device->shared_per_sm,
                              shape->registers,
                              shape->static_shared_bytes,
                              shape->dynamic_shared_bytes};
    for (size_t i = 0; i < COUNT_OF(needed); i++)
        if (!is_sane(needed[i]))
            return false;
    if (warp_size != 32) /* not an NVIDIA GPU */
        return false;

    int64_t warps = round_up(threads, warp_size) / warp_size;
    int64_t *limits = occupancy->limits;
    limits[LIMITER_WARPS] = device->max_warps_per_sm / warps;
    limits[LIMITER_REGISTERS] = register_limit(device, shape->registers * warp_size, warps);
    limits[LIMITER_BLOCKS] = most_blocks;
    limits[LIMITER_SHARED_MEMORY] = shared_limit(device, shape);
    occupancy->limiter = LIMITER_WARPS;
    for (enum limiter limiter = 0; limiter < LIMITER_COUNT; limiter++)
        if (limits[limiter] < limits[occupancy->limiter])
            occupancy->limiter = limiter;

    occupancy->blocks_per_sm = limits[occupancy->limiter];
    if (occupancy->blocks_per_sm == 0)
        return false;
    occupancy->warps_per_sm = occupancy->blocks_per_sm * warps;
    occupancy->max_warps_per_sm = device->max_warps_per_sm;
    occupancy->theoretical = (double)occupancy->warps_per_sm / (double)device->max_warps_per_sm;
    int64_t blocks = shape_volume(shape->grid);
    double at_once = (double)occupancy->blocks_per_sm * (double)device->multiprocessors;
    occupancy->waves = blocks != UNKNOWN && at_once > 0 ? (double)blocks / at_once : NAN;
    return true;
}

const char *limiter_name(enum limiter limiter) {
    static const char *const names[LIMITER_COUNT] = {
        [LIMITER_WARPS] = "warps",
        [LIMITER_REGISTERS] = "registers",
        [LIMITER_BLOCKS] = "blocks",
        [LIMITER_SHARED_MEMORY] = "shared memory",
    };
    return names[limiter];
}

char *occupancy_describe(const struct device *device, const struct launch_shape *shape) {
    struct buffer text = {0};
    struct occupancy occupancy;
    if (occupancy_of(device, shape, &occupancy)) {
        buffer_printf(&text, "%.3g%% theoretical", 100 * occupancy.theoretical);
        if (occupancy.warps_per_sm < occupancy.max_warps_per_sm)
            buffer_printf(&text, ", limited by %s", limiter_name(occupancy.limiter));
        if (occupancy.waves < 0.005)
            buffer_add_text(&text, "; under 0.01 waves");
        else if (!isnan(occupancy.waves))
            buffer_printf(&text, "; %.2f waves", occupancy.waves);
    }
    int64_t blocks = shape_volume(shape->grid);
    if (blocks != UNKNOWN && blocks < device->multiprocessors)
        buffer_printf(&text, "%s%s block%s on %s multiprocessors", text.size ? "; " : "",
                      units_count(blocks).text, plural_s(blocks),
                      units_count(device->multiprocessors).text);
    return text.size ? buffer_take(&text) : NULL;
}
