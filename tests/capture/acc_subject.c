/* Stands in for an OpenACC runtime that gives source lines and transfers, as NVIDIA's does and
 * GCC's does not. The layouts are those of the OpenACC standard. */
#include <dlfcn.h>
#include <stdlib.h>

struct profile {
    int event, valid_bytes, version, device_type, device_number, thread;
    long async, async_queue;
    const char *file, *function;
    int line, end_line, function_line, function_end_line;
};

struct event {
    int event, valid_bytes, construct, is_implicit;
    void *tool_data;
    const char *name;
    size_t bytes;
};

typedef void callback(struct profile *, struct event *, void *);
static callback *callbacks[32];

static void add(int event, callback *function, int how) {
    if (how == 0)
        callbacks[event] = function;
}

static void send(int number, int line, const char *name, size_t bytes) {
    struct profile profile = {number, sizeof profile, .file = "/home/user/sum.f90",
                              .function = "total", .line = line};
    struct event event = {number, sizeof event, .name = name, .bytes = bytes};
    if (callbacks[number])
        callbacks[number](&profile, &event, NULL);
}

int main(void) {
    enum {
        ENTER_DATA = 10,
        COMPUTE = 16,
        LAUNCH = 18,
        UPLOAD = 20
    };
    void (*start)(void *, void *, void *) = NULL;
    *(void **)&start = dlsym(dlopen(getenv("ACC_PROFLIB"), RTLD_NOW), "acc_register_library");
    start((void *)add, (void *)add, NULL);
    send(ENTER_DATA, 11, NULL, 0);
    send(UPLOAD, 11, "x(:)", 4096);
    send(UPLOAD + 1, 11, "x(:)", 4096);
    send(ENTER_DATA + 1, 11, NULL, 0);
    send(COMPUTE, 12, NULL, 0);
    send(LAUNCH, 13, "total_13_gpu", 0);
    send(LAUNCH + 1, 13, "total_13_gpu", 0);
    send(COMPUTE + 1, 12, NULL, 0);
    return 0;
}
