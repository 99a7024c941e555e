#include "analysis/code/stacks.h"

#include "analysis/names/canonical.h"
#include "base/intern.h"
#include "base/map.h"
#include "base/text.h"

#include <inttypes.h>
#include <string.h>

struct stacks {
    struct trace *trace;
    struct frame_facts *facts; /* by id */
    struct interner functions; /* from a frame without its caller and line to the next array */
    ARRAY(uint32_t) first_frames;
    ARRAY(uint32_t) unknown; /* reused */
    struct map type_keys;
    struct interner text;
};

struct stacks *stacks_new(struct trace *trace) {
    struct stacks *stacks = xcalloc(1, sizeof *stacks);
    stacks->trace = trace;
    stacks->facts = xcalloc((size_t)trace_counts(trace)->frames + 1, sizeof *stacks->facts);
    return stacks;
}

void stacks_free(struct stacks *stacks) {
    if (!stacks)
        return;
    free(stacks->facts);
    interner_free(&stacks->functions);
    array_free(&stacks->first_frames);
    array_free(&stacks->unknown);
    map_free(&stacks->type_keys);
    interner_free(&stacks->text);
    free(stacks);
}

struct trace *stacks_trace(const struct stacks *stacks) {
    return stacks->trace;
}

/* Frees the text. */
static const char *keep(struct stacks *stacks, char *text) {
    return interner_take(&stacks->text, text);
}

static uint64_t hash_text(const char *text) {
    return hash_bytes(text, strlen(text));
}

/* Equal texts of a trace have one address, so each function is judged once. */
static struct frame_facts facts_of_function(struct stacks *stacks, uint32_t id) {
    const struct frame *frame = trace_frame(stacks->trace, id);
    const uintptr_t key[] = {frame->kind, (uintptr_t)frame->function, (uintptr_t)frame->file,
                             (uintptr_t)frame->module};
    bool is_new = false;
    uint32_t index = intern(&stacks->functions, key, sizeof key, &is_new) - 1;
    if (!is_new)
        return stacks->facts[stacks->first_frames.items[index]];
    array_push(&stacks->first_frames, id);
    struct frame_facts facts = {.owner = frame_owner_of(frame),
                                .name = keep(stacks, frame_short_name(frame))};
    const uint64_t parts[] = {frame->kind, hash_text(facts.name),
                              frame->file ? hash_text(file_short_name(frame->file)) : 0};
    facts.function_key = hash_bytes(parts, sizeof parts);
    return facts;
}

/* Its caller's facts are known. */
static void learn(struct stacks *stacks, uint32_t id) {
    struct frame_facts facts = facts_of_function(stacks, id);
    facts.frame = trace_frame(stacks->trace, id);
    const struct frame_facts *caller = &stacks->facts[facts.frame->caller];
    bool is_site = facts.owner >= OWNER_PACKAGE && facts.owner >= stacks->facts[caller->site].owner;
    facts.depth = caller->depth + 1;
    facts.site = is_site ? id : caller->site;
    facts.operator_frame = facts.frame->kind == FRAME_OPERATOR ? id : caller->operator_frame;
    stacks->facts[id] = facts;
}

const struct frame_facts *stacks_facts(struct stacks *stacks, uint32_t stack) {
    for (uint32_t id = stack; id && !stacks->facts[id].frame;
         id = trace_frame(stacks->trace, id)->caller)
        array_push(&stacks->unknown, id);
    while (stacks->unknown.count)
        learn(stacks, stacks->unknown.items[--stacks->unknown.count]);
    return &stacks->facts[stack];
}

uint32_t stacks_of_event(struct stacks *stacks, const struct event *event) {
    enum lane_kind kind = trace_lane_of(stacks->trace, event)->kind;
    return trace_stack(stacks->trace, lane_links_to_host(kind) ? event->link : event->id);
}

/* A caller's id is always the lower. */
uint32_t stacks_common(struct stacks *stacks, uint32_t a, uint32_t b) {
    while (a != b) {
        uint32_t *later = a > b ? &a : &b;
        *later = trace_frame(stacks->trace, *later)->caller;
    }
    return a;
}

uint64_t stacks_line_key(struct stacks *stacks, uint32_t frame) {
    const struct frame_facts *facts = stacks_facts(stacks, frame);
    if (!facts->frame)
        return 0;
    const uint64_t parts[] = {facts->function_key, (uint64_t)facts->frame->line};
    return hash_bytes(parts, sizeof parts) | 1;
}

uint64_t stacks_type_key(struct stacks *stacks, uint32_t type) {
    int64_t *key = map_put(&stacks->type_keys, type);
    if (!*key)
        *key = (int64_t)name_key(trace_type(stacks->trace, type));
    return (uint64_t)*key;
}

const char *stacks_place(struct stacks *stacks, uint32_t frame) {
    const struct frame *found = trace_frame(stacks->trace, frame);
    if (frame_has_line(found))
        return keep(stacks, xasprintf("%s:%" PRId64, file_short_name(found->file), found->line));
    return frame ? stacks_facts(stacks, frame)->name : found->function;
}

char *stacks_title(struct stacks *stacks, uint32_t frame) {
    const char *name = stacks_facts(stacks, frame)->name;
    return frame_has_line(trace_frame(stacks->trace, frame))
               ? xasprintf("%s %s", stacks_place(stacks, frame), name)
               : xstrdup(name);
}

const char *stacks_at(struct stacks *stacks, uint32_t frame) {
    return keep(stacks,
                xasprintf("%s %s", frame_has_line(trace_frame(stacks->trace, frame)) ? "at" : "in",
                          stacks_place(stacks, frame)));
}

const char *stacks_between(struct stacks *stacks, uint32_t earlier, uint32_t later) {
    const struct frame *a = trace_frame(stacks->trace, earlier);
    const struct frame *b = trace_frame(stacks->trace, later);
    if (stacks_line_key(stacks, earlier) == stacks_line_key(stacks, later))
        return keep(stacks, xasprintf("between calls %s", stacks_at(stacks, later)));
    if (!frame_has_line(a) || !frame_has_line(b))
        return keep(stacks, xasprintf("between calls %s and %s", stacks_at(stacks, earlier),
                                      stacks_at(stacks, later)));
    bool goes_back = b->line < a->line;
    if (text_equal(a->file, b->file))
        return keep(stacks, xasprintf("%s %s %s %" PRId64, goes_back ? "from" : "between",
                                      stacks_place(stacks, earlier),
                                      goes_back ? "back to line" : "and", b->line));
    return keep(stacks, xasprintf("between %s and %s", stacks_place(stacks, earlier),
                                  stacks_place(stacks, later)));
}
