#!/bin/sh
# Records real jobs under Open MPI and MPICH. To try another MPI, give its commands in MPICC, MPIFORT
# and MPIEXEC: they take the place of MPICH's.
# shellcheck source=tests/support/harness.sh
. "$CUVIEW_SOURCE/tests/support/harness.sh"

sources=$CUVIEW_SOURCE/tests/capture/mpi
export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1

use() {
    case $1 in
    openmpi)
        cc=mpicc.openmpi fortran=mpifort.openmpi
        launcher='mpirun.openmpi --oversubscribe --mca oob_tcp_if_include lo --mca plm_rsh_agent false'
        ;;
    mpich)
        cc=${MPICC:-mpicc.mpich} fortran=${MPIFORT:-mpifort.mpich}
        launcher=${MPIEXEC:-mpiexec.hydra -rmk user -launcher fork -localhost 127.0.0.1}
        ;;
    esac
    echo '#include <mpi.h>' | "$cc" -E -x c - >/dev/null 2>&1 || skip "needs $cc and its headers"
}

# build SOURCE [OPTION...]: makes ./program.
build() {
    source=$1
    shift
    "$cc" -g -O1 -w -pthread -o program "$sources/$source" "$@"
}

# launch RANKS COMMAND...: prints the job's lines in order.
launch() {
    ranks=$1
    shift
    # shellcheck disable=SC2086 # it may hold options
    timeout 100 $launcher -n "$ranks" "$@" </dev/null >unsorted 2>log || {
        cat unsorted log >&2
        return 1
    }
    sort unsorted
}

# record RANKS COMMAND...: the job must print what it does without cuview.
record() {
    count=$1
    shift
    launch "$count" "$@" >plain
    launch "$count" "$CUVIEW" record -f -o run.db "$@" >recorded
    [ -s plain ]
    same "$(cat recorded)" "$(cat plain)"
}

# ask SQL: it may use the table `calls`, in which `facts` lists a call's attributes, and `waiter` is
# the name of the call that completed its request.
ask() {
    "$CUVIEW" query run.db --format csv "
        with facts as materialized (
            select event_id as id,
                group_concat(iif(name like 'group_%', null, name || '=' || value), ' ') as facts,
                max(iif(name = 'group', value, null)) as comm,
                max(iif(name = 'group_size', value, null)) as size,
                max(iif(name = 'group_rank', value, null)) as place,
                max(iif(name = 'tag', value, null)) as tag,
                max(iif(name = 'number', value, null)) as number,
                max(iif(name = 'receive_number', value, null)) as receive_number,
                max(iif(name = 'calls', value, null)) as polls
            from attributes group by 1),
        linked as materialized (select r.*, correlation from ranges r join event using (id)),
        calls as (
            select *, (select name from linked w
                       where (w.pid, w.correlation) = (c.pid, c.correlation) and w.id != c.id
                           and w.name regexp '^MPI_(Wait|Test)') as waiter
            from linked c left join facts using (id) where style = 'mpi')
        $1" 2>asked >answer || cat asked >&2
    sed 1d answer | tr -d '\r"'
}

# calls_of RANK: a line for each call between MPI_Init and MPI_Finalize.
calls_of() {
    ask "select name || ifnull(' ' || bytes, '') || ifnull(' ' || facts, '') ||
             ifnull(' by ' || waiter, '') from calls
         where rank = $1 and not name regexp 'MPI_(Init|Finalize)' order by start_ns, name"
}

# Ranks that share a core and yield to each other may switch faster than perf's buffer is emptied.
warnings() {
    ask "select text from notes where level = 'warning' and text not like '%context switches%'
         and text not like '%built without the%headers%'"
}

# line_is CALL FILE TEXT: the stack of that call on rank 0 passes the line that holds the text.
line_is() {
    [ "$HAS_NATIVE_LINES" = yes ] || return 0
    same "$(ask ", up(frame) as (
            select frame_id from stacks join calls on id = event_id where name = '$1' and rank = 0
            union select caller_id from frames join up on id = frame)
        select line from frames join up on id = frame where file like '%$2'
        order by id desc limit 1")" "$(grep -nF -- "$3" "$sources/$2" | cut -d: -f1)"
}

