/* Sorts records in memory, spills sorted runs to a scratch file, and merges them. */
#include "base/sorter.h"

#include "base/delta.h"
#include "base/file.h"
#include "base/heap.h"
#include "base/number.h"

#include <errno.h>
#include <string.h>

enum {
    READS_AHEAD = 4,
    WRITE_BYTES = 512 << 10,
    LARGEST_READ_BYTES = 256 << 10,
};

/* Sorted records in the scratch file, in the blocks of delta.h. */
struct extent {
    int64_t offset, end_offset;
    bool continues; /* in order after the group's extent before it, so the two need no merging */
};

struct group {
    char *records; /* those still in memory */
    size_t count, capacity;
    bool unsorted;
    int64_t total;
    ARRAY(struct extent) extents;
    struct sort_key last_spilled;
};

struct sorter {
    size_t record_size, budget, used;
    char *scratch_folder;
    int fd;
    int64_t file_size;
    unsigned char *unwritten; /* what will follow in the file */
    size_t unwritten_size;
    ARRAY(struct group) groups;
    struct error error;
};

/* One sorted sequence: a group's records in memory, or a chain of extents. */
struct feed {
    const char *next, *end;
    char *block; /* the extents' records, a few at a time */
    const struct extent *extent, *last_extent;
    int64_t offset; /* of what is yet to be read */
    unsigned char *window;
    const unsigned char *packed, *packed_end; /* what is left in the window */
};

struct sorted {
    struct sorter *sorter;
    ARRAY(struct feed) feeds;
    size_t window_bytes;
    struct heap heap;
    bool started;
};

static bool is_before(const void *a, const void *b) {
    const struct sort_key *x = a, *y = b;
    return x->major != y->major ? x->major < y->major : x->minor < y->minor;
}

/* Word by word: for such small sizes, this beats a call to memcpy. */
static void copy_record(void *to, const void *from, size_t size) {
    for (size_t at = 0; at < size; at += 8)
        memcpy((char *)to + at, (const char *)from + at, 8);
}

/* Merges two adjacent sorted stretches, touching only the part where they interleave. */
static void merge(char *left, char *right, const char *end, size_t size, char *spare) {
    size_t low = 0, high = (size_t)(right - left) / size;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (is_before(right, left + middle * size))
            high = middle;
        else
            low = middle + 1;
    }
    char *to = left + low * size;
    const char *spare_end = spare + (right - to);
    memcpy(spare, to, (size_t)(right - to));
    for (; spare < spare_end && right < end; to += size) {
        char **from = is_before(right, spare) ? &right : &spare;
        copy_record(to, *from, size);
        *from += size;
    }
    memcpy(to, spare, (size_t)(spare_end - spare));
}

static void merge_sort(char *records, size_t count, size_t size, char *spare) {
    if (count < 2)
        return;
    char *right = records + count / 2 * size;
    merge_sort(records, count / 2, size, spare);
    merge_sort(right, count - count / 2, size, spare);
    if (is_before(right, right - size))
        merge(records, right, records + count * size, size, spare);
}

static void sort_group(const struct sorter *sorter, struct group *group) {
    if (!group->unsorted)
        return;
    char *spare = xrealloc(NULL, group->count / 2 + 1, sorter->record_size);
    merge_sort(group->records, group->count, sorter->record_size, spare);
    free(spare);
    group->unsorted = false;
}

/* `cause` is an errno value, or 0 for a file that ends too soon. */
static void fail_scratch(struct sorter *sorter, int cause) {
    error_set_coded(&sorter->error, error_code_of_errno(cause),
                    "cannot use scratch space in %s: %s",
                    sorter->scratch_folder ? sorter->scratch_folder : "TMPDIR",
                    cause ? strerror(cause) : "the file was cut short");
}

static void write_out(struct sorter *sorter) {
    if (!sorter->error.message &&
        !file_write_at(sorter->fd, sorter->unwritten, sorter->unwritten_size, sorter->file_size))
        fail_scratch(sorter, errno);
    sorter->file_size += (int64_t)sorter->unwritten_size;
    sorter->unwritten_size = 0;
}

static int64_t spilled_bytes(const struct sorter *sorter) {
    return sorter->file_size + (int64_t)sorter->unwritten_size;
}

