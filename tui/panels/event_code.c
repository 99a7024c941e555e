#include "tui/panels/event_code.h"

#include "analysis/code/source.h"
#include "base/file.h"
#include "tui/panels/sections.h"

#include <inttypes.h>

enum {
    MOST_MODULES = 4
};

/* PyTorch's names for them. */
static const char shapes_name[] = "Input Dims", types_name[] = "Input type";

static uint32_t stack_of(struct viewer *viewer, int side) {
    return stacks_of_event(viewer->runs[side].stacks, &viewer->viewpoint.events[side]);
}

/* The id of the call that launched it, or else its own. */
static int64_t host_event(const struct viewer *viewer, int side) {
    const struct event *event = &viewer->viewpoint.events[side];
    return trace_lane_of(viewer->runs[side].trace, event)->kind == LANE_STREAM ? event->link
                                                                               : event->id;
}

static void add_line(struct shown_run *run, struct sheet *sheet, uint32_t site) {
    const struct frame *frame = trace_frame(run->trace, site);
    bool has_line = frame_has_line(frame);
    const char *name = stacks_facts(run->stacks, site)->name;
    panel_begin_fact(sheet, has_line ? "Line" : "Called in");
    sheet_text(sheet, ROLE_HEADING, stacks_place(run->stacks, site));
    if (has_line)
        sheet_printf(sheet, ROLE_TEXT, " in %s", name);
    else if (frame->kind == FRAME_NATIVE)
        sheet_text(sheet, ROLE_FAINT, "  compile with -g to see the line");
    sheet_newline(sheet);
    char *source = source_line(trace_run(run->trace), frame->file, frame->line);
    if (source) {
        panel_begin_fact(sheet, "");
        sheet_wrap_within(sheet, ROLE_TEXT, source, 2);
    }
    free(source);
}

static char *attribute_text(struct trace *trace, int64_t event, const char *name) {
    size_t count = 0;
    const struct attribute *attributes = event ? trace_attributes(trace, event, &count) : NULL;
    for (size_t i = 0; i < count; i++)
        if (attributes[i].kind == ATTRIBUTE_TEXT && text_equal(attributes[i].name, name))
            return xstrdup(attributes[i].text);
    return NULL;
}

/* "Block_3 > MLP_3 > Linear_25" */
static char *modules_text(struct trace *trace, uint32_t stack) {
    char *text = NULL;
    for (int count = 0; stack && count <= MOST_MODULES; stack = trace_frame(trace, stack)->caller) {
        const struct frame *frame = trace_frame(trace, stack);
        if (frame->kind != FRAME_MODULE)
            continue;
        char *longer = xasprintf("%s%s%s", count++ < MOST_MODULES ? frame->function : "…",
                                 text ? " > " : "", text ? text : "");
        free(text);
        text = longer;
    }
    return text;
}

void event_code_add_facts(struct viewer *viewer, struct sheet *sheet, int side) {
    struct shown_run *run = &viewer->runs[side];
    uint32_t stack = stack_of(viewer, side);
    const struct frame_facts *facts = stacks_facts(run->stacks, stack);
    if (facts->site)
        add_line(run, sheet, facts->site);
    if (facts->operator_frame)
        panel_add_fact(sheet, "Operator",
                       xstrdup(trace_frame(run->trace, facts->operator_frame)->function));
    panel_add_fact(sheet, "Shapes",
                   attribute_text(run->trace, host_event(viewer, side), shapes_name));
    panel_add_fact(sheet, "Types",
                   attribute_text(run->trace, host_event(viewer, side), types_name));
    panel_add_fact(sheet, "Module", modules_text(run->trace, stack));
}

static char *describe_attribute(const struct attribute *attribute) {
    if (attribute->kind == ATTRIBUTE_INTEGER)
        return xasprintf("%s: %" PRId64, attribute->name, attribute->integer);
    if (attribute->kind == ATTRIBUTE_REAL)
        return xasprintf("%s: %.15g", attribute->name, attribute->real);
    return xasprintf("%s: %s", attribute->name, attribute->text);
}

void event_code_add_attributes(struct viewer *viewer, struct sheet *sheet, int side) {
    const int64_t events[] = {viewer->viewpoint.events[side].id, host_event(viewer, side)};
    const char *label = "Attributes";
    for (int which = 0; which <= (events[1] && events[1] != events[0]); which++) {
        size_t count = 0;
        const struct attribute *all =
            trace_attributes(viewer->runs[side].trace, events[which], &count);
        for (size_t i = 0; i < count; i++) {
            if (events[which] == events[1] && all[i].kind == ATTRIBUTE_TEXT &&
                (text_equal(all[i].name, shapes_name) || text_equal(all[i].name, types_name)))
                continue;
            panel_add_fact(sheet, label, describe_attribute(&all[i]));
            label = "";
        }
    }
}

void event_code_add_stack(struct viewer *viewer, struct sheet *sheet, int side) {
    struct stacks *stacks = viewer->runs[side].stacks;
    uint32_t stack = stack_of(viewer, side);
    if (!stack)
        return;
    sheet_gap(sheet);
    sheet_tab(sheet, 2);
    sheet_text(sheet, ROLE_HEADING, "The stack, innermost first");
    sheet_newline(sheet);
    for (; stack; stack = stacks_facts(stacks, stack)->frame->caller) {
        const struct frame_facts *facts = stacks_facts(stacks, stack);
        const struct frame *frame = facts->frame;
        bool is_faint = facts->owner == OWNER_FRAMEWORK || frame->kind == FRAME_UNREAD;
        char *title =
            frame->kind == FRAME_MODULE ? xstrdup(frame->function) : stacks_title(stacks, stack);
        sheet_tab(sheet, 2);
        sheet_text(sheet, is_faint ? ROLE_FAINT : ROLE_TEXT, title);
        if (!frame->file && frame->module && *frame->function != '[')
            sheet_printf(sheet, ROLE_FAINT, "  %s", path_name(frame->module));
        sheet_newline(sheet);
        free(title);
    }
}
