/* The injected library's state in one process, and the thread that writes its spool file.
 *
 * The library runs inside the user's program. The program's threads only copy records into a queue.
 * Every wait has a bound, every failure ends in a note rather than on the program's stderr, and
 * errno is left as it was. A forked child starts afresh with its first record. */
#ifndef CAPTURE_INJECT_SESSION_H
#define CAPTURE_INJECT_SESSION_H

#include "capture/inject/output.h"
#include "capture/inject/settings.h"

#include <signal.h>

#define EXPORTED __attribute__((visibility("default")))
#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

/* Reads the settings, once. False if this process is not being recorded. */
bool session_load(void);
bool session_wants(enum capture_flag flag);
const char *session_capture_range(void); /* or NULL */
/* Starts the writing thread if need be. False once nothing more can be recorded. */
bool session_start(void);
int64_t session_tid(void);
/* Sleeps briefly. Unlike nanosleep, it is no point at which a thread could be cancelled. */
void session_pause(void);
bool session_is_own_thread(void);

/* From any thread of the program. */
void session_put(const struct spool_record *record);
__attribute__((format(printf, 2, 3))) void session_note(enum spool_note_kind kind,
                                                        const char *format, ...);
/* Opens or closes a capture window, and returns the time of that. Tracing is on by then. */
int64_t session_window_edge(bool opens);

/* From the writing thread. */
void session_announce_gpu(const struct spool_gpu *gpu);
bool session_awaits_gpu_work(void); /* that was launched inside a window */

/* From CUPTI's thread or a flush, which may wait for the disk. Call the first before each batch. */
void session_begin_batch(void);
void session_write(const struct spool_record *record);

/* CUPTI's and MPI's parts in each flush. They are called on the writing thread, the last time with
 * `is_last`. */
void session_set_gpu_flush(void (*flush)(bool is_last));
void session_set_mpi_flush(void (*flush)(bool is_last));

/* Both wait for the writing thread, as long as it makes progress, and are safe in a signal
 * handler. */
void session_end_gpu(void);
void session_end(enum spool_ending ending);

/* Threads made between these two are named as cuview's, and get none of the program's signals. */
struct disguise {
    char name[16];
    sigset_t signals;
};

void disguise_begin(struct disguise *saved, const char *name);
void disguise_end(const struct disguise *saved);

#endif
