/* Finds the folder that holds a job's files, and lists them with what each is. */
#ifndef IMPORTERS_MEMBERS_H
#define IMPORTERS_MEMBERS_H

#include "importers/import.h"
#include "importers/member_names.h"
#include "importers/survey.h"

/* What is done with a member. */
enum member_role {
    ROLE_NO_RUN, /* a log, a script, another tool's output */
    ROLE_SUB_FOLDER,
    ROLE_NO_TIMELINE, /* Nsight Compute's, beside runs that have one */
    ROLE_LOST,        /* a run that does not open */
    ROLE_OTHER_FORM,  /* a conversion of its `original`, or the source of one */
    ROLE_COPY,        /* its events are in its `original` */
    ROLE_MERGE,       /* its events are in several others */
    ROLE_OVERLAP,     /* it shows the process of its `original` at the same time, with more */
    ROLE_READ,
};

struct member {
    char *path;
    struct member_name name;
    enum source_kind kind;
    int64_t modified_s;
    /* The next to try of the members that are forms of one run, as a report and its export are.
     * One that `is_fallback` is read only if those before it do not open. */
    struct member *next_form;
    bool is_fallback;

    /* The rest is filled in as the folder is read. */
    enum member_role role;
    const struct member *original;
    struct error refusal; /* why it does not open */
    struct survey survey;
    int converted_fd; /* its conversion, kept from the survey for the merge; or -1 */
    /* Of one that is read. The windows of a process have one leader, which may be any of them. */
    struct member *leader;
    bool has_earlier_window, has_later_window;
    bool is_bystander; /* no rank, as a server's front end is: the others use GPUs, and it does not
                        */
    int64_t rank;      /* or UNKNOWN: it is no rank, or holds several */
};

struct member_list {
    struct member *items;
    size_t count, capacity;
};

/* `folder` itself, unless it has no runs and one folder below it has. NULL if several have, with an
 * error that names them. The caller frees it. */
char *members_find_folder(const char *folder, struct error *error);

/* By name. The files of a sub-folder named for a rank are members too. The file `ignored`, which
 * may be NULL, is not. */
bool members_list(const char *folder, const char *ignored, struct member_list *members,
                  struct error *error);
/* Those that one of several tasks is to convert, with `task` counted from 0. It opens no others. */
bool members_list_share(const char *folder, int64_t task, int64_t tasks,
                        struct member_list *members, struct error *error);
/* Whether it holds a run with a timeline, in it or below. It stops at the first. */
bool members_has_run(const char *folder);
void members_free(struct member_list *members);

/* Whether it is a run by its content or, where that is damaged, by its name. */
bool member_is_meant_as_run(const struct member *member);

#endif
