#include "tui/panels/rank_map.h"

#include "analysis/comm/parties.h"
#include "base/units.h"
#include "tui/model/select.h"
#include "tui/moves/jumps.h"
#include "tui/moves/loop.h"

#include <string.h>

enum {
    MARGIN = 2,
    VALUE_WIDTH = 24,
    WIDEST_CELL = 4,
    NOTABLE_PERCENT = 5, /* of a step */
    LONG_WAIT_PERCENT = 25,
};

/* What a cell of the screen stands for. */
struct patch {
    size_t party, column; /* its latest; its first if none is late */
    int late_percent, wait_percent;
    int64_t late_ns, wait_ns; /* in one step. The wait is the mean */
};

static size_t part_start(size_t count, int parts, int part) {
    return count * (size_t)part / (size_t)parts;
}

static struct patch patch_at(const struct run_matches *run, int band, int place) {
    const struct grid *grid = &run->grid;
    const struct rank_map *map = &run->map;
    size_t first = part_start(grid->parties, map->bands, band);
    size_t end = part_start(grid->parties, map->bands, band + 1);
    struct patch patch = {first, part_start(grid->columns.count, map->places, place)};
    double wait_ns = 0, length_ns = 0, steps = 0, most = 0;
    for (size_t at = patch.column; at < part_start(grid->columns.count, map->places, place + 1);
         at++) {
        const struct grid_column *column = &grid->columns.items[at];
        for (size_t party = first; party < end; party++) {
            const struct grid_cell *cell = grid_at(grid, party, at);
            double percent = percent_of(cell->late_ns, column->length_ns);
            wait_ns += (double)cell->wait_ns;
            length_ns += (double)column->length_ns;
            steps += (double)max_i64(column->step_count, 1);
            if (percent > most)
                patch = (struct patch){party, at, (int)percent, 0,
                                       cell->late_ns / max_i64(column->step_count, 1)};
            most = fmax(most, percent);
        }
    }
    patch.wait_percent = length_ns > 0 ? (int)(100 * wait_ns / length_ns) : 0;
    patch.wait_ns = round_ns(wait_ns / steps);
    return patch;
}

static char *label_of_band(const struct run_matches *run, int band) {
    const struct party *parties = run->comm->parties.items;
    const struct party *first = &parties[part_start(run->grid.parties, run->map.bands, band)];
    const struct party *last =
        &parties[part_start(run->grid.parties, run->map.bands, band + 1) - 1];
    char *from = party_label(run->comm, first), *to = party_label(run->comm, last);
    const char *number = strrchr(to, ' ');
    char *label =
        first == last ? xstrdup(from) : xasprintf("%s-%s", from, number ? number + 1 : to);
    free(from);
    free(to);
    return label;
}

static void add_cell(struct sheet *sheet, const struct patch *patch, int width, bool is_cursor) {
    const struct appearance *appearance = sheet->appearance;
    bool is_late = patch->late_percent >= NOTABLE_PERCENT;
    struct style style = appearance_style(appearance, is_late ? ROLE_WORSE : ROLE_COMMUNICATION);
    int32_t glyph = ' ';
    if (is_late)
        glyph = appearance_height_glyph(appearance, (patch->late_percent * 8 + 99) / 100);
    else if (patch->wait_percent >= NOTABLE_PERCENT)
        glyph = appearance_glyph(
            appearance, patch->wait_percent >= LONG_WAIT_PERCENT ? GLYPH_COMMUNICATION : GLYPH_DOT);
    if (is_cursor)
        style = style_over(appearance_style(appearance, ROLE_CURSOR_IDLE), style);
    sheet_glyph(sheet, style, glyph, width);
}

static void add_value(struct sheet *sheet, const struct run_matches *run,
                      const struct patch *patch) {
    if (patch->late_percent < NOTABLE_PERCENT) {
        sheet_printf(sheet, ROLE_FAINT, " waits %s", units_duration(patch->wait_ns).text);
        return;
    }
    char *who = party_label(run->comm, &run->comm->parties.items[patch->party]);
    bool is_band = (size_t)run->map.bands < run->grid.parties;
    sheet_printf(sheet, ROLE_WORSE, " %s%s%s%s late", is_band ? who : "", is_band ? ": " : "",
                 !is_band && (size_t)run->map.places < run->grid.columns.count ? "up to " : "",
                 units_duration(patch->late_ns).text);
    free(who);
}

static int cursor_place(const struct run_matches *run) {
    int place = 0;
    while (part_start(run->grid.columns.count, run->map.places, place + 1) <= run->map.column)
        place++;
    return place;
}

static void add_band(struct sheet *sheet, const struct run_matches *run, int side, int band) {
    char *label = label_of_band(run, band);
    int cursor = cursor_place(run);
    sheet_lead_to(sheet, (struct target){TARGET_CUSTOM, side, NULL, band});
    sheet->x = MARGIN;
    sheet_text(sheet, ROLE_TEXT, label);
    sheet->x = run->map.left;
    for (int place = 0; place < run->map.places; place++) {
        struct patch patch = patch_at(run, band, place);
        add_cell(sheet, &patch, run->map.cell_width, place == cursor);
    }
    struct patch patch = patch_at(run, band, cursor);
    add_value(sheet, run, &patch);
    sheet_newline(sheet);
    free(label);
}

