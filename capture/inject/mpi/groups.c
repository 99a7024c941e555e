/* A name is the members' world ranks, and a count of the communicators with those members that
 * were made from the same parent: "0-3 #2", or "0,1 #1 of 0-3 #2". MPI has all members make them in
 * one order, even where threads are at work on other parents meanwhile. */
#include "capture/inject/mpi/groups.h"

#include "importers/spool/format.h"
#include "trace/message.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    BUCKETS = 1024,
    LONGEST_PART = 32, /* of a name, which every record carries. A longer one becomes a hash */
};

/* How many communicators have had the same members and parent. */
struct tally {
    struct tally *next;
    uint64_t key;
    int64_t count;
};

static struct {
    struct group *_Atomic world; /* is never freed */
    pthread_mutex_t lock;        /* over the rest */
    struct group *by_handle[BUCKETS];
    struct tally *tallies[BUCKETS];
} groups = {.lock = PTHREAD_MUTEX_INITIALIZER};

static uint64_t hash_of(const char *text) {
    return spool_checksum(text, strlen(text));
}

static struct group **link_to(word handle) {
    struct group **link = &groups.by_handle[spool_checksum(&handle, sizeof handle) % BUCKETS];
    while (*link && (*link)->handle != handle)
        link = &(*link)->next;
    return link;
}

struct group *groups_find(word handle) {
    if (handle == abi.world)
        return groups.world;
    pthread_mutex_lock(&groups.lock);
    struct group *group = *link_to(handle);
    if (group)
        group->users++;
    pthread_mutex_unlock(&groups.lock);
    return group;
}

void group_release(struct group *group) {
    if (!group || group == groups.world || --group->users > 0)
        return;
    free(group->name);
    free(group->members);
    free(group);
}

void groups_remove(word handle) {
    pthread_mutex_lock(&groups.lock);
    struct group **link = link_to(handle), *group = *link;
    if (group)
        *link = group->next;
    pthread_mutex_unlock(&groups.lock);
    group_release(group);
}

static void insert(struct group *group) {
    pthread_mutex_lock(&groups.lock);
    *link_to(group->handle) = group;
    pthread_mutex_unlock(&groups.lock);
}

/* Ranks at even steps are a range, as in "0-3,8-20:4". Returns how many it has printed. */
static int print_range(FILE *text, const int *ranks, int count) {
    int step = count > 1 ? ranks[1] - ranks[0] : 0, length = 1;
    while (length < count && ranks[length] - ranks[length - 1] == step)
        length++;
    (void)fprintf(text, "%d", ranks[0]);
    if (length < 3)
        return 1;
    (void)fprintf(text, abs(step) == 1 ? "-%d" : "-%d:%d", ranks[length - 1], abs(step));
    return length;
}

/* NULL if one is not of this world. */
static char *print_members(const int *ranks, int count) {
    for (int i = 0; i < count; i++)
        if (ranks[i] < 0)
            return NULL;
    char *members = NULL;
    size_t length = 0;
    FILE *text = open_memstream(&members, &length);
    if (!text)
        return NULL;
    for (int i = 0; i < count; i += print_range(text, ranks + i, count - i))
        (void)fputs(i ? "," : "", text);
    if (fclose(text) == 0 && length <= LONGEST_PART)
        return members;
    free(members);
    uint64_t hash = spool_checksum(ranks, (size_t)count * sizeof *ranks);
    return asprintf(&members, "%d,... %016" PRIx64, ranks[0], hash) < 0 ? NULL : members;
}

static char *ask_for_members(word handle, int size) {
    int *ranks = calloc(2 * (size_t)size, sizeof *ranks);
    word own = 0, all = 0;
    char *members = NULL;
    if (ranks && abi.Comm_group(handle, &own) == 0 && abi.Comm_group(abi.world, &all) == 0) {
        for (int i = 0; i < size; i++)
            ranks[i] = i;
        if (abi.Group_translate_ranks(own, size, ranks, all, ranks + size) == 0)
            members = print_members(ranks + size, size);
    }
    if (own)
        abi.Group_free(&own);
    if (all)
        abi.Group_free(&all);
    free(ranks);
    return members;
}

/* From 1; 0 if memory is short. */
static int64_t count_one_more(const char *members, const char *parent) {
    uint64_t hashes[] = {hash_of(members), hash_of(parent)};
    uint64_t key = spool_checksum(hashes, sizeof hashes);
    pthread_mutex_lock(&groups.lock);
    struct tally **link = &groups.tallies[key % BUCKETS];
    while (*link && (*link)->key != key)
        link = &(*link)->next;
    if (!*link && (*link = calloc(1, sizeof **link)))
        (*link)->key = key;
    int64_t count = *link ? ++(*link)->count : 0;
    pthread_mutex_unlock(&groups.lock);
    return count;
}

static char *make_name(const char *members, const struct group *parent) {
    const char *of = parent && parent != groups.world && parent->name ? parent->name : "";
    int64_t count = count_one_more(members, of);
    char *name = NULL;
    int length = -1;
    if (count && strlen(of) > LONGEST_PART)
        length = asprintf(&name, "%s #%" PRId64 " of %016" PRIx64, members, count, hash_of(of));
    else if (count)
        length = asprintf(&name, "%s #%" PRId64 "%s%s", members, count, *of ? " of " : "", of);
    return length < 0 ? NULL : name;
}

/* It has no name yet. NULL for an intercommunicator. */
static struct group *ask_about(word handle) {
    int is_inter = 0, size = 0, rank = 0;
    if (abi.Comm_test_inter(handle, &is_inter) != 0 || is_inter ||
        abi.Comm_size(handle, &size) != 0 || abi.Comm_rank(handle, &rank) != 0 || size < 1)
        return NULL;
    struct group *group = malloc(sizeof *group);
    if (group)
        *group = (struct group){size, rank, NULL, NULL, handle, 1};
    if (group && (groups.world || handle == abi.world))
        group->members = ask_for_members(handle, size);
    return group;
}

static void name_and_insert(struct group *group, const struct group *parent) {
    group->name = group->members ? make_name(group->members, parent) : NULL;
    insert(group);
}

void groups_add(word handle, const struct group *parent) {
    groups_remove(handle);
    struct group *group = handle == abi.null_group ? NULL : ask_about(handle);
    if (group)
        name_and_insert(group, parent);
}

void groups_add_copy(word handle, const struct group *parent) {
    groups_remove(handle);
    struct group *group = parent ? malloc(sizeof *group) : NULL;
    if (!group)
        return;
    char *members = parent->members ? strdup(parent->members) : NULL;
    *group = (struct group){parent->size, parent->rank, NULL, members, handle, 1};
    name_and_insert(group, parent);
}

const struct group *groups_start(void) {
    struct group *world = groups.world ? NULL : ask_about(abi.world);
    if (!world)
        return groups.world;
    world->name = strdup(WORLD_GROUP);
    groups.world = world;
    struct group *self = ask_about(abi.self);
    if (self && asprintf(&self->name, "%d self", world->rank) < 0)
        self->name = NULL;
    if (self)
        insert(self);
    return world;
}
