/* Records OpenACC constructs through the profiling interface of the OpenACC standard, which GCC's
 * and NVIDIA's runtimes load from ACC_PROFLIB. Its few types are declared here, as acc_prof.h comes
 * only with those compilers. */
#include "capture/inject/session.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/types.h>

struct acc_profile {
    int event, valid_bytes, version, device_type, device_number, thread;
    ssize_t async, async_queue;
    const char *file, *function;
    int line;
};

struct acc_event {
    int event, valid_bytes, construct, is_implicit;
    void *tool_data;
    const char *name; /* a transfer's variable, or a launch's kernel */
    size_t bytes;     /* of a transfer */
};

typedef void acc_callback(const struct acc_profile *profile, const struct acc_event *event,
                          const void *api);
typedef void acc_register(int event, acc_callback *callback, int how);

/* The event that ends each has the next number. */
static const struct activity {
    int start_event;
    enum spool_range_style style;
    const char *name;
} activities[] = {
    {1, SPOOL_ACC_OTHER, "Device Init"},
    {3, SPOOL_ACC_OTHER, "Device Shutdown"},
    {10, SPOOL_ACC_DATA, "Enter Data"},
    {12, SPOOL_ACC_DATA, "Exit Data"},
    {14, SPOOL_ACC_DATA, "Update"},
    {16, SPOOL_ACC_COMPUTE, "Compute Construct"},
    {18, SPOOL_ACC_LAUNCH, "Enqueue Launch"},
    {20, SPOOL_ACC_UPLOAD, "Enqueue Upload"},
    {22, SPOOL_ACC_DOWNLOAD, "Enqueue Download"},
    {24, SPOOL_ACC_WAIT, "Wait"},
};

static _Thread_local int level;

#define HAS(info, field)                                                                           \
    ((const char *)(&(info)->field + 1) - (const char *)(info) <= (info)->valid_bytes)

/* Both return NULL where there is nothing to say. The caller frees them. */
static char *name_of(const struct activity *activity, const struct acc_profile *profile,
                     const struct acc_event *event) {
    const char *name = activity->name;
    const char *subject = NULL;
    if (activity->style == SPOOL_ACC_COMPUTE) {
        subject = HAS(profile, function) ? profile->function : NULL;
    } else if (activity->style >= SPOOL_ACC_UPLOAD && activity->style <= SPOOL_ACC_LAUNCH) {
        subject = HAS(event, name) ? event->name : NULL;
    }
    char *text = NULL;
    return asprintf(&text, "%s%s%s", name, subject ? " " : "", subject ? subject : "") < 0 ? NULL
                                                                                           : text;
}

static char *location_of(const struct acc_profile *profile) {
    if (!HAS(profile, line) || !profile->file || profile->line <= 0)
        return NULL;
    const char *slash = strrchr(profile->file, '/');
    char *text = NULL;
    return asprintf(&text, "%s:%d", slash ? slash + 1 : profile->file, profile->line) < 0 ? NULL
                                                                                          : text;
}

static void begin(const struct activity *activity, const struct acc_profile *profile,
                  const struct acc_event *event) {
    bool moves_data = activity->style == SPOOL_ACC_UPLOAD || activity->style == SPOOL_ACC_DOWNLOAD;
    int64_t bytes = moves_data && HAS(event, bytes) ? (int64_t)event->bytes : SPOOL_UNKNOWN;
    char *name = name_of(activity, profile, event);
    char *location = location_of(profile);
    session_put(&(struct spool_record){SPOOL_PUSH,
                                       spool_now(),
                                       {name, location},
                                       .range = {session_tid(), level++, activity->style, bytes}});
    free(name);
    free(location);
}

static void on_event(const struct acc_profile *profile, const struct acc_event *event,
                     const void *api) {
    (void)api;
    int saved_errno = errno;
    for (size_t i = 0; profile && event && i < COUNT_OF(activities); i++) {
        if (profile->event == activities[i].start_event)
            begin(&activities[i], profile, event);
        else if (profile->event == activities[i].start_event + 1 && level > 0)
            session_put(&(struct spool_record){
                SPOOL_POP, spool_now(), .range = {session_tid(), --level, activities[i].style}});
    }
    errno = saved_errno;
}

EXPORTED void acc_register_library(acc_register *add, acc_register *remove, void *lookup);

void acc_register_library(acc_register *add, acc_register *remove, void *lookup) {
    (void)remove;
    (void)lookup;
    if (!session_load())
        return;
    for (size_t i = 0; i < COUNT_OF(activities); i++) {
        add(activities[i].start_event, on_event, 0);
        add(activities[i].start_event + 1, on_event, 0);
    }
}
