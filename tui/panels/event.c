/* The Event panel: all that is known of the selected event, and of its twin. */
#include "analysis/math/occupancy.h"
#include "analysis/profile/ncu_command.h"
#include "base/units.h"
#include "trace/message.h"
#include "trace/read/identity.h"

#include "analysis/names/sensors.h"
#include "tui/model/labels.h"
#include "tui/model/state.h"
#include "tui/model/whole_run.h"
#include "tui/panels/event_code.h"
#include "tui/panels/event_comm.h"
#include "tui/panels/open.h"
#include "tui/panels/row_detail.h"
#include "tui/panels/sections.h"
#include "tui/panels/spec.h"
#include <inttypes.h>
#include <math.h>
#include <string.h>

enum {
    TWO_COLUMNS_FROM = 110,
    MOST_LAUNCHED = 500,
    MOST_ENCLOSING = 8,
    LONGEST_MENTION = 40, /* columns, of another event's name */
};

struct subject {
    struct viewer *viewer;
    struct sheet *sheet;
    int side;
    struct trace *trace;
    const struct event *event;
    const struct event_type *type;
    const struct event_detail *detail; /* NULL until a worker has found it */
};

static void add_mention(struct buffer *text, const struct subject *of, uint32_t type) {
    char *name = appearance_shorten(&of->viewer->appearance,
                                    labels_text(of->viewer, of->side, type), LONGEST_MENTION);
    buffer_add_text(text, name);
    free(name);
}

static const char *kind_in_words(enum event_kind kind) {
    static const char *const words[EVENT_KIND_COUNT] = {
        [EVENT_KERNEL] = "kernel",     [EVENT_MEMCPY] = "copy",
        [EVENT_MEMSET] = "memset",     [EVENT_GRAPH] = "graph launch",
        [EVENT_API] = "CUDA call",     [EVENT_RANGE] = "range",
        [EVENT_MARK] = "mark",         [EVENT_PROJECTION] = "GPU work of a range",
        [EVENT_OS_CALL] = "OS call",   [EVENT_THREAD_STATE] = "thread state",
        [EVENT_SAMPLE] = "CPU sample", [EVENT_OVERHEAD] = "overhead",
        [EVENT_COUNTER] = "counter",   [EVENT_RECORD] = "event record",
        [EVENT_WAIT] = "stream wait",  [EVENT_PAGE_FAULT] = "page faults",
        [EVENT_CODE] = "code seen",
    };
    return words[kind];
}

static void add_whereabouts(struct buffer *text, const struct subject *of,
                            const struct event *event) {
    const struct lane *lane = trace_lane_of(of->trace, event);
    if (lane->thread) {
        const struct thread *thread = trace_thread(of->trace, lane->thread);
        buffer_printf(text, " on thread%s%s", thread->name ? " " : "",
                      thread->name ? thread->name : "");
        if (thread->tid != UNKNOWN)
            buffer_printf(text, " %" PRId64, thread->tid);
    } else if (lane->device) {
        int64_t ordinal = trace_device(of->trace, lane->device)->ordinal;
        buffer_add_text(text, " on GPU");
        if (ordinal != UNKNOWN)
            buffer_printf(text, " %" PRId64, ordinal);
        if (lane->stream != UNKNOWN && lane->kind != LANE_PROJECTED)
            buffer_printf(text, ", stream %" PRId64, lane->stream);
    }
    if (lane->process && process_is_rank(of->trace, lane->process)) {
        char *label = process_label(of->trace, lane->process);
        buffer_printf(text, " of %s", label);
        free(label);
    }
}

