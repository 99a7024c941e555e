/* Tells a diff in plain sentences. */
#ifndef ANALYSIS_DIFF_PROSE_H
#define ANALYSIS_DIFF_PROSE_H

#include "analysis/diff/diff.h"

/* Writes the headline and the sentences of the whole runs. */
void diff_write_story(struct diff *diff, const struct diff_request *request);
/* Adds only the sentences on which parts made the change, and with `names` which kernels. */
void diff_tell_causes(struct diff *diff, struct names *names);

/* "5.7x faster", "3.1% slower", "68x shorter". A percentage is of A's time, which "20% faster"
 * would not be taken for: that is "1.25x faster". */
void diff_add_ratio(struct buffer *text, const struct diff_time *time, bool is_speed);
/* "fell from 480 ms to 84 ms", "stayed level (48.8 ms to 48.7 ms)" */
void diff_add_movement(struct buffer *text, const struct diff_time *time);

#endif
