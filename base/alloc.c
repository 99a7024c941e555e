/* Wraps libc's allocation, and ends the program when memory runs out. */
#include "base/alloc.h"

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* It belongs to the process, as a signal's handler does. */
static struct {
    void (*_Atomic handle)(void *context);
    void *_Atomic context;
} on_failure;

void alloc_on_failure(void (*handle)(void *context), void *context) {
    on_failure.handle = NULL;
    on_failure.context = context;
    on_failure.handle = handle;
}

/* exit(), not abort(): the exit handlers give the terminal back. */
static void *checked(void *memory) {
    if (!memory) {
        void (*handle)(void *context) = on_failure.handle;
        if (handle)
            handle(on_failure.context);
        fputs("cuview: out of memory\n", stderr);
        exit(EXIT_FAILURE);
    }
    return memory;
}

void *xmalloc(size_t size) {
    return checked(malloc(size ? size : 1));
}

void *xcalloc(size_t count, size_t size) {
    return checked(calloc(count ? count : 1, size ? size : 1));
}

void *xrealloc(void *memory, size_t count, size_t size) {
    size_t bytes;
    if (__builtin_mul_overflow(count, size, &bytes))
        return checked(NULL);
    return checked(realloc(memory, bytes ? bytes : 1));
}

char *xstrdup(const char *text) {
    return checked(strdup(text));
}

char *xstrndup(const char *text, size_t length) {
    return checked(strndup(text, length));
}

char *xasprintf(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *text = xvasprintf(format, arguments);
    va_end(arguments);
    return text;
}

char *xvasprintf(const char *format, va_list arguments) {
    char *text;
    return checked(vasprintf(&text, format, arguments) < 0 ? NULL : text);
}
