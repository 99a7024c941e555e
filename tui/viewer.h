/* The viewer, apart from any terminal: inputs go in, and frames come out on a canvas. */
#ifndef TUI_VIEWER_H
#define TUI_VIEWER_H

#include "analysis/diff/diff.h"
#include "analysis/explain/ncu_metrics.h"
#include "tui/config/settings.h"
#include "tui/model/following.h"
#include "tui/model/requests.h"
#include "tui/screen/draw.h"
#include "tui/term/canvas.h"
#include "tui/term/keys.h"

struct viewer_run {
    const char *path;
    struct trace *trace;                     /* the viewer takes it over */
    const struct measurements *measurements; /* of --ncu; or NULL */
    /* What to open on, with any steps resolved to times. Its patterns must outlive the viewer. */
    struct scope scope;
    void *follower; /* for `follow`; it must outlive the viewer */
    struct run_part part;
};

struct viewer_options {
    struct viewer_run runs[SIDE_COUNT];
    int run_count;
    struct settings *settings; /* like the paths and measurements, it must outlive the viewer */
    enum charset charset;
    int colours;   /* that the terminal has */
    bool is_plain; /* the output has no colours or attributes */
    int width, height;
    /* With no `follow`, a recording in progress stays as it was opened. `reopen` is for where that
     * gives a stretch. */
    reopen_fn *reopen;
    follow_fn *follow;
    bool (*trigger)(const char *path, struct error *error); /* opens a window; may be NULL */
};

/* It closes the traces even if it fails. */
struct viewer *viewer_new(const struct viewer_options *options, struct error *error);
void viewer_free(struct viewer *viewer);

/* Queues an input for viewer_advance. */
void viewer_input(struct viewer *viewer, struct input input);
/* Takes in what background work has found, and acts on queued input. It never waits. */
void viewer_advance(struct viewer *viewer);

struct viewer_requests viewer_take_requests(struct viewer *viewer);

/* Advance and draw again once this is readable, or after so many milliseconds (-1: never). */
int viewer_wake_fd(const struct viewer *viewer);
int viewer_timeout_ms(struct viewer *viewer);
/* Gives quick work up to `limit_ms` to end, so that a frame is not drawn only to be replaced. */
void viewer_linger(struct viewer *viewer, int limit_ms);
/* Draws until no work is left. False, with an error, if cancelled or if a run cannot be read. */
bool viewer_settle(struct viewer *viewer, struct canvas *canvas, const struct progress *progress,
                   struct error *error);

/* Of the drawing thread's readers. */
struct read_costs viewer_read_costs(const struct viewer *viewer);

#endif
