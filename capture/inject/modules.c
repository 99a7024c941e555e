#include "capture/inject/modules.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* NOLINTBEGIN(performance-no-int-to-ptr): the loader's tables hold addresses as integers. */
static struct relocations relocations_at(uintptr_t table, size_t bytes, size_t skipped) {
    size_t count = bytes / sizeof(ElfW(Rela));
    if (!table || skipped > count)
        return (struct relocations){0};
    return (struct relocations){(const ElfW(Rela) *)table + skipped, count - skipped};
}

static void read_tables(struct module *module, const ElfW(Dyn) * dynamic) {
    uintptr_t values[DT_NUM] = {0}, gnu_hash = 0, without_symbols = 0;
    for (; dynamic->d_tag != DT_NULL; dynamic++) {
        if (dynamic->d_tag > 0 && dynamic->d_tag < DT_NUM)
            values[dynamic->d_tag] = dynamic->d_un.d_ptr;
        else if (dynamic->d_tag == DT_GNU_HASH)
            gnu_hash = dynamic->d_un.d_ptr;
        else if (dynamic->d_tag == DT_RELACOUNT)
            without_symbols = dynamic->d_un.d_val;
    }
    /* glibc has made these addresses absolute, unless the section is read-only. */
    if (!values[DT_STRTAB] || values[DT_SYMTAB] < module->start || values[DT_SYMTAB] >= module->end)
        return;
    module->symbols = (const ElfW(Sym) *)values[DT_SYMTAB];
    module->names = (const char *)values[DT_STRTAB];
    module->soname = module->names + values[DT_SONAME];
    module->gnu_hash = (const uint32_t *)gnu_hash;
    module->old_hash = (const uint32_t *)values[DT_HASH];
    if (values[DT_PLTREL] == DT_RELA)
        module->relocations[0] = relocations_at(values[DT_JMPREL], values[DT_PLTRELSZ], 0);
    module->relocations[1] = relocations_at(values[DT_RELA], values[DT_RELASZ], without_symbols);
}

static struct module describe(const struct dl_phdr_info *info) {
    struct module module = {info->dlpi_name, "", info->dlpi_addr, .start = UINTPTR_MAX};
    const ElfW(Dyn) *dynamic = NULL;
    for (int i = 0; i < info->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &info->dlpi_phdr[i];
        uintptr_t start = info->dlpi_addr + segment->p_vaddr, end = start + segment->p_memsz;
        if (segment->p_type == PT_DYNAMIC) {
            dynamic = (const ElfW(Dyn) *)start;
        } else if (segment->p_type == PT_GNU_RELRO) {
            module.read_only_from = start;
            module.read_only_to = end;
        } else if (segment->p_type == PT_LOAD) {
            module.start = start < module.start ? start : module.start;
            module.end = end > module.end ? end : module.end;
        }
    }
    if (dynamic)
        read_tables(&module, dynamic);
    return module;
}

struct listing {
    struct modules modules;
    size_t capacity;
    unsigned long long loads;
};

static int add_module(struct dl_phdr_info *info, size_t size, void *context) {
    (void)size;
    struct listing *listing = context;
    struct modules *modules = &listing->modules;
    if (modules->count == listing->capacity) {
        listing->capacity = 2 * listing->capacity + 32;
        struct module *items = realloc(modules->items, listing->capacity * sizeof *items);
        if (!items) {
            modules->count = 0;
            return 1;
        }
        modules->items = items;
    }
    modules->items[modules->count++] = describe(info);
    listing->loads = info->dlpi_adds;
    return 0;
}

/* New modules join the end of the loader's list. Where some have left again, a few old ones are
 * taken for new. */
struct modules modules_list(unsigned long long *loads) {
    struct listing listing = {0};
    if (dl_iterate_phdr(add_module, &listing) != 0)
        return listing.modules;
    unsigned long long added = listing.loads - *loads;
    listing.modules.first_new = added < listing.modules.count ? listing.modules.count - added : 0;
    *loads = listing.loads;
    return listing.modules;
}

static uintptr_t address_if_named(const struct module *module, uint32_t index, const char *name) {
    const ElfW(Sym) *symbol = &module->symbols[index];
    bool is_it = symbol->st_shndx != SHN_UNDEF && ELF64_ST_TYPE(symbol->st_info) != STT_GNU_IFUNC &&
                 strcmp(module->names + symbol->st_name, name) == 0;
    return is_it ? module->bias + symbol->st_value : 0;
}