check_messages() {
    record 2 ./program messages
    same "$(calls_of 0)" "MPI_Send 4 group=world to=1 tag=1
MPI_Ssend 8 group=world to=1 tag=2
MPI_Isend 12 group=world to=1 tag=3 by MPI_Wait
MPI_Wait
MPI_Send 16 group=world to=1 tag=4
MPI_Send 20 group=world to=1 tag=5
MPI_Send 24 group=world to=1 tag=6
MPI_Send group=world
MPI_Sendrecv 28 group=world to=1 from=1 tag=7 receive_tag=8 receive_bytes=32"
    same "$(calls_of 1)" "MPI_Recv 4 group=world from=0 tag=1
MPI_Recv 8 group=world from=0 tag=2
MPI_Irecv 12 group=world from=0 tag=3 by MPI_Wait
MPI_Wait
MPI_Probe 16 group=world from=0 tag=4
MPI_Recv 16 group=world from=0 tag=4
MPI_Mprobe 20 group=world from=0 tag=5
MPI_Mrecv 20
MPI_Mprobe 24 group=world from=0 tag=6
MPI_Imrecv 24 by MPI_Wait
MPI_Wait
MPI_Irecv group=world by MPI_Wait
MPI_Cancel
MPI_Wait
MPI_Recv group=world
MPI_Sendrecv 32 group=world to=0 from=0 tag=8 receive_tag=7 receive_bytes=28"
    same "$(warnings)" ""
}

check_requests() {
    record 2 ./program requests
    same "$(ask "select name, waiter, min(tag), count(distinct tag) from calls
                 where bytes = 4 * (1 + tag % 40) group by 1, 2 order by 1, 3")" \
        "MPI_Irecv,MPI_Waitall,0,40
MPI_Irecv,MPI_Testall,40,40
MPI_Irecv,MPI_Waitany,80,40
MPI_Irecv,MPI_Testany,120,40
MPI_Irecv,MPI_Waitsome,160,40
MPI_Irecv,MPI_Testsome,200,40
MPI_Isend,MPI_Waitall,0,240"
    record 2 ./program persistent
    same "$(calls_of 1 | LC_ALL=C sort | uniq -c | sed 's/^ *//')" "1 MPI_Recv_init
2 MPI_Request_free
1 MPI_Send_init
3 MPI_Startall
3 MPI_Waitall
3 started MPI_Recv_init 20 group=world from=0 tag=1 by MPI_Waitall
3 started MPI_Send_init 20 group=world to=0 tag=1 by MPI_Waitall"
}

check_collectives() {
    record 3 ./program collectives
    for rank in 0 1 2; do
        own=$((4 * rank + 4))
        same "$(calls_of $rank | sed 's/ group=world//' | paste -sd,)" "MPI_Barrier,\
MPI_Bcast 8 root=1,MPI_Reduce 12 root=1,MPI_Allreduce 16,MPI_Gather 20 root=1,\
MPI_Scatter 24 root=1,MPI_Allgather 28,MPI_Alltoall 32,MPI_Gatherv $own root=1,\
MPI_Scatterv $own root=1,MPI_Allgatherv $own,MPI_Alltoallv 24,MPI_Alltoallw 24,\
MPI_Reduce_scatter $own,MPI_Reduce_scatter_block 36,MPI_Scan 40,MPI_Iallreduce 44 by MPI_Wait,\
MPI_Wait"
    done
    same "$(ask "select count(*) from calls where (comm, size, place) = ('world', 3, rank)")" 51
}

check_groups() {
    record 4 ./program groups
    same "$(ask "select bytes / 4, comm, size, group_concat(rank || ':' || place, ' ')
                 from (select * from calls where name = 'MPI_Bcast' order by rank)
                 group by 1, 2, 3")" "1,0,2 #1,2,0:0 2:1
1,1,3 #1,2,1:0 3:1
2,0-3 #1,4,0:0 1:1 2:2 3:3
3,0-3 #2,4,0:0 1:1 2:2 3:3
4,3-1 #1 of 0-3 #2,3,1:2 2:1 3:0
5,0 self,1,0:0
5,1 self,1,1:0
5,2 self,1,2:0
5,3 self,1,3:0
6,0,2,1,3 #1,4,0:0 1:2 2:1 3:3"
    same "$(ask "select count(*), count(comm) from calls where name = 'MPI_Barrier'")" 4,0
    ask 'select text from notes' | grep -q 'without a group.*: 1$'
}

