#include "importers/members.h"

#include "base/file.h"
#include "base/folder.h"
#include "base/intern.h"
#include "base/text.h"
#include "importers/brief_list.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

enum {
    /* JAX writes three levels down. The limits keep a search of a home folder short. */
    MOST_DEPTH = 5,
    MOST_ENTRIES_SEARCHED = 5000,
    /* Copying a folder gives its files new times, in any order. */
    COPYING_SECONDS = 600,
};

bool member_is_meant_as_run(const struct member *member) {
    if (member->kind == SOURCE_UNKNOWN || member->kind == SOURCE_UNREADABLE)
        return member->name.has_run_extension;
    return member->kind == SOURCE_CUVIEW || member->kind == SOURCE_TRACE ||
           member->kind == SOURCE_EXPORT || member->kind == SOURCE_REPORT;
}

static struct member member_of(const struct folder_entry *entry, const char *name) {
    return (struct member){.path = xstrdup(entry->path),
                           .name = member_name_of(name),
                           .kind = import_identify(entry->path),
                           .modified_s = entry->status.st_mtime,
                           .converted_fd = -1,
                           .rank = UNKNOWN};
}

static void member_free(struct member *member) {
    free(member->path);
    member_name_free(&member->name);
    error_clear(&member->refusal);
    survey_free(&member->survey);
    if (member->converted_fd >= 0)
        close(member->converted_fd);
}

void members_free(struct member_list *members) {
    array_for_each (member, members)
        member_free(member);
    array_free(members);
}

/* "rank3", but not a whole job's "rank3-test" or "run_rank8.db". */
static bool is_folder_of_rank(const struct member *member) {
    const char *pattern = member->name.pattern;
    return member->kind == SOURCE_FOLDER && member->name.says_rank &&
           strncasecmp(pattern, "rank", strlen("rank")) == 0 &&
           text_equal(strchr(pattern, '#'), "#");
}

/* Returns whether the folder could be read. */
static bool add_files_of_rank(struct member_list *members, const struct member *folder) {
    struct folder_list entries;
    if (!folder_list(folder->path, &entries))
        return false;
    array_for_each (entry, &entries) {
        char *name = xasprintf("%s/%s", folder->name.text, path_name(entry->path));
        array_push(members, member_of(entry, name));
        free(name);
    }
    folder_list_free(&entries);
    return true;
}

/* Each kind can be made from those with a higher number. 0 for a member that is no run. */
static int steps_from_cuview(const struct member *member) {
    if (member->kind == SOURCE_CUVIEW)
        return 1;
    if (member->kind == SOURCE_TRACE || member->kind == SOURCE_EXPORT)
        return 2;
    return member->kind == SOURCE_REPORT ? 3 : 0;
}

/* Of two with one stem. Comparing their events would take the conversion that was to be saved. */
static bool is_converted_from(const struct member *result, const struct member *source) {
    if (source->kind == SOURCE_REPORT && result->kind == SOURCE_EXPORT)
        return true;
    return result->kind == SOURCE_CUVIEW && steps_from_cuview(source) > 1;
}

/* The conversion goes first, unless its source has been written again since. */
static bool is_tried_before(const struct member *a, const struct member *b) {
    if (steps_from_cuview(a) < steps_from_cuview(b))
        return b->modified_s - COPYING_SECONDS <= a->modified_s;
    return a->modified_s - COPYING_SECONDS > b->modified_s;
}

static void add_form(struct member **first, struct member *member) {
    for (const struct member *form = *first; form; form = form->next_form)
        if (!is_converted_from(form, member) && !is_converted_from(member, form))
            return;
    struct member **place = first;
    while (*place && !is_tried_before(member, *place))
        place = &(*place)->next_form;
    member->next_form = *place;
    *place = member;
    for (struct member *form = *first; form; form = form->next_form)
        form->is_fallback = form != *first;
}

static void link_forms(struct member_list *members) {
    struct interner stems = {0};
    struct member **firsts = (struct member **)xcalloc(members->count + 1, sizeof *firsts);
    array_for_each (member, members)
        if (steps_from_cuview(member))
            add_form(&firsts[intern_text(&stems, member->name.stem)], member);
    free((void *)firsts);
    interner_free(&stems);
}

/* Deals a folder's entries out to tasks by their names alone, as opening every file in every task
 * would swamp a shared file system. */
struct dealer {
    int64_t task, tasks;
    struct interner stems; /* the forms of one run go to one task */
    ARRAY(int64_t) task_of_stem;
    /* Each sort is dealt by itself, or every other task might get only logs. */
    int64_t runs, folders, others;
};