static void add_title(const struct subject *of) {
    struct viewer *viewer = of->viewer;
    struct sheet *sheet = of->sheet;
    struct buffer text = {0};
    if (viewer->run_count == SIDE_COUNT)
        sheet_printf(sheet, of->side == SIDE_A ? ROLE_RUN_A : ROLE_RUN_B, "%c",
                     side_letter(of->side));
    else
        sheet_glyph(sheet,
                    style_of(labels_colour(viewer, of->side, of->event->type), COLOUR_UNSET, 0),
                    appearance_glyph(sheet->appearance, GLYPH_SWATCH), 1);
    sheet_tab(sheet, 2);
    char *name = appearance_shorten(
        sheet->appearance, labels_text(viewer, of->side, of->event->type), sheet_room(sheet));
    sheet_text(sheet, ROLE_HEADING, name);
    free(name);
    if (of->detail && of->detail->index != UNKNOWN)
        sheet_printf(sheet, ROLE_TEXT, "  #%s of %s", units_count(of->detail->index + 1).text,
                     units_count(of->detail->count).text);
    buffer_printf(&text, "  %s", kind_in_words(of->type->kind));
    add_whereabouts(&text, of, of->event);
    sheet_text(sheet, ROLE_FAINT, buffer_text(&text));
    sheet_newline(sheet);
    buffer_free(&text);
}

static void add_standing(struct buffer *text, const struct subject *of) {
    const struct results *whole = of->viewer->whole;
    const struct row *row = of->detail && whole && of->type->kind != EVENT_PROJECTION
                                ? profile_find_row(whole->profiles[of->side], of->detail->key)
                                : NULL;
    int64_t ns = event_duration(of->event);
    if (!row || row->time.count < 2 || of->type->kind == EVENT_SAMPLE)
        return;
    if (row->time.min < row->time.max && (ns == row->time.max || ns == row->time.min))
        buffer_printf(text, ", the %s", ns == row->time.max ? "slowest" : "fastest");
    else if (row->time.min < row->time.max)
        buffer_printf(text, ", slower than %.0f%%", floor(100 * distribution_rank(&row->time, ns)));
    buffer_printf(text, "; median %s", units_duration(llround(row->time.median)).text);
}

static void add_times(const struct subject *of) {
    struct sheet *sheet = of->sheet;
    struct stretch times = stretch_of(of->event);
    if (of->type->kind == EVENT_PROJECTION) { /* the stored times lack other threads' work */
        if (!of->detail || of->detail->work.operations == 0)
            return;
        times = (struct stretch){of->detail->work.start_ns, of->detail->work.end_ns};
    }
    int64_t ns = stretch_length(times);
    struct buffer text = {0};
    if (ns > 0 || event_is_gpu_work(of->type->kind)) {
        panel_begin_fact(sheet, "Duration");
        sheet_text(sheet, ROLE_HEADING, units_duration_exact(ns).text);
        if (ns >= 1000000)
            buffer_printf(&text, " (%s)", units_duration(ns).text);
        add_standing(&text, of);
        sheet_wrap(sheet, ROLE_TEXT, buffer_text(&text));
        buffer_free(&text);
    }
    buffer_add_text(&text, units_duration_exact(times.from_ns).text);
    if (ns > 0)
        buffer_printf(&text, " to %s", units_duration_exact(times.to_ns).text);
    panel_add_fact(sheet, ns > 0 ? "From" : "At", buffer_take(&text));
}

static void add_range_work(const struct subject *of) {
    const struct range_work *work = of->detail ? &of->detail->work : NULL;
    if (!work || work->operations == 0)
        return;
    struct buffer text = {0};
    buffer_printf(&text, "%s in %s operation%s", units_duration(work->busy_ns).text,
                  units_count(work->operations).text, plural_s(work->operations));
    if (work->operations > 1 && of->type->kind == EVENT_RANGE)
        buffer_printf(&text, ", over %s", units_duration(work->end_ns - work->start_ns).text);
    if (work->helped > 0) {
        const char *name = work->helper ? trace_thread(of->trace, work->helper)->name : NULL;
        const char *unnamed = work->helper ? "another thread" : "other threads";
        buffer_printf(&text, "; %s launched by %s",
                      work->helped < work->operations ? units_count(work->helped).text : "all",
                      name ? name : unnamed);
    }
    sheet_lead_to(of->sheet, (struct target){TARGET_EVENT, of->side, NULL, work->first_event});
    panel_add_fact(of->sheet, "GPU work", buffer_take(&text));
}

