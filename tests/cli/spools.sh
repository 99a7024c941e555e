#!/bin/sh
# A killed job's spool may outlive an upgrade, so one of each release must open, whole, in every
# later one. Never write tests/data/spool-*.tar.gz again.
# shellcheck source=tests/support/harness.sh
. "$CUVIEW_SOURCE/tests/support/harness.sh"

ask() {
    "$CUVIEW" query "$1" --format csv "$2" | tail -n +2 | tr -d '\r'
}

# For each view: its rows, and the sums of their starts, their durations and one more column.
totals() {
    for pair in kernels:grid_x memcpys:bytes memsets:bytes api_calls:correlation ranges:depth \
        marks:tid thread_states:tid samples:cpu_ns counters:value; do
        ask "$1" "SELECT '${pair%:*}', count(*), sum(start_ns), sum(duration_ns), sum(${pair#*:})
            FROM ${pair%:*}"
    done
}

# The figures are those that version 0.1.0 gives.
case_it_opens_and_imports_whole() {
    tar -xzf "$data/spool-0.1.0.tar.gz"
    "$CUVIEW" import killed.db -o saved.db
    for run in killed.db saved.db; do
        same "$(totals $run)" 'kernels,2434,3531543065035,149206402,13110577
memcpys,1654,2367781125389,26407775,1697744896
memsets,800,1172710371975,629590,1051772
api_calls,6483,9427070449036,1896455131,20547697
ranges,2435,3563392311372,2924305254,1600
marks,1,401358083,0,1954
thread_states,1351,637702714911,17768574826,2652580
samples,1361,1846109027709,0,1365095249
counters,1606,2349129593814,1479921846,54547978492'
        same "$(ask $run 'SELECT count(call_id), count(DISTINCT pid) FROM kernels')" 2434,3
        same "$(ask $run "SELECT count(*) FROM kernels k JOIN ranges r ON r.id = k.range_id
            WHERE k.name LIKE 'update_all(%' AND r.name = 'compute'")" 799
        same "$(ask $run 'SELECT count(*) FROM threads')" 25
        same "$(ask $run 'SELECT name FROM devices')" 'NVIDIA H100 80GB HBM3'
    done
}

case_that_of_version_0_2_opens_whole() {
    tar -xzf "$data/spool-0.2.0.tar.gz"
    same "$(totals killed.db)" 'kernels,5379,16248362322281,333279909,34125057
memcpys,3686,10967005197220,50088020,3754950656
memsets,1765,5382575270301,1410014,70261636
api_calls,14410,43395872446874,2128731561,99442055
ranges,5662,16722562893519,6468129093,3522
marks,0,,,
thread_states,3910,4447742783445,45136253859,22385854
samples,2683,7349367466407,0,2691073147
counters,3604,10908781154768,26093021019,126358678514.483'
    same "$(ask killed.db "SELECT (SELECT count(*) FROM stacks), (SELECT count(*) FROM attributes),
        (SELECT count(*) FROM graph_edges), (SELECT count(kind) FROM streams),
        (SELECT count(*) FROM ranges WHERE style = 'mpi'), (SELECT tool_version FROM runs)")" \
        17286,1064,7,10,322,0.2.0
}

case_it_says_that_the_job_was_killed() {
    tar -xzf "$data/spool-0.1.0.tar.gz"
    same "$(ask killed.db 'SELECT level FROM notes')" warning
    "$CUVIEW" summary killed.db 2>&1 | tr -s '\n ' ' ' | grep -q 'the job was killed'
}

run_cases
