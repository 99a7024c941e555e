#include "analysis/comm/grid.h"

#include "analysis/comm/exposure.h"
#include "analysis/math/median.h"

struct filler {
    const struct comm *comm;
    const struct resolved_scope *resolved;
    struct grid *grid;
    const struct party *lead;
    size_t party, column;
};

static void cut_steps(struct grid *grid, const struct periods *periods, int64_t most) {
    int64_t count = periods->last_step - periods->first_step + 1, each = (count + most - 1) / most;
    struct step_cursor cursor = steps_from(periods->steps, periods->first_step);
    for (struct step step; steps_next(&cursor, &step) && step.number <= periods->last_step;) {
        if ((step.number - periods->first_step) % each == 0)
            array_push(&grid->columns,
                       (struct grid_column){step.start_ns, .first_step = step.number});
        struct grid_column *column = array_last(&grid->columns);
        column->end_ns = step.end_ns;
        column->length_ns += step_duration(&step);
        column->step_count++;
    }
}

static void cut_slices(struct filler *filler, const struct periods *periods, int64_t most) {
    int64_t each_ns = (periods->to_ns - periods->from_ns) / most + 1;
    for (int64_t at_ns = periods->from_ns; at_ns < periods->to_ns; at_ns += each_ns) {
        int64_t end_ns = min_i64(at_ns + each_ns, periods->to_ns);
        int64_t ns = filler->resolved && filler->lead
                         ? scope_overlap(filler->resolved, filler->lead->process, at_ns, end_ns)
                         : end_ns - at_ns;
        array_push(&filler->grid->columns, (struct grid_column){at_ns, end_ns, ns});
    }
}

/* How far the party's clock is ahead of that by which the columns are. */
static int64_t ahead_ns(const struct filler *filler, int64_t time_ns) {
    const struct comm *comm = filler->comm;
    return comm_offset(comm, &comm->parties.items[filler->party], time_ns) -
           comm_offset(comm, filler->lead, time_ns);
}

static void charge(struct filler *filler, const struct comm_piece *piece, int64_t ns) {
    struct grid *grid = filler->grid;
    const struct call *call = piece->call;
    struct grid_cell *cell = grid_at(grid, filler->party, filler->column);
    sum_add(&cell->exposed_ns, ns);
    sum_add(&grid->rows[filler->party].exposed_ns, ns);
    sum_add(&grid->rows[filler->party].unknown_ns, call->wait_ns == UNKNOWN ? ns : 0);
    sum_add(&cell->wait_ns, piece->is_wait ? ns : 0);
    if (!piece->is_wait || !call->cause)
        return;
    struct grid_row *cause =
        &grid->rows[call_form(filler->comm, &filler->comm->calls.items[call->cause])->party];
    sum_add(&cause->caused_ns, ns);
    if (!cause->longest || call->wait_ns > cause->longest->wait_ns)
        cause->longest = call;
}

static void take_piece(void *context, const struct comm_piece *piece) {
    struct filler *filler = context;
    if (!piece->is_exposed)
        return;
    int64_t shift_ns = ahead_ns(filler, piece->start_ns);
    uint32_t process = filler->comm->parties.items[filler->party].process;
    for (; filler->column < filler->grid->columns.count; filler->column++) {
        const struct grid_column *column = &filler->grid->columns.items[filler->column];
        int64_t from_ns = max_i64(piece->start_ns, column->start_ns + shift_ns);
        int64_t to_ns = min_i64(piece->end_ns, column->end_ns + shift_ns);
        if (from_ns < to_ns)
            charge(filler, piece,
                   filler->resolved ? scope_overlap(filler->resolved, process, from_ns, to_ns)
                                    : to_ns - from_ns);
        if (to_ns == piece->end_ns)
            break;
    }
}

/* Of two ranks, the one that waits longer is the typical one. */
static void find_lateness(struct grid *grid, size_t column, int64_t *scratch) {
    for (size_t party = 0; party < grid->parties; party++)
        scratch[party] = grid_at(grid, party, column)->wait_ns;
    int64_t wait_ns = median_of(scratch, grid->parties);
    for (size_t party = 0; party < grid->parties; party++)
        scratch[party] = grid_at(grid, party, column)->exposed_ns;
    int64_t exposed_ns = median_of(scratch, grid->parties);
    for (size_t party = 0; party < grid->parties; party++) {
        struct grid_cell *cell = grid_at(grid, party, column);
        cell->late_ns = max_i64(min_i64(wait_ns - cell->wait_ns, exposed_ns - cell->exposed_ns), 0);
        sum_add(&grid->rows[party].late_ns, cell->late_ns);
    }
}

static const struct party *lead_of(const struct comm *comm, uint32_t process) {
    array_for_each (party, &comm->parties)
        if (party->process == process)
            return party;
    return comm->parties.items;
}

struct grid grid_new(const struct comm *comm, const struct periods *periods, size_t most_columns,
                     const struct resolved_scope *resolved) {
    struct grid grid = {.parties = comm->parties.count};
    struct filler filler = {comm, resolved, &grid, lead_of(comm, periods->process)};
    if (periods->steps)
        cut_steps(&grid, periods, (int64_t)most_columns);
    else
        cut_slices(&filler, periods, (int64_t)most_columns);
    grid.rows = xcalloc(grid.parties + 1, sizeof *grid.rows);
    grid.cells = xcalloc(grid.parties * grid.columns.count + 1, sizeof *grid.cells);
    for (; grid.columns.count && filler.party < grid.parties; filler.party++) {
        int64_t from_ns = grid.columns.items[0].start_ns, to_ns = array_last(&grid.columns)->end_ns;
        filler.column = 0;
        exposure_sweep(comm, &comm->parties.items[filler.party],
                       from_ns + ahead_ns(&filler, from_ns), to_ns + ahead_ns(&filler, to_ns),
                       take_piece, &filler);
    }
    int64_t *scratch = xcalloc(grid.parties + 1, sizeof *scratch);
    for (size_t column = 0; column < grid.columns.count; column++) {
        find_lateness(&grid, column, scratch);
        sum_add(&grid.span_ns, grid.columns.items[column].length_ns);
    }
    free(scratch);
    return grid;
}

void grid_free(struct grid *grid) {
    array_free(&grid->columns);
    free(grid->rows);
    free(grid->cells);
}