static void add_size(struct buffer *text, const char *label, const int64_t size[3]) {
    if (shape_volume(size) == UNKNOWN)
        return;
    char *shape = shape_text(size);
    buffer_printf(text, "%s%s %s", text->size ? ", " : "", label, shape);
    free(shape);
}

static void add_amount(struct buffer *text, int64_t bytes, const char *label) {
    if (bytes > 0)
        buffer_printf(text, "%s%s %s", text->size ? ", " : "", units_bytes(bytes).text, label);
}

static void add_kernel(const struct subject *of) {
    const struct launch_shape *shape = &of->type->shape;
    uint32_t device = trace_lane_of(of->trace, of->event)->device;
    struct buffer text = {0};
    add_size(&text, "grid", shape->grid);
    add_size(&text, "block", shape->block);
    if (shape_volume(shape->cluster) > 1)
        add_size(&text, "cluster", shape->cluster);
    if (shape->registers != UNKNOWN)
        buffer_printf(&text, "%s%" PRId64 " registers", text.size ? ", " : "", shape->registers);
    add_amount(&text, shape->static_shared_bytes, "static shared");
    add_amount(&text, shape->dynamic_shared_bytes, "dynamic shared");
    if (shape->static_shared_bytes == 0 && shape->dynamic_shared_bytes == 0)
        buffer_printf(&text, "%sno shared memory", text.size ? ", " : "");
    add_amount(&text, shape->local_bytes, "local a thread");
    panel_add_fact(of->sheet, "Launch", buffer_take(&text));
    if (device)
        panel_add_fact(of->sheet, "Occupancy",
                       occupancy_describe(trace_device(of->trace, device), shape));
    char *measured = describe_measured(of->viewer, of->side, of->event->type);
    if (measured) {
        panel_add_fact(of->sheet, "ncu", measured);
        panel_begin_fact(of->sheet, "");
        sheet_wrap(of->sheet, ROLE_FAINT, measured_caveat);
    }
}

static void add_transfer(const struct subject *of) {
    const char *from = memory_kind_name(of->type->source_memory);
    const char *to = memory_kind_name(of->type->dest_memory);
    struct buffer text = {0};
    int64_t bytes = of->event->value, ns = event_duration(of->event);
    if (bytes != UNKNOWN)
        buffer_printf(&text, "%s (%s bytes)", units_bytes(bytes).text, units_count(bytes).text);
    if (bytes > 0 && ns > 0 && of->type->style != RANGE_MPI &&
        !text_equal(of->type->domain, NCCL_DOMAIN)) /* their data moves at other times */
        buffer_printf(&text, " at %s", units_rate(bytes, ns).text);
    panel_add_fact(of->sheet, "Size", buffer_take(&text));
    if (to)
        panel_add_fact(of->sheet, "Memory",
                       xasprintf("%s%s%s", from ? from : "", from ? " to " : "", to));
}

static void add_value(const struct subject *of) {
    static const char *const labels[EVENT_KIND_COUNT] = {
        [EVENT_KERNEL] = "Graph node", [EVENT_GRAPH] = "Graph",  [EVENT_API] = "Returned",
        [EVENT_THREAD_STATE] = "CPU",  [EVENT_RECORD] = "Event", [EVENT_WAIT] = "Event",
        [EVENT_PAGE_FAULT] = "Faults",
    };
    enum event_kind kind = of->type->kind;
    int64_t value = of->event->value;
    const char *unit = of->type->domain ? of->type->domain : "";
    if (value == UNKNOWN || (kind == EVENT_API && value == 0))
        return;
    if (labels[kind])
        panel_add_fact(of->sheet, labels[kind], xasprintf("%" PRId64, value));
    else if (kind == EVENT_SAMPLE)
        panel_add_fact(of->sheet, "CPU time", xstrdup(units_duration(value).text));
    else if (kind == EVENT_COUNTER && text_equal(unit, SENSOR_THROTTLE_UNIT))
        panel_add_fact(of->sheet, "Reasons",
                       throttle_reasons(value) ? throttle_words(throttle_reasons(value))
                                               : xstrdup("none"));
    else if (kind == EVENT_COUNTER && text_equal(unit, "B"))
        panel_add_fact(of->sheet, "Level", xstrdup(units_bytes(value / 1000).text));
    else if (kind == EVENT_COUNTER)
        panel_add_fact(of->sheet, "Level", xasprintf("%.15g %s", (double)value / 1000, unit));
}

