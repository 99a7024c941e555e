/* Glyphs, styles and colours for this terminal, and the shortening of names. */
#include "tui/widgets/appearance.h"

#include "tui/term/canvas.h"

#include <string.h>

static const struct {
    int32_t unicode;
    char ascii;
} glyphs[GLYPH_COUNT] = {
    [GLYPH_LINE] = {U'─', '-'},          [GLYPH_DIVIDER] = {U'│', '|'},
    [GLYPH_TICK] = {U'▏', '|'},          [GLYPH_EDGE] = {U'┊', ':'},
    [GLYPH_DOT] = {U'·', '.'},           [GLYPH_OPEN] = {U'▾', '-'},
    [GLYPH_CLOSED] = {U'▸', '+'},        [GLYPH_POINTER] = {U'›', '>'},
    [GLYPH_PIN] = {U'•', '*'},           [GLYPH_SWATCH] = {U'■', '#'},
    [GLYPH_INSTANT] = {U'◆', '*'},       [GLYPH_HERE] = {U'▼', 'v'},
    [GLYPH_MORE_LEFT] = {U'◂', '<'},     [GLYPH_MORE_RIGHT] = {U'▸', '>'},
    [GLYPH_MORE_ABOVE] = {U'↑', '^'},    [GLYPH_MORE_BELOW] = {U'↓', 'v'},
    [GLYPH_RUNNING] = {U'━', '='},       [GLYPH_PREEMPTED] = {U'╍', '~'},
    [GLYPH_SLEEPING] = {U'┄', '.'},      [GLYPH_FILL] = {U'─', '-'},
    [GLYPH_COMMUNICATION] = {U'▒', 'x'}, [GLYPH_WAITING] = {U'╱', '/'},
    [GLYPH_PATH] = {U'═', '='},          [GLYPH_FILL_LINKED] = {U'░', '~'},
    [GLYPH_FILL_SELECTED] = {U'▓', '@'},
};

void appearance_set_theme(struct appearance *appearance, const struct theme *theme, int colours) {
    appearance->theme = theme_reduce(theme, colours);
    map_free(&appearance->slots);
    memset(appearance->uses, 0, sizeof appearance->uses);
}

void appearance_free(struct appearance *appearance) {
    map_free(&appearance->slots);
}

struct style appearance_style(const struct appearance *appearance, enum role role) {
    return appearance->theme.roles[role];
}

struct style appearance_on_colour(const struct appearance *appearance, int colour) {
    struct style body = style_of(COLOUR_UNSET, COLOUR_UNSET, ATTRIBUTE_REVERSE);
    if (colour >= 16)
        body = style_of(colour_is_light(colour) ? 16 : 231, colour, 0);
    else if (colour >= 0)
        body = style_of(colour_is_light(colour) || colour == 2 ? 0 : 15, colour, 0);
    return style_over(appearance_style(appearance, ROLE_BAR), body);
}

int32_t appearance_glyph(const struct appearance *appearance, enum glyph glyph) {
    return appearance->charset == CHARSET_UTF8 ? glyphs[glyph].unicode : glyphs[glyph].ascii;
}

int32_t appearance_height_glyph(const struct appearance *appearance, int eighths) {
    int level = (int)clamp_i64(eighths, 1, 8) - 1;
    return appearance->charset == CHARSET_UTF8 ? (int32_t)U'▁' + level : "_,:=+*%#"[level];
}

int32_t appearance_width_glyph(const struct appearance *appearance, int eighths) {
    int level = (int)clamp_i64(eighths, 1, 8) - 1;
    return appearance->charset == CHARSET_UTF8 ? (int32_t)U'▏' - level : "|||#####"[level];
}

int appearance_eighths(int64_t part, int64_t whole) {
    double share = whole > 0 ? (double)part / (double)whole : 0;
    return share >= 1 ? 8 : (int)clamp_i64((int64_t)(share > 0 ? share * 8 + 0.5 : 0), 1, 8);
}

static enum palette_kind palette_of(enum event_kind kind) {
    switch (kind) {
    case EVENT_MEMCPY:
    case EVENT_MEMSET:
    case EVENT_PAGE_FAULT:
        return PALETTE_COPIES;
    case EVENT_API:
    case EVENT_OS_CALL:
    case EVENT_SAMPLE:
    case EVENT_RECORD:
    case EVENT_WAIT:
        return PALETTE_CALLS;
    case EVENT_RANGE:
    case EVENT_PROJECTION:
        return PALETTE_RANGES;
    default:
        return PALETTE_KERNELS;
    }
}

