#include "importers/chrome/stacks.h"

#include "base/text.h"
#include "importers/chrome/frames.h"
#include "importers/chrome/held.h"

#include <string.h>

enum {
    EVENTS_PER_STEP = 65536,
    MOST_THREADS_SEARCHED = 64,
};

struct nested {
    struct sort_key order; /* the start, then minus the end */
    int64_t correlation, operator_id;
    uint32_t lane, type, attributes;
    /* Each is a stack on its own: the event's frame, or 0 for a CUDA call; and the Python callers
     * that an operator of PyTorch 1.x names. */
    uint32_t frame, callers;
    uint32_t concerns_waits; /* a flag, as wide as the padding: the sorter reads every byte */
};

struct open_frame {
    int64_t end_ns, operator_id;
    uint32_t frame, callers, stack;
    uint32_t attributes; /* of the innermost operator so far */
};

struct open_frames {
    struct open_frame *items;
    size_t count, capacity;
    uint32_t process;
};

struct nester {
    struct chrome *chrome;
    ARRAY(struct open_frames) threads; /* by the writer's id */
    struct map pushed;                 /* from a stack and a frame to the stack that they make */
};

struct sorter *chrome_nested_new(const struct writer *writer) {
    return sorter_new(sizeof(struct nested), IMPORT_SORT_BYTES, writer_scratch_folder(writer));
}

void chrome_nest(struct chrome *chrome, const struct record *record,
                 const struct new_event *event) {
    bool is_call = writer_edit_lane(chrome->writer, event->lane)->kind == LANE_API;
    struct nested nested = {
        .order = {event->start_ns, -event->end_ns},
        .correlation = event->correlation,
        .operator_id = positive_or_unknown(first_known(record_number(record, "External id"),
                                                       record_number(record, "external id"))),
        .lane = event->lane,
        .type = event->type,
        .attributes = event->attributes,
        .frame = is_call ? 0 : chrome_frame(chrome, record, event->type),
        .callers = is_call ? 0 : chrome_callers(chrome, record),
        .concerns_waits = is_call && waits_concern(record->name)};
    sorter_add(chrome->nested, is_call, &nested);
}

static uint32_t push(struct nester *nester, uint32_t stack, uint32_t frame) {
    int64_t *pushed = map_put(&nester->pushed, (int64_t)stack << 32 | frame);
    if (!*pushed) {
        struct frame inner = *chrome_get_frame(nester->chrome, frame);
        inner.caller = stack;
        *pushed = writer_frame(nester->chrome->writer, &inner);
    }
    return (uint32_t)*pushed;
}

/* What ends just as an event of no length begins may still hold it. */
static void close_before(struct open_frames *open, const struct nested *next) {
    while (open->count && array_last(open)->end_ns <= next->order.major &&
           array_last(open)->end_ns < -next->order.minor)
        open->count--;
}

/* The other threads of the event's process that have anything open, one by one. */
static struct open_frames *next_other(struct nester *nester, const struct open_frames *own,
                                      const struct nested *event, size_t *index) {
    while (*index < nester->threads.count && *index < MOST_THREADS_SEARCHED) {
        struct open_frames *other = &nester->threads.items[(*index)++];
        if (other == own || other->process != own->process)
            continue;
        close_before(other, event);
        if (other->count)
            return other;
    }
    return NULL;
}

/* A backward pass runs on threads of its own, while the thread that asked for it waits. */
static uint32_t waiting_caller(struct nester *nester, const struct open_frames *own,
                               const struct nested *event) {
    if (!text_starts_with(chrome_get_frame(nester->chrome, event->frame)->function,
                          "autograd::engine::"))
        return 0;
    size_t index = 0;
    for (const struct open_frames *other; (other = next_other(nester, own, event, &index));)
        if (strstr(chrome_get_frame(nester->chrome, array_last(other)->frame)->function,
                   "run_backward"))
            return array_last(other)->stack;
    return 0;
}

static uint32_t caller_of(struct nester *nester, const struct open_frames *open,
                          const struct nested *event) {
    if (!event->callers || (open->count && array_last(open)->callers == event->callers))
        return open->count ? array_last(open)->stack : waiting_caller(nester, open, event);
    uint32_t stack = event->callers;
    array_for_each (outer, open)
        stack = push(nester, stack, outer->frame);
    return stack;
}