/* Four words, a Bloom filter, the buckets, and a hash for each symbol from `first` on, whose lowest
 * bit ends a chain. */
static uintptr_t find_by_gnu_hash(const struct module *module, const char *name) {
    const uint32_t *table = module->gnu_hash;
    uint32_t bucket_count = table[0], first = table[1], hash = 5381;
    const uint32_t *buckets = table + 4 + table[2] * (sizeof(ElfW(Addr)) / sizeof *table);
    for (const char *next = name; *next; next++)
        hash = hash * 33 + (unsigned char)*next;
    for (uint32_t index = bucket_count ? buckets[hash % bucket_count] : 0; index; index++) {
        uint32_t other = buckets[bucket_count + index - first];
        uintptr_t address = (other | 1) == (hash | 1) ? address_if_named(module, index, name) : 0;
        if (address || (other & 1))
            return address;
    }
    return 0;
}

/* Two words, the buckets, and for each symbol the next of its chain. */
static uintptr_t find_by_old_hash(const struct module *module, const char *name) {
    uint32_t bucket_count = module->old_hash[0], hash = 0;
    const uint32_t *buckets = module->old_hash + 2;
    for (const char *next = name; *next; next++) {
        hash = (hash << 4) + (unsigned char)*next;
        hash = (hash ^ (hash >> 24 & 0xf0)) & 0x0fffffff;
    }
    uintptr_t address = 0;
    for (uint32_t index = bucket_count ? buckets[hash % bucket_count] : 0; index && !address;
         index = buckets[bucket_count + index])
        address = address_if_named(module, index, name);
    return address;
}

uintptr_t module_definition(const struct module *module, const char *name) {
    if (module->gnu_hash)
        return find_by_gnu_hash(module, name);
    return module->old_hash ? find_by_old_hash(module, name) : 0;
}

static bool is_import_slot(const ElfW(Rela) * relocation) {
    uint64_t type = ELF64_R_TYPE(relocation->r_info);
#if defined(__x86_64__)
    return type == R_X86_64_JUMP_SLOT || type == R_X86_64_GLOB_DAT;
#elif defined(__aarch64__)
    return type == R_AARCH64_JUMP_SLOT || type == R_AARCH64_GLOB_DAT;
#else
    (void)type;
    return false;
#endif
}

void module_visit_imports(const struct module *module,
                          void (*visit)(const struct import *import, void *context),
                          void *context) {
    for (const struct relocations *table = module->relocations; table < module->relocations + 2;
         table++) {
        for (size_t i = 0; i < table->count; i++) {
            if (!is_import_slot(&table->items[i]))
                continue;
            const ElfW(Sym) *symbol = &module->symbols[ELF64_R_SYM(table->items[i].r_info)];
            visit(&(struct import){module, module->names + symbol->st_name, symbol,
                                   (uintptr_t *)(module->bias + table->items[i].r_offset)},
                  context);
        }
    }
}

/* Such a slot leads to a stub of its own module. */
bool import_is_unbound(const struct import *import) {
    const struct module *module = import->module;
    uintptr_t address = *import->slot;
    return address >= module->start && address < module->end &&
           address != module->bias + import->symbol->st_value;
}

void import_redirect(const struct import *import, uintptr_t function) {
    uintptr_t page_size = (uintptr_t)sysconf(_SC_PAGESIZE);
    uintptr_t page = (uintptr_t)import->slot & ~(page_size - 1);
    bool is_read_only = page >= (import->module->read_only_from & ~(page_size - 1)) &&
                        page < (import->module->read_only_to & ~(page_size - 1));
    if (is_read_only && mprotect((void *)page, page_size, PROT_READ | PROT_WRITE) != 0)
        return;
    __atomic_store_n(import->slot, function, __ATOMIC_RELEASE);
    if (is_read_only)
        mprotect((void *)page, page_size, PROT_READ);
}
/* NOLINTEND(performance-no-int-to-ptr) */

uintptr_t modules_first_definition(const struct modules *modules, const char *name) {
    uintptr_t address = 0;
    for (size_t i = 0; i < modules->count && !address; i++)
        address = module_definition(&modules->items[i], name);
    return address;
}
