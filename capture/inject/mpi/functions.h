/* The MPI functions that are recorded, and what their arguments mean. No MPI header is needed: on
 * x86-64 and AArch64 each argument takes one word, whatever its type. */
#ifndef CAPTURE_INJECT_MPI_FUNCTIONS_H
#define CAPTURE_INJECT_MPI_FUNCTIONS_H

#include <stdbool.h>
#include <stdint.h>

enum {
    MOST_ARGUMENTS = 13
};

/* A signature has one of these letters for each argument, or a dot, up to the last that matters. */
enum argument {
    ARG_BUFFER = 'b', /* the one that may be MPI_IN_PLACE */
    ARG_COUNT = 'n',
    ARG_TYPE = 't',
    ARG_RECEIVE_COUNT = 'm',
    ARG_RECEIVE_TYPE = 'u',
    ARG_TO = 'd',
    ARG_TAG = 'g',
    ARG_FROM = 's',
    ARG_RECEIVE_TAG = 'h',
    ARG_ROOT = 'r',
    ARG_GROUP = 'c',
    ARG_REQUEST_COUNT = 'k', /* without it, there is one */
    /* These point to what they name. */
    ARG_GROUP_PLACE = 'C',
    ARG_NEW_REQUEST = 'R',
    ARG_NEW_PERSISTENT = 'P',
    ARG_REQUESTS = 'Q',
    ARG_STATUSES = 'S',
    ARG_FLAG = 'F', /* an int, which is 0 after a poll that failed */
    ARG_INDEX = 'I',
    ARG_INDEX_COUNT = 'N',
    ARG_LETTERS = 128
};

enum call_kind {
    CALL_PLAIN, /* only its time is recorded, and its request */
    CALL_INIT,
    CALL_MESSAGE, /* sends, receives, or both */
    CALL_PEEK,
    CALL_MATCHED_RECEIVE, /* of a message that a probe has taken */
    CALL_TRANSFER,        /* has bytes, and nothing to be matched with */
    CALL_START,
    CALL_COMPLETE,
    CALL_TEST_SOME, /* the one poll without a flag */
    CALL_CANCEL,
    CALL_FREE_REQUEST,
    CALL_NEW_GROUP,
    CALL_COPY_GROUP,
    CALL_FREE_GROUP,
    /* Collectives, by where their bytes are found. */
    CALL_BARRIER,
    CALL_ONE_BLOCK, /* the count and the type hold on every rank */
    CALL_GATHER,
    CALL_SCATTER,
    CALL_GATHER_V,
    CALL_SCATTER_V,
    CALL_OWN_BLOCK, /* every rank has a list of counts */
    CALL_ALL_TO_ALL_V,
    CALL_ALL_TO_ALL_W,
};

/* One name of a function: MPI_Send, PMPI_Send, MPI_Send_c or PMPI_Send_c. */
struct mpi_function {
    const char *name; /* always the first of these */
    enum call_kind kind;
    bool has_large_counts;
    uintptr_t target;                  /* what the program would have called */
    unsigned char places[ARG_LETTERS]; /* of its arguments, from 1; 0 for those that it lacks */
};

/* clang-format off */
#define MPI_BLOCKING_OR_NOT(X, name, nonblocking, kind, signature) \
    X(name, kind, signature) \
    X(nonblocking, kind, signature "R")

