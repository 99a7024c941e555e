/* Chooses the headline, and shortens it by whole clauses so that no figure is cut off. */
#include "tui/screen/headline.h"

#include "analysis/explain/step_prose.h"
#include "analysis/math/sums.h"
#include "base/units.h"
#include "tui/model/range.h"
#include "tui/model/sightings.h"

#include <string.h>

static bool fits(const struct viewer *viewer, const char *text, int room) {
    return canvas_measure(viewer->appearance.charset, text, room + 1) <= room;
}

static void drop_clauses(const struct viewer *viewer, char *text, const char *joint, int room) {
    for (size_t at = strlen(text); at > 0 && !fits(viewer, text, room); at--)
        if (text_starts_with(text + at - 1, joint) && !strstr(text + at - 1, ", but "))
            text[at - 1] = '\0';
}

/* A clause that starts with "but" is a caveat, and stays. The second sentence says what limits the
 * step, so it loses its article before it is given up. */
static void shorten(const struct viewer *viewer, char *text, int room) {
    drop_clauses(viewer, text, "; ", room);
    drop_clauses(viewer, text, ", mostly ", room);
    drop_clauses(viewer, text, ", in ", room);
    drop_clauses(viewer, text, ", inside ", room);
    drop_clauses(viewer, text, ", at ", room);
    char *article = fits(viewer, text, room) ? NULL : strstr(text, "The GPU");
    if (article)
        memmove(article, article + strlen("The "), strlen(article) - strlen("The ") + 1);
    drop_clauses(viewer, text, ". ", room);
}

/* What the headline of the selection's results leaves unsaid. The caller frees it. */
static char *subject_of(const struct viewer *viewer, const struct results *results) {
    int side = viewer->viewpoint.side;
    const struct scope *scope = &viewer->range.scopes[side];
    if (results && results->contrast.diff && viewer->run_count == SIDE_COUNT)
        return xasprintf("%c: ", side_letter(results->contrast.side));
    if (!viewer->range.is_set || (results && !results->diff && results_have_step(results)))
        return xstrdup("");
    if (!scope->has_steps && !scope->within)
        return xasprintf("In the selected %s: ",
                         units_duration(stretch_length(viewer->range.of[side])).text);
    char *range = range_describe(viewer);
    char *subject =
        xasprintf("%s%s: ", scope->has_steps || scope->has_range ? "In " : "Only ", range);
    free(range);
    return subject;
}

/* A live stretch knows nothing of the steps before it, but the viewer has seen them. The caller
 * frees it. */
static char *with_early_step(const struct viewer *viewer, const struct results *results,
                             const char *headline) {
    const struct shown_run *run = &viewer->runs[SIDE_A];
    const struct loop *loop =
        results && !results->diff && !viewer->range.is_set ? results->profiles[SIDE_A]->loop : NULL;
    const char *rest = strstr(headline, ". ");
    int64_t early_ns =
        run->part.is_stretch && run->sightings ? sightings_early_step_ns(run->sightings) : 0;
    if (!loop || !rest || rest[-1] == ')' || !early_ns)
        return xstrdup(headline);
    struct buffer text = {0};
    buffer_add(&text, headline, (size_t)(rest - headline));
    step_add_change(&text, loop, early_ns, round_ns(loop->time.median));
    buffer_add_text(&text, rest);
    return buffer_take(&text);
}

char *headline_fitted(const struct viewer *viewer, int room) {
    const struct results *results = viewer_shown_results(viewer);
    if (!results && !viewer->range.is_set)
        return xstrdup(viewer->runs[SIDE_A].name);
    if (!results && viewer->run_count == 1 && range_is_one_step(viewer))
        return xasprintf("Step %lld took %s", (long long)viewer->range.scopes[SIDE_A].first_step,
                         units_duration(stretch_length(viewer->range.of[SIDE_A])).text);
    const char *full = "adding up…", *shorter = NULL;
    if (results) {
        const struct diff *diff = results->contrast.diff ? results->contrast.diff : results->diff;
        full = diff ? diff->headline : results->headline;
        shorter = diff ? diff->short_headline : NULL;
    }
    char *subject = subject_of(viewer, results), *whole = with_early_step(viewer, results, full);
    char *text = xasprintf("%s%s", subject, whole);
    free(whole);
    if (shorter && !fits(viewer, text, room)) {
        free(text);
        text = xasprintf("%s%s", subject, shorter);
    }
    shorten(viewer, text, room);
    free(subject);
    return text;
}
