#include "importers/spool/stacks.h"

#include "base/demangle.h"
#include "base/file.h"
#include "base/units.h"
#include "config.h"
#include "importers/common/checked.h"
#include "importers/common/elf_functions.h"
#include "importers/common/native_stack.h"
#include "importers/common/source_lines.h"
#include "importers/spool/ids.h"

#include <sys/stat.h>

enum {
    MOST_OPEN_MODULES = 128 /* each holds a descriptor for its lines */
};

/* An executable or library, as some process had it loaded. */
struct code_module {
    const char *path;
    int64_t build_id, seen_ns;
    bool is_program, is_read, is_missing;
    struct elf_functions *functions; /* NULL if the file is not the one that was loaded */
    struct source_lines *lines;
    struct map place_of_address; /* plus 1 */
    ARRAY(struct source_places) places;
};

struct known_stack {
    struct native_stack native;
    bool is_cut;
};

struct spool_modules {
    struct interner keys;
    ARRAY(struct code_module) list; /* by that key's id, less 1 */
    int open_count;
};

struct spool_stacks {
    struct spool_modules *modules, *own_modules; /* the second is NULL where they are a stretch's */
    struct map missing_modules;                  /* by place: those that a note has named */
    ARRAY(struct known_stack) known;
    int64_t cut_count; /* of events */
    bool has_python, has_program_frames, has_program_lines;
};

static void take_module(struct spool *spool, const struct spool_item *item) {
    const struct spool_record *record = &item->record;
    struct spool_modules *modules = spool->stacks->modules;
    if (!record->text[0])
        return;
    int64_t key[] = {item->text_id[0], record->module.build_id};
    bool is_new = false;
    uint32_t id = intern(&modules->keys, key, sizeof key, &is_new);
    if (is_new)
        array_push(&modules->list,
                   (struct code_module){record->text[0], record->module.build_id, record->time_ns});
    modules->list.items[id - 1].is_program |= record->module.is_program != 0;
    *map_put(&spool->source->module_ids, record->module.id) = id;
}

/* A file with no build id must not have changed since it was seen. */
static struct elf_functions *read_if_same(const struct code_module *module) {
    struct stat status;
    if (stat(module->path, &status) != 0 || !S_ISREG(status.st_mode))
        return NULL;
    if (!module->build_id) {
        int64_t changed_ns = checked_add(checked_multiply(status.st_mtim.tv_sec, 1000000000),
                                         status.st_mtim.tv_nsec);
        return changed_ns <= module->seen_ns ? elf_functions_read(module->path) : NULL;
    }
    struct elf_functions *functions = elf_functions_read(module->path);
    const struct buffer *id = elf_functions_build_id(functions);
    if ((int64_t)spool_checksum(id->data, id->size) == module->build_id)
        return functions;
    elf_functions_free(functions);
    return NULL;
}

static void read_module(struct spool_modules *modules, struct code_module *module) {
    module->is_read = true;
    if (*module->path != '/' || !HAVE_ELFUTILS)
        return;
    module->functions = read_if_same(module);
    module->is_missing = !module->functions;
    if (module->functions && modules->open_count < MOST_OPEN_MODULES)
        module->lines = source_lines_open(module->path);
    modules->open_count += module->lines != NULL;
}

static void note_missing(struct spool *spool, const struct code_module *module) {
    struct spool_stacks *stacks = spool->stacks;
    if ((*map_put(&stacks->missing_modules, module - stacks->modules->list.items))++ == 0)
        writer_note(spool->writer, module->is_program ? NOTE_WARNING : NOTE_INFO,
                    "call stacks lack the functions and lines of %s, as that file is gone or has "
                    "changed since it ran",
                    path_name(module->path));
}

/* Without the suffix of a compiler's copy, such as ".constprop.0". NULL if it has no symbol. */
static char *symbol_at(const struct code_module *module, uint64_t address) {
    const char *symbol = module->functions ? elf_functions_at(module->functions, address) : NULL;
    if (!symbol)
        return NULL;
    char *whole = xstrndup(symbol, 1 + strcspn(symbol + 1, "."));
    char *name = demangle(whole);
    free(whole);
    return name;
}

/* Never empty. Each address is resolved once. */
static struct source_places places_at(struct spool *spool, struct code_module *module,
                                      int64_t address) {
    if (!module->is_read)
        read_module(spool->stacks->modules, module);
    if (module->is_missing)
        note_missing(spool, module);
    int64_t *place = map_put(&module->place_of_address, address);
    if (!*place) {
        struct source_places places = source_lines_find(module->lines, (uint64_t)address);
        if (places.count == 0)
            array_push(&places, (struct source_place){NULL, NULL, UNKNOWN});
        char *symbol = symbol_at(module, (uint64_t)address), **name = &places.items[0].function;
        bool symbol_says_more = symbol && (!*name || (strchr(symbol, '(') && !strchr(*name, '(')));
        free(symbol_says_more ? *name : symbol);
        *name = symbol_says_more ? symbol : *name;
        array_push(&module->places, places);
        *place = (int64_t)module->places.count;
    }
    return module->places.items[*place - 1];
}

