#!/bin/sh
# Triggers, the time between windows, GPU sensors and a recorder without memory. The GPU is played
# by the test doubles for libcuda, libcupti and NVML; gpu/check has the real one.
# shellcheck source=tests/support/harness.sh
. "$CUVIEW_SOURCE/tests/support/harness.sh"

export CUVIEW_CUPTI="$CUPTI_DOUBLE"
LD_LIBRARY_PATH=$(dirname "$NVML_DOUBLE")${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}
export LD_LIBRARY_PATH

ask() {
    "$CUVIEW" query run.db --format csv "$1" | tail -n +2 | tr -d '\r' | paste -sd' '
}

answers() {
    [ "$(ask "$1" 2>/dev/null)" = "$2" ]
}

await() {
    for _ in $(seq 1200); do
        "$@" && return
        sleep 0.05
    done
    echo "never came true: $*" >&2
    return 1
}

# start OPTION...: records a job that runs until the file "stop" exists.
start() {
    trap ': >stop; wait' EXIT
    "$CUVIEW" record -o run.db "$@" gpu-subject until-stopped 2>>said &
    recorder=$!
    await test -s gpu-pids
}

stop() {
    : >stop
    wait "$recorder"
}

gaps="select count(*) from notes where text like '%separate windows%'"
linked="select count(*) > 0, count(*) - count(call_id) from kernels"

# Opens a window, and waits until CUPTI has been switched on and off again.
window() {
    : >switches
    "$CUVIEW" trigger run.db --duration 400ms >triggered
    await grep -q off switches
}

