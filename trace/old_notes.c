/* Recognises the sentences that cuview 0.1.0 wrote as notes. */
#include "trace/old_notes.h"

#include "base/alloc.h"

#include <string.h>

enum {
    MOST_DIGITS = 18
};

/* The fixed part of each sentence as that release wrote it, so the list never changes. A number or
 * the name of a rank's file may come before it. The first that matches counts. */
static const struct {
    enum note_code code;
    const char *wording;
} released[] = {
    {NOTE_CUT_SHORT, "partial trace: the file is cut off, and "},
    {NOTE_CUT_SHORT, "partial results: the file is cut off in line "},
    {NOTE_CUT_SHORT, "part of the recording is cut off or damaged"},
    {NOTE_CUT_SHORT, "the recording stops before the program's end: "},
    {NOTE_RECORDS_DROPPED, " records were dropped because the disk could not keep up; "},
    {NOTE_RECORDS_DROPPED, " records could not be written; the disk or quota was full"},
    {NOTE_RECORDS_DROPPED, " GPU records were dropped by CUPTI, whose buffers were full"},
    {NOTE_RECORDS_DROPPED, " GPU operations have no times and are left out; "},
    {NOTE_SAMPLES_DROPPED, " context switches or samples were dropped, so "},
    {NOTE_RECORDS_DROPPED, " events were left out: the run has too many threads or streams"},
    {NOTE_GPU_NOT_TRACED, "no GPU work was recorded: "},
    {NOTE_GPU_NOT_TRACED, "only CPU data was recorded: "},
    {NOTE_TIME_NOT_RECORDED, "nothing was recorded, because the program never reached the capture"},
    {NOTE_EVENTS_LEFT_OUT, " event was left out: impossible start or end time."},
    {NOTE_EVENTS_LEFT_OUT, " events were left out: impossible start or end time."},
    {NOTE_EVENTS_LEFT_OUT, "text that is not JSON, and all after it, was ignored"},
    {NOTE_EVENTS_LEFT_OUT, " is a view and not a table, so it was not read"},
    {NOTE_TIME_NOT_RECORDED, " separate windows were recorded; the time between them only looks"},
    {NOTE_RANKS_MISSING, " was left out: "},
};

/* The number, written as "1,234", that ends at `end`; UNKNOWN if there is none. */
static int64_t number_before(const char *text, const char *end) {
    const char *start = end;
    while (start > text && end - start < MOST_DIGITS && strchr("0123456789,", start[-1]))
        start--;
    int64_t number = 0;
    for (const char *at = start; at < end; at++)
        number = *at == ',' ? number : number * 10 + (*at - '0');
    return number ? number : UNKNOWN;
}

void old_note_complete(struct note *note) {
    note->code = NOTE_OTHER;
    note->lack = lack_of(UNKNOWN);
    for (size_t i = 0; i < COUNT_OF(released) && note->code == NOTE_OTHER; i++) {
        const char *found = strstr(note->text, released[i].wording);
        if (!found)
            continue;
        note->code = released[i].code;
        if (note->code == NOTE_RANKS_MISSING)
            note->lack.count = 1;
        else if (note->code != NOTE_TIME_NOT_RECORDED)
            note->lack.count = number_before(note->text, found);
    }
}
