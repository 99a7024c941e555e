#include "analysis/profile/profile.h"

#include "analysis/math/sums.h"
#include "analysis/profile/windows.h"
#include "base/buffer.h"
#include "trace/read/identity.h"

const char *profile_text(struct profile *profile, const char *text) {
    return interner_keep(&profile->text, text);
}

static const char *describe_gpus(struct profile *profile, struct trace *trace) {
    uint32_t devices = trace_counts(trace)->devices;
    bool *used = xcalloc((size_t)devices + 1, sizeof *used);
    for (uint32_t id = 1; id <= trace_counts(trace)->lanes; id++)
        if (trace_lane(trace, id)->kind == LANE_STREAM)
            used[trace_lane(trace, id)->device] = true;
    struct interner names = {0};
    ARRAY(int) counts = {0};
    for (uint32_t id = 1; id <= devices; id++) {
        const char *name = trace_device(trace, id)->name;
        if (name && used[id]) {
            uint32_t index = intern_text(&names, name);
            array_extend(&counts, (size_t)index + 1);
            counts.items[index]++;
        }
    }
    struct buffer text = {0};
    for (uint32_t id = 1; id < counts.count; id++) {
        buffer_add_text(&text, id > 1 ? ", " : "");
        if (counts.items[id] > 1)
            buffer_printf(&text, "%d x ", counts.items[id]);
        buffer_add_text(&text, interner_key(&names, id));
    }
    const char *kept = profile_text(profile, text.data);
    buffer_free(&text);
    array_free(&counts);
    interner_free(&names);
    free(used);
    return kept;
}

struct extent profile_gpu_extent(const struct trace *trace) {
    struct extent whole = {UNKNOWN, UNKNOWN};
    for (uint32_t id = 1; id <= trace_counts(trace)->tracks; id++) {
        const struct track *track = trace_track(trace, id);
        if (trace_lane(trace, track->lane)->kind == LANE_STREAM)
            extent_add(&whole, track->start_ns, track->end_ns);
    }
    for (uint32_t id = 1; whole.first_ns != UNKNOWN && id <= trace_counts(trace)->notes; id++) {
        const struct note *note = trace_note(trace, id);
        if (note->code == NOTE_PART && note->lack.start_ns != UNKNOWN &&
            note->lack.end_ns != UNKNOWN)
            extent_add(&whole, note->lack.start_ns, note->lack.end_ns);
    }
    return whole;
}

static void describe_job(struct profile *profile, const struct trace *trace) {
    for (uint32_t id = 1; id <= trace_counts(trace)->processes; id++)
        profile->rank_count += process_is_rank(trace, id);
    profile->job_size = job_size(trace);
    for (uint32_t id = 1; id <= trace_counts(trace)->notes; id++) {
        const struct note *note = trace_note(trace, id);
        if (note->code == NOTE_FOLDER)
            array_push(&profile->folder_notes, profile_text(profile, note->text));
        if (note->code == NOTE_PART) {
            profile->is_part = true;
            profile->part = note->lack;
        }
    }
}

struct profile *profile_new(struct trace *trace, const struct scope *scope) {
    struct profile *profile = xcalloc(1, sizeof *profile);
    profile->run = *trace_run(trace);
    profile->scope = *scope;
    struct run_info *run = &profile->run;
    const char **texts[] = {&run->tool,
                            &run->tool_version,
                            &run->options,
                            &run->command,
                            &run->driver,
                            &run->cpu_source,
                            &profile->scope.filter,
                            &profile->scope.within,
                            &profile->scope.step_marker};
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        *texts[i] = profile_text(profile, *texts[i]);
    profile->gpus = describe_gpus(profile, trace);
    profile->awaits_window = run->state == RUN_LIVE && windows_are_none(trace);
    struct extent gpu = profile_gpu_extent(trace);
    profile->first_gpu_ns = gpu.first_ns;
    profile->last_gpu_ns = gpu.last_ns;
    describe_job(profile, trace);
    lacks_of_notes(trace, !scope->window.is_finished, &profile->text, &profile->lacks);
    lacks_list_warnings(trace, &profile->lacks, &profile->text, &profile->warnings);
    array_for_each (lack, &profile->lacks)
        run->wall_is_guessed |= lack->code == NOTE_TIME_NOT_RECORDED;
    return profile;
}

