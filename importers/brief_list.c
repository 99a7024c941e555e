#include "importers/brief_list.h"

#include "base/number.h"
#include "base/units.h"

#include <inttypes.h>

enum {
    MOST_NAMED = 4
};

void brief_list_add(struct brief_list *list, const char *name) {
    if (list->count < MOST_NAMED)
        buffer_printf(&list->text, "%s%s", list->count ? ", " : "", name);
    list->count++;
}

char *brief_list_take(struct brief_list *list) {
    if (list->count > MOST_NAMED)
        buffer_printf(&list->text, " and %zu more", list->count - MOST_NAMED);
    list->count = 0;
    return buffer_take(&list->text);
}

void rank_list_settle(struct rank_list *ranks) {
    array_sort(ranks, lowest_i64_first);
    size_t kept = 0;
    array_for_each (rank, ranks)
        if (kept == 0 || *rank != ranks->items[kept - 1])
            ranks->items[kept++] = *rank;
    ranks->count = kept;
}

struct stretches {
    struct buffer text;
    int64_t count, rank_count, unnamed_ranks;
};

static void add_stretch(struct stretches *all, int64_t first, int64_t last) {
    if (last < first)
        return;
    all->rank_count += last - first + 1;
    if (all->count++ >= MOST_NAMED) {
        all->unnamed_ranks += last - first + 1;
        return;
    }
    buffer_printf(&all->text, "%s%" PRId64, all->text.size ? ", " : "", first);
    if (last > first)
        buffer_printf(&all->text, "-%" PRId64, last);
}

static char *take_stretches(struct stretches *all) {
    if (all->unnamed_ranks)
        buffer_printf(&all->text, " and %" PRId64 " more", all->unnamed_ranks);
    char *words = xasprintf("rank%s %s", plural_s(all->rank_count), buffer_text(&all->text));
    buffer_free(&all->text);
    return words;
}

char *rank_list_words(const struct rank_list *ranks) {
    struct stretches all = {0};
    for (size_t first = 0, next = 1; first < ranks->count; next++) {
        if (next < ranks->count && ranks->items[next] - 1 == ranks->items[next - 1])
            continue;
        add_stretch(&all, ranks->items[first], ranks->items[next - 1]);
        first = next;
    }
    return take_stretches(&all);
}

char *rank_list_words_for_rest(const struct rank_list *ranks, int64_t size) {
    struct stretches all = {0};
    int64_t next = 0;
    array_for_each (rank, ranks) {
        add_stretch(&all, next, min_i64(*rank, size) - 1);
        next = *rank + 1;
    }
    add_stretch(&all, next, size - 1);
    return take_stretches(&all);
}
