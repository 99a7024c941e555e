/* Reads the GPU work of a Chrome trace. Each call fills in an event's lane, type, correlation and
 * value. */
#ifndef IMPORTERS_CHROME_GPU_WORK_H
#define IMPORTERS_CHROME_GPU_WORK_H

#include "importers/chrome/state.h"

/* These three return false for an event that the caller is not to add. */
bool chrome_describe_pytorch_work(struct chrome *chrome, uint32_t row, enum event_kind kind,
                                  const struct record *record, struct new_event *event);
bool chrome_describe_pytorch_wait(struct chrome *chrome, uint32_t row, const struct record *record,
                                  struct new_event *event);
void chrome_hold_pytorch_record(struct chrome *chrome, uint32_t row, const struct record *record);

void chrome_describe_onnx_work(struct chrome *chrome, uint32_t row, const struct record *record,
                               struct new_event *event);
void chrome_describe_proton_kernel(struct chrome *chrome, uint32_t row, const struct record *record,
                                   struct new_event *event);

/* These two return false for an event that is not that tool's GPU work. */
bool chrome_describe_xla_work(struct chrome *chrome, uint32_t row, const struct record *record,
                              struct new_event *event);
bool chrome_describe_rocprof_work(struct chrome *chrome, uint32_t row,
                                  const struct chrome_group *section, const struct record *record,
                                  struct new_event *event);

#endif