void *profile_section(struct profile *profile, const struct section_type *type) {
    if (!profile_find_section(profile, type))
        array_push(&profile->sections, (struct section){type, xcalloc(1, type->size)});
    return (void *)profile_find_section(profile, type);
}

const void *profile_find_section(const struct profile *profile, const struct section_type *type) {
    array_for_each (section, &profile->sections)
        if (section->type == type)
            return section->data;
    return NULL;
}

void row_free(struct row *row) {
    array_free(&row->variants);
    array_free(&row->folded_types);
    free(row->time.bins);
}

static void loop_free(struct loop *loop) {
    array_free(&loop->remarks);
    array_free(&loop->others);
    array_free(&loop->slow);
    array_free(&loop->kernels);
    array_free(&loop->findings);
    array_free(&loop->launches);
    free(loop->time.bins);
    profile_free(loop->steady);
    free(loop);
}

void profile_free(struct profile *profile) {
    if (!profile)
        return;
    if (profile->loop)
        loop_free(profile->loop);
    for (enum part part = 0; part < PART_COUNT; part++)
        array_free(&profile->causes[part]);
    array_for_each (row, &profile->rows)
        row_free(row);
    array_for_each (section, &profile->sections) {
        if (section->type->release)
            section->type->release(section->data);
        free(section->data);
    }
    array_free(&profile->sections);
    array_free(&profile->costs);
    array_free(&profile->warnings);
    array_free(&profile->lacks);
    array_free(&profile->folder_notes);
    array_free(&profile->devices);
    array_free(&profile->threads);
    array_free(&profile->ranks);
    array_free(&profile->sensors.gpus);
    array_free(&profile->communication.rows);
    array_free(&profile->communication.ranks);
    array_free(&profile->path.names);
    array_free(&profile->findings);
    array_free(&profile->minor_findings);
    array_free(&profile->rows);
    array_free(&profile->launches);
    array_free(&profile->timings);
    array_free(&profile->projections);
    interner_free(&profile->text);
    free(profile);
}

const struct finding_list *profile_findings(const struct profile *profile) {
    return profile->loop ? &profile->loop->findings : &profile->findings;
}

const struct communication *profile_communication(const struct profile *profile) {
    return profile->loop ? &profile->loop->steady->communication : &profile->communication;
}

double profile_per_step(const struct profile *profile, int64_t sum) {
    return (double)sum / (double)max_i64(profile->step_count, 1);
}

int64_t profile_per_step_ns(const struct profile *profile, int64_t sum_ns) {
    int64_t steps = max_i64(profile->step_count, 1);
    return sum_ns / steps + (sum_ns % steps > steps / 2);
}

int64_t profile_mean_part(const struct profile *profile, enum part part) {
    int64_t sum = 0;
    array_for_each (device, &profile->devices)
        sum_add(&sum, device->breakdown.parts[part]);
    return profile->devices.count ? sum / (int64_t)profile->devices.count
                                  : profile->breakdown.parts[part];
}

int64_t profile_starved_ns(const struct profile *profile, enum part part) {
    bool in_call = part == PART_IDLE_API;
    int64_t queued_ns = 0;
    array_for_each (device, &profile->devices)
        sum_add(&queued_ns, in_call ? device->queued_api_ns : device->queued_host_ns);
    if (profile->devices.count)
        queued_ns /= (int64_t)profile->devices.count;
    else
        queued_ns = in_call ? profile->queued_api_ns : profile->queued_host_ns;
    return max_i64(profile_mean_part(profile, part) - queued_ns, 0);
}

