/* Names the communicators in MPI_COMMUNICATORS. A name is made from one rank's own rows alone, so
 * it also holds where each rank has a file of its own. */
#include "importers/nsys/mpi_groups.h"

#include "trace/message.h"

#include <inttypes.h>
#include <string.h>

enum {
    RANK,
    TIME,
    HANDLE,
    PARENT,
    LOCAL_RANK,
    SIZE,
    ROOT,
    ROOT_COUNT,
    MEMBERS,
    UID
};
static const char columns[] = "rank timestamp commHandle parentHandle localRank size groupRoot "
                              "groupRootUid members commUid";

enum {
    LONGEST_NAME = 24 /* a longer one is replaced by its hash */
};

struct described {
    struct mpi_group group;
    int64_t parent;
    const char *members; /* "0,2,4", shortened; or NULL */
    size_t order;
};

struct reading {
    struct nsys *nsys;
    ARRAY(struct described) rows;
};

static const char *short_name(struct writer *writer, const char *name) {
    if (strlen(name) <= LONGEST_NAME)
        return writer_text(writer, name);
    char *hash = xasprintf("%016" PRIx64, hash_bytes(name, strlen(name)));
    const char *kept = writer_text(writer, hash);
    free(hash);
    return kept;
}

/* Frees `name`. */
static const char *keep_name(struct writer *writer, char *name) {
    const char *kept = short_name(writer, name);
    free(name);
    return kept;
}

/* nsys either lists the members, or gives the first of them and how many it was first in before. */
static void read_row(void *context, const struct sql_row *row) {
    struct reading *reading = context;
    struct writer *writer = reading->nsys->writer;
    const int64_t *number = row->number;
    const char *members = sql_row_text(row, MEMBERS);
    struct described new = {
        .group = {number[RANK], number[HANDLE], number[TIME], number[UID], NULL, UNKNOWN, UNKNOWN},
        .parent = number[PARENT],
        .members = members && *members ? short_name(writer, members) : NULL,
        .order = reading->rows.count,
    };
    if (number[RANK] < 0 || number[HANDLE] == UNKNOWN)
        return;
    if (number[LOCAL_RANK] >= 0 && number[LOCAL_RANK] < number[SIZE] && number[SIZE] <= INT32_MAX) {
        new.group.size = number[SIZE];
        new.group.rank = number[LOCAL_RANK];
    } else if (number[SIZE] != UNKNOWN) {
        new.parent = UNKNOWN; /* not a duplicate either */
    }
    if (new.group.size != UNKNOWN && number[ROOT] >= 0 && number[ROOT_COUNT] >= 0)
        new.group.name = keep_name(
            writer, xasprintf("comm %" PRId64 ".%" PRId64, number[ROOT], number[ROOT_COUNT]));
    array_push(&reading->rows, new);
}

static int compare_by_time(const void *left, const void *right) {
    const struct described *a = left, *b = right;
    int order = compare_i64(a->group.world_rank, b->group.world_rank);
    order = order ? order : compare_i64(a->group.made_ns, b->group.made_ns);
    return order ? order : (a->order > b->order) - (a->order < b->order);
}

static int compare_by_handle(const void *left, const void *right) {
    const struct mpi_group *a = left, *b = right;
    int order = compare_i64(a->world_rank, b->world_rank);
    order = order ? order : compare_i64(a->handle, b->handle);
    return order ? order : compare_i64(a->made_ns, b->made_ns);
}

/* One rank's communicators so far. Making one is a collective call, so members count alike. */
struct naming {
    struct writer *writer;
    const struct described *rows;
    struct map by_handle;  /* to a place in `rows` */
    struct map duplicates; /* their count, by the parent's place */
    struct map namesakes;  /* the count of those with the same members, by the text's hash */
    int worlds;
};

static void name_duplicate(struct naming *naming, struct described *row) {
    const int64_t *place = map_find(&naming->by_handle, row->parent);
    if (!place || !naming->rows[*place].group.name)
        return;
    const struct mpi_group *parent = &naming->rows[*place].group;
    int64_t count = ++*map_put(&naming->duplicates, *place);
    row->group.name = keep_name(naming->writer, xasprintf("%s/%" PRId64, parent->name, count));
    row->group.size = parent->size;
    row->group.rank = parent->rank;
}

static void name_by_members(struct naming *naming, struct described *row) {
    uint64_t hash = hash_bytes(row->members, strlen(row->members));
    int64_t count = ++*map_put(&naming->namesakes, (int64_t)hash);
    row->group.name = keep_name(naming->writer, xasprintf("%s #%" PRId64, row->members, count));
}

static void name_row(struct naming *naming, struct described *row) {
    struct mpi_group *group = &row->group;
    if (group->name)
        return;
    if (group->size == UNKNOWN) {
        name_duplicate(naming, row);
    } else if (row->members) {
        name_by_members(naming, row);
    } else if (row->parent == 0 && group->rank == group->world_rank) {
        group->name = WORLD_GROUP;
        naming->worlds++;
    }
}

/* False if the rank is in two worlds. */
static bool name_rank(struct writer *writer, struct described *rows, size_t count) {
    struct naming naming = {.writer = writer, .rows = rows};
    for (size_t i = 0; i < count; i++) {
        name_row(&naming, &rows[i]);
        *map_put(&naming.by_handle, rows[i].group.handle) = (int64_t)i;
    }
    map_free(&naming.by_handle);
    map_free(&naming.duplicates);
    map_free(&naming.namesakes);
    return naming.worlds <= 1;
}

/* False if the export holds several jobs, whose rows cannot be told apart. */
static bool name_all(struct reading *reading) {
    struct described *rows = reading->rows.items;
    array_sort(&reading->rows, compare_by_time);
    for (size_t first = 0, end = 0; first < reading->rows.count; first = end) {
        while (end < reading->rows.count &&
               rows[end].group.world_rank == rows[first].group.world_rank)
            end++;
        if (!name_rank(reading->nsys->writer, rows + first, end - first))
            return false;
    }
    return true;
}

struct mpi_groups mpi_groups_read(struct nsys *nsys) {
    struct reading reading = {.nsys = nsys};
    struct mpi_groups groups = {0};
    tables_read(&nsys->tables, "MPI_COMMUNICATORS", columns, read_row, &reading);
    if (!name_all(&reading)) {
        writer_note(nsys->writer, NOTE_INFO,
                    "the export holds several MPI jobs, so the calls' communicators are not known");
        array_free(&reading.rows);
    }
    array_for_each (row, &reading.rows)
        array_push(&groups.all, row->group);
    array_sort(&groups.all, compare_by_handle);
    array_free(&reading.rows);
    return groups;
}

const struct mpi_group *mpi_groups_find(const struct mpi_groups *groups, int64_t world_rank,
                                        int64_t handle, int64_t time_ns) {
    const struct mpi_group wanted = {world_rank, handle, time_ns};
    size_t low = 0, high = groups->all.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (compare_by_handle(&groups->all.items[middle], &wanted) <= 0)
            low = middle + 1;
        else
            high = middle;
    }
    const struct mpi_group *last = low ? &groups->all.items[low - 1] : NULL;
    return last && last->world_rank == world_rank && last->handle == handle ? last : NULL;
}

void mpi_groups_free(struct mpi_groups *groups) {
    array_free(&groups->all);
}