static uint32_t open_frame(struct nester *nester, struct open_frames *open,
                           const struct nested *event) {
    bool is_operator = chrome_get_frame(nester->chrome, event->frame)->kind == FRAME_OPERATOR;
    uint32_t outer_attributes = open->count ? array_last(open)->attributes : 0;
    struct open_frame opened = {.end_ns = -event->order.minor,
                                .operator_id = is_operator ? event->operator_id : UNKNOWN,
                                .frame = event->frame,
                                .callers = event->callers,
                                .stack = push(nester, caller_of(nester, open, event), event->frame),
                                .attributes = is_operator ? event->attributes : outer_attributes};
    if (open->count < TRACE_MAX_DEPTH)
        array_push(open, opened);
    return opened.stack;
}

/* The innermost frame whose innermost operator is the one that the call names; or NULL. */
static const struct open_frame *inside_named_operator(const struct open_frames *open,
                                                      const struct nested *call) {
    const struct open_frame *found = NULL;
    array_for_each (frame, open) {
        if (found && frame->operator_id != UNKNOWN)
            break;
        if (found || (call->operator_id != UNKNOWN && frame->operator_id == call->operator_id))
            found = frame;
    }
    return found;
}

/* The operator that a call names wins over the times, which old files round to microseconds, and
 * over the thread, which some number differently for calls. */
static const struct open_frame *holder_of(struct nester *nester, const struct open_frames *own,
                                          const struct nested *call) {
    const struct open_frame *holder = inside_named_operator(own, call);
    size_t index = 0;
    for (const struct open_frames *other; !holder && call->operator_id != UNKNOWN &&
                                          (other = next_other(nester, own, call, &index));)
        holder = inside_named_operator(other, call);
    return holder || !own->count ? holder : array_last(own);
}

static void release(struct nester *nester, const struct nested *nested) {
    const struct lane *lane = writer_edit_lane(nester->chrome->writer, nested->lane);
    array_extend(&nester->threads, (size_t)lane->thread + 1);
    struct open_frames *open = &nester->threads.items[lane->thread];
    open->process = lane->process;
    close_before(open, nested);
    struct new_event event = {nested->lane,         nested->type,        nested->order.major,
                              -nested->order.minor, nested->correlation, UNKNOWN,
                              nested->attributes};
    const struct open_frame *holder = nested->frame ? NULL : holder_of(nester, open, nested);
    if (nested->frame)
        event.stack = open_frame(nester, open, nested);
    if (holder) {
        event.stack = holder->stack;
        event.attributes = holder->attributes;
    }
    if (nested->concerns_waits)
        waits_hold_call(nester->chrome->waits, &event);
    else
        chrome_add_event(nester->chrome, &event);
}

/* A call comes after the frames that start with it, even where rounding makes it the longer. */
bool chrome_release_nested(struct chrome *chrome, const struct progress *progress) {
    struct nester nester = {chrome};
    struct sorted *frames = sorted_open(chrome->nested, (const uint32_t[]){false}, 1);
    struct sorted *calls = sorted_open(chrome->nested, (const uint32_t[]){true}, 1);
    const struct nested *frame = sorted_next(frames), *call = sorted_next(calls);
    int64_t total = sorter_count(chrome->nested, false) + sorter_count(chrome->nested, true);
    bool ok = true;
    for (int64_t done = 1; ok && (frame || call); done++) {
        if (frame && (!call || frame->order.major <= call->order.major)) {
            release(&nester, frame);
            frame = sorted_next(frames);
        } else {
            release(&nester, call);
            call = sorted_next(calls);
        }
        ok = done % EVENTS_PER_STEP != 0 ||
             progress_step(progress, "nesting", done, total, chrome->error);
    }
    sorted_close(frames);
    sorted_close(calls);
    array_for_each (open, &nester.threads)
        array_free(open);
    array_free(&nester.threads);
    map_free(&nester.pushed);
    return ok && sorter_ok(chrome->nested, chrome->error);
}
