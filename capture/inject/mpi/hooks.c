/* Redirects the import slots of MPI's functions to cuview, in every module of the process. The
 * Fortran bindings call the C functions, by either name, and so need nothing of their own. */
#include "capture/inject/modules.h"
#include "capture/inject/mpi/intercept.h"
#include "capture/inject/session.h"

#include <dlfcn.h>
#include <stdlib.h>

enum {
    PROFILING_NAME = 1, /* PMPI_ */
    LARGE_COUNTS = 2,   /* _c */
    NAMES_EACH = 4,
};

#define NUMBER(name, kind, signature) FUNCTION_##name,
enum {
    MPI_FUNCTIONS(NUMBER) FUNCTION_COUNT
};

static struct mpi_function functions[FUNCTION_COUNT][NAMES_EACH];

/* Words beyond a function's own arguments are whatever the registers and the caller's frame hold,
 * and are passed on unread. */
#define HOOK(name, variant)                                                                        \
    static int hook_##name##_##variant(word a, word b, word c, word d, word e, word f, word g,     \
                                       word h, word i, word j, word k, word l, word m) {           \
        word arguments[MOST_ARGUMENTS] = {a, b, c, d, e, f, g, h, i, j, k, l, m};                  \
        return mpi_intercept(&functions[FUNCTION_##name][variant], arguments);                     \
    }
#define HOOKS(name, kind, signature) HOOK(name, 0) HOOK(name, 1) HOOK(name, 2) HOOK(name, 3)
MPI_FUNCTIONS(HOOKS)

#define ROW(name, kind, signature)                                                                 \
    {"MPI_" #name,                                                                                 \
     kind,                                                                                         \
     signature,                                                                                    \
     {hook_##name##_0, hook_##name##_1, hook_##name##_2, hook_##name##_3}},
static const struct row {
    const char *name;
    enum call_kind kind;
    const char *signature;
    mpi_any_fn *hooks[NAMES_EACH];
} rows[FUNCTION_COUNT] = {MPI_FUNCTIONS(ROW)};

static const struct row *find_row(const char *symbol, int *variant) {
    *variant = *symbol == 'P' ? PROFILING_NAME : 0;
    const char *name = *symbol == 'P' ? symbol + 1 : symbol;
    if (strncmp(name, "MPI_", strlen("MPI_")) != 0)
        return NULL;
    size_t length = strlen(name);
    if (strcmp(name + length - strlen("_c"), "_c") == 0) {
        *variant |= LARGE_COUNTS;
        length -= strlen("_c");
    }
    for (const struct row *row = rows; row < rows + FUNCTION_COUNT; row++)
        if (strncmp(row->name, name, length) == 0 && !row->name[length])
            return row;
    return NULL;
}

static void prepare(const struct row *row, int variant, uintptr_t target) {
    struct mpi_function *function = &functions[row - rows][variant];
    if (function->target == target) /* other threads may be using it */
        return;
    *function = (struct mpi_function){row->name, row->kind, variant & LARGE_COUNTS, target};
    for (int i = 0; row->signature[i]; i++)
        function->places[(int)row->signature[i]] = (unsigned char)(i + 1);
}

struct survey {
    struct modules modules;
    const struct module *library; /* the first MPI */
    int library_count;
};

/* Whether the loader would bind a slot to this definition, which is the first of the name. Another
 * MPI, a tool or a library of stubs may be visible to only some modules. */
static bool is_only_choice(const struct survey *survey, const char *name, uintptr_t target) {
    if (survey->library_count > 1)
        return false;
    if (target == module_definition(survey->library, name))
        return true;
    bool is_global = (uintptr_t)dlsym(RTLD_DEFAULT, name) == target;
    dlerror(); /* which would otherwise report a failure here to the program */
    return is_global;
}

/* The first definition is that of a site's own tool, where there is one. */
static void hook_import(const struct import *import, void *context) {
    const struct survey *survey = context;
    int variant = 0;
    const struct row *row = find_row(import->name, &variant);
    uintptr_t target = row ? modules_first_definition(&survey->modules, import->name) : 0;
    if (!target || (*import->slot != target &&
                    !(import_is_unbound(import) && is_only_choice(survey, import->name, target))))
        return;
    prepare(row, variant, target);
    import_redirect(import, (uintptr_t)row->hooks[variant]);
}

EXPORTED mpi_attach_fn cuview_attach_mpi;

void cuview_attach_mpi(void) {
    static unsigned long long loads;
    struct survey survey = {modules_list(&loads)};
    const struct modules *modules = &survey.modules;
    for (size_t i = modules->count; modules->first_new < modules->count && i-- > 0;) {
        if (module_definition(&modules->items[i], MPI_LIBRARY_SYMBOL)) {
            survey.library = &modules->items[i];
            survey.library_count++;
        }
    }
    for (size_t i = modules->first_new; survey.library && i < modules->count; i++)
        module_visit_imports(&modules->items[i], hook_import, &survey);
    free(modules->items);
}
