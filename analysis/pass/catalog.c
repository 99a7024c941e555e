#include "analysis/pass/catalog.h"

#include "base/text.h"

struct catalog *catalog_new(struct trace *trace, struct profile *profile,
                            struct resolved_scope *resolved, struct names *names) {
    struct catalog *catalog = xmalloc(sizeof *catalog);
    *catalog = (struct catalog){
        .trace = trace,
        .profile = profile,
        .resolved = resolved,
        .names = names,
        .types = xcalloc((size_t)trace_counts(trace)->types + 1, sizeof(struct type_facts *))};
    return catalog;
}

void catalog_free(struct catalog *catalog) {
    interner_free(&catalog->row_ids);
    interner_free(&catalog->variant_ids);
    array_for_each (row, &catalog->rows)
        array_free(&row->folded_types);
    array_for_each (facts, &catalog->all_facts)
        free(*facts);
    array_free(&catalog->all_facts);
    map_free(&catalog->facts_by_outline);
    array_free(&catalog->rows);
    array_free(&catalog->variants);
    free(catalog->types);
    free(catalog);
}

static bool has_row(enum event_kind kind) {
    return event_is_gpu_work(kind) || kind == EVENT_API || kind == EVENT_RANGE ||
           kind == EVENT_OS_CALL || kind == EVENT_SAMPLE || kind == EVENT_OVERHEAD ||
           kind == EVENT_PAGE_FAULT;
}

/* Kernels go by the source's own spelling, as in its reports. */
static uint32_t find_row(struct catalog *catalog, uint32_t id) {
    bool is_selected = scope_has_type(catalog->resolved, id);
    const struct event_type *type = trace_type_peek(catalog->trace, id);
    const uint64_t identity[] = {
        type->kind,
        type->kind == EVENT_KERNEL ? (uint64_t)(uintptr_t)type->name : name_key(type),
        is_selected,
    };
    bool added = false;
    uint32_t index = intern(&catalog->row_ids, identity, sizeof identity, &added) - 1;
    if (added) {
        char *name = name_canonical(type);
        array_push(&catalog->rows,
                   (struct catalog_row){.type = id,
                                        .name = profile_text(catalog->profile, name),
                                        .keys = name_keys_of(type),
                                        .communicates = type->kind == EVENT_KERNEL &&
                                                        type_is_communication(type)});
        free(name);
    }
    return index;
}

static uint32_t find_variant(struct catalog *catalog, uint32_t row, uint32_t id,
                             const struct event_type *type, bool is_folded) {
    const int64_t *grid = type->shape.grid;
    const int64_t *block = type->shape.block;
    const int64_t identity[] = {row,
                                is_folded ? 0 : (int64_t)(intptr_t)type->name,
                                type->style,
                                grid[0],
                                grid[1],
                                grid[2],
                                block[0],
                                block[1],
                                block[2],
                                type->source_memory,
                                type->dest_memory};
    bool added = false;
    uint32_t index = intern(&catalog->variant_ids, identity, sizeof identity, &added) - 1;
    if (added) {
        array_push(&catalog->variants, (struct catalog_variant){id, row, is_folded});
        catalog->range_variants += type->kind == EVENT_RANGE;
        catalog->rows.items[row].variant_count++;
    }
    return index;
}

static struct type_facts *new_facts(struct catalog *catalog, const struct event_type *type) {
    struct type_facts *facts = xmalloc(sizeof *facts);
    *facts =
        (struct type_facts){.type = type,
                            .kind = type->kind,
                            .has_row = has_row(type->kind),
                            .is_framework_step = text_starts_with(type->name, "ProfilerStep#")};
    catalog->has_openacc |= style_is_openacc(type->style);
    if (type->kind == EVENT_API)
        facts->call_class = call_class_of(type->name);
    if (type->kind == EVENT_OVERHEAD)
        facts->overhead_class = overhead_class_of(type->name);
    array_push(&catalog->all_facts, facts);
    return facts;
}

static const struct type_facts *facts_without_row(struct catalog *catalog,
                                                  const struct event_type *outline) {
    int64_t *place = map_put(&catalog->facts_by_outline, (int64_t)(intptr_t)outline);
    if (!*place) {
        new_facts(catalog, outline);
        *place = (int64_t)catalog->all_facts.count;
    }
    return catalog->all_facts.items[*place - 1];
}

static const struct type_facts *facts_in_row(struct catalog *catalog, uint32_t row, uint32_t id,
                                             uint32_t variant) {
    struct type_facts *facts = new_facts(catalog, trace_type(catalog->trace, id));
    facts->row = row;
    facts->variant = variant;
    facts->is_communication = facts->kind == EVENT_KERNEL ? catalog->rows.items[row].communicates
                                                          : type_is_communication(facts->type);
    return facts;
}

/* A row of one variant goes by that one's name, so it keeps two. The reports of MPI and OpenACC
 * list variants, and their names are few. */
static bool should_fold(const struct catalog *catalog, uint32_t row,
                        const struct event_type *type) {
    return type->kind == EVENT_RANGE && !catalog->lists_every_range &&
           catalog->range_variants >= MOST_RANGE_VARIANTS &&
           catalog->rows.items[row].variant_count >= 2 && type->style != RANGE_MPI &&
           !style_is_openacc(type->style);
}

static const struct type_facts *folded_facts(struct catalog *catalog, uint32_t row, uint32_t id,
                                             const struct event_type *outline) {
    array_push(&catalog->rows.items[row].folded_types, id);
    uint32_t index = find_variant(catalog, row, id, outline, true);
    struct catalog_variant *variant = &catalog->variants.items[index];
    if (!variant->facts)
        variant->facts = facts_in_row(catalog, row, id, index);
    return variant->facts;
}

static const struct type_facts *find_facts(struct catalog *catalog, uint32_t id) {
    const struct event_type *outline = trace_type_outline(catalog->trace, id);
    if (!has_row(outline->kind))
        return facts_without_row(catalog, outline);
    uint32_t row = find_row(catalog, id);
    if (should_fold(catalog, row, outline))
        return folded_facts(catalog, row, id, outline);
    const struct event_type *type = trace_type(catalog->trace, id);
    return facts_in_row(catalog, row, id, find_variant(catalog, row, id, type, false));
}

const struct type_facts *catalog_facts(struct catalog *catalog, uint32_t type) {
    if (!catalog->types[type])
        catalog->types[type] = find_facts(catalog, type);
    return catalog->types[type];
}

const char *catalog_short_name(struct catalog *catalog, uint32_t row) {
    const struct catalog_row *of = &catalog->rows.items[row];
    const struct event_type *type = trace_type(catalog->trace, of->type);
    const struct row named = {
        .kind = type->kind,
        .type = of->type,
        .name = type->kind == EVENT_RANGE && of->variant_count == 1 ? type->name : of->name,
        .domain = type->domain,
        .location = type->location};
    return profile_text(catalog->profile, names_of_row(catalog->names, 0, &named));
}
