/* What a run lacks: one list, from its notes, from its state and from its events. */
#ifndef ANALYSIS_PROFILE_LACKS_H
#define ANALYSIS_PROFILE_LACKS_H

#include "analysis/profile/breakdown.h"
#include "analysis/profile/stretches.h"
#include "base/intern.h"
#include "trace/read/reader.h"

struct run_lack {
    enum note_code code;
    struct lack size; /* its two times are both known, or both UNKNOWN */
    uint32_t process; /* the one whose events showed it; 0 for a note's */
    /* No cause for a warning: a few launches in flight at a window's edge, or a window asked for.
     */
    bool is_normal;
    const char *text; /* a sentence, which several may share */
    int64_t event;    /* a kernel that is taken to end where the stretch starts; or 0 */
};

struct lack_list {
    struct run_lack *items; /* by start; those with no place in time come first */
    size_t count, capacity;
};

/* Sentences that say why a run's figures may be wrong. */
struct warning_list {
    const char **items;
    size_t count, capacity;
};

/* Appends what the file says outright. The sentences are kept in `text`. That a recording
 * is still in progress is a lack only if the part that is wanted `may_grow`. */
void lacks_of_notes(const struct trace *trace, bool may_grow, struct interner *text,
                    struct lack_list *lacks);
void lacks_sort(struct lack_list *lacks);
/* Replaces the warnings with those of the notes and of the lacks, each once. */
void lacks_list_warnings(const struct trace *trace, const struct lack_list *lacks,
                         struct interner *text, struct warning_list *warnings);

const char *lack_key(enum note_code code); /* "cut_short" */
/* The first with this code that is not normal, or NULL. */
const struct run_lack *lacks_find(const struct lack_list *lacks, enum note_code code);
/* Why nothing can be said of the GPU in the lack's stretch; UNSEEN_COUNT if it hides no time. */
enum unseen lack_hides(const struct run_lack *lack);
bool lack_concerns(const struct run_lack *lack, const struct trace *trace, uint32_t process);
/* The time that is hidden for one reason from a process, or from any if `process` is 0. */
struct stretches lacks_hidden_time(const struct lack_list *lacks, enum unseen why,
                                   const struct trace *trace, uint32_t process);
int64_t lacks_hidden_ns(const struct lack_list *lacks, enum unseen why, const struct trace *trace,
                        uint32_t process, int64_t from_ns, int64_t to_ns);
/* The length of a stretch, less the time in it that was not recorded. */
int64_t lacks_recorded_ns(const struct lack_list *lacks, int64_t from_ns, int64_t to_ns);
/* Why a stretch with no GPU work cannot be called idle: "not recorded". NULL if it can. */
const char *lacks_doubt_idleness(const struct lack_list *lacks, const struct trace *trace,
                                 uint32_t process, int64_t from_ns, int64_t to_ns);

#endif
