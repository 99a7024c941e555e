/* Records CUDA calls from CUPTI's callbacks, which every version can switch one by one. */
#ifndef CAPTURE_INJECT_CALLS_H
#define CAPTURE_INJECT_CALLS_H

#include "capture/inject/libcupti.h"
#include "capture/inject/session.h"

/* Follows the few calls that matter outside capture windows too. The next two are for the rest. */
void calls_prepare(CUpti_SubscriberHandle subscriber);
void calls_start(CUpti_SubscriberHandle subscriber);
void calls_stop(CUpti_SubscriberHandle subscriber, bool is_for_good);
/* Whether a call that began by this time has yet to return. */
bool calls_are_open(int64_t until_ns);
void calls_handle(CUpti_CallbackDomain domain, CUpti_CallbackId id, const CUpti_CallbackData *call);
/* Records the calls that have been under way for long, so that a hung job shows where. */
void calls_report_open(void);
/* False if CUPTI does not know the stream. */
bool calls_identify_stream(CUcontext context, CUstream handle, bool is_per_thread,
                           struct spool_stream *stream);

#endif