/* `link` is the innermost range. */
static void add_enclosing(const struct subject *of, int64_t link) {
    uint32_t types[MOST_ENCLOSING];
    struct event range;
    struct buffer text = {0};
    int count = 0;
    for (; count < MOST_ENCLOSING && trace_event(of->trace, link, &range); link = range.link)
        types[count++] = range.type;
    if (count == MOST_ENCLOSING && link)
        buffer_add_text(&text, "… > ");
    while (count-- > 0) {
        add_mention(&text, of, types[count]);
        buffer_add_text(&text, count ? " > " : "");
    }
    panel_add_fact(of->sheet, "Inside", buffer_take(&text));
}

static void add_links(const struct subject *of) {
    struct event host;
    if (!lane_links_to_host(trace_lane_of(of->trace, of->event)->kind)) {
        add_enclosing(of, of->event->link);
    } else if (trace_event(of->trace, of->event->link, &host)) {
        struct buffer text = {0};
        add_mention(&text, of, host.type);
        buffer_printf(&text, ", %s", units_duration(event_duration(&host)).text);
        add_whereabouts(&text, of, &host);
        sheet_lead_to(of->sheet, (struct target){TARGET_EVENT, of->side, NULL, host.id});
        panel_add_fact(of->sheet, of->type->kind == EVENT_PROJECTION ? "Range" : "Call",
                       buffer_take(&text));
        add_enclosing(of, host.link);
    }
}

static void add_launched(const struct subject *of) {
    const struct event_list *work = &of->detail->launched;
    for (size_t i = 0; i < work->count && i < MOST_LAUNCHED; i++) {
        const struct event *event = &work->items[i];
        struct buffer text = {0};
        add_mention(&text, of, event->type);
        buffer_printf(&text, ", %s", units_duration(event_duration(event)).text);
        add_whereabouts(&text, of, event);
        sheet_lead_to(of->sheet, (struct target){TARGET_EVENT, of->side, NULL, event->id});
        panel_add_fact(of->sheet, i == 0 ? "Launched" : "", buffer_take(&text));
    }
    if (work->count > MOST_LAUNCHED)
        panel_add_fact(of->sheet, "", xasprintf("and %zu more", work->count - MOST_LAUNCHED));
}

/* The stages of the launch on one line, for a panel too low to show their table. */
static void add_story_in_brief(const struct subject *of) {
    enum {
        LOW_PANEL = 15
    };
    if (!of->detail || !of->detail->story || of->viewer->layout.panel.height >= LOW_PANEL ||
        (of->viewer->run_count == 1 && of->sheet->width >= TWO_COLUMNS_FROM))
        return;
    const struct story *story = &of->detail->stages;
    struct buffer text = {0};
    for (int stage = 0; stage <= STAGE_RUN; stage++)
        if (story->stages[stage] > 0)
            buffer_printf(&text, "%s%s %s", text.size ? ", " : "", stage_label((enum stage)stage),
                          units_duration(story->stages[stage]).text);
    panel_add_fact(of->sheet, "Stages", buffer_take(&text));
}

