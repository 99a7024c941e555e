/* Reads the dynamic symbols of the program and its libraries, and redirects their import slots. It
 * asks the loader for nothing but its list, so it is safe while libraries are being initialised. */
#ifndef CAPTURE_INJECT_MODULES_H
#define CAPTURE_INJECT_MODULES_H

#include <link.h>
#include <stdbool.h>

/* Its pointers hold while it is loaded. */
struct module {
    const char *path;   /* empty for the program itself */
    const char *soname; /* or empty */
    uintptr_t bias, start, end;
    uintptr_t read_only_from, read_only_to;
    const ElfW(Sym) * symbols; /* NULL if its tables cannot be read */
    const char *names;
    const uint32_t *gnu_hash, *old_hash; /* either may be NULL */
    struct relocations {
        const ElfW(Rela) * items;
        size_t count;
    } relocations[2];
};

struct modules {
    struct module *items; /* in the order of loading. The caller frees it */
    size_t count;
    size_t first_new;
};

/* `loads` is the loader's count of loads at the last call, or 0, and is brought up to date. The
 * list is empty if memory is short. */
struct modules modules_list(unsigned long long *loads);
/* The address of a function or variable that the module itself defines, or 0. */
uintptr_t module_definition(const struct module *module, const char *name);
uintptr_t modules_first_definition(const struct modules *modules, const char *name);

/* Where a module keeps the address of a function that it calls. */
struct import {
    const struct module *module;
    const char *name;
    const ElfW(Sym) * symbol;
    uintptr_t *slot;
};

void module_visit_imports(const struct module *module,
                          void (*visit)(const struct import *import, void *context), void *context);
/* Whether the loader has put off finding the function until its first call. */
bool import_is_unbound(const struct import *import);
void import_redirect(const struct import *import, uintptr_t function);

#endif
