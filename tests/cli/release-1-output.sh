#!/bin/sh
# The JSON keys, CSV columns and SQL views of version 0.1.0 are all there, columns in their places.
# shellcheck source=tests/support/inventory.sh
. "$CUVIEW_SOURCE/tests/support/inventory.sh"

every_view=$data/format-1-every-view.db
reports='nvtx_sum osrt_sum openacc_sum cuda_api_sum cuda_gpu_kern_sum cuda_gpu_mem_time_sum
    cuda_gpu_mem_size_sum cpu_function_sum ncu_sum cuda_gpu_kern_gb_sum cuda_gpu_sum cuda_kern_exec_sum
    nvtx_gpu_proj_sum cuda_gpu_occupancy_sum cpu_thread_sum rank_sum cuda_gpu_trace cuda_api_trace
    cuda_event_trace'
all=$(echo "$reports" | xargs | tr ' ' ,)

# paths ARGUMENT...: the path of each value in cuview's JSON; and unless it is null, the path with its
# type, and with the value itself for a key such as "kind". A rank's remark may be null: 0.1.0 named a
# straggler even where no rank waited for it.
paths() {
    "$CUVIEW" "$@" >output.json 2>/dev/null
    sqlite3 :memory: "SELECT fullkey, iif(type IN ('true', 'false'), 'boolean',
        iif(type IN ('integer', 'real'), 'number', type)), iif(key IN
            ('schema', 'part', 'kind', 'cause_kind', 'fate', 'ph', 'cat'), atom, '')
        FROM json_tree(CAST(readfile('output.json') AS TEXT)) WHERE type != 'object'" |
        sed 's/\[[0-9]*\]/[]/g; s/"//g; s/^\$//; s/|/ /g; s/ $//' |
        awk '!/( null| array|remark text)$/; { sub(/ (null|array|boolean|number|text).*/, ""); print }' |
        sort -u
}

make_runs() {
    import_two_runs
    sqlite3 mpi.sqlite <"$CUVIEW_SOURCE/tests/importers/nsys.sql"
}

summaries() {
    for run in a.db mpi.sqlite "$every_view" "$data/format-1.db"; do
        paths summary "$run" --format json
    done
    paths summary a.db --format json --ncu "$data/ncu-details.csv.gz"
}

case_summary() {
    make_runs
    kept summary-json summaries
}

diffs() {
    paths diff "$data/solver-before.sqlite.gz" "$data/solver-after.sqlite.gz" --format json
    paths diff a.db a.db --vs b.db b.db --filter residual --format json
    paths diff "$data/format-1.db" "$every_view" --format json
    paths diff "$every_view" mpi.sqlite --format json
    paths diff mpi.sqlite "$data/format-1.db" --format json
}

case_diff() {
    make_runs
    kept diff-json diffs
}

stats() {
    for run in a.db mpi.sqlite "$every_view"; do
        paths stats "$run" -r "$all" --format json
    done
    paths stats a.db -r ncu_sum,nvtx_sum --format json --ncu "$data/ncu-details.csv.gz"
    paths stats a.db -r nvtx_sum --format json
}

case_stats() {
    make_runs
    kept stats-json stats
}

exports() {
    paths export "$data/format-1.db" -o -
    paths export "$data/features-graph.sqlite.gz" -o -
    paths export mpi.sqlite -o -
}

case_export() {
    make_runs
    kept export-json exports
}

# numbered NAME: a line for each column of the heading on the input.
numbered() {
    sed -n 1p | tr -d '\r' | tr , '\n' | awk -v name="$1" '{ print name, NR, $0 }'
}

csv() {
    for report in $reports; do
        "$CUVIEW" stats a.db -r "$report" --format csv | numbered "$report"
    done
    "$CUVIEW" summary a.db --format csv >summary.csv
    "$CUVIEW" diff a.db b.db --format csv >diff.csv
    for command in summary diff; do
        numbered $command <$command.csv
        sed "1d; s/,.*//; s/^/$command row /" $command.csv
    done
}

case_csv() {
    import_two_runs
    kept csv csv
}

ranks() {
    "$CUVIEW" stats job -r rank_sum --format csv | sed '1d; s/,.*//; s/^/rank /'
}

case_a_rank_whose_child_uses_the_gpu_keeps_its_number() {
    mkdir job
    cp "$data/features.sqlite.gz" job/rank0.sqlite.gz
    cp "$data/features-graph.sqlite.gz" job/rank1.sqlite.gz
    kept ranks ranks
}

# As any SQLite client sees them. formats.sh has the rows.
views() {
    sqlite3 -separator ' ' "$1" "SELECT view.name, cid + 1, field.name
        FROM sqlite_master view, pragma_table_info(view.name) field WHERE view.type = 'view'"
}

case_views() {
    make_runs
    "$CUVIEW" import mpi.sqlite -o imported.db
    "$CUVIEW" record -q -o recorded.db true
    for run in imported.db recorded.db; do
        kept views views $run
    done
}

run_cases
