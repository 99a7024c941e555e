/* A span looks like GPU work by its category, its arguments or the name of its row. One that only
 * mentions a GPU counts where the file has nothing better: beside real work, such rows are mostly
 * summaries of it, or host threads. */
#include "importers/chrome/lookalikes.h"

#include "base/text.h"
#include "base/units.h"
#include "importers/chrome/ids.h"

#include <string.h>

enum sign {
    SIGN_GPU = 1,
    SIGN_WORK = 2,
    SIGN_QUEUE = 4,
    SIGN_DEVICE = 8,
    SIGN_SHAPE = 16,
};

static unsigned sign_of_word(const char *word, size_t length) {
    static const struct {
        char word[10];
        enum sign sign;
    } words[] = {
        {"gpu", SIGN_GPU},       {"cuda", SIGN_GPU},        {"cupti", SIGN_GPU},
        {"nvidia", SIGN_GPU},    {"hip", SIGN_GPU},         {"hsa", SIGN_GPU},
        {"rocm", SIGN_GPU},      {"xpu", SIGN_GPU},         {"sycl", SIGN_GPU},
        {"opencl", SIGN_GPU},    {"vulkan", SIGN_GPU},      {"warp", SIGN_GPU},
        {"kernel", SIGN_WORK},   {"kernels", SIGN_WORK},    {"memcpy", SIGN_WORK},
        {"memset", SIGN_WORK},   {"stream", SIGN_QUEUE},    {"queue", SIGN_QUEUE},
        {"device", SIGN_DEVICE}, {"dev", SIGN_DEVICE},      {"agent", SIGN_DEVICE},
        {"grid", SIGN_SHAPE},    {"workgroup", SIGN_SHAPE},
    };
    for (size_t i = 0; length < sizeof words->word && i < COUNT_OF(words); i++)
        if ((*word | ' ') == *words[i].word && !words[i].word[length] &&
            strncasecmp(word, words[i].word, length) == 0)
            return words[i].sign;
    return 0;
}

/* Words are runs of letters. "gridDim" and "GPUKernel" are two each, and "OpenCL" also one. */
static unsigned signs_in(const char *text) {
    unsigned signs = 0;
    for (const char *at = text, *run = text, *word = text; at && *at; at++) {
        if (!ascii_is_upper(*at) && !ascii_is_lower(*at)) {
            run = word = at + 1;
            continue;
        }
        bool ends_run = !ascii_is_upper(at[1]) && !ascii_is_lower(at[1]);
        if (ends_run && run != word)
            signs |= sign_of_word(run, (size_t)(at + 1 - run));
        if (ends_run || (ascii_is_upper(at[1]) && (ascii_is_lower(*at) || ascii_is_lower(at[2])))) {
            signs |= sign_of_word(word, (size_t)(at + 1 - word));
            word = at + 1;
        }
    }
    return signs;
}

static bool is_queue_of_a_device(unsigned signs) {
    return (signs & SIGN_QUEUE) && (signs & (SIGN_GPU | SIGN_DEVICE));
}

void chrome_examine_span(struct chrome *chrome, uint32_t row, const struct record *record) {
    struct chrome_row *place = &chrome->rows.items[row];
    unsigned category = signs_in(record->category), keys = 0;
    for (size_t i = 0; i < record->arg_count; i++)
        keys |= signs_in(record->args[i].key);
    place->plain_spans++;
    if (((category & SIGN_WORK) && (category & SIGN_GPU)) ||
        ((category & SIGN_WORK || keys & SIGN_SHAPE) && keys & (SIGN_QUEUE | SIGN_DEVICE)))
        place->gpu_lookalikes++;
    else if (category & (SIGN_GPU | SIGN_WORK) || keys & SIGN_SHAPE || is_queue_of_a_device(keys))
        place->gpu_mentions++;
}

static unsigned signs_of_row(const struct chrome *chrome, uint32_t id) {
    const struct chrome_row *row = &chrome->rows.items[id];
    const struct chrome_group *group = &chrome->groups.items[row->group];
    return signs_in(row->name) | signs_in(chrome_tid_of(chrome, id)) | signs_in(group->name) |
           signs_in(interner_key(&chrome->group_keys, row->group)) |
           (group->is_device ? SIGN_GPU : 0);
}

void chrome_report_lookalikes(struct chrome *chrome) {
    int64_t lookalikes = 0, mentions = 0;
    for (uint32_t id = 1; id < chrome->rows.count && !chrome->is_export; id++) {
        const struct chrome_row *row = &chrome->rows.items[id];
        unsigned signs = row->plain_spans ? signs_of_row(chrome, id) : 0;
        bool holds_work = (signs & SIGN_GPU) && (signs & (SIGN_QUEUE | SIGN_WORK));
        lookalikes += holds_work && !chrome->has_gpu_work ? row->plain_spans : row->gpu_lookalikes;
        mentions +=
            signs & SIGN_GPU || is_queue_of_a_device(signs) ? row->plain_spans : row->gpu_mentions;
    }
    int64_t count = lookalikes || chrome->has_gpu_work ? lookalikes : mentions;
    if (count > 0)
        writer_lack(chrome->writer, NOTE_GPU_NOT_UNDERSTOOD, lack_of(count),
                    "%s %s like GPU work, in a layout that cuview does not understand: %s shown as "
                    "ranges, and not counted as GPU time",
                    units_count(count).text, count == 1 ? "event looks" : "events look",
                    count == 1 ? "it is" : "they are");
}
