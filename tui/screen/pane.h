/* One run's part of the lanes, while a frame is drawn. */
#ifndef TUI_SCREEN_PANE_H
#define TUI_SCREEN_PANE_H

#include "tui/model/state.h"
#include "tui/screen/colour_key.h"

struct pane {
    struct viewer *viewer;
    int side;
    struct trace *trace;
    struct bar_painter painter;
    struct window_cache *before; /* the windows read for the last frame */
    struct colour_key *key;
    bool is_faded; /* a worker is still filtering this row */
};

/* Sets all but `before` and `key`. The pane must not move afterwards. */
void pane_open(struct pane *pane, struct viewer *viewer, struct canvas *canvas, int side);
/* A track that has not moved since the last frame is not read again. The viewer owns the window's
 * arrays, which hold until the next frame. Lanes that show a level always give cells. */
struct track_window pane_window(struct pane *pane, uint32_t track);
void pane_put(const struct pane *pane, int column, int32_t code, enum role role);
void pane_draw_emphasised(struct pane *pane, uint32_t track);
/* The outer track of the MPI calls of a thread's node; 0 if it has none. */
uint32_t pane_mpi_track(const struct pane *pane, int thread);

#endif
