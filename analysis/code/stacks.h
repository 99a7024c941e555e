/* What the call stacks of a run say: the user's own line in each, its operator, and short names.
 * Work is done as stacks are asked about. Use it from the thread that uses the trace. */
#ifndef ANALYSIS_CODE_STACKS_H
#define ANALYSIS_CODE_STACKS_H

#include "analysis/names/frames.h"
#include "trace/read/reader.h"

struct frame_facts {
    const struct frame *frame; /* NULL for the id 0, of which all else is 0 too */
    enum frame_owner owner;
    uint32_t depth; /* 1 for the outermost */
    /* The innermost frame of the user's own code; or else of a package that is no framework. */
    uint32_t site;
    uint32_t operator_frame; /* the innermost */
    const char *name;        /* short */
    uint64_t function_key; /* the same in every run: of its name, and the end of its file's path */
};

static inline bool frame_has_line(const struct frame *frame) {
    return frame->file && frame->line != UNKNOWN;
}

NEVER_NULL struct stacks *stacks_new(struct trace *trace);
void stacks_free(struct stacks *stacks);
NEVER_NULL struct trace *stacks_trace(const struct stacks *stacks);
/* The pointer holds as long as `stacks`, as do the texts below. */
NEVER_NULL const struct frame_facts *stacks_facts(struct stacks *stacks, uint32_t stack);
/* The event's own stack; for GPU work, that of its call. */
uint32_t stacks_of_event(struct stacks *stacks, const struct event *event);
/* The longest stack that both begin with. */
uint32_t stacks_common(struct stacks *stacks, uint32_t a, uint32_t b);
/* The same for a line in any stack, and in any run; 0 for the id 0. */
uint64_t stacks_line_key(struct stacks *stacks, uint32_t frame);
/* The name_key of a type. */
uint64_t stacks_type_key(struct stacks *stacks, uint32_t type);

/* "apps.py:44"; the function where it has no line. */
NEVER_NULL const char *stacks_place(struct stacks *stacks, uint32_t frame);
/* "apps.py:44 train"; the function alone where it has no line. The caller frees it. */
NEVER_NULL char *stacks_title(struct stacks *stacks, uint32_t frame);
/* "at apps.py:44", or "in main". */
NEVER_NULL const char *stacks_at(struct stacks *stacks, uint32_t frame);
/* Of two sites: "between halo.cu:49 and 52", "from halo.cu:52 back to line 49". */
NEVER_NULL const char *stacks_between(struct stacks *stacks, uint32_t earlier, uint32_t later);

#endif
