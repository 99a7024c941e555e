#include "importers/common/native_stack.h"

#include "base/file.h"
#include "base/text.h"

#include <stdlib.h>
#include <string.h>

#define STUB "__device_stub_"

bool native_module_is_cudas(const char *path) {
    static const char *const names[] = {"libcuda.so",          "libcudart",        "libcupti",
                                        "libToolsInjection64", "libcuview-inject", NULL};
    return path && text_starts_with_any(path_name(path), names);
}

/* The name alone of `void space::name<arguments>(parameters)`. The caller frees it. */
static char *plain_name(const char *function) {
    static const char anonymous[] = "(anonymous namespace)::";
    for (const char *next; (next = strstr(function, anonymous)) && next <= strpbrk(function, "(<");)
        function = next + strlen(anonymous);
    const char *end = function + strcspn(function, "<("), *start = end;
    while (start > function && !strchr(": ", start[-1]))
        start--;
    return xstrndup(start, (size_t)(end - start));
}

/* The static runtime is part of the program, and so is known only by its names. A function of the
 * user's may start with "cuda" too, but has a source file. */
static bool is_runtime(const struct frame *frame) {
    static const char *const own[] = {"libcudart_static_", "__cudart", "__cudaLaunch", NULL};
    static const char *const calls[] = {"cudaLaunch", "cudaMemcpy", "cudaMemset", "cudaMalloc",
                                        "cudaFree",   "cudaStream", "cudaEvent",  "cudaGraphLaunch",
                                        "cudaDevice", NULL};
    char *name = plain_name(frame->function ? frame->function : "");
    bool is_its =
        text_starts_with_any(name, own) || (!frame->file && text_starts_with_any(name, calls));
    free(name);
    return is_its;
}

/* A launch calls a host function that has the kernel's name and the line of its definition, which
 * calls the stub. That call may have been a jump, and then the caller is the launch itself. */
static bool is_wrapper_of(const struct frame *caller, const char *stub) {
    char *name = plain_name(caller->function);
    char *mangled = xasprintf("%zu%s", strlen(name), name);
    char *stub_name = plain_name(stub);
    const char *rest = strstr(stub_name, STUB);
    bool is_wrapper = *name && rest &&
                      (strstr(rest, mangled) || text_equal(rest + strlen(STUB), name) ||
                       text_equal(rest + strlen(STUB), mangled));
    free(stub_name);
    free(mangled);
    free(name);
    return is_wrapper;
}

static bool closes(struct native_stack *stack, struct writer *writer, const struct frame *frame) {
    if (native_module_is_cudas(frame->module) || is_runtime(frame))
        return true;
    if (!frame->function || !strstr(frame->function, STUB))
        return false;
    const struct frame *caller = stack->top ? writer_get_frame(writer, stack->top) : NULL;
    if (caller && is_wrapper_of(caller, frame->function))
        stack->top = caller->caller;
    return true;
}

void native_stack_push(struct native_stack *stack, struct writer *writer, struct frame frame) {
    stack->is_closed = stack->is_closed || (!stack->keeps_all && closes(stack, writer, &frame));
    if (stack->is_closed)
        return;
    char *unnamed = NULL;
    if (!frame.function) {
        const char *place = frame.module ? path_name(frame.module) : "generated code";
        frame.function = unnamed = *place == '[' ? xstrdup(place) : xasprintf("[%s]", place);
    }
    frame.caller = stack->top;
    if (!unnamed || !stack->top ||
        !text_equal(writer_get_frame(writer, stack->top)->function, unnamed))
        stack->top = writer_frame(writer, &frame);
    free(unnamed);
}