spool_size() {
    cat run.db.spool/* | wc -c
}

has_done_more_than() {
    [ "$(wc -c <rounds)" -gt "$1" ]
}

# The size may still change by what the last window left to write, and then must stay.
stops_growing() {
    before=$(spool_size)
    await has_done_more_than $(($(wc -c <rounds) + 700))
    [ "$(spool_size)" = "$before" ]
}

case_triggers_open_windows() {
    start --on-demand
    same "$(cat said)" 'cuview: recording nothing until you run: cuview trigger run.db'
    await answers "select count(*) from notes where text like '%until cuview trigger%'" 1
    "$CUVIEW" summary run.db | tr '\n' ' ' | grep -q 'Nothing is recorded until .cuview trigger. opens'
    refused 1 'nothing has been recorded yet' "$CUVIEW" summary run.db --window 0
    [ ! -s switches ]
    window
    same "$(head -n 1 triggered)" 'A window of 400.0 ms opens within a second.'
    window
    stop
    same "$(ask "$linked") $(ask "$gaps") $(ask 'select state from run')" '1,0 1 0'
    same "$(ask "select count(*) from ranges where name = 'whole job'")" 1
    same "$(ask "select count(*) from kernels, run
                 where start_ns between 410e6 and wall_ns - 410e6")" 0
    same "$(ask "select count(*) from notes where text like '%switched off 2 times%'")" 1
    [ ! -e run.db.spool ]
}

last_window_is_complete() {
    "$CUVIEW" summary run.db --window last >told 2>&1 && ! grep -q 'in progress' told
}

case_a_window_can_be_read_whole_while_the_job_runs() {
    start --on-demand
    window
    await last_window_is_complete
    "$CUVIEW" summary run.db | grep -q 'in progress'
    seen=$(ask 'select count(*) from kernels')
    stop
    same "$(ask 'select count(*) from kernels')" "$seen"
}

case_callbacks_stay_between_windows() {
    start --on-demand
    [ ! -e callbacks ]
    window
    window
    same "$(cat callbacks)" on
    stop
}

case_callbacks_go_after_the_last_window() {
    start --duration 5s
    await grep -qs off callbacks
    stop
    same "$(paste -sd' ' callbacks)" 'on off'
}

case_nothing_grows_between_windows() {
    start --on-demand --sample --allocations
    stops_growing || stops_growing || stops_growing
    window
    stops_growing || stops_growing || stops_growing
    window
    stop
    # Each round allocates a byte, and a round's range has the number.
    same "$(ask "select count(*) > 0, max(abs(value - (
                    select cast(substr(name, 7) as int) from ranges r where name like 'round %'
                    and r.start_ns <= c.start_ns order by r.start_ns desc limit 1))) <= 1
                 from counters c where name = 'Device memory'")" 1,1
}

case_threads_are_followed_in_each_window() {
    for how in auto poll; do
        rm -f stop gpu-pids
        start --on-demand --force --cpu $how
        window
        window
        stop
        same "$(ask "select sum(start_ns < 400e6) > 0, sum(start_ns + duration_ns > wall_ns - 400e6) > 0,
                        sum(duration_ns) <= 800e6
                     from thread_states, run where tid = pid")" 1,1,1
    done
}

case_a_trigger_never_shortens_a_window() {
    start --on-demand
    "$CUVIEW" trigger run.db --duration 1h >/dev/null
    "$CUVIEW" trigger run.db.spool/ --duration 1ms >/dev/null
    await answers "select max(start_ns) > 1.5e9 from kernels" 1
    stop
    same "$(ask "$gaps")" 0
}

case_all_ranks_get_the_window() {
    trap ': >stop; wait' EXIT
    for rank in 0 1 2; do
        PMI_RANK=$rank PMI_SIZE=3 "$CUVIEW" record -o run.db --on-demand gpu-subject until-stopped \
            2>>said &
    done
    await answers "select count(distinct rank) from threads" 3
    "$CUVIEW" trigger run.db --duration 1h >triggered
    same "$(head -n 1 triggered)" 'A window of 60.0 min opens within a second, on 3 ranks.'
    grep -q '^In 3,60. s, read it with: cuview summary run.db --window last$' triggered
    "$CUVIEW" trigger run.db --duration 1s | grep -q 'A longer window is open already'
    await answers "select count(distinct rank) from kernels" 3
    await answers "select max(value) from counters where name = 'Other jobs'" 0
    same "$(wc -l <nvml-starts)" 1
    : >stop
    wait
    refused 1 'the job has ended' "$CUVIEW" trigger run.db
}

case_triggers_that_cannot_work() {
    refused 1 'No such file' "$CUVIEW" trigger run.db
    refused 2 'takes a time' "$CUVIEW" trigger run.db --duration soon
    refused 2 'does not go with' "$CUVIEW" record --on-demand --duration 1s true
    start
    refused 1 'record it with --on-demand' "$CUVIEW" trigger run.db
    stop
    refused 1 'the job has ended' "$CUVIEW" trigger run.db
    "$CUVIEW" record -f -o run.db --on-demand true 2>&1 | grep -q 'no cuview trigger came'
}

case_only_the_owner_may_trigger() {
    umask 0
    start --on-demand
    same "$(stat -c %a run.db.spool/triggers run.db.spool/windows | paste -sd' ')" '600 644'
    printf 'a torn request' >>run.db.spool/triggers
    window
    stop
    same "$(ask "$linked") $(ask "$gaps")" '1,0 0'
}

case_a_kill_inside_a_window_keeps_it() {
    start --on-demand
    "$CUVIEW" trigger run.db --duration 1h >/dev/null
    await answers "select count(*) > 100 from kernels" 1
    kill -KILL "$recorder" "$(cat gpu-pids)"
    wait "$recorder" || :
    same "$(ask "select state, wall_ns < 1800e9, (select count(call_id) > 100 from kernels),
                    (select count(*) from ranges where name = 'whole job') from run")" 1,1,1,1
    refused 1 'the job has ended' "$CUVIEW" trigger run.db
}

case_an_old_cupti_stays_on() {
    export CUPTI_DOUBLE_VERSION=21
    start --on-demand
    await grep -q on switches
    stop
    same "$(ask "select count(*) from notes where text like '%slowed outside the windows%'")" 1
    unset CUPTI_DOUBLE_VERSION
    rm stop gpu-pids switches
    export CUVIEW_KEEP_TRACING=1
    start --on-demand --force
    await grep -q on switches
    stop
}

case_a_process_that_joins_late_says_so() {
    # shellcheck disable=SC2016 # for the inner shell
    "$CUVIEW" record -o run.db --profiler-api sh -c 'gpu-subject until-stopped &
        until [ -s gpu-pids ]; do sleep 0.05; done; gpu-subject windows; : >stop; wait' 2>said
    grep -q 'warning: a process joined a window late, as another had opened it' said
}

sensors="select name, unit, device, min(value), max(value) from counters
         where name != 'Energy' group by 1"

case_sensors_of_the_test_double() {
    start
    (until [ -e stop ]; do sleep 0.05; done) &
    stranger=$!
    await answers "select max(value) from counters where name = 'Other jobs'" 0
    echo $stranger >>gpu-pids
    await answers "select max(value) from counters where name = 'Other jobs'" 1
    stop
    same "$(ask "$sensors")" "Memory in use,B,1,5000000000,5000000000 \
Other jobs,processes,1,0,1 Power,W,1,250,250 SM clock,MHz,1,1980,1980 Throttled,reasons,1,36,36"
    same "$(ask "select round((max(value) - min(value)) / (max(start_ns) - min(start_ns)) * 1e9 / 250),
                    max(start_ns + duration_ns) <= wall_ns
                 from counters, run where name = 'Energy'")" 1,1
    same "$(ask 'select name from devices')" 'Test double 1'
}

case_sensors_keep_to_the_windows() {
    start --on-demand
    window
    window
    stop
    same "$(ask "select count(*) > 0, sum(duration_ns) <= 800e6 from counters
                 where name = 'Power'")" 1,1
}

# lacks_sensors REASON
lacks_sensors() {
    rm -f stop gpu-pids
    start --force
    await answers "select level from notes where text like 'no GPU sensors%$1%'" info
    stop
    same "$(ask "$linked") $(ask 'select count(*) from counters')" '1,0 0'
}

case_the_recording_goes_on_without_sensors() {
    start --no-gpu-sensors
    await answers "select max(start_ns) > 1e9 from kernels" 1
    stop
    [ ! -e nvml-starts ]
    export DRIVER_DOUBLE_MIG=m
    lacks_sensors 'MIG'
    export NVML_DOUBLE_REFUSAL=9
    lacks_sensors 'an error of the test double'
    : >libnvidia-ml.so.1 # which hides any real one too
    LD_LIBRARY_PATH=$PWD
    lacks_sensors 'could not be loaded'
}

case_a_sensor_that_hangs_does_not_hold_the_job() {
    export NVML_DOUBLE_HANGS=1
    start
    await test -e nvml-starts
    stop
    same "$(ask "select count(*) from notes where text like '%NVML did not answer'")" 1
}

case_a_recorder_without_memory_waits_for_the_program() {
    command -v prlimit >/dev/null || skip 'needs prlimit'
    ! grep -q __asan_init "$CUVIEW" || skip 'AddressSanitizer cannot run under a limit on memory'
    trap ': >go; : >stop; wait' EXIT
    "$CUVIEW" record -o run.db --cpu none sh -c 'until [ -e go ]; do sleep 0.05; done
        gpu-subject many-names; : >named; until [ -e stop ]; do sleep 0.05; done; exit 7' 2>said &
    recorder=$!
    await answers 'select state from run' 2
    prlimit --pid $recorder --data=1048576
    : >go
    await test -e named
    sleep 1 # a recorder that gives up has done so by now
    kill -0 $recorder
    [ ! -s said ]
    status=0
    stop || status=$?
    same "$status $(cat said)" \
        '7 cuview: out of memory; what was recorded is kept in run.db.spool, and opens with: cuview run.db'
    same "$(ask 'select count(*) from marks')" 200000
}

run_cases