static bool is_dealt_here(struct dealer *dealer, const struct folder_entry *entry) {
    struct member_name name = member_name_of(path_name(entry->path));
    uint32_t stem = intern_text(&dealer->stems, name.stem);
    int64_t *dealt = name.has_run_extension           ? &dealer->runs
                     : S_ISDIR(entry->status.st_mode) ? &dealer->folders
                                                      : &dealer->others;
    member_name_free(&name);
    if (stem > dealer->task_of_stem.count)
        array_push(&dealer->task_of_stem, (*dealt)++ % dealer->tasks);
    return dealer->task_of_stem.items[stem - 1] == dealer->task;
}

static bool list_dealt(const char *folder, const char *ignored, struct dealer dealer,
                       struct member_list *members, struct error *error) {
    struct folder_list entries;
    *members = (struct member_list){0};
    if (!folder_list(folder, &entries))
        return fail(error, "%s", strerror(errno));
    array_for_each (entry, &entries) {
        if (!is_dealt_here(&dealer, entry) || (ignored && path_is_same_file(entry->path, ignored)))
            continue;
        struct member member = member_of(entry, path_name(entry->path));
        if (is_folder_of_rank(&member) && add_files_of_rank(members, &member))
            member_free(&member);
        else
            array_push(members, member);
    }
    folder_list_free(&entries);
    interner_free(&dealer.stems);
    array_free(&dealer.task_of_stem);
    link_forms(members);
    return true;
}

bool members_list(const char *folder, const char *ignored, struct member_list *members,
                  struct error *error) {
    return list_dealt(folder, ignored, (struct dealer){0, 1}, members, error);
}

bool members_list_share(const char *folder, int64_t task, int64_t tasks,
                        struct member_list *members, struct error *error) {
    return list_dealt(folder, NULL, (struct dealer){task, tasks}, members, error);
}

struct search {
    ARRAY(char *) found;
    int64_t entry_count;
    bool is_cut_short;
};

static void search_free(struct search *search) {
    array_for_each (found, &search->found)
        free(*found);
    free((void *)search->found.items);
}

static bool holds_run(const struct member *member) {
    if (!is_folder_of_rank(member))
        return member_is_meant_as_run(member);
    struct member_list files = {0};
    bool found = false;
    add_files_of_rank(&files, member);
    array_for_each (file, &files)
        found = found || member_is_meant_as_run(file);
    members_free(&files);
    return found;
}

static bool is_link(const char *path) {
    struct stat status;
    return lstat(path, &status) == 0 && S_ISLNK(status.st_mode);
}

/* A link such as "latest" leads to a run that is found under its own name too. */
static void add_found(struct search *search, const char *folder) {
    array_for_each (known, &search->found)
        if (path_is_same_file(*known, folder))
            return;
    array_push(&search->found, xstrdup(folder));
}

static void search_folder(struct search *search, const char *folder, int depth) {
    struct folder_list entries;
    if (!folder_list(folder, &entries))
        return;
    bool has_run = false;
    for (size_t i = 0; !has_run && !search->is_cut_short && i < entries.count; i++) {
        struct member member = member_of(&entries.items[i], path_name(entries.items[i].path));
        has_run = holds_run(&member);
        member_free(&member);
        search->is_cut_short = depth > 0 && ++search->entry_count > MOST_ENTRIES_SEARCHED;
    }
    if (has_run)
        add_found(search, folder);
    bool goes_deeper = !has_run && depth < MOST_DEPTH && (depth == 0 || !is_link(folder));
    array_for_each (entry, &entries)
        if (goes_deeper && !search->is_cut_short && S_ISDIR(entry->status.st_mode))
            search_folder(search, entry->path, depth + 1);
    folder_list_free(&entries);
}

static void refuse_choice(const struct search *search, struct error *error) {
    struct brief_list folders = {0};
    array_for_each (found, &search->found)
        brief_list_add(&folders, *found);
    char *list = brief_list_take(&folders);
    error_set(error, "this folder holds %s; open one of them: %s",
              search->is_cut_short ? "runs among many other files" : "several runs", list);
    free(list);
}

bool members_has_run(const char *folder) {
    struct search search = {0};
    search_folder(&search, folder, 0);
    bool has_run = search.found.count > 0;
    search_free(&search);
    return has_run;
}

char *members_find_folder(const char *folder, struct error *error) {
    struct search search = {0};
    search_folder(&search, folder, 0);
    char *chosen = NULL;
    if (search.found.count == 0)
        chosen = xstrdup(folder);
    else if (search.found.count == 1 && !search.is_cut_short)
        chosen = xstrdup(search.found.items[0]);
    else
        refuse_choice(&search, error);
    search_free(&search);
    return chosen;
}
