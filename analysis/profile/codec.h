/* Packs a collector's results into bytes, and unpacks them. One function describes a layout for
 * both ways. Unpacked bytes are untrusted: a value out of its range breaks the codec. */
#ifndef ANALYSIS_PROFILE_CODEC_H
#define ANALYSIS_PROFILE_CODEC_H

#include "analysis/profile/profile.h"
#include "base/buffer.h"

struct codec {
    struct buffer *out; /* it packs where this is set, and otherwise unpacks `in` */
    struct unpacker in;
    struct profile *profile; /* keeps the text that is unpacked */
    struct trace *trace;
    const struct trace_counts *counts;
};

int64_t code_number(struct codec *codec, int64_t value, int64_t low, int64_t high);
size_t code_count(struct codec *codec, size_t count); /* of items that follow */
void code_any(struct codec *codec, int64_t *value);
void code_amount(struct codec *codec, int64_t *value); /* a count, a size or a length of time */
void code_maybe(struct codec *codec, int64_t *value);  /* the same, signed, or UNKNOWN */
void code_id(struct codec *codec, uint32_t *id, uint32_t lowest, uint32_t count);
void code_key(struct codec *codec, uint64_t *key);
void code_real(struct codec *codec, double *value); /* finite, and not negative */
void code_text(struct codec *codec, const char **text);
void code_optional_text(struct codec *codec, const char **text);

void code_distribution(struct codec *codec, struct distribution *of); /* what reports print */
void code_durations(struct codec *codec, struct distribution *of);    /* and what verdicts need */
void code_bins(struct codec *codec, struct distribution *of);
void code_breakdown(struct codec *codec, struct breakdown *breakdown);
void code_evidence(struct codec *codec, struct evidence *evidence);
/* In the order of their costs, and without their gains. */
void code_findings(struct codec *codec, struct finding_list *findings);

/* A list that is being read grows item by item, so a false count cannot claim much memory. */
#define CODE_LIST(codec, list, code_item)                                                          \
    for (size_t at = 0, length = code_count(codec, (list)->count);                                 \
         at < length && !(codec)->in.broken; at++) {                                               \
        array_extend(list, at + 1);                                                                \
        code_item(codec, &(list)->items[at]);                                                      \
    }

#endif