/* Communication says whom it waited for by itself. */
static void add_cause(const struct subject *of) {
    const struct event_cause *cause = of->detail ? &of->detail->cause : NULL;
    struct buffer text = {0};
    struct event before;
    if (!cause || !cause->is_known)
        return;
    if (cause->kind != EDGE_PARTNER && trace_event(of->trace, cause->event, &before)) {
        if (cause->host_ns > 0)
            buffer_printf(&text, "%s of host code since ", units_duration(cause->host_ns).text);
        add_mention(&text, of, before.type);
        buffer_add_text(
            &text, cause->host_ns && cause->kind == EDGE_ORDER ? "" : edge_kind_words(cause->kind));
        if (cause->unexplained_ns > 0)
            buffer_printf(&text, "; then %s for something unknown",
                          units_duration(cause->unexplained_ns).text);
        sheet_lead_to(of->sheet, (struct target){TARGET_EVENT, of->side, NULL, before.id});
        panel_add_fact(of->sheet, "Waited for", buffer_take(&text));
    }
    if (cause->slack_ns == UNKNOWN)
        buffer_printf(&text, "nothing in the next %s depends on it",
                      units_duration(max_i64(cause->horizon_ns, 0)).text);
    else if (cause->slack_ns == 0)
        buffer_add_text(&text, "none: it is on the critical path");
    else
        buffer_printf(&text, "it could end %s later at no cost",
                      units_duration(cause->slack_ns).text);
    panel_add_fact(of->sheet, "Slack", buffer_take(&text));
}

static void add_facts(const struct subject *of) {
    enum event_kind kind = of->type->kind;
    add_title(of);
    add_times(of);
    event_comm_add_facts(of->viewer, of->sheet, of->side);
    event_code_add_facts(of->viewer, of->sheet, of->side);
    add_range_work(of);
    if (kind == EVENT_KERNEL)
        add_kernel(of);
    if (kind == EVENT_MEMCPY || kind == EVENT_MEMSET || kind == EVENT_RANGE)
        add_transfer(of);
    if (of->detail)
        add_launched(of);
    add_links(of);
    add_cause(of);
    add_story_in_brief(of);
    add_value(of);
    if (of->type->domain && kind != EVENT_COUNTER)
        panel_add_fact(of->sheet, kind == EVENT_SAMPLE ? "Module" : "Domain",
                       xstrdup(of->type->domain));
    if (of->type->location)
        panel_add_fact(of->sheet, "Source", xstrdup(of->type->location));
    event_code_add_attributes(of->viewer, of->sheet, of->side);
    if (of->detail && of->detail->has_interval) {
        const struct record_interval *interval = &of->detail->interval;
        panel_add_fact(
            of->sheet, "Since last",
            xasprintf("%s from the record before: %s in %s GPU operation%s, %s in gaps",
                      units_duration(interval->elapsed_ns).text,
                      units_duration(interval->busy_ns).text,
                      units_count(interval->operations).text, plural_s(interval->operations),
                      units_duration(max_i64(interval->elapsed_ns - interval->busy_ns, 0)).text));
    }
}

static void add_story(const struct subject *of) {
    if (!of->detail || !of->detail->story)
        return;
    sheet_gap(of->sheet);
    sheet_tab(of->sheet, 2);
    sheet_text(of->sheet, ROLE_HEADING, "The story of this launch");
    sheet_newline(of->sheet);
    sheet_tab(of->sheet, 2);
    sheet_table_text(of->sheet, of->detail->story, false);
}

static void add_ncu_command(const struct subject *of) {
    if (!of->detail || !of->detail->ncu_command || !of->viewer->whole)
        return;
    const char *caveat = ncu_command_caveat(of->viewer->whole->profiles[of->side]);
    sheet_gap(of->sheet);
    panel_begin_fact(of->sheet, "Measure it");
    panel_add_command(of->sheet, of->detail->ncu_command);
    panel_begin_fact(of->sheet, "");
    sheet_wrapf(of->sheet, ROLE_FAINT, "Then add --ncu ncu.csv to see the result here. %s",
                caveat ? caveat : "");
}

static void add_full_name(const struct subject *of) {
    const char *label = labels_text(of->viewer, of->side, of->event->type);
    int room = sheet_room(of->sheet) - 2;
    bool says_more = of->type->kind == EVENT_KERNEL && strcmp(label, of->type->name) != 0;
    if (!says_more && canvas_measure(of->sheet->appearance->charset, label, room) <= room)
        return;
    sheet_gap(of->sheet);
    panel_add_fact(of->sheet, "Full name", xstrdup(of->type->name));
}

