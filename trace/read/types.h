/* What the reader holds of the types. Internal to trace/read/. */
#ifndef TRACE_READ_TYPES_H
#define TRACE_READ_TYPES_H

#include "base/alloc.h"

NEVER_NULL struct type_cache *type_cache_new(void);
void type_cache_free(struct type_cache *cache);

#endif
