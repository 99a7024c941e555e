/* The parts of GPU tracing, which gpu.c starts when the driver loads the library. Calls come from
 * CUPTI's callbacks, which every version can switch one by one; GPU work from its activity
 * buffers. */
#ifndef CAPTURE_INJECT_GPU_H
#define CAPTURE_INJECT_GPU_H

#include "capture/inject/libcupti.h"
#include "capture/inject/session.h"

/* calls.c */
void calls_enable(CUpti_SubscriberHandle subscriber);
void calls_handle(CUpti_CallbackDomain domain, CUpti_CallbackId id, const CUpti_CallbackData *call);
/* Records the calls that have been under way for long, so that a hung job shows where. */
void calls_report_open(void);
/* False if CUPTI does not know the stream. */
bool calls_identify_stream(CUcontext context, CUstream handle, bool is_per_thread,
                           struct spool_stream *stream);

/* buffers.c */
CUptiResult buffers_start(void);
void buffers_flush(bool is_last);

/* activity.c. `clock_shift_ns` takes CUPTI's times to the spool's clock. */
void activity_decode(const CUpti_Activity *activity, int64_t clock_shift_ns);

/* devices.c */
void devices_prepare(void);
void devices_note_use(uint32_t ordinal);
/* Asks the driver about the devices that came into use. Never from inside a CUPTI callback. */
void devices_describe_new(void);

#endif
