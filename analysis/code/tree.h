/* The stacks of one run or two, merged into a tree of time, as a flame graph draws it. */
#ifndef ANALYSIS_CODE_TREE_H
#define ANALYSIS_CODE_TREE_H

#include "analysis/code/sides.h"

enum grouping {
    GROUP_BY_LINE,     /* all code but that of frameworks */
    GROUP_BY_OPERATOR, /* layers and operators */
    GROUP_BY_FRAME,    /* all */
    GROUPING_COUNT
};

enum code_node_kind {
    CODE_FRAME,
    CODE_EVENTS, /* GPU work, a call or a sampled function, of `type` */
    CODE_WORDS,  /* the root, time between two lines, or work that no stack is known for */
};

struct code_node {
    enum code_node_kind kind;
    uint64_t key; /* the same for the same path in any tree of these runs; never 0 */
    int parent, first_child, next_sibling; /* indexes, or -1; the widest first */
    int depth;
    /* Where it was last met, which for two runs is the second if that has it. */
    int side;
    uint32_t frame, type;
    const char *words; /* lives as long as that side's stacks */
    /* With all below it. Of a profile of steps, they are for one step. */
    struct code_time times[CODE_SIDES];
    int64_t own_ns[CODE_SIDES]; /* without */
    int64_t width_ns;           /* the greater of those, plus the widths of its children */
};

struct code_tree {
    ARRAY(struct code_node) nodes; /* the root first, and each before its children */
};

struct code_tree code_tree_of(const struct code_sides *sides, enum weight weight,
                              enum grouping grouping);
void code_tree_free(struct code_tree *tree);
/* The node with this key, or -1. */
int code_tree_find(const struct code_tree *tree, uint64_t key);

#endif