/* The least used colour, starting from the one that is preferred. */
static int claim_slot(int *uses, int count, int preferred) {
    int first = preferred % count, best = first;
    for (int step = 1; step < count; step++)
        if (uses[(first + step) % count] < uses[best])
            best = (first + step) % count;
    uses[best]++;
    return best;
}

static int colour_for(struct appearance *appearance, enum palette_kind kind, int64_t id,
                      int preferred) {
    const struct palette *palette = &appearance->theme.palettes[kind];
    int64_t *slot = map_put(&appearance->slots, id * PALETTE_COUNT + kind);
    if (*slot == 0)
        *slot = 1 + claim_slot(appearance->uses[kind], palette->count, preferred);
    return palette->colours[*slot - 1];
}

/* A name picks its own colour, and a kernel prefers one that no class does. */
int appearance_colour(struct appearance *appearance, enum event_kind of, uint64_t key) {
    if (of == EVENT_OVERHEAD)
        return appearance->theme.roles[ROLE_OVERHEAD].fore;
    enum palette_kind kind = palette_of(of);
    int count = appearance->theme.palettes[kind].count;
    int kept = kind == PALETTE_KERNELS && count > KERNEL_COMMUNICATION ? KERNEL_COMMUNICATION : 0;
    return colour_for(appearance, kind, (int64_t)(key >> 3),
                      kept + (int)(key % (uint64_t)(count - kept)));
}

int appearance_class_colour(struct appearance *appearance, enum kernel_class class) {
    return colour_for(appearance, PALETTE_KERNELS, -1 - (int64_t) class, (int)class);
}

bool appearance_has_colours(const struct appearance *appearance) {
    return !appearance->is_plain && appearance->theme.palettes[PALETTE_KERNELS].count > 1;
}

/* Where the part that tells similar names apart begins: the template arguments, or a final number.
 * The end of the name if it has neither. */
static const char *distinguishing_suffix(const char *name) {
    const char *end = name + strlen(name), *arguments = strchr(name, '<');
    if (arguments && arguments > name && end[-1] == '>')
        return arguments;
    const char *digits = end;
    while (digits > name && digits[-1] >= '0' && digits[-1] <= '9')
        digits--;
    return digits > name && end - digits <= 6 && strchr(" #_", digits[-1]) ? digits : end;
}

/* What follows "nn.Module: " or "model.py(12): ", or the file of "model.py:12 forward"; else the
 * whole name. */
static const char *without_qualifier(const char *name) {
    size_t word = strcspn(name, " ");
    const char *colon = memrchr(name, ':', word);
    if (!colon || !name[word] || !name[word + 1] || !memchr(name, '.', (size_t)(colon - name)))
        return name;
    size_t digits = strspn(colon + 1, "0123456789");
    if (colon + 1 + digits != name + word)
        return name;
    return digits ? colon : name + word + 1;
}

char *appearance_shorten(const struct appearance *appearance, const char *name, int columns) {
    enum {
        LONGEST_READ = 1024,
        LEAST_FOR_BOTH = 12
    };
    if (canvas_measure(appearance->charset, name, columns) > columns)
        name = without_qualifier(name);
    char *start = xstrndup(name, strnlen(name, LONGEST_READ));
    char *safe = text_safe(start, appearance->charset);
    const char *end = distinguishing_suffix(safe);
    int end_width = text_width(end), dots = canvas_measure(appearance->charset, "…", columns);
    int for_start = columns - end_width;
    if (for_start < dots)
        for_start = columns >= LEAST_FOR_BOTH ? columns / 3 : columns;
    struct buffer out = {0};
    if (text_width(safe) <= columns || for_start == columns) {
        text_add_clipped(&out, safe, columns, appearance->charset);
    } else {
        char *head = xstrndup(safe, (size_t)(end - safe));
        int used = text_add_clipped(&out, head, for_start, appearance->charset);
        text_add_clipped(&out, end, columns - used, appearance->charset);
        free(head);
    }
    free(start);
    free(safe);
    return buffer_take(&out);
}