/* "step 17", "steps 16-19", or the time at which a slice begins. The caller frees it. */
static char *name_of_place(const struct run_matches *run, int place) {
    const struct grid *grid = &run->grid;
    const struct grid_column *columns = grid->columns.items;
    const struct grid_column *first =
        &columns[part_start(grid->columns.count, run->map.places, place)];
    const struct grid_column *last =
        &columns[part_start(grid->columns.count, run->map.places, place + 1) - 1];
    long long from = first->first_step, to = last->first_step + last->step_count - 1;
    if (first->step_count == 0)
        return xasprintf("at %s", units_duration(first->start_ns).text);
    return from == to ? xasprintf("step %lld", from) : xasprintf("steps %lld-%lld", from, to);
}

static void add_axis(struct sheet *sheet, const struct run_matches *run) {
    const struct rank_map *map = &run->map;
    const struct grid_column *last = array_last(&run->grid.columns);
    int cursor = cursor_place(run);
    char *name = name_of_place(run, cursor);
    sheet->x = MARGIN;
    if (last->step_count)
        sheet_printf(sheet, ROLE_FAINT, "%s steps",
                     units_count(last->first_step + last->step_count).text);
    sheet->x = (int)max_i64(map->left + cursor * map->cell_width, sheet->x);
    sheet_text(sheet, ROLE_KEY, "^");
    sheet->x = map->left + map->places * map->cell_width + 1;
    sheet_text(sheet, ROLE_KEY, name);
    sheet_newline(sheet);
    free(name);
}

static size_t latest_party(const struct grid *grid) {
    size_t latest = 0;
    for (size_t party = 0; party < grid->parties; party++)
        latest = grid->rows[party].late_ns > grid->rows[latest].late_ns ? party : latest;
    return latest;
}

/* The cursor follows the view from step to step. */
static void follow_view(const struct viewer *viewer, struct run_matches *run, int side) {
    const struct step *step = &viewer->viewpoint.steps[side];
    if (run->map.followed_ns == step->end_ns)
        return;
    run->map.followed_ns = step->end_ns;
    for (size_t at = 0; at < run->grid.columns.count; at++)
        if (run->grid.columns.items[at].start_ns <= step->start_ns)
            run->map.column = at;
}

static void lay_out(struct run_matches *run, int width, int rows) {
    struct rank_map *map = &run->map;
    map->bands = (int)clamp_i64((int64_t)run->grid.parties, 1, rows);
    char *longest = label_of_band(run, map->bands - 1);
    map->left = MARGIN + (int)max_i64((int64_t)strlen(longest), (int64_t)strlen("100 steps")) + 1;
    free(longest);
    int room = (int)max_i64(width - map->left - VALUE_WIDTH, 1);
    map->places = (int)min_i64((int64_t)run->grid.columns.count, room);
    map->cell_width = (int)min_i64(room / map->places, WIDEST_CELL);
}

int rank_map_add(struct viewer *viewer, struct sheet *sheet, int side, int rows) {
    struct run_matches *run = &viewer->matches[side];
    size_t latest = latest_party(&run->grid);
    int latest_line = sheet->line;
    lay_out(run, sheet->width, rows);
    follow_view(viewer, run, side);
    sheet->cursor_width = run->map.left - 1;
    for (int band = 0; band < run->map.bands; band++) {
        if (part_start(run->grid.parties, run->map.bands, band) <= latest)
            latest_line = sheet->line;
        add_band(sheet, run, side, band);
    }
    add_axis(sheet, run);
    return latest_line;
}

void rank_map_add_key(struct sheet *sheet) {
    static const struct {
        struct patch patch;
        const char *text;
    } keys[] = {
        {{.late_percent = 50}, " late, by that share of a step  "},
        {{.wait_percent = LONG_WAIT_PERCENT}, " waits for a quarter or more  "},
        {{.wait_percent = NOTABLE_PERCENT}, " less"},
    };
    sheet->x = MARGIN;
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        add_cell(sheet, &keys[i].patch, 1, false);
        sheet_text(sheet, ROLE_FAINT, keys[i].text);
    }
    sheet_newline(sheet);
}

static void move_to(struct viewer *viewer, int side, int place) {
    struct run_matches *run = &viewer->matches[side];
    run->map.column = part_start(run->grid.columns.count, run->map.places,
                                 (int)clamp_i64(place, 0, run->map.places - 1));
    viewer->panel.is_stale = true;
}

void rank_map_move(struct viewer *viewer, int side, int direction) {
    move_to(viewer, side, cursor_place(&viewer->matches[side]) + direction);
}

void rank_map_click(struct viewer *viewer, int side, int x) {
    const struct rank_map *map = &viewer->matches[side].map;
    if (x >= map->left && x < map->left + map->places * map->cell_width)
        move_to(viewer, side, (x - map->left) / map->cell_width);
}

void rank_map_open(struct viewer *viewer, struct target target) {
    const struct run_matches *run = &viewer->matches[target.side];
    struct patch patch = patch_at(run, (int)target.id, cursor_place(run));
    const struct grid_column *column = &run->grid.columns.items[patch.column];
    if (column->step_count) {
        loop_go_to_step(viewer, target.side, column->first_step);
    } else {
        const struct evidence *evidence[SIDE_COUNT] = {0};
        const struct evidence slice = {column->start_ns, column->end_ns};
        evidence[target.side] = &slice;
        jump_to_evidence(viewer, evidence, "A slice of the map", NULL);
    }
    select_process(viewer, target.side, run->comm->parties.items[patch.party].process);
    viewer->panel.has_focus = false;
}
