/* The short name and the colour of each type. Shortening compares all kernels' names, so for runs
 * with very many a worker does it, and until then their events are grey. */
#include "tui/model/labels.h"

#include "analysis/names/kernel_classes.h"

#include <string.h>

enum {
    MOST_TYPES_AT_ONCE = 4096,
    MOST_SURVEYED = 512,    /* kernels' names, for communication that is not NCCL's */
    MOST_CLASSIFIED = 4096, /* kernels' names; any more have no class */
    MOST_OWN_COLOURS = 10,  /* with more kernels than this, those of a class share a colour */
};

/* There may be millions, so it is small. */
struct label {
    uint64_t colour_key;
    uint32_t text;   /* in the book's text; 0 until it is made */
    uint32_t family; /* the same: "step #", or else the text */
    uint8_t kind, class, texture;
    bool may_block;
};

struct label_book {
    struct label *labels[SIDE_COUNT]; /* by type */
    struct interner text;
    struct map classes; /* by a kernel's text */
    bool has_many_kernels;
    bool has_communication; /* on a GPU */
};

struct labels_task {
    struct task task;
    struct label_book *book;
};

/* PyTorch numbers the instances of a module: "Block_3" is of "Block_#". */
static uint32_t family_of(struct label_book *book, const char *name) {
    const char *number = strrchr(name, '_');
    if (!number || !number[1] || number[1 + strspn(number + 1, "0123456789")])
        return intern_text(&book->text, name);
    char *family = xasprintf("%.*s_#", (int)(number - name), name);
    uint32_t id = intern_text(&book->text, family);
    free(family);
    return id;
}

static enum texture texture_of(const struct event_type *type, enum kernel_class class) {
    if (class == KERNEL_COMMUNICATION || type_is_communication(type))
        return TEXTURE_COMMUNICATION;
    bool waits = type->kind == EVENT_API && call_waits(call_class_of(type->name));
    return waits || type->kind == EVENT_WAIT ? TEXTURE_WAITING : TEXTURE_SOLID;
}

static uint32_t family_of_range(struct label_book *book, const struct event_type *type,
                                const char *text) {
    char *canonical = name_canonical(type);
    uint32_t family = family_of(book, strcmp(canonical, type->name) != 0 ? canonical : text);
    free(canonical);
    return family;
}

static enum kernel_class class_of(struct label_book *book, const struct event_type *type,
                                  uint32_t text) {
    if (!map_find(&book->classes, text) && book->classes.count < MOST_CLASSIFIED) {
        char *canonical = name_canonical(type);
        *map_put(&book->classes, text) = kernel_class_of(canonical);
        free(canonical);
    }
    const int64_t *class = map_find(&book->classes, text);
    return class ? (enum kernel_class) * class : KERNEL_OTHER;
}

/* A kernel's short name is the same in both runs even where two tools spell it differently. */
static struct label make_label(struct label_book *book, struct trace *trace, struct names *names,
                               int side, uint32_t id) {
    const char *text = names_short(names, (size_t)side, id);
    struct event_type type = *trace_type_peek(trace, id);
    if (type.kind == EVENT_PROJECTION)
        type.kind = EVENT_RANGE;
    bool is_kernel = type.kind == EVENT_KERNEL;
    uint32_t kept = intern_text(&book->text, text);
    enum kernel_class class = is_kernel ? class_of(book, &type, kept) : KERNEL_OTHER;
    struct label label = {
        .colour_key = is_kernel ? hash_bytes(text, strlen(text)) : name_key(&type),
        .text = kept,
        .family = type.kind == EVENT_RANGE ? family_of_range(book, &type, text) : kept,
        .kind = (uint8_t)type.kind,
        .may_block = type.kind == EVENT_API && call_class_of(type.name) == CALL_ASYNC_COPY,
        .class = (uint8_t) class,
        .texture = (uint8_t)texture_of(&type, class)};
    const char *family = interner_key(&book->text, label.family);
    if (type.kind == EVENT_RANGE && text_ends_with(family, "_#"))
        label.colour_key = hash_bytes(family, strlen(family));
    return label;
}

static void survey_kernels(struct label_book *book, struct trace *trace) {
    struct map names = {0}; /* types with one name share its pointer */
    for (uint32_t id = 1; id <= trace_counts(trace)->types; id++) {
        const struct event_type *type = trace_type_outline(trace, id);
        if (type->kind != EVENT_KERNEL)
            continue;
        bool is_new =
            names.count < MOST_SURVEYED && ++*map_put(&names, (int64_t)(intptr_t)type->name) == 1;
        if (!book->has_communication && (is_new || names.count == MOST_SURVEYED))
            book->has_communication = texture_of(type, is_new ? kernel_class_of(type->name)
                                                              : KERNEL_OTHER) != TEXTURE_SOLID;
    }
    book->has_many_kernels |= names.count > MOST_OWN_COLOURS;
    map_free(&names);
}

