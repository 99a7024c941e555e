/* A test double for libcupti. It traces nothing: gpu_subject.c hands it the calls and records that
 * a driver would cause, and it passes them to the injected library as CUPTI does. It shows that
 * records are decoded rightly, and nothing about a real GPU.
 *
 * CUPTI_DOUBLE_VERSION sets its version, and CUPTI_DOUBLE_REFUSAL the result of cuptiSubscribe.
 * CUPTI_DOUBLE_REFUSED_KIND is a kind of activity that cannot be enabled. */
#ifndef TESTS_CAPTURE_CUPTI_DOUBLE_H
#define TESTS_CAPTURE_CUPTI_DOUBLE_H

#include <cupti.h>

#include <stdbool.h>

enum {
    DOUBLE_DEVICE = 1,
    DOUBLE_CONTEXT = 3,
    DOUBLE_DEFAULT_STREAM = 7,
    DOUBLE_PER_THREAD_STREAM = 9
};

/* Exported as `cupti_double`. A stream's id is its handle divided by 16, and that of a graph or
 * a node is its handle. */
struct cupti_double {
    /* Each does nothing unless the injected library has asked for its kind. */
    void (*call)(const char *name, CUpti_ApiCallbackSite site, uint32_t correlation,
                 const void *arguments);
    void (*resource)(CUpti_CallbackId id, CUstream stream);
    void (*activity)(const void *record, size_t size);
    void (*drop)(size_t records);
    void (*graph)(CUpti_CallbackId id, CUpti_GraphData data);
    void (*set_result)(int result); /* of this thread's calls from now on */
    bool (*is_tracing)(void);       /* kernels */
    bool (*follows_launches)(void); /* whether either API's callback for them is enabled */
};

#endif
