/* The reports that give one line of statistics for each name. */
#include "report/stats.h"

#include "base/map.h"
#include "report/stats_cells.h"

static struct table *sum_rows(const struct stats_input *input, uint32_t kinds,
                              const char *count_key, const char *name_key) {
    const struct column name = {name_key, name_key, COLUMN_NAME};
    struct table *table = stats_sum_table(count_key, &name, 1);
    array_for_each (row, &input->run.profile->rows) {
        /* nsys marks points in time with OS calls of no length, which are no calls. */
        if ((kinds & KIND_BIT(row->kind)) && (row->kind != EVENT_OS_CALL || row->time.total)) {
            stats_start_sum(table, &row->time);
            stats_put_name(table, &input->run, row->type);
        }
    }
    return stats_finish_sums(table);
}

struct table *stats_kernels(const struct stats_input *input) {
    return sum_rows(input, KIND_BIT(EVENT_KERNEL), "Instances", "Name");
}

struct table *stats_copy_times(const struct stats_input *input) {
    return sum_rows(input, KINDS_COPIES, "Count", "Operation");
}

struct table *stats_os_calls(const struct stats_input *input) {
    return sum_rows(input, KIND_BIT(EVENT_OS_CALL), "Num Calls", "Name");
}

struct table *stats_gpu_work(const struct stats_input *input) {
    static const struct column rest[] = {
        {"Category", "Category", COLUMN_TEXT, 5},
        {"Operation", "Operation", COLUMN_NAME},
    };
    static const char *const categories[EVENT_KIND_COUNT] = {[EVENT_KERNEL] = "CUDA_KERNEL",
                                                             [EVENT_MEMCPY] = "MEMORY_OPER",
                                                             [EVENT_MEMSET] = "MEMORY_OPER",
                                                             [EVENT_GRAPH] = "CUDA_GRAPH"};
    struct table *table = stats_sum_table("Instances", rest, COUNT_OF(rest));
    array_for_each (row, &input->run.profile->rows) {
        if (categories[row->kind]) {
            stats_start_sum(table, &row->time);
            table_put_text(table, categories[row->kind]);
            stats_put_name(table, &input->run, row->type);
        }
    }
    return stats_finish_sums(table);
}

struct table *stats_kernel_shapes(const struct stats_input *input) {
    static const struct column rest[] = {
        {"GridXYZ", "Grid", COLUMN_PLAIN},
        {"BlockXYZ", "Block", COLUMN_PLAIN},
        {"Name", "Name", COLUMN_NAME},
    };
    struct table *table = stats_sum_table("Instances", rest, COUNT_OF(rest));
    array_for_each (row, &input->run.profile->rows) {
        for (size_t i = 0; row->kind == EVENT_KERNEL && i < row->variants.count; i++) {
            const struct variant *variant = &row->variants.items[i];
            stats_start_sum(table, &variant->time);
            stats_put_size(table, variant->grid);
            stats_put_size(table, variant->block);
            stats_put_name(table, &input->run, variant->type);
        }
    }
    return stats_finish_sums(table);
}

struct table *stats_calls(const struct stats_input *input) {
    static const struct column name = {"Name", "Name", COLUMN_NAME};
    struct table *table = stats_sum_table("Num Calls", &name, 1);
    array_for_each (row, &input->run.profile->rows) {
        for (size_t i = 0; row->kind == EVENT_API && i < row->variants.count; i++) {
            stats_start_sum(table, &row->variants.items[i].time);
            stats_put_name(table, &input->run, row->variants.items[i].type);
            if (row->variants.count > 1) /* only their versions tell them apart */
                table_show_as(table, NULL);
        }
    }
    return stats_finish_sums(table);
}