check_polling() {
    record 2 ./program polling
    same "$(ask "select sum(ifnull(polls, 1)), count(*) < 500 from calls
                 where name = 'MPI_Iprobe'")" 1000,1
    same "$(ask "select count(*), count(polls) from calls where name = 'MPI_Testall'")" 20,0
    same "$(ask "select bytes, waiter from calls where name = 'MPI_Irecv'")" 4,MPI_Test
}

check_errors() {
    record 2 ./program errors
    same "$(calls_of 1 | paste -sd,)" "MPI_Comm_dup,MPI_Send,MPI_Send,MPI_Bcast,\
MPI_Recv group=0,1 #1 from=0 tag=2,MPI_Send group=0,1 #1,MPI_Barrier group=0,1 #1"
}

check_threads() {
    record 2 ./program threads
    same "$(ask "select comm, tag, bytes, count(*), count(distinct tid), count(waiter) from calls
                 where bytes group by 1, 2, 3")" "0,1 #1 of 0,1 #1,1,4,200,2,200
0,1 #1 of 0,1 #2,2,8,200,2,200
0,1 #1 of 0,1 #3,3,12,200,2,200"
}

check_others() {
    record 2 ./program others
    same "$(calls_of 0 | paste -sd,)" "MPI_Win_allocate,MPI_Win_fence,MPI_Put 12,MPI_Win_fence,\
MPI_Win_free,MPI_File_open,MPI_File_write_at_all,MPI_File_read_at,MPI_File_close"
}

# check MPI SUBJECT...
check() {
    use "$1"
    shift
    build calls.c
    for subject; do "check_$subject"; done
}

case_openmpi_messages() { check openmpi messages requests polling; }
case_mpich_messages() { check mpich messages requests polling; }
case_openmpi_collectives() { check openmpi collectives groups others; }
case_mpich_collectives() { check mpich collectives groups others; }
case_openmpi_errors_and_threads() { check openmpi errors threads; }
case_mpich_errors_and_threads() { check mpich errors threads; }

case_large_counts_and_persistent_collectives() {
    use mpich
    printf '#include <mpi.h>\n#if MPI_VERSION < 4\n#error\n#endif\n' | "$cc" -E -x c - >/dev/null 2>&1 ||
        skip "needs MPI 4"
    build calls.c
    record 2 ./program newer
    same "$(calls_of 1 | paste -sd,)" "MPI_Allgatherv 8 group=world,MPI_Allreduce_init,\
MPI_Start,started MPI_Allreduce_init 12 group=world by MPI_Wait,MPI_Wait,\
MPI_Start,started MPI_Allreduce_init 12 group=world by MPI_Wait,MPI_Wait,MPI_Request_free"
}

check_fortran() {
    use "$1"
    command -v gfortran >/dev/null || skip "needs gfortran"
    for binding in MPIF MODULE F08; do
        "$fortran" -g -w -fallow-argument-mismatch -D$binding -o program "$sources/bindings.F90"
        record 2 ./program
        same "$(calls_of 0)" "MPI_Irecv 24 group=world from=1 tag=7 by MPI_Waitall
MPI_Isend 24 group=world to=1 tag=7 by MPI_Waitall
MPI_Waitall
MPI_Comm_split
MPI_Allgather 16 group=1,0 #1
MPI_Barrier group=world"
        line_is MPI_Barrier bindings.F90 '! the barrier'
    done
}

case_openmpi_fortran() { check_fortran openmpi; }
case_mpich_fortran() { check_fortran mpich; }

ring_calls='MPI_Allreduce,10,80 MPI_Finalize,2, MPI_Init,2, MPI_Irecv,20,20480 MPI_Isend,20,20480 MPI_Waitall,10,'

totals() {
    ask 'select name, count(*), sum(bytes) from calls group by 1' | paste -sd' '
}

case_every_way_of_linking() {
    use openmpi
    for options in '-fno-pie -no-pie' '-fno-plt -Wl,-z,now,-z,relro' '-Wl,--hash-style=sysv' -pg; do
        # shellcheck disable=SC2086 # several options
        build ring.c $options
        record 2 ./program 5
        same "$(totals)" "$ring_calls"
    done
    line_is MPI_Waitall ring.c MPI_Waitall
}