static struct subject subject_of(struct viewer *viewer, struct sheet *sheet, int side) {
    const struct event *event = &viewer->viewpoint.events[side];
    struct trace *trace = viewer->runs[side].trace;
    const struct event_detail *detail = &viewer->details[side];
    return (struct subject){viewer,
                            sheet,
                            side,
                            trace,
                            event,
                            trace_type(trace, event->type),
                            detail->id == event->id ? detail : NULL};
}

static void add_everything(struct subject of) {
    add_facts(&of);
    add_story(&of);
    add_ncu_command(&of);
    add_full_name(&of);
    event_code_add_stack(of.viewer, of.sheet, of.side);
}

static void add_twin_or_lack(struct viewer *viewer, struct sheet *sheet, int side) {
    const struct event_detail *detail = &viewer->details[other_side(side)];
    if (viewer->viewpoint.events[side].id)
        add_everything(subject_of(viewer, sheet, side));
    else if (detail->id && detail->index != UNKNOWN)
        sheet_wrapf(sheet, ROLE_FAINT, "Run %c has no #%s of this name.", side_letter(side),
                    units_count(detail->index + 1).text);
}

static void add_selection(struct viewer *viewer, struct sheet *sheet) {
    int side = viewer->viewpoint.side, top = sheet->line, half = sheet->width / 2;
    struct subject subject = subject_of(viewer, sheet, side);
    if (sheet->width < TWO_COLUMNS_FROM) {
        add_everything(subject);
        sheet_gap(sheet);
        if (viewer->run_count == SIDE_COUNT)
            add_twin_or_lack(viewer, sheet, other_side(side));
    } else if (viewer->run_count == SIDE_COUNT) {
        sheet_column(sheet, 1 + other_side(side) * half, half - 3, top);
        add_twin_or_lack(viewer, sheet, other_side(side));
        sheet_column(sheet, 1 + side * half, half - 3, top);
        add_everything(subject);
    } else {
        int left = (int)min_i64(sheet->width * 11 / 20, 100);
        sheet_column(sheet, left, sheet->width - left - 1, top);
        add_story(&subject);
        event_code_add_stack(viewer, sheet, side);
        sheet_column(sheet, 1, left - 2, top);
        add_facts(&subject);
        add_ncu_command(&subject);
        add_full_name(&subject);
    }
}

static void add_highlight(struct viewer *viewer, struct sheet *sheet) {
    const struct highlight *highlight = &viewer->highlight;
    struct stretch stretch = highlight->of[viewer->viewpoint.side];
    sheet_tab(sheet, 2);
    sheet_wrap(sheet, ROLE_HEADING, highlight->title);
    if (highlight->text)
        panel_add_fact(sheet, highlight->least_gap_ns ? "Cause" : "", xstrdup(highlight->text));
    panel_add_fact(sheet, "From",
                   xasprintf("%s to %s", units_duration_exact(stretch.from_ns).text,
                             units_duration_exact(stretch.to_ns).text));
    if (!highlight->least_gap_ns)
        panel_add_fact(sheet, "Duration", xstrdup(units_duration(stretch_length(stretch)).text));
}

static void fill_event(struct viewer *viewer, const struct results *results, struct sheet *sheet) {
    (void)results;
    whole_run_want_rows(
        viewer); /* to rank the event among those of its name, once they are there */
    if (viewer_selected_event(viewer))
        add_selection(viewer, sheet);
    else if (viewer->highlight.is_set[viewer->viewpoint.side])
        add_highlight(viewer, sheet);
    else if (viewer->has_no_timeline)
        sheet_wrap(sheet, ROLE_FAINT,
                   "This file holds durations only: its figures are in the tables.");
    else
        sheet_wrapf(sheet, ROLE_FAINT,
                    "No event is selected. Press %s, click one, or search for one with %s",
                    viewer_key(viewer, ACTION_NEXT), viewer_key(viewer, ACTION_SEARCH));
}

const struct panel_spec event_panel = {
    .title = "Event",
    .action = {"event", "1", "The selected event"},
    .needs = PANEL_NEEDS_NOTHING,
    .fill = fill_event,
    .open = open_event,
};
