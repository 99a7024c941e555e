! Two ranks make the same calls through one of Fortran's bindings: -DMPIF, -DMODULE or -DF08.
program bindings
#if defined(F08)
    use mpi_f08
#elif defined(MODULE)
    use mpi
#endif
    implicit none
#if defined(MPIF)
    include 'mpif.h'
#endif
#if defined(F08)
    type(MPI_Comm) :: reversed
    type(MPI_Request) :: requests(2)
#else
    integer :: reversed, requests(2)
#endif
    integer :: rank, error
    double precision, asynchronous :: sent(3), received(10)

    call MPI_Init(error)
    call MPI_Comm_rank(MPI_COMM_WORLD, rank, error)
    sent = rank + 1
    received = 0
    call MPI_Irecv(received, 10, MPI_DOUBLE_PRECISION, MPI_ANY_SOURCE, MPI_ANY_TAG, &
                   MPI_COMM_WORLD, requests(1), error)
    call MPI_Isend(sent, 3, MPI_DOUBLE_PRECISION, 1 - rank, 7, MPI_COMM_WORLD, requests(2), error)
    call MPI_Waitall(2, requests, MPI_STATUSES_IGNORE, error)
    call MPI_Comm_split(MPI_COMM_WORLD, 0, -rank, reversed, error)
    call MPI_Allgather(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, received, 2, MPI_DOUBLE_PRECISION, &
                       reversed, error)
    call MPI_Barrier(MPI_COMM_WORLD, error) ! the barrier
    print *, rank, sum(received)
    call MPI_Finalize(error)
end program
