#include "capture/inject/frames.h"

#include "capture/inject/native.h"
#include "capture/inject/session.h"

#include <stdlib.h>

enum {
    SLOTS = 1 << 17,
    /* So that no two kinds of key are made of the same numbers. */
    SALT_NATIVE = 1,
    SALT_UNREAD,
    SALT_FUNCTION,
};

/* From the hash of all the frames of a stack to its id. A stack that has been seen thus costs one
 * look-up. Two of the hundred thousand that it holds share a hash in one of 10^9 runs. */
static struct {
    struct slot {
        uint64_t hash; /* 0 while it is free */
        uint32_t id;
        bool is_of_call;
    } * slots;
    size_t used;
    uint32_t last_id;
} table;

bool frames_open(void) {
    table.slots = calloc(SLOTS, sizeof *table.slots);
    return table.slots != NULL;
}

void frames_forget(void) {
    memset(table.slots, 0, SLOTS * sizeof *table.slots);
    table.used = 0;
}

static uint64_t mix(uint64_t hash, uint64_t value) {
    hash = (hash ^ value) * UINT64_C(0x9e3779b97f4a7c15);
    return (hash ^ hash >> 32) | UINT64_C(1) << 63;
}

/* The hash's slot, or the free one that it would get. */
static struct slot *find(uint64_t hash) {
    size_t index = hash % SLOTS;
    while (table.slots[index].hash && table.slots[index].hash != hash)
        index = (index + 1) % SLOTS;
    return &table.slots[index];
}

static struct slot *claim(uint64_t hash) {
    if (table.used >= SLOTS / 4 * 3)
        frames_forget();
    struct slot *slot = find(hash);
    table.used += !slot->hash;
    slot->hash = hash;
    return slot;
}

static struct chain add(struct chain outer, uint64_t hash, struct spool_record *record) {
    record->kind = SPOOL_FRAME;
    record->time_ns = spool_now();
    record->frame.id = claim(hash)->id = ++table.last_id;
    record->frame.caller = outer.id;
    session_put(record);
    return (struct chain){hash, record->frame.id};
}

/* What stands for outer frames that were not read. */
static struct chain frames_unread(void) {
    uint64_t hash = mix(0, SALT_UNREAD);
    if (find(hash)->id)
        return (struct chain){hash, find(hash)->id};
    return add((struct chain){0}, hash, &(struct spool_record){.frame.kind = SPOOL_UNREAD_FRAME});
}

static uint64_t native_hash(uint64_t outer, const void *address) {
    return mix(outer + SALT_NATIVE, (uintptr_t)address);
}

/* An address is that of the instruction after a call, which may be on the next line. */
static struct chain add_native(struct chain outer, const void *address) {
    uint64_t hash = native_hash(outer.hash, address);
    if (find(hash)->id)
        return (struct chain){hash, find(hash)->id};
    struct native_module module = native_module_of((uintptr_t)address - 1);
    int64_t place = module.id ? (int64_t)((uintptr_t)address - 1 - module.bias) : 0;
    return add(outer, hash,
               &(struct spool_record){.frame = {0, 0, SPOOL_NATIVE_FRAME, module.id, place}});
}

/* Unwinding ends early at generated code, for which it has no rules. */
struct chain frames_add_native(struct chain outer, void *const *addresses, size_t count) {
    uint64_t hash = outer.hash;
    for (size_t i = count; i-- > 0;)
        hash = native_hash(hash, addresses[i]);
    if (count == 0 || find(hash)->id)
        return count ? (struct chain){hash, find(hash)->id} : outer;
    if (!outer.id &&
        (count == NATIVE_MOST_FRAMES || !native_module_of((uintptr_t)addresses[count - 1] - 1).id))
        return frames_add_native(frames_unread(), addresses, count);
    for (size_t i = count; i-- > 0;)
        outer = add_native(outer, addresses[i]);
    return outer;
}

static uint64_t function_hash(uint64_t outer, const struct python_frame *frame) {
    return mix(outer + SALT_FUNCTION,
               mix(mix(mix(frame->code, frame->file << 1), frame->name), frame->mark));
}

static uint64_t python_hash(uint64_t outer, const struct python_frame *frame) {
    return mix(function_hash(outer, frame), (uint64_t)frame->position + SALT_FUNCTION);
}

/* False if the frame cannot be described. */
static bool add_python(struct chain *chain, struct python_stack *stack, size_t index) {
    uint64_t hash = python_hash(chain->hash, &stack->frames[index]);
    if (find(hash)->id) {
        *chain = (struct chain){hash, find(hash)->id};
        return true;
    }
    struct python_place place;
    bool ok = python_describe(stack, index, &place);
    if (ok)
        *chain = add(*chain, hash,
                     &(struct spool_record){.text = {place.function, place.file},
                                            .frame = {0, 0, SPOOL_PYTHON_FRAME, 0, place.line}});
    free(place.function);
    free(place.file);
    return ok;
}

struct chain frames_add_python(struct chain outer, struct python_stack *stack,
                               enum python_use use) {
    if (stack->count && stack->is_cut)
        outer = frames_unread();
    uint64_t hash = outer.hash;
    for (size_t i = stack->count; i-- > 0;)
        hash = python_hash(hash, &stack->frames[i]);
    if (stack->count && find(hash)->is_of_call)
        return (struct chain){hash, find(hash)->id};
    for (size_t i = stack->count; i-- > 0;) {
        uint64_t function = function_hash(outer.hash, &stack->frames[i]);
        if (use == PYTHON_OF_CALL)
            claim(function);
        if ((use == PYTHON_OF_BRIEF_LOOK && !find(function)->hash) || !add_python(&outer, stack, i))
            break;
        find(outer.hash)->is_of_call |= use == PYTHON_OF_CALL;
    }
    return outer;
}
