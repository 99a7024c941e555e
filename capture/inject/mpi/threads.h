/* Holds what a thread has not yet recorded: the call that it is in, and a run of polls that failed.
 * The writing thread looks at both, so that a hung job shows where it hangs. */
#ifndef CAPTURE_INJECT_MPI_THREADS_H
#define CAPTURE_INJECT_MPI_THREADS_H

#include "importers/spool/format.h"

enum {
    LONG_CALL_NS = 20000 /* from which a call, or a run of polls, always has its stack */
};

/* Call it once. False if threads cannot be followed. */
bool threads_start(void);
/* The calling thread's; NULL if memory is short. */
struct mpi_thread *threads_own(void);

/* Each call is entered, and then left in one of two ways. Its texts must last until then. */
void thread_enter(struct mpi_thread *thread, const struct spool_record *call);
void thread_leave(struct mpi_thread *thread, const struct spool_record *call);
/* For a poll that found nothing, which joins the run before it if that has only just ended. */
void thread_leave_idle(struct mpi_thread *thread, const struct spool_record *call);

/* Whether a stack may be taken now. Over time they get a small share of the thread's time. */
bool thread_affords_stack(struct mpi_thread *thread, int64_t now_ns);

#endif