static bool has_many_types(const struct viewer *viewer) {
    uint32_t count = 0;
    for (int side = 0; side < viewer->run_count; side++)
        count += trace_counts(viewer->runs[side].trace)->types;
    return count > MOST_TYPES_AT_ONCE;
}

static struct label_book *new_book(struct trace *const *traces, int count) {
    struct label_book *book = xcalloc(1, sizeof *book);
    for (int side = 0; side < count; side++) {
        book->labels[side] = xcalloc(trace_counts(traces[side])->types + 1, sizeof(struct label));
        survey_kernels(book, traces[side]);
    }
    return book;
}

static void free_book(struct label_book *book) {
    if (!book)
        return;
    for (int side = 0; side < SIDE_COUNT; side++)
        free(book->labels[side]);
    interner_free(&book->text);
    map_free(&book->classes);
    free(book);
}

static void run_labels(struct task *task, struct workspace *workspace) {
    struct label_book *book = new_book(workspace->traces, workspace->run_count);
    ((struct labels_task *)task)->book = book;
    for (int side = 0; side < workspace->run_count; side++) {
        uint32_t count = trace_counts(workspace->traces[side])->types;
        for (uint32_t id = 1; id <= count; id++) {
            if (id % 1024 == 0 &&
                !progress_step(workspace->progress, "names", id, count, &task->error))
                return;
            book->labels[side][id] =
                make_label(book, workspace->traces[side], workspace->names, side, id);
        }
    }
}

static void finish_labels(struct task *task, struct viewer *viewer) {
    struct labels_task *work = (struct labels_task *)task;
    viewer->labels = work->book;
    work->book = NULL;
    viewer->panel.is_stale = true;
}

static void clean_labels(struct task *task) {
    free_book(((struct labels_task *)task)->book);
}

void labels_open(struct viewer *viewer, struct trace *const *traces) {
    if (has_many_types(viewer))
        return;
    viewer->names = names_new(traces, (size_t)viewer->run_count);
    viewer->labels = new_book(traces, viewer->run_count);
}

void labels_start(struct viewer *viewer) {
    if (viewer->labels || workers_pending(viewer->workers, TASK_LABELS, NULL))
        return;
    struct labels_task *work = xcalloc(1, sizeof *work);
    work->task =
        (struct task){TASK_LABELS, "Reading names", run_labels, finish_labels, clean_labels};
    workers_start(viewer->workers, &work->task);
}

void labels_close(struct viewer *viewer) {
    free_book(viewer->labels);
    names_free(viewer->names);
    viewer->labels = NULL;
    viewer->names = NULL;
}

static const struct label *label_of(struct viewer *viewer, int side, uint32_t type) {
    struct label *label = &viewer->labels->labels[side][type];
    if (!label->text && viewer->names)
        *label = make_label(viewer->labels, viewer->runs[side].trace, viewer->names, side, type);
    return label;
}

const char *labels_text(struct viewer *viewer, int side, uint32_t type) {
    return viewer->labels ? interner_key(&viewer->labels->text, label_of(viewer, side, type)->text)
                          : trace_type(viewer->runs[side].trace, type)->name;
}

struct type_appearance labels_appearance(struct viewer *viewer, int side, uint32_t type) {
    struct appearance *appearance = &viewer->appearance;
    if (!viewer->labels)
        return (struct type_appearance){"", appearance_style(appearance, ROLE_FAINT).fore};
    const struct label *label = label_of(viewer, side, type);
    struct type_appearance seen = {interner_key(&viewer->labels->text, label->text),
                                   .group = interner_key(&viewer->labels->text, label->family),
                                   .kind = label->kind, .texture = label->texture,
                                   .may_block = label->may_block};
    if (label->texture != TEXTURE_SOLID) {
        enum role role = label->texture == TEXTURE_WAITING ? ROLE_WAITING : ROLE_COMMUNICATION;
        seen.colour = appearance_style(appearance, role).fore;
    } else if (label->class != KERNEL_OTHER && viewer->labels->has_many_kernels) {
        seen.group = kernel_class_label(label->class);
        seen.colour = appearance_class_colour(appearance, label->class);
    } else {
        seen.colour = appearance_colour(appearance, label->kind, label->colour_key);
    }
    return seen;
}

int labels_colour(struct viewer *viewer, int side, uint32_t type) {
    return labels_appearance(viewer, side, type).colour;
}

bool labels_have_communication(const struct viewer *viewer) {
    return viewer->labels && viewer->labels->has_communication;
}
