/* Finds what repeats in a sequence. A symbol cuts the sequence into pieces, each from one of its
 * occurrences to the next; it marks a repeat if most of those pieces launch the same names. */
#ifndef ANALYSIS_LOOP_REPEATS_H
#define ANALYSIS_LOOP_REPEATS_H

#include "analysis/loop/name_set.h"
#include "analysis/loop/sequence.h"

enum {
    LARGE_PIECE = 100, /* launches: more than a layer or a solver's iteration has */
    MOST_LAYERS = 128,
};

/* With many pieces, its figures come from a sample of them. */
struct repeat {
    uint32_t marker;     /* a symbol */
    uint32_t witness;    /* another that occurs as often over the same stretch; or 0 */
    int own_names;       /* how many such symbols are names, and not just shapes or neighbours */
    int64_t first, last; /* the launches at which its first like piece starts and its last ends */
    int64_t pieces;      /* between those */
    int64_t strays;      /* not counted in those: much shorter than most, which are of one length */
    int64_t like_pieces;
    int64_t even_pieces;   /* of those, the ones of the median length */
    int64_t typical;       /* the launch at which a like piece of the median length starts */
    struct name_set names; /* those that most pieces have */

    /* Of the like pieces. */
    int64_t length, wall_ns, read_backs; /* medians; `length` is in launches */
    double mean_length;
    bool is_regular;   /* most have the median length */
    bool is_uneven;    /* many are over an eighth longer or shorter */
    bool shape_varies; /* the marker's launch shape does */
    bool shrinks;      /* the last keep the GPU busy much less long than the first */
    unsigned flags;    /* the launch_flag that most hold */
    double new_share;  /* of all pieces, those that use a name for the first time */
};

struct repeat_list {
    struct repeat *items;
    size_t count, capacity;
};

/* Tries a few hundred symbols at most, in one pass. */
struct repeat_list repeats_find(struct sequence *sequence);

static inline int64_t repeat_span(const struct repeat *repeat) {
    return repeat->last - repeat->first;
}

/* In launches, with whatever interrupts the repeat. */
static inline double repeat_period(const struct repeat *repeat) {
    return (double)repeat_span(repeat) / (double)repeat->pieces;
}

/* The share of the launches in its span that its like pieces hold, from 0 to about 1. */
static inline double repeat_density(const struct repeat *repeat) {
    return repeat->mean_length * (double)repeat->like_pieces / (double)repeat_span(repeat);
}

/* Whether the host treats each piece as a whole: it feeds it, waits for it, or hands a part of it
 * to another thread. */
static inline bool repeat_is_self_contained(const struct repeat *repeat) {
    return repeat->flags & (LAUNCH_UPLOADS | LAUNCH_AFTER_WAIT | LAUNCH_AFTER_HANDOVER);
}

/* Whether a piece could be a layer of a network, or a pass or an iteration inside some call. */
static inline bool repeat_is_plain(const struct repeat *repeat) {
    return !repeat_is_self_contained(repeat) && repeat->length < LARGE_PIECE;
}

/* Whether its pieces have as many kernels, and are as few, as the layers of a network. */
static inline bool repeat_is_like_layers(const struct repeat *repeat, double rounds) {
    return repeat_is_plain(repeat) && name_set_size(&repeat->names) >= 6 && rounds <= MOST_LAYERS;
}

#endif
