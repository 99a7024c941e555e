/* How things are drawn on this terminal: its theme, its glyphs, and a colour for each name. */
#ifndef TUI_WIDGETS_APPEARANCE_H
#define TUI_WIDGETS_APPEARANCE_H

#include "analysis/names/kernel_classes.h"
#include "base/map.h"
#include "base/text.h"
#include "trace/model.h"
#include "tui/config/theme.h"

enum glyph {
    GLYPH_LINE,
    GLYPH_DIVIDER,
    GLYPH_TICK,
    GLYPH_EDGE, /* of a stretch of time */
    GLYPH_DOT,
    GLYPH_OPEN,
    GLYPH_CLOSED,
    GLYPH_POINTER,
    GLYPH_PIN,
    GLYPH_SWATCH,
    GLYPH_INSTANT,
    GLYPH_HERE,
    GLYPH_MORE_LEFT,
    GLYPH_MORE_RIGHT,
    GLYPH_MORE_ABOVE,
    GLYPH_MORE_BELOW,
    GLYPH_RUNNING,
    GLYPH_PREEMPTED,
    GLYPH_SLEEPING,
    GLYPH_COMMUNICATION,
    GLYPH_WAITING,
    GLYPH_PATH,
    GLYPH_FILL, /* these three are for bars that colour cannot set apart */
    GLYPH_FILL_LINKED,
    GLYPH_FILL_SELECTED,
    GLYPH_COUNT
};

struct appearance {
    struct theme theme; /* as the terminal can show it */
    enum charset charset;
    bool is_plain;    /* the output has no colours or attributes */
    struct map slots; /* from a name to its place in its palette */
    int uses[PALETTE_COUNT][PALETTE_MAX_COLOURS];
};

void appearance_set_theme(struct appearance *appearance, const struct theme *theme, int colours);
void appearance_free(struct appearance *appearance);

struct style appearance_style(const struct appearance *appearance, enum role role);
/* Text that can be read on a bar of that colour. */
struct style appearance_on_colour(const struct appearance *appearance, int colour);
int32_t appearance_glyph(const struct appearance *appearance, enum glyph glyph);
/* Blocks 1 to 8 eighths high, and as wide from the left. */
int32_t appearance_height_glyph(const struct appearance *appearance, int eighths);
int32_t appearance_width_glyph(const struct appearance *appearance, int eighths);
/* `part` in eighths of `whole`, rounded, and at least 1. */
int appearance_eighths(int64_t part, int64_t whole);

/* The colour of every event with this key. A key keeps its colour, and no colour is reused until
 * its palette runs out. */
int appearance_colour(struct appearance *appearance, enum event_kind of, uint64_t key);
/* The colour that the kernels of a class share: the same in every session, while it is free. */
int appearance_class_colour(struct appearance *appearance, enum kernel_class class);
/* Whether names can be told apart by their colours. */
bool appearance_has_colours(const struct appearance *appearance);

/* Shortens `name` to `columns`, keeping the end that tells similar names apart: "upd…<0>". A
 * Python frame first loses its file. The caller frees it. */
NEVER_NULL char *appearance_shorten(const struct appearance *appearance, const char *name,
                                    int columns);

#endif