#define MPI_SEND(X, name, nonblocking) \
    MPI_BLOCKING_OR_NOT(X, name, nonblocking, CALL_MESSAGE, ".ntdgc") \
    X(name##_init, CALL_MESSAGE, ".ntdgcP")

#define MPI_COLLECTIVE(X, name, nonblocking, kind, signature) \
    MPI_BLOCKING_OR_NOT(X, name, nonblocking, kind, signature) \
    X(name##_init, kind, signature ".P")

#define MPI_FILE_ACCESS(X, verb) \
    MPI_BLOCKING_OR_NOT(X, File_##verb, File_i##verb, CALL_PLAIN, "....") \
    MPI_BLOCKING_OR_NOT(X, File_##verb##_all, File_i##verb##_all, CALL_PLAIN, "....") \
    MPI_BLOCKING_OR_NOT(X, File_##verb##_at, File_i##verb##_at, CALL_PLAIN, ".....") \
    MPI_BLOCKING_OR_NOT(X, File_##verb##_at_all, File_i##verb##_at_all, CALL_PLAIN, ".....") \
    MPI_BLOCKING_OR_NOT(X, File_##verb##_shared, File_i##verb##_shared, CALL_PLAIN, "....") \
    X(File_##verb##_ordered, CALL_PLAIN, "") \
    X(File_##verb##_all_begin, CALL_PLAIN, "") \
    X(File_##verb##_all_end, CALL_PLAIN, "") \
    X(File_##verb##_at_all_begin, CALL_PLAIN, "") \
    X(File_##verb##_at_all_end, CALL_PLAIN, "") \
    X(File_##verb##_ordered_begin, CALL_PLAIN, "") \
    X(File_##verb##_ordered_end, CALL_PLAIN, "")

/* X(name without MPI_, kind, signature) */
#define MPI_FUNCTIONS(X) \
    X(Init, CALL_INIT, "") \
    X(Init_thread, CALL_INIT, "") \
    X(Finalize, CALL_PLAIN, "") \
    X(Abort, CALL_PLAIN, "") \
    X(Session_init, CALL_PLAIN, "") \
    X(Session_finalize, CALL_PLAIN, "") \
    \
    MPI_SEND(X, Send, Isend) \
    MPI_SEND(X, Bsend, Ibsend) \
    MPI_SEND(X, Rsend, Irsend) \
    MPI_SEND(X, Ssend, Issend) \
    X(Recv, CALL_MESSAGE, "...shcS") \
    X(Irecv, CALL_MESSAGE, "...shcR") \
    X(Recv_init, CALL_MESSAGE, "...shcP") \
    X(Sendrecv, CALL_MESSAGE, ".ntdg...shcS") \
    X(Isendrecv, CALL_MESSAGE, ".ntdg...shcR") \
    X(Sendrecv_replace, CALL_MESSAGE, ".ntdgshcS") \
    X(Isendrecv_replace, CALL_MESSAGE, ".ntdgshcR") \
    X(Probe, CALL_PEEK, "shcS") \
    X(Iprobe, CALL_PEEK, "shcFS") \
    X(Mprobe, CALL_MESSAGE, "shc.S") \
    X(Improbe, CALL_MESSAGE, "shcF.S") \
    X(Mrecv, CALL_MATCHED_RECEIVE, "....S") \
    X(Imrecv, CALL_MATCHED_RECEIVE, "....R") \
    X(Psend_init, CALL_PLAIN, "........P") \
    X(Precv_init, CALL_PLAIN, "........P") \
    X(Pready, CALL_PLAIN, "") \
    X(Pready_range, CALL_PLAIN, "") \
    X(Pready_list, CALL_PLAIN, "") \
    X(Parrived, CALL_PLAIN, "..F") \
    X(Buffer_detach, CALL_PLAIN, "") \
    \
    X(Start, CALL_START, "Q") \
    X(Startall, CALL_START, "kQ") \
    X(Wait, CALL_COMPLETE, "QS") \
    X(Waitall, CALL_COMPLETE, "kQS") \
    X(Waitany, CALL_COMPLETE, "kQIS") \
    X(Waitsome, CALL_COMPLETE, "kQNIS") \
    X(Test, CALL_COMPLETE, "QFS") \
    X(Testall, CALL_COMPLETE, "kQFS") \
    X(Testany, CALL_COMPLETE, "kQIFS") \
    X(Testsome, CALL_TEST_SOME, "kQNIS") \
    X(Request_get_status, CALL_PLAIN, ".F") \
    X(Cancel, CALL_CANCEL, "Q") \
    X(Request_free, CALL_FREE_REQUEST, "Q") \
    \
    MPI_COLLECTIVE(X, Barrier, Ibarrier, CALL_BARRIER, "c") \
    MPI_COLLECTIVE(X, Bcast, Ibcast, CALL_ONE_BLOCK, ".ntrc") \
    MPI_COLLECTIVE(X, Reduce, Ireduce, CALL_ONE_BLOCK, "..nt.rc") \
    MPI_COLLECTIVE(X, Allreduce, Iallreduce, CALL_ONE_BLOCK, "..nt.c") \
    MPI_COLLECTIVE(X, Scan, Iscan, CALL_ONE_BLOCK, "..nt.c") \
    MPI_COLLECTIVE(X, Exscan, Iexscan, CALL_ONE_BLOCK, "..nt.c") \
    MPI_COLLECTIVE(X, Reduce_scatter_block, Ireduce_scatter_block, CALL_ONE_BLOCK, "..nt.c") \
    MPI_COLLECTIVE(X, Reduce_scatter, Ireduce_scatter, CALL_OWN_BLOCK, "..mu.c") \
    MPI_COLLECTIVE(X, Allgather, Iallgather, CALL_ONE_BLOCK, "....ntc") \
    MPI_COLLECTIVE(X, Allgatherv, Iallgatherv, CALL_OWN_BLOCK, "....m.uc") \
    MPI_COLLECTIVE(X, Gather, Igather, CALL_GATHER, ".nt.murc") \
    MPI_COLLECTIVE(X, Gatherv, Igatherv, CALL_GATHER_V, ".nt.m.urc") \
    MPI_COLLECTIVE(X, Scatter, Iscatter, CALL_SCATTER, ".nt.murc") \
    MPI_COLLECTIVE(X, Scatterv, Iscatterv, CALL_SCATTER_V, ".n.t.murc") \
    MPI_COLLECTIVE(X, Alltoall, Ialltoall, CALL_ONE_BLOCK, "....ntc") \
    MPI_COLLECTIVE(X, Alltoallv, Ialltoallv, CALL_ALL_TO_ALL_V, "bn.t.m.uc") \
    MPI_COLLECTIVE(X, Alltoallw, Ialltoallw, CALL_ALL_TO_ALL_W, "bn.t.m.uc") \
    MPI_COLLECTIVE(X, Neighbor_allgather, Ineighbor_allgather, CALL_PLAIN, ".......") \
    MPI_COLLECTIVE(X, Neighbor_allgatherv, Ineighbor_allgatherv, CALL_PLAIN, "........") \
    MPI_COLLECTIVE(X, Neighbor_alltoall, Ineighbor_alltoall, CALL_PLAIN, ".......") \
    MPI_COLLECTIVE(X, Neighbor_alltoallv, Ineighbor_alltoallv, CALL_PLAIN, ".........") \
    MPI_COLLECTIVE(X, Neighbor_alltoallw, Ineighbor_alltoallw, CALL_PLAIN, ".........") \
    \
    MPI_BLOCKING_OR_NOT(X, Comm_dup, Comm_idup, CALL_COPY_GROUP, "cC") \
    MPI_BLOCKING_OR_NOT(X, Comm_dup_with_info, Comm_idup_with_info, CALL_COPY_GROUP, "c.C") \
    X(Comm_create, CALL_NEW_GROUP, "c.C") \
    X(Comm_create_group, CALL_NEW_GROUP, "c..C") \
    X(Comm_create_from_group, CALL_NEW_GROUP, "....C") \
    X(Comm_split, CALL_NEW_GROUP, "c..C") \
    X(Comm_split_type, CALL_NEW_GROUP, "c...C") \
    X(Cart_create, CALL_NEW_GROUP, "c....C") \
    X(Cart_sub, CALL_NEW_GROUP, "c.C") \
    X(Graph_create, CALL_NEW_GROUP, "c....C") \
    X(Dist_graph_create, CALL_NEW_GROUP, "c.......C") \
    X(Dist_graph_create_adjacent, CALL_NEW_GROUP, "c........C") \
    X(Intercomm_create, CALL_NEW_GROUP, ".....C") \
    X(Intercomm_merge, CALL_NEW_GROUP, "..C") \
    X(Comm_spawn, CALL_PLAIN, "") \
    X(Comm_spawn_multiple, CALL_PLAIN, "") \
    X(Comm_accept, CALL_PLAIN, "") \
    X(Comm_connect, CALL_PLAIN, "") \
    X(Comm_free, CALL_FREE_GROUP, "C") \
    X(Comm_disconnect, CALL_FREE_GROUP, "C") \
    \
    MPI_BLOCKING_OR_NOT(X, Put, Rput, CALL_TRANSFER, "...d.nt.") \
    MPI_BLOCKING_OR_NOT(X, Get, Rget, CALL_TRANSFER, "...d.nt.") \
    MPI_BLOCKING_OR_NOT(X, Accumulate, Raccumulate, CALL_TRANSFER, "...d.nt..") \
    MPI_BLOCKING_OR_NOT(X, Get_accumulate, Rget_accumulate, CALL_TRANSFER, "......d.nt..") \
    X(Fetch_and_op, CALL_PLAIN, "") \
    X(Compare_and_swap, CALL_PLAIN, "") \
    X(Win_create, CALL_PLAIN, "") \
    X(Win_create_dynamic, CALL_PLAIN, "") \
    X(Win_allocate, CALL_PLAIN, "") \
    X(Win_allocate_shared, CALL_PLAIN, "") \
    X(Win_free, CALL_PLAIN, "") \
    X(Win_fence, CALL_PLAIN, "") \
    X(Win_post, CALL_PLAIN, "") \
    X(Win_start, CALL_PLAIN, "") \
    X(Win_complete, CALL_PLAIN, "") \
    X(Win_wait, CALL_PLAIN, "") \
    X(Win_test, CALL_PLAIN, ".F") \
    X(Win_lock, CALL_PLAIN, "") \
    X(Win_lock_all, CALL_PLAIN, "") \
    X(Win_unlock, CALL_PLAIN, "") \
    X(Win_unlock_all, CALL_PLAIN, "") \
    X(Win_flush, CALL_PLAIN, "") \
    X(Win_flush_all, CALL_PLAIN, "") \
    X(Win_flush_local, CALL_PLAIN, "") \
    X(Win_flush_local_all, CALL_PLAIN, "") \
    \
    MPI_FILE_ACCESS(X, read) \
    MPI_FILE_ACCESS(X, write) \
    X(File_open, CALL_PLAIN, "") \
    X(File_close, CALL_PLAIN, "") \
    X(File_delete, CALL_PLAIN, "") \
    X(File_sync, CALL_PLAIN, "") \
    X(File_preallocate, CALL_PLAIN, "") \
    X(File_seek_shared, CALL_PLAIN, "") \
    X(File_set_atomicity, CALL_PLAIN, "") \
    X(File_set_info, CALL_PLAIN, "") \
    X(File_set_size, CALL_PLAIN, "") \
    X(File_set_view, CALL_PLAIN, "")
/* clang-format on */

#endif