case_python() {
    use openmpi
    /usr/bin/python3 -c 'import mpi4py' 2>/dev/null || skip "needs Debian's mpi4py"
    cat >job.py <<'END'
from mpi4py import MPI
world = MPI.COMM_WORLD
data = bytearray([world.rank] * 24)
world.Bcast(data, root=1)
print(f"{sum(data)}\n", end="")
END
    record 2 /usr/bin/python3 job.py
    same "$(calls_of 0)" 'MPI_Bcast 24 group=world root=1'
    same "$(ask "select line from calls c join stacks on c.id = event_id
                 join frames f on f.id = frame_id where name = 'MPI_Bcast' and rank = 0")" 4
}

case_samples_see_python_between_calls() {
    use openmpi
    /usr/bin/python3 -c 'import mpi4py' 2>/dev/null || skip "needs Debian's mpi4py"
    cat >job.py <<'END'
from mpi4py import MPI
import time
def load():
    time.sleep(0.3)
MPI.COMM_WORLD.Barrier()
load()
END
    launch 2 "$CUVIEW" record --sample -o run.db /usr/bin/python3 job.py >said
    same "$(ask "select count(distinct rank) from python_code c join stacks on c.id = event_id
                 join frames f on f.id = frame_id where function = 'load' and line = 4")" 2
}

case_a_program_with_address_sanitizer_runs() {
    echo 'int main(void) { return 0; }' >main.c
    { cc -fsanitize=address -o program main.c && ASAN_OPTIONS=detect_leaks=0 ./program; } 2>/dev/null ||
        skip "needs AddressSanitizer"
    ASAN_OPTIONS=detect_leaks=0 "$CUVIEW" record -q -o run.db ./program
}

case_a_probing_program_finds_no_mpi() {
    cc -o loader "$sources/loader.c" -ldl
    same "$("$CUVIEW" record -q -o run.db ./loader)" 'linked 0, found 0'
    same "$(ask 'select count(*) from calls')" 0
}

case_an_mpi_that_is_loaded_later() {
    use mpich
    cc -o loader "$sources/loader.c" -ldl
    build ring.c -shared -fPIC
    record 2 ./loader ./program 5
    same "$(totals)" "$ring_calls"
}

case_beside_a_site_tool() {
    use openmpi
    build site_tool.c -shared -fPIC
    mv program tool.so
    build ring.c
    launch 2 env ASAN_OPTIONS=verify_asan_link_order=0 LD_PRELOAD="$PWD/tool.so" \
        "$CUVIEW" record -o run.db ./program 5 >said
    same "$(grep -c '^the tool saw 10 reductions$' said) $(totals)" "2 $ring_calls"
    build ring.c "$sources/site_tool.c"
    record 2 ./program 5
    same "$(ask "select count(*) from calls where name = 'MPI_Allreduce'")" 12
}

case_around_the_launcher() {
    use mpich
    build ring.c
    # shellcheck disable=SC2086 # it may hold options
    "$CUVIEW" record -o run.db --stacks none $launcher -n 2 ./program 5 >said 2>&1
    same "$(totals) $(ask 'select count(distinct rank) from calls')" "$ring_calls 2"
    same "$(ask 'select count(*) from stacks')$(warnings)" 0
    "$CUVIEW" summary run.db >/dev/null
}

case_two_jobs_in_one_recording() {
    use mpich
    build ring.c
    "$CUVIEW" record -o run.db sh -c "$launcher -n 2 ./program 5; $launcher -n 2 ./program 7" >said 2>&1
    same "$(ask "select count(*), count(comm) from calls where name = 'MPI_Allreduce'")" 24,10
    warnings | grep -q 'several MPI jobs'
}

case_a_rank_without_calls() {
    use mpich
    build ring.c
    launch 2 "$CUVIEW" record -o run.db env -u LD_PRELOAD ./program 1 >said
    warnings | grep -q 'rank 1 shows no MPI calls'
    launch 2 "$CUVIEW" record -f -o run.db --no-mpi ./program 1 >said
    same "$(ask 'select count(*) from calls')$(warnings)" 0
    # shellcheck disable=SC2086 # it may hold options
    "$CUVIEW" record -o one.db $launcher -n 1 ./program 1 : -n 1 env -u LD_PRELOAD ./program 1 >said 2>&1
    grep -q 'no MPI calls were recorded of 1 of the 2 ranks' said
}

