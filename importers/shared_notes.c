#include "importers/shared_notes.h"

#include "base/intern.h"
#include "base/text.h"
#include "importers/brief_list.h"
#include "importers/member_names.h"

/* Notes that differ only in their numbers are all shown, up to so many. */
enum {
    MOST_VARIANTS = 3
};

struct said {
    struct note note;
    const char *name;
    int64_t rank;
};

/* The notes with one level, code and pattern. */
struct group {
    ARRAY(struct said) said;
    ARRAY(const char *) variants; /* their texts; no more than one beyond MOST_VARIANTS */
};

struct shared_notes {
    struct interner keys;
    struct interner texts; /* so equal texts and names are equal pointers */
    ARRAY(struct group) groups;
};

struct shared_notes *shared_notes_new(void) {
    return xcalloc(1, sizeof(struct shared_notes));
}

static const char *kept(struct shared_notes *notes, const char *text) {
    return interner_keep(&notes->texts, text);
}

void shared_notes_add(struct shared_notes *notes, const struct note *note, const char *name,
                      int64_t rank) {
    char *pattern = text_pattern(note->text);
    char *key = xasprintf("%d %d %s", (int)note->level, (int)note->code, pattern);
    uint32_t id = intern_text(&notes->keys, key);
    free(key);
    free(pattern);
    array_extend(&notes->groups, id);
    struct group *group = &notes->groups.items[id - 1];
    struct said said = {*note, kept(notes, name), rank};
    said.note.text = kept(notes, note->text);
    array_push(&group->said, said);
    bool is_wanted = group->variants.count <= MOST_VARIANTS;
    array_for_each (variant, &group->variants)
        is_wanted = is_wanted && *variant != said.note.text;
    if (is_wanted)
        array_push(&group->variants, said.note.text);
}

/* These take the notes of the group that have `text`, or all where that is NULL. */
static bool is_chosen(const struct said *said, const char *text) {
    return !text || said->note.text == text;
}

/* "rank0.db", "Ranks 0-511" or "a.json, b.json". The caller frees it. */
static char *speakers(const struct group *group, const char *text) {
    struct brief_list names = {0};
    struct rank_list ranks = {0};
    const char *last_name = NULL;
    bool all_are_ranks = true;
    array_for_each (said, &group->said) {
        if (!is_chosen(said, text) || said->name == last_name)
            continue;
        last_name = said->name;
        brief_list_add(&names, said->name);
        array_push(&ranks, said->rank);
        all_are_ranks &= said->rank != UNKNOWN;
    }
    bool goes_by_rank = names.count > 1 && all_are_ranks;
    char *words = brief_list_take(&names);
    if (goes_by_rank) {
        free(words);
        rank_list_settle(&ranks);
        words = rank_list_words(&ranks);
    }
    array_free(&ranks);
    return words;
}

static char *sentence_for(const struct group *group, const char *text) {
    const struct said *first = &group->said.items[0];
    if (text && first->note.level != NOTE_WARNING)
        return xstrdup(text);
    char *who = speakers(group, text);
    char *sentence =
        text ? xasprintf("%s: %s", who, text)
             : xasprintf("%s, with the figures of %s: %s", who, first->name, first->note.text);
    free(who);
    return sentence;
}

static void add_count(struct lack *sum, struct lack part) {
    if (sum->count == UNKNOWN || part.count == UNKNOWN ||
        __builtin_add_overflow(sum->count, part.count, &sum->count))
        sum->count = UNKNOWN;
    sum->rank = sum->rank == part.rank ? sum->rank : UNKNOWN;
}

/* A lack with a place in time keeps a note of its own, under the shared sentence. */
static void write_chosen(const struct group *group, const char *text, struct writer *writer) {
    char *sentence = sentence_for(group, text);
    struct note sum = {0};
    array_for_each (said, &group->said) {
        if (!is_chosen(said, text))
            continue;
        struct note note = said->note;
        note.text = sentence;
        if (note.lack.start_ns != UNKNOWN || note.lack.end_ns != UNKNOWN)
            writer_add_note(writer, &note);
        else if (sum.text)
            add_count(&sum.lack, note.lack);
        else
            sum = note;
    }
    if (sum.text)
        writer_add_note(writer, &sum);
    free(sentence);
}

static bool is_of_one_file(const struct group *group) {
    return group->said.items[0].name == array_last(&group->said)->name;
}

static void write_group(const struct group *group, struct writer *writer) {
    if (group->variants.count <= MOST_VARIANTS) {
        array_for_each (variant, &group->variants)
            write_chosen(group, *variant, writer);
    } else if (is_of_one_file(group)) {
        array_for_each (said, &group->said) {
            struct group alone = {.said = {said, 1, 1}};
            write_chosen(&alone, said->note.text, writer);
        }
    } else {
        write_chosen(group, NULL, writer);
    }
}

void shared_notes_end(struct shared_notes *notes, struct writer *writer) {
    array_for_each (group, &notes->groups) {
        write_group(group, writer);
        array_free(&group->said);
        free((void *)group->variants.items);
    }
    array_free(&notes->groups);
    interner_free(&notes->keys);
    interner_free(&notes->texts);
    free(notes);
}
