#!/bin/sh
# Records a real job with a late rank and no GPU, and reads the verdict.
# shellcheck source=tests/support/harness.sh
. "$CUVIEW_SOURCE/tests/support/harness.sh"

export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1

# blames MPICC LAUNCHER...: each rank is late in turn, by 50 ms in each of 12 steps.
blames() {
    "$1" -g -O1 -w -o ring "$CUVIEW_SOURCE/tests/capture/mpi/ring.c" 2>/dev/null || skip "needs $1 and its headers"
    shift
    for late in 0 1; do
        timeout 100 "$@" -n 2 "$CUVIEW" record -q -o "late$late.db" ./ring 12 $late 50 </dev/null >log 2>&1
        "$CUVIEW" summary "late$late.db" --format json >summary.json
        grep -q "\"id\": \"late-rank\".*\"rank\": $late," summary.json
        grep -q '"matched": 120, "by_name": 0, "unmatched": 0,' summary.json
    done
    same "$(grep -c asleep summary.json)" 0
    timeout 100 "$@" -n 2 "$CUVIEW" record -q -o asleep.db ./ring 12 1 -100 </dev/null >log 2>&1
    "$CUVIEW" summary asleep.db --format json | grep -q '"where": "asleep between'
    # Built without CUPTI's headers, it cannot know that no GPU was used, and so judges no diff.
    [ -n "${CUPTI_DOUBLE:-}" ] || skip "the diff of late ranks needs CUPTI's headers"
    "$CUVIEW" diff late0.db late1.db | tr '\n' ' ' >told
    # On a busy machine it may add that the rank stood in line for a CPU.
    queued='(, late in line for a CPU)?'
    grep -qE "In A, .* for rank 0$queued\. In B, .* for rank 1$queued\." told
    same "$(grep -c GPU told)" 0
}

case_under_openmpi() {
    blames mpicc.openmpi mpirun.openmpi --oversubscribe --mca oob_tcp_if_include lo --mca plm_rsh_agent false
}

case_under_mpich() {
    blames mpicc.mpich mpiexec.hydra -rmk user -launcher fork -localhost 127.0.0.1
}

run_cases
