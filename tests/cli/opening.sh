#!/bin/sh
# Opening and converting runs, as a user does it: errors, outputs, the cache, folders of ranks.
# shellcheck source=tests/support/harness.sh
. "$CUVIEW_SOURCE/tests/support/harness.sh"

kernels_in() {
    "$CUVIEW" query "$1" --format csv 'SELECT count(*) FROM kernels' | tail -n 1 | tr -d '\r'
}

cached() {
    find "$CUVIEW_CACHE_DIR" -type f -name '*.cache.db' | sort
}

case_bad_files_get_one_line() {
    : >empty.db
    echo 'some notes' >notes.db
    sqlite3 other.db 'CREATE TABLE t(a)'
    mkdir nothing
    for command in view summary stats; do
        refused 1 'missing.db: no such file' "$CUVIEW" $command missing.db
        refused 1 'empty.db: .*empty' "$CUVIEW" $command empty.db
        refused 1 'notes.db: ' "$CUVIEW" $command notes.db
        refused 1 'other.db: ' "$CUVIEW" $command other.db
        refused 1 'nothing: this folder holds no runs' "$CUVIEW" $command nothing
    done
    refused 1 'a\\x1b\[2Jb: no such file' "$CUVIEW" summary "$(printf 'a\033[2Jb')"
}

case_wrong_usage_exits_with_2() {
    refused 2 "unknown option '--nope'; see 'cuview stats --help'" "$CUVIEW" stats --nope
    refused 2 'must be one of table|csv|json' "$CUVIEW" stats run.db --format xml
    refused 2 'needs a value' "$CUVIEW" import run.db -o
    refused 2 "unexpected argument 'c'" "$CUVIEW" a b c
    refused 2 'expected IN' "$CUVIEW" import
    "$CUVIEW" --version | grep -q '^cuview [0-9]'
}

case_outputs_are_whole_or_absent() {
    cp "$data/solver-before.sqlite.gz" 'odd ?#% name'
    "$CUVIEW" import 'odd ?#% name' -o run.db
    "$CUVIEW" import 'odd ?#% name' -fo run.db
    same "$(kernels_in run.db)" 900
    refused 1 'run.db already exists; add --force' \
        "$CUVIEW" import "$data/solver-after.sqlite.gz" -o run.db
    refused 1 'is the input too' "$CUVIEW" import run.db -o ./run.db --force
    refused 1 'cannot write' "$CUVIEW" import run.db -o no/such/folder.db
    (ulimit -f 200 && refused 1 'big.db: cannot write it: File too large' \
        "$CUVIEW" import run.db -o big.db)
    same "$(kernels_in run.db)" 900
    same "$(find . -type f | sort | xargs)" './odd ?#% name ./run.db'
}

case_a_file_converts_to_its_equal() {
    "$CUVIEW" import "$data/features.sqlite.gz" -o first.db
    "$CUVIEW" import first.db -o second.db
    same "$("$CUVIEW" stats second.db -r cuda_gpu_trace,nvtx_gpu_proj_sum --format csv)" \
        "$("$CUVIEW" stats first.db -r cuda_gpu_trace,nvtx_gpu_proj_sum --format csv)"
    refused 1 'cannot write the output' sh -c "'$CUVIEW' stats first.db >/dev/full"
}

case_the_cache_follows_its_source() {
    "$CUVIEW" summary "$data/solver-before.sqlite.gz" >/dev/null
    "$CUVIEW_SOURCE/bench/grow" lane 110000 big.sqlite
    echo mine >"$CUVIEW_CACHE_DIR/keep.cache.db"
    kernels_in big.sqlite >one &
    same "$(kernels_in big.sqlite)" 110001
    wait $!
    same "$(cat one)" 110001
    first=$(cached | xargs ls -iS | head -n 1)
    same "$(kernels_in big.sqlite)" 110001
    same "$(cached | xargs ls -iS | head -n 1)" "$first"

    sqlite3 big.sqlite 'DELETE FROM CUPTI_ACTIVITY_KIND_KERNEL WHERE rowid = 5'
    same "$(kernels_in big.sqlite)" 110000
    [ ! -e "${first##* }" ]

    cp big.sqlite other.sqlite
    same "$(CUVIEW_CACHE_MB=1 kernels_in other.sqlite)" 110000
    same "$(cached | wc -l)" 2
    same "$(cat "$CUVIEW_CACHE_DIR/keep.cache.db")" mine
    same "$(CUVIEW_CACHE_DIR=/proc/no/cache kernels_in big.sqlite)" 110000
}

results() {
    find "$CUVIEW_CACHE_DIR" -type f -name '*.cache' -printf '%f %m %i\n' | sed 's/^[^.]*\.//' | sort
}

case_a_stale_collector_is_computed_once() {
    "$CUVIEW_SOURCE/bench/grow" knobs 110000 big.sqlite
    "$CUVIEW" import big.sqlite -o run.db
    expected=$("$CUVIEW" summary run.db --format json)
    same "$(results)" ''
    sqlite3 run.db "UPDATE derived SET version = 0 WHERE name = 'threads'"
    before=$(cksum <run.db)
    same "$("$CUVIEW" summary run.db --format json)" "$expected"
    kept=$(results)
    same "$(echo "$kept" | sed 's/-[0-9]*\.cache\( [0-9]*\) .*/\1/')" 'threads 600'
    same "$("$CUVIEW" summary run.db --format json)" "$expected"
    same "$(results)" "$kept"
    same "$(cksum <run.db)" "$before"

    for file in "$CUVIEW_CACHE_DIR"/*.cache; do echo damaged >"$file"; done
    same "$("$CUVIEW" summary run.db --format json)" "$expected"
    same "$(CUVIEW_CACHE_DIR=/proc/no/cache "$CUVIEW" summary run.db --format json)" "$expected"
}

case_a_folder_is_one_run() {
    mkdir job
    cp "$data"/rank[012].sqlite.gz job/
    gzip -dk job/rank1.sqlite.gz
    echo 'Job done' >job/slurm-1.out
    echo 'half a file' >job/rank3.sqlite
    same "$("$CUVIEW" query job/ --format csv \
        'SELECT rank, count(*) FROM kernels GROUP BY 1' | tail -n +2 | tr -d '\r' | xargs)" \
        '0,240 1,360 2,480'
    same "$("$CUVIEW" query job --format csv 'SELECT count(*) FROM devices' | tail -n 1 |
        tr -d '\r')" 1
    "$CUVIEW" summary job | grep -q 'rank3.sqlite was left out'
}

case_many_ranks_need_few_open_files() {
    mkdir job
    "$CUVIEW" import "$data/features-graph.sqlite.gz" -o one.db
    for rank in $(seq 0 63); do ln one.db "job/r$rank.db"; done
    # shellcheck disable=SC3045 # dash and bash both have ulimit -n
    same "$(ulimit -n 24 && kernels_in job)" $((64 * 25))
}

case_tasks_share_an_import() {
    mkdir job
    cp "$data"/rank[012].sqlite.gz job/
    touch job/rank0.log job/rank1.log job/rank2.log
    PMI_RANK=99 PMI_SIZE=100 "$CUVIEW" import --each job -o out
    PMI_RANK=0 PMI_SIZE=2 "$CUVIEW" import --each job -o out
    same "$(cd out && echo *)" 'rank0.db rank2.db'
    PMI_RANK=1 PMI_SIZE=2 "$CUVIEW" import --each job -o out
    same "$(kernels_in out)" 1080
}

run_cases
