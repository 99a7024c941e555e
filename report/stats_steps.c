#include "report/stats_steps.h"

#include "analysis/analysis.h"
#include "analysis/loop/finder.h"

static const char *slow_text(const struct loop *loop, const struct step *step) {
    array_for_each (slow, &loop->slow)
        if (slow->step.number == step->number)
            return slow->text;
    return NULL;
}

/* Those that overlap the scope's range. */
static void put_steps(struct table *table, const struct profile *profile,
                      const struct stats_stream *to) {
    const struct steps *steps = profile_steps(profile);
    const struct scope *scope = to->scope;
    struct scan_filter time = scope_scan(scope, 0);
    struct step_cursor cursor =
        steps_from(steps, scope->has_steps ? scope->first_step : steps_find(steps, time.from_ns));
    for (struct step step; !ferror(to->page->out) && steps_next(&cursor, &step);) {
        if (scope->has_steps ? step.number > scope->last_step : step.start_ns >= time.to_ns)
            break;
        table_add_row(table, (struct table_tag){0});
        table_put_integer(table, step.number);
        table_put_integer(table, step.start_ns);
        table_put_integer(table, step_duration(&step));
        table_put_text(table, step_kind_name(step.kind));
        table_put_text(table, step.kind == STEP_SLOW ? slow_text(profile->loop, &step) : NULL);
        page_stream(to->page, to->key, table);
    }
}

bool stats_step_trace(const struct report_run *run, const struct stats_stream *to,
                      struct error *error) {
    static const struct column columns[] = {
        {"step", "Step", COLUMN_PLAIN},
        {"start_ns", "Start", COLUMN_TIME},
        {"duration_ns", "Duration", COLUMN_DURATION},
        {"kind", "Kind", COLUMN_TEXT},
        {"text", "What a typical step lacks", COLUMN_NAME, 1},
    };
    const struct scope whole = scope_of_loop(to->scope);
    struct profile *profile = profile_get_with(run->trace, &whole, PROFILE_OVERVIEW,
                                               &steps_collector, to->progress, error);
    if (!profile)
        return false;
    struct table *table = table_new(columns, COUNT_OF(columns));
    if (profile->loop)
        put_steps(table, profile, to);
    if (to->page->format != PAGE_TEXT || to->page->is_in_table || table->rows.count)
        page_table(to->page, to->key, table);
    else if (profile->no_loop)
        page_prose(to->page, "", "No loop was found. %s", profile->no_loop);
    else
        page_prose(to->page, "", "Nothing to show.");
    table_free(table);
    profile_free(profile);
    return true;
}