static void spill_group(struct sorter *sorter, struct group *group) {
    sort_group(sorter, group);
    size_t size = sorter->record_size;
    struct extent extent = {.offset = spilled_bytes(sorter),
                            .continues = group->extents.count &&
                                         !is_before(group->records, &group->last_spilled)};
    for (size_t done = 0, count; done < group->count; done += count) {
        count = (size_t)min_i64(DELTA_BLOCK_RECORDS, (int64_t)(group->count - done));
        sorter->unwritten_size += delta_pack(sorter->unwritten + sorter->unwritten_size,
                                             group->records + done * size, count, size);
        if (sorter->unwritten_size >= WRITE_BYTES)
            write_out(sorter);
    }
    extent.end_offset = spilled_bytes(sorter);
    array_push(&group->extents, extent);
    memcpy(&group->last_spilled, group->records + (group->count - 1) * size,
           sizeof group->last_spilled);
}

static void open_scratch(struct sorter *sorter) {
    sorter->fd = file_scratch(sorter->scratch_folder, &sorter->error);
    sorter->unwritten = xmalloc(WRITE_BYTES + delta_reach(sorter->record_size));
}

/* A group that filled most of its memory keeps it: fresh pages cost more than the sort. */
static void spill(struct sorter *sorter) {
    if (!sorter->unwritten)
        open_scratch(sorter);
    array_for_each (group, &sorter->groups) {
        if (group->count && !sorter->error.message)
            spill_group(sorter, group);
        if (group->count * 2 < group->capacity) {
            free(group->records);
            group->records = NULL;
            group->capacity = 0;
        }
        group->count = 0;
        group->unsorted = false;
    }
    write_out(sorter);
    sorter->used = 0;
}

struct sorter *sorter_new(size_t record_size, size_t budget_bytes, const char *scratch_folder) {
    struct sorter *sorter = xmalloc(sizeof *sorter);
    *sorter = (struct sorter){.record_size = record_size, .budget = budget_bytes, .fd = -1};
    sorter->scratch_folder = scratch_folder ? xstrdup(scratch_folder) : NULL;
    return sorter;
}

void sorter_add(struct sorter *sorter, uint32_t group_id, const void *record) {
    size_t size = sorter->record_size;
    array_extend(&sorter->groups, (size_t)group_id + 1);
    struct group *group = &sorter->groups.items[group_id];
    if (group->count == group->capacity)
        group->records = array_grow(group->records, &group->capacity, group->count + 1, size);
    char *place = group->records + group->count * size;
    if (group->count && is_before(record, place - size))
        group->unsorted = true;
    copy_record(place, record, size);
    group->count++;
    group->total++;
    sorter->used += size;
    if (sorter->used >= sorter->budget)
        spill(sorter);
}

void sorter_shrink(struct sorter *sorter, size_t budget_bytes) {
    sorter->budget = budget_bytes;
    if (sorter->used >= budget_bytes)
        spill(sorter);
    array_for_each (group, &sorter->groups) {
        group->capacity = group->count;
        group->records = xrealloc(group->records, group->count, sorter->record_size);
    }
}

int64_t sorter_count(const struct sorter *sorter, uint32_t group) {
    return group < sorter->groups.count ? sorter->groups.items[group].total : 0;
}

bool sorter_ok(const struct sorter *sorter, struct error *error) {
    return error_pass_on(error, &sorter->error);
}

void sorter_free(struct sorter *sorter) {
    if (!sorter)
        return;
    array_for_each (group, &sorter->groups) {
        free(group->records);
        array_free(&group->extents);
    }
    array_free(&sorter->groups);
    file_drop_scratch(sorter->fd);
    error_clear(&sorter->error);
    free(sorter->unwritten);
    free(sorter->scratch_folder);
    free(sorter);
}

