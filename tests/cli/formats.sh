#!/bin/sh
# A file of a released format must open, whole, in every release. Never write tests/data/format-* again.
# shellcheck source=tests/support/harness.sh
. "$CUVIEW_SOURCE/tests/support/harness.sh"

views='kernels memcpys memsets graphs api_calls ranges marks thread_states os_calls samples
    counters runs threads devices notes metrics'

# check_views FILE [VIEW...]: the file's own views are its version's, and each of their columns must
# still give the same rows. Exactly the views named are empty, and so prove nothing.
check_views() {
    old=$1 empty=''
    shift
    "$CUVIEW" import "$old" -o today.db
    for view in $views; do
        columns=$(sqlite3 "$old" \
            "SELECT group_concat(name, ' || ') FROM (SELECT 'quote(' || name || ')' AS name
             FROM pragma_table_info('$view'))")
        rows="SELECT hex($columns) AS row FROM $view ORDER BY 1"
        expected=$(sqlite3 "$old" "$rows")
        [ -n "$expected" ] || empty="$empty $view"
        same "$(sqlite3 today.db "$rows")" "$expected"
        for file in "$old" today.db; do
            same "$("$CUVIEW" query "$file" --format csv "$rows" | tail -n +2 | tr -d '\r')" \
                "$expected"
        done
    done
    same "empty:$empty" "empty:${*:+ $*}"
}

case_every_view_keeps_its_columns_and_rows() {
    same "$(sqlite3 "$data/format-1-every-view.db" "PRAGMA user_version;
        SELECT name FROM sqlite_master WHERE type = 'view'" | xargs)" "$(echo "1 $views" | xargs)"
    check_views "$data/format-1-every-view.db"
}

case_a_plain_recording_keeps_its_columns_and_rows() {
    check_views "$data/format-1.db" graphs os_calls notes metrics
}

case_it_shows_what_was_recorded() {
    same "$(sqlite3 "$data/format-1.db" 'PRAGMA user_version; SELECT count(*) FROM kernels' | xargs)" '1 37'
    "$CUVIEW" stats "$data/format-1.db" -r cuda_gpu_kern_sum --format csv | grep -q ',12,.*in_graph'
    "$CUVIEW" summary "$data/format-1.db" --format json | grep -q '"wall_ns": *639543977'
    "$CUVIEW" snapshot "$data/format-1.db" --keys '/uses_shared<Enter>fc' | grep -q cudaLaunchKernel
}

case_format_2_keeps_every_view_and_its_meaning() {
    gzip -dc "$data/format-2-every-view.db.gz" >two.db
    views="$views cuda_event_records cuda_event_waits python_code attributes stacks frames streams graph_edges"
    same "$(sqlite3 two.db "PRAGMA user_version; SELECT count(*) FROM sqlite_master WHERE type = 'view'" | xargs)" \
        "2 $(echo "$views" | wc -w)"
    check_views two.db 2>warnings
    sqlite3 two.db 'DELETE FROM derived'
    "$CUVIEW" stats two.db -r source_sum -r comm_sum >report 2>warnings
    grep -q '^apps.py:55  *step  *11.6 ms' report
    grep -q '^MPI_Allreduce  *3  *8 B  *2 ' report
    same "$("$CUVIEW" summary two.db --format json 2>warnings | grep -o '"code": "[a-z_]*"' | uniq -c | xargs)" \
        '1 code: ranks_missing 4 code: time_not_recorded'
}

run_cases
