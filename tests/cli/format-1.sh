#!/bin/sh
# A file of format 1 must open, whole, in every release. Never write tests/data/format-1.db again.
# shellcheck source=tests/support/harness.sh
. "$CUVIEW_SOURCE/tests/support/harness.sh"

views='kernels memcpys memsets graphs api_calls ranges marks thread_states os_calls samples
    counters runs threads devices notes metrics'

# The file's own views are version 1's: each of their columns must still give the same rows.
case_every_view_keeps_its_columns_and_rows() {
    "$CUVIEW" import "$data/format-1.db" -o today.db
    for view in $views; do
        columns=$(sqlite3 "$data/format-1.db" \
            "SELECT group_concat(name, ' || ') FROM (SELECT 'quote(' || name || ')' AS name
             FROM pragma_table_info('$view'))")
        rows="SELECT hex($columns) AS row FROM $view ORDER BY 1"
        expected=$(sqlite3 "$data/format-1.db" "$rows")
        for file in "$data/format-1.db" today.db; do
            same "$("$CUVIEW" query "$file" --format csv "$rows" | tail -n +2 | tr -d '\r')" \
                "$expected"
        done
    done
}

case_it_shows_what_was_recorded() {
    same "$(sqlite3 "$data/format-1.db" 'PRAGMA user_version; SELECT count(*) FROM kernels' | xargs)" '1 37'
    "$CUVIEW" stats "$data/format-1.db" -r cuda_gpu_kern_sum --format csv | grep -q ',12,.*in_graph'
    "$CUVIEW" summary "$data/format-1.db" --format json | grep -q '"wall_ns": *639543977'
    "$CUVIEW" snapshot "$data/format-1.db" --keys '/uses_shared<Enter>fc' | grep -q cudaLaunchKernel
}

run_cases
