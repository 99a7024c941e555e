/* Gives codes to the notes of cuview 0.1.0, whose files, spools and exports hold only their text.
 */
#ifndef TRACE_OLD_NOTES_H
#define TRACE_OLD_NOTES_H

#include "trace/model.h"

/* Gives a note that was stored without a code its code, and the count that its text holds. */
void old_note_complete(struct note *note);

#endif