case_an_unknown_abi_gives_times() {
    cat >other.c <<'END'
int PMPI_Comm_test_inter(void) { __builtin_trap(); }
int MPI_Init(void) { return 0; }
int MPI_Sendrecv(long a, long b, long c, long d, long e, long f, long g, long h, long i, long j,
                 long k, long l) { return (int)(a + b + c + d + e + f + g + h + i + j + k * l); }
END
    cat >main.c <<'END'
int MPI_Init(void), MPI_Sendrecv(long, long, long, long, long, long, long, long, long, long, long, long);
int main(void) { return MPI_Init() + MPI_Sendrecv(1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12) != 187; }
END
    cc -shared -fPIC -Wl,-soname,libother.so -o libother.so other.c
    cc -o program main.c libother.so -Wl,-rpath,"$PWD"
    "$CUVIEW" record -o run.db ./program 2>log
    same "$(ask 'select name, bytes, facts from calls order by start_ns' | paste -sd' ')" \
        'MPI_Init,, MPI_Sendrecv,,'
    warnings | grep -q 'only their times.*libother.so'
}

# The program's bytes say which number each operation has.
case_a_window_keeps_the_numbers() {
    use mpich
    build calls.c
    launch 2 "$CUVIEW" record -o run.db --delay 900ms --duration 300ms ./program steps >said
    [ "$(ask "select min(bytes) > 1 from calls where name = 'MPI_Bcast'")" = 1 ] ||
        skip "needs a machine that starts a job within a second"
    same "$(ask ", placed as (
            select *, row_number() over (partition by rank, name order by start_ns) as nth
            from calls where bytes)
        select name, count(number), sum(nth = 1 and number = bytes - 1),
            sum(nth = 1 and receive_number = number) from placed group by 1" | paste -sd' ')" \
        'MPI_Bcast,2,2,0 MPI_Irecv,2,2,0 MPI_Send,2,2,0 MPI_Sendrecv,2,2,2'
}

# take_steps COUNT
take_steps() {
    wanted=$(($(wc -c <steps) + $1))
    until [ "$(wc -c <steps)" -ge $wanted ]; do
        kill -0 "$job"
        sleep 0.05
    done
}

# The size may still change by what the last window left to write, and then must stay.
spools_stop_growing() {
    for _ in 1 2 3 4 5 6; do
        before=$(cat run.db/*.spool/* | wc -c)
        take_steps 300
        [ "$(cat run.db/*.spool/* | wc -c)" != "$before" ] || return 0
    done
    return 1
}

case_triggered_windows_keep_the_numbers() {
    use openmpi
    build calls.c
    : >steps
    trap ': >stop; wait' EXIT
    launch 2 "$CUVIEW" record -o run.db --on-demand ./program until-stopped >said &
    job=$!
    take_steps 1
    for _ in 1 2; do
        "$CUVIEW" trigger run.db --duration 200ms >/dev/null
        take_steps 500
        spools_stop_growing
    done
    : >stop
    wait $job
    same "$(ask "select name, count(*), sum(number % 4096 = bytes - 1)
        from calls where number is not null group by 1" | paste -sd' ')" \
        'MPI_Allreduce,4,4 MPI_Irecv,4,4 MPI_Isend,4,4 MPI_Send,4,4 started MPI_Recv_init,4,4'
}

case_a_hung_job_shows_its_calls() {
    use openmpi
    build calls.c
    # shellcheck disable=SC2086 # it may hold options
    timeout 100 $launcher -n 2 "$CUVIEW" record -o run.db ./program hang >said 2>&1 &
    job=$!
    until [ "$(ask "select count(*) from calls where facts like '%unfinished%'
                    and not name like 'MPI_Init%'" 2>/dev/null)" = 2 ]; do
        kill -0 $job
        sleep 0.2
    done
    # shellcheck disable=SC2046 # a pid a word
    kill -KILL $(ask 'select distinct pid from calls') 2>/dev/null || :
    wait $job || :
    same "$(calls_of 0), $(calls_of 1)" \
        'MPI_Recv group=world from=1 tag=5 unfinished=1, MPI_Barrier group=world unfinished=1'
    line_is MPI_Recv calls.c 'the hanging receive'
    warnings | grep -q 'rank 0 had not returned from MPI_Recv'
}

run_cases