/* Reads until the window holds all of the next block. False if there is none. */
static bool refill(struct sorted *cursor, struct feed *feed) {
    size_t kept = (size_t)(feed->packed_end - feed->packed);
    if (feed->offset == feed->extent->end_offset) {
        if (kept || feed->extent == feed->last_extent)
            return kept > 0;
        feed->offset = (++feed->extent)->offset;
    }
    memmove(feed->window, feed->packed, kept);
    int64_t wanted =
        min_i64((int64_t)(cursor->window_bytes - kept), feed->extent->end_offset - feed->offset);
    ssize_t got =
        file_read_at(cursor->sorter->fd, feed->window + kept, (size_t)wanted, feed->offset);
    if (got != wanted) {
        fail_scratch(cursor->sorter, got < 0 ? errno : 0);
        return false;
    }
    feed->offset += wanted;
    file_expect_read(cursor->sorter->fd, feed->offset,
                     min_i64(READS_AHEAD * wanted, feed->extent->end_offset - feed->offset));
    feed->packed = feed->window;
    feed->packed_end = feed->window + kept + wanted;
    return true;
}

/* False at the feed's end. */
static bool next_block(struct sorted *cursor, struct feed *feed) {
    size_t size = cursor->sorter->record_size;
    if (!feed->extent ||
        ((size_t)(feed->packed_end - feed->packed) < delta_reach(size) && !refill(cursor, feed)))
        return false;
    feed->next = feed->block;
    feed->end = feed->block + size * delta_unpack(&feed->packed, feed->block, size);
    return true;
}

static bool start_extents(struct sorted *cursor, struct feed *feed) {
    size_t size = cursor->sorter->record_size;
    feed->block = xrealloc(NULL, DELTA_BLOCK_RECORDS, size);
    feed->window = xmalloc(cursor->window_bytes + sizeof(uint64_t));
    feed->packed = feed->packed_end = feed->window;
    feed->offset = feed->extent->offset;
    return !cursor->sorter->error.message && next_block(cursor, feed);
}

static void add_feeds(struct sorted *cursor, struct group *group) {
    array_for_each (extent, &group->extents) {
        if (extent->continues && cursor->feeds.count)
            array_last(&cursor->feeds)->last_extent = extent;
        else
            array_push(&cursor->feeds, (struct feed){.extent = extent, .last_extent = extent});
    }
    if (!group->count)
        return;
    sort_group(cursor->sorter, group);
    const char *end = group->records + group->count * cursor->sorter->record_size;
    array_push(&cursor->feeds, (struct feed){.next = group->records, .end = end});
}

static struct heap_entry entry_of(const struct sorted *cursor, size_t feed) {
    const struct sort_key *key = (const void *)cursor->feeds.items[feed].next;
    return (struct heap_entry){key->major, key->minor, feed};
}

struct sorted *sorted_open(struct sorter *sorter, const uint32_t *groups, size_t count) {
    struct sorted *cursor = xcalloc(1, sizeof *cursor);
    cursor->sorter = sorter;
    for (size_t i = 0; i < count; i++)
        if (groups[i] < sorter->groups.count)
            add_feeds(cursor, &sorter->groups.items[groups[i]]);
    int64_t share = (int64_t)(sorter->budget / 2 / (cursor->feeds.count + 1));
    cursor->window_bytes =
        (size_t)clamp_i64(share, (int64_t)delta_reach(sorter->record_size), LARGEST_READ_BYTES);
    for (size_t i = 0; i < cursor->feeds.count; i++)
        if (cursor->feeds.items[i].next || start_extents(cursor, &cursor->feeds.items[i]))
            heap_push(&cursor->heap, entry_of(cursor, i));
    return cursor;
}

const void *sorted_next(struct sorted *cursor) {
    struct heap *heap = &cursor->heap;
    if (cursor->started && heap->count) {
        size_t least = heap->items[0].item;
        struct feed *feed = &cursor->feeds.items[least];
        feed->next += cursor->sorter->record_size;
        if (feed->next == feed->end && !next_block(cursor, feed))
            heap_remove_least(heap);
        else if (heap->count > 1)
            heap_replace_least(heap, entry_of(cursor, least));
    }
    cursor->started = true;
    return heap->count ? cursor->feeds.items[heap->items[0].item].next : NULL;
}

void sorted_close(struct sorted *cursor) {
    if (!cursor)
        return;
    array_for_each (feed, &cursor->feeds) {
        free(feed->block);
        free(feed->window);
    }
    array_free(&cursor->feeds);
    array_free(&cursor->heap);
    free(cursor);
}