static void push_native(struct spool *spool, struct native_stack *stack,
                        const struct spool_record *record) {
    struct spool_stacks *stacks = spool->stacks;
    const int64_t *id = map_find(&spool->source->module_ids, record->frame.module);
    struct code_module *module = id ? &stacks->modules->list.items[*id - 1] : NULL;
    struct frame frame = {.kind = FRAME_NATIVE, .line = UNKNOWN};
    frame.module = module ? module->path : NULL;
    if (!module || stack->is_closed ||
        (!stack->keeps_all && native_module_is_cudas(frame.module))) {
        native_stack_push(stack, spool->writer, frame);
        return;
    }
    struct source_places places = places_at(spool, module, record->frame.place);
    array_for_each (place, &places) {
        frame.function = place->function;
        frame.file = place->file;
        frame.line = place->line;
        native_stack_push(stack, spool->writer, frame);
    }
    stacks->has_program_frames |= module->is_program && module->functions;
    stacks->has_program_lines |= module->is_program && frame.line != UNKNOWN;
}

static struct known_stack unread_stack(struct spool *spool) {
    struct frame frame = frame_unread();
    return (struct known_stack){{writer_frame(spool->writer, &frame)}, .is_cut = true};
}

/* A caller that is not known was in a record that was lost. */
static struct known_stack caller_of(struct spool *spool, const struct spool_record *record) {
    const int64_t *place = map_find(&spool->source->stack_places, record->frame.caller);
    if (place)
        return spool->stacks->known.items[*place];
    return record->frame.caller ? unread_stack(spool) : (struct known_stack){0};
}

static void take_frame(struct spool *spool, const struct spool_record *record) {
    struct known_stack stack = caller_of(spool, record);
    stack.native.keeps_all = spool->source->is_recorder;
    if (record->frame.kind == SPOOL_NATIVE_FRAME) {
        push_native(spool, &stack.native, record);
    } else if (record->frame.kind == SPOOL_PYTHON_FRAME) {
        struct frame frame = frame_of(stack.native.top, FRAME_PYTHON, record->text[0]);
        frame.file = record->text[1];
        frame.line = record->frame.place > 0 ? record->frame.place : UNKNOWN;
        stack.native.top = writer_frame(spool->writer, &frame);
        spool->stacks->has_python = true;
    } else {
        stack = unread_stack(spool);
    }
    *map_put(&spool->source->stack_places, record->frame.id) = (int64_t)spool->stacks->known.count;
    array_push(&spool->stacks->known, stack);
}

static void take_code(struct spool *spool, const struct spool_record *record) {
    uint32_t stack = spool_stack(spool, record->call.stack), process = spool->source->process;
    if (!stack)
        return;
    uint32_t thread = spool_thread(spool, process, record->call.tid)->id;
    spool_add_clipped(
        spool, (struct new_event){.lane = spool_host_lane(spool, LANE_CODE, process, thread, NULL),
                                  .type = spool_type(spool, EVENT_CODE, STYLE_NONE, "[Python]", 0),
                                  .start_ns = record->time_ns,
                                  .end_ns = spool_end_of(record->time_ns, record->call.duration_ns),
                                  .value = UNKNOWN,
                                  .stack = stack});
}

static struct spool_stacks *stacks_new(const struct spool_stretch *stretch) {
    struct spool_stacks *stacks = xcalloc(1, sizeof *stacks);
    stacks->own_modules = stretch ? NULL : spool_modules_new();
    stacks->modules = stretch ? stretch->modules : stacks->own_modules;
    return stacks;
}

void spool_take_stack(struct spool *spool, const struct spool_item *item) {
    if (!spool->stacks)
        spool->stacks = stacks_new(spool->stretch);
    if (item->record.kind == SPOOL_MODULE)
        take_module(spool, item);
    else if (item->record.kind == SPOOL_FRAME && item->record.frame.id)
        take_frame(spool, &item->record);
    else if (item->record.kind == SPOOL_CODE)
        take_code(spool, &item->record);
}

uint32_t spool_stack(struct spool *spool, int64_t id) {
    const int64_t *place = id ? map_find(&spool->source->stack_places, id) : NULL;
    if (!place)
        return 0;
    const struct known_stack *stack = &spool->stacks->known.items[*place];
    spool->stacks->cut_count += stack->is_cut;
    return stack->native.top;
}

void spool_finish_stacks(struct spool *spool) {
    const struct spool_stacks *stacks = spool->stacks;
    if (!stacks)
        return;
    if (stacks->cut_count)
        writer_note(spool->writer, NOTE_INFO,
                    "call stacks that could not be read to their outermost frame: %s",
                    units_count(stacks->cut_count).text);
    if (stacks->has_program_frames && !stacks->has_program_lines && !stacks->has_python)
        writer_note(spool->writer, NOTE_INFO, "call stacks name only functions; %s",
                    HAVE_LIBDW ? "compile the program with -g to add its lines"
                               : "for lines, build cuview again with libdw");
}

struct spool_modules *spool_modules_new(void) {
    return xcalloc(1, sizeof(struct spool_modules));
}

void spool_modules_free(struct spool_modules *modules) {
    if (!modules)
        return;
    array_for_each (module, &modules->list) {
        elf_functions_free(module->functions);
        source_lines_close(module->lines);
        map_free(&module->place_of_address);
        array_for_each (places, &module->places)
            source_places_free(places);
        array_free(&module->places);
    }
    array_free(&modules->list);
    interner_free(&modules->keys);
    free(modules);
}

void spool_stacks_free(struct spool_stacks *stacks) {
    if (!stacks)
        return;
    spool_modules_free(stacks->own_modules);
    map_free(&stacks->missing_modules);
    array_free(&stacks->known);
    free(stacks);
}
