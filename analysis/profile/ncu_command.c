#include "analysis/profile/ncu_command.h"

#include "analysis/names/spelling.h"
#include "base/shell.h"
#include "base/text.h"
#include "trace/read/scan.h"

#define FOR_ONE_RANK "Put ncu after the launcher, for one rank alone."
#define RAISE_SKIP "Launches that were not recorded are not counted, so raise -s."

/* ncu knows a kernel by the function's own name, so it counts all instances of a template. */
static void mark_namesakes(struct trace *trace, struct span name, bool *types) {
    for (uint32_t id = 1; id <= trace_counts(trace)->types; id++) {
        const struct event_type *type = trace_type(trace, id);
        types[id] =
            type->kind == EVENT_KERNEL && spans_equal(spelling_split(type->name).base, name);
    }
}

static int64_t launches_before(struct trace *trace, const struct profile *profile,
                               const struct event *kernel, struct span name,
                               const struct progress *progress) {
    bool *types = xcalloc((size_t)trace_counts(trace)->types + 1, sizeof *types);
    struct scan_filter filter = scan_everything();
    filter.lane_kinds = LANE_BIT(LANE_STREAM);
    filter.process = trace_lane_of(trace, kernel)->process;
    filter.types = types;
    types[kernel->type] = true;
    struct event steady;
    bool moves = profile->loop && kernel->start_ns < profile->loop->steady_start_ns &&
                 scan_find(trace, &filter, profile->loop->steady_start_ns, 0, 1, progress, &steady);
    mark_namesakes(trace, name, types);
    int64_t count = scan_count_before(trace, &filter, moves ? &steady : kernel, progress);
    free(types);
    return count;
}

char *ncu_command(struct trace *trace, const struct profile *profile, const struct event *kernel,
                  const struct progress *progress) {
    const struct event_type *type = trace_type(trace, kernel->type);
    if (type->kind != EVENT_KERNEL || profile->run.has_no_timeline)
        return NULL;
    struct span name = spelling_split(type->name).base;
    int64_t earlier = launches_before(trace, profile, kernel, name, progress);
    if (earlier == UNKNOWN || span_size(name) == 0)
        return NULL;
    struct buffer text = {0};
    char *word = xstrndup(name.start, span_size(name));
    buffer_add_text(&text, "ncu --csv --log-file ncu.csv -k");
    shell_add_word(&text, word);
    buffer_printf(&text, " -s %lld -c 1 %s", (long long)earlier,
                  profile->run.command ? profile->run.command : "PROGRAM");
    free(word);
    return buffer_take(&text);
}

const char *ncu_command_caveat(const struct profile *profile) {
    bool lacks_start = text_equal(profile->run.tool, "PyTorch");
    array_for_each (lack, &profile->lacks)
        lacks_start |= lack->code == NOTE_TIME_NOT_RECORDED;
    if (profile->ranks.count > 1)
        return lacks_start ? FOR_ONE_RANK " " RAISE_SKIP : FOR_ONE_RANK;
    return lacks_start ? RAISE_SKIP : NULL;
}
