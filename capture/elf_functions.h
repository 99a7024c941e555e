/* The functions of an executable or library, by their place in its file. */
#ifndef CAPTURE_ELF_FUNCTIONS_H
#define CAPTURE_ELF_FUNCTIONS_H

#include "base/alloc.h"

#include <stdint.h>

/* It is empty where the file cannot be read, and in a build without elfutils. */
NEVER_NULL struct elf_functions *elf_functions_read(const char *path);
const char *elf_functions_find(const struct elf_functions *functions,
                               uint64_t offset); /* or NULL */
void elf_functions_free(struct elf_functions *functions);

#endif
