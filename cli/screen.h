/* What `cuview RUN` and `cuview snapshot` share: their options, and opening what they name. */
#ifndef CLI_SCREEN_H
#define CLI_SCREEN_H

#include "cli/command.h"
#include "tui/viewer.h"

extern const struct option_spec screen_options[];

struct screen_setup {
    struct viewer_options options;
    struct settings settings;
    struct measurements *measurements[SIDE_COUNT];
    struct follower *followers[SIDE_COUNT]; /* NULL unless it `follows` */
};

/* Returns the exit status, having said what failed. On success the traces of `options` are the
 * caller's to hand on. Call screen_tear_down either way. With `follows`, the viewer will follow
 * a recording in progress. */
int screen_set_up(const struct invocation *call, bool follows, struct screen_setup *setup);
void screen_tear_down(struct screen_setup *setup);

#endif