const char *profile_why_no_gpu_work(const struct profile *profile) {
    static const char *const clauses[NOTE_CODE_COUNT] = {
        [NOTE_GPU_NOT_UNDERSTOOD] = "the file's GPU rows were not understood",
        [NOTE_GPU_NOT_TRACED] = "the GPU was not traced",
        [NOTE_LAUNCHES_UNRECORDED] = "the work that was launched has no record",
    };
    const char *why = NULL;
    array_for_each (lack, &profile->lacks) {
        bool is_outside = lack->code == NOTE_TIME_NOT_RECORDED && lack->size.start_ns != UNKNOWN &&
                          (lack->size.end_ns <= 0 || lack->size.start_ns >= profile->run.wall_ns);
        if (lack->code == NOTE_SAMPLES_DROPPED || lack->code == NOTE_TIMES_DOUBTFUL || is_outside ||
            !scope_has_lack(&profile->scope, lack))
            continue;
        if (clauses[lack->code])
            return clauses[lack->code];
        if (lack->code == NOTE_TIME_NOT_RECORDED && lack->is_normal)
            why = lack->text; /* as when a job waits for its window */
        why = why ? why : "the recording is incomplete";
    }
    return why;
}

bool profile_lacks_work(const struct profile *profile) {
    enum {
        NEGLIGIBLE_ONE_IN = 100
    };
    int64_t lost = 0;
    array_for_each (lack, &profile->lacks)
        if (lack_hides(lack) == UNSEEN_LOST_WORK && scope_has_lack(&profile->scope, lack))
            sum_add(&lost, lack->size.count);
    int64_t ranks = max_i64((int64_t)profile->ranks.count, 1);
    return lost > profile->work_count / ranks / NEGLIGIBLE_ONE_IN;
}

bool profile_ranks_share_gpus(const struct profile *profile) {
    size_t working = 0;
    array_for_each (rank, &profile->ranks)
        working += rank->compute_ns > 0;
    return working > 1 && working > profile->devices.count;
}

double profile_host_share(const struct profile *profile) {
    int64_t idle_ns =
        profile_mean_part(profile, PART_IDLE_API) + profile_mean_part(profile, PART_IDLE_HOST);
    int64_t starved_ns =
        profile_starved_ns(profile, PART_IDLE_API) + profile_starved_ns(profile, PART_IDLE_HOST);
    return idle_ns ? (double)starved_ns / (double)idle_ns : 1;
}

const struct cause *profile_idle_line(const struct profile *profile) {
    for (enum part part = PART_IDLE_API; part <= PART_IDLE_HOST; part++) {
        const struct cause *line = cause_largest_line(&profile->causes[part]);
        int64_t ns = 0;
        for (enum part any = PART_IDLE_API; line && any <= PART_IDLE_HOST; any++)
            array_for_each (cause, &profile->causes[any])
                sum_add(&ns, cause->kind == line->kind && cause->key == line->key ? cause->ns : 0);
        if (ns > breakdown_idle(&profile->breakdown) / 2)
            return line;
    }
    return NULL;
}

const char *variant_host_memory(const struct variant *variant) {
    static const struct {
        enum memory_kind kind;
        const char *name;
    } kinds[] = {
        {MEMORY_PAGEABLE, "pageable"}, {MEMORY_MANAGED, "managed"}, {MEMORY_PINNED, "pinned"}};
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        if (variant->source_memory == kinds[i].kind || variant->dest_memory == kinds[i].kind)
            return kinds[i].name;
    return NULL;
}

const char *row_title(const struct row *row) {
    return row->kind == EVENT_RANGE && row->variants.count == 1 ? row->variants.items[0].name
                                                                : row->name;
}

const struct row *profile_find_row(const struct profile *profile, uint64_t key) {
    array_for_each (row, &profile->rows)
        if (row->keys.exact == key)
            return row;
    return NULL;
}

double profile_path_percent(const struct profile *profile, const struct row *row) {
    array_for_each (share, &profile->path.names)
        if (share->key == row->keys.exact)
            return percent_of(share->ns, profile->path.ns);
    return profile->path.ns ? 0 : NAN;
}