struct table *stats_ranges(const struct stats_input *input) {
    static const struct column rest[] = {
        {"Style", "Style", COLUMN_TEXT, 5},
        {"Range", "Range", COLUMN_NAME},
    };
    struct table *table = stats_sum_table("Instances", rest, COUNT_OF(rest));
    array_for_each (row, &input->run.profile->rows) {
        array_for_each (variant, &row->variants) {
            if (row->kind != EVENT_RANGE || !stats_style_name(variant->style))
                continue;
            stats_start_sum(table, &variant->time);
            table_put_text(table, stats_style_name(variant->style));
            stats_put_name(table, &input->run, variant->type);
        }
    }
    return stats_finish_sums(table);
}

static void put_region(struct table *table, const struct report_run *run,
                       const struct variant *variant, const struct map *projections) {
    const int64_t *index = map_find(projections, variant->type);
    const struct projection *projection = index ? &run->profile->projections.items[*index] : NULL;
    stats_start_sum(table, &variant->time);
    stats_put_name(table, run, variant->type);
    table_put_integer(table, projection ? projection->time.total : UNKNOWN);
    table_put_integer(table, projection ? projection->operations : UNKNOWN);
    table_put_integer(table, variant->bytes);
}

struct table *stats_openacc(const struct stats_input *input) {
    static const struct column rest[] = {
        {"Name", "Name", COLUMN_NAME},
        {"GPU Time (ns)", "On GPU", COLUMN_DURATION},
        {"GPU Ops", "GPU ops", COLUMN_COUNT, 5},
        {"Bytes (MB)", "Bytes", COLUMN_MEGABYTES, 1},
    };
    const struct profile *profile = input->run.profile;
    struct map projections = {0};
    for (size_t i = 0; i < profile->projections.count; i++)
        *map_put(&projections, profile->projections.items[i].type) = (int64_t)i;
    struct table *table = stats_sum_table("Num Calls", rest, COUNT_OF(rest));
    array_for_each (row, &profile->rows)
        array_for_each (variant, &row->variants)
            if (style_is_openacc(variant->style))
                put_region(table, &input->run, variant, &projections);
    map_free(&projections);
    return stats_finish_sums(table);
}

struct table *stats_functions(const struct stats_input *input) {
    static const struct column columns[] = {
        {"Time (%)", "Share", COLUMN_PERCENT}, {"CPU Time (ns)", "CPU time", COLUMN_DURATION},
        {"Samples", "Samples", COLUMN_COUNT},  {"Function", "Function", COLUMN_NAME},
        {"Module", "Module", COLUMN_NAME, 1},
    };
    struct table *table = table_new(columns, COUNT_OF(columns));
    array_for_each (row, &input->run.profile->rows) {
        if (row->kind != EVENT_SAMPLE)
            continue;
        table_add_row(table, (struct table_tag){0});
        table_put_real(table, 0);
        table_put_integer(table, row->time.total);
        table_put_integer(table, row->time.count);
        stats_put_name(table, &input->run, row->type);
        table_put_text(table, row->domain);
    }
    return stats_finish_sums(table);
}

struct table *stats_copy_sizes(const struct stats_input *input) {
    static const struct column columns[] = {
        {"Total (MB)", "Total", COLUMN_MEGABYTES},      {"Count", "Calls", COLUMN_COUNT},
        {"Avg (MB)", "Mean", COLUMN_MEGABYTES, 2},      {"Med (MB)", "Median", COLUMN_MEGABYTES},
        {"Min (MB)", "Min", COLUMN_MEGABYTES, 3},       {"Max (MB)", "Max", COLUMN_MEGABYTES, 1},
        {"StdDev (MB)", "StdDev", COLUMN_MEGABYTES, 4}, {"Operation", "Operation", COLUMN_NAME},
    };
    struct table *table = table_new(columns, COUNT_OF(columns));
    array_for_each (row, &input->run.profile->rows) {
        if (row->kind == EVENT_RANGE || row->bytes.count == 0)
            continue;
        table_add_row(table, (struct table_tag){0});
        table_put_integer(table, row->bytes.total);
        table_put_integer(table, row->bytes.count);
        stats_put_spread(table, &row->bytes);
        stats_put_name(table, &input->run, row->type);
    }
    table_sort(table, COUNT_OF(columns) - 1, false);
    table_sort(table, 0, true);
    return table;
}
