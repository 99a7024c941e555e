#!/bin/sh
# The commands, flags, exit statuses and environment variables of version 0.1.0 do what they did.
# shellcheck source=tests/support/inventory.sh
. "$CUVIEW_SOURCE/tests/support/inventory.sh"

# Each flag, its letter, whether it takes a value, and each of its named values.
options() {
    for command in view record summary stats diff query import export snapshot doctor; do
        "$CUVIEW" help $command | sed -n '/^Options:/,$p' | grep -oE '^  (-., )?--[a-z-]+( [^ ]+)?' |
            sed 's/, /,/' | while read -r flag value; do
            case $value in *'|'*) ;; ?*) value=VALUE ;; esac
            echo "$value" | tr '|' '\n' | sed "s/^/$command $flag /; s/ \$//"
        done
    done
}

case_every_option_is_offered() {
    kept options options
}

case_reports() {
    import_two_runs
    cp "$data/ncu-details.csv.gz" ncu.gz
    kept reports outcomes <<'TABLE'
;^Commands:
--version;^cuview
--help;^Commands:
stats -h;--report
doctor;(Recorder|GPU|CUPTI|NVTX|Threads|Samples|Terminal|Locale|JSON|zstd|Long names)  
a.db;1\.364 s
view a.db b.db --ascii --theme mono;1\.395 s
summary missing.db;
summary a.db --no-such-flag;
summary a.db --format table --top 1;^(update_half<.>|apply_boundary)
summary a.db --top 4;^apply_boundary
summary a.db --format=csv --filter residual;^kernel,.*
summary a.db --format json --range 940ms:950ms;"wall_ns": [0-9]+
summary a.db --format json --within exchange;"kernel_sum_ns": [0-9]+
stats a.db --format table;\([a-z_]+_sum\)$
stats a.db -r nvtxsum,osrtsum,openaccsum,cudaapisum,gpumemtimesum,gpumemsizesum;\([a-z_]+_sum\)$
stats a.db -r gpukernsum,gpusum --report kernexecsum -r gputrace,cudaapitrace;\([a-z_]+_(sum|trace)\)$
stats a.db -r cuda_gpu_kern_sum --format csv --filter residual;^[0-9.]+,[0-9]+,[0-9]+
stats a.db -r cuda_gpu_kern_sum --format csv --range :940ms;^[0-9.]+,[0-9]+,[0-9]+
stats a.db -r cuda_gpu_kern_sum --format csv --range 970ms:;^[0-9.]+,[0-9]+,[0-9]+
stats a.db -r cuda_gpu_sum --format csv --within exchange;^[0-9.]+,[0-9]+,[0-9]+
stats a.db -r ncu_sum --format csv --ncu ncu.gz;residual
query a.db "select count(*) n from kernels where name regexp 'half|resid'" --format table;[0-9]+
query a.db "select 1 a, 'x' b, null c, 0.5 d" --format csv;.+
query a.db "select 1 a, 'x' b, null c, 0.5 d" --format json;.+
query a.db 'delete from event';
TABLE
}

case_diff() {
    import_two_runs
    kept diff outcomes <<'TABLE'
diff a.db b.db --fail-if-slower 5 --format table --top 1;
diff b.db a.db --fail-if-slower 5;[0-9.]+ ms to [0-9.]+ ms \(\+[0-9.]+%\), more
diff b.db a.db --fail-if-slower 70% --gate active;
diff a.db b.db --fail-if-slower 2 --gate wall;\(\+[0-9.]+%\), more
diff a.db b.db --fail-if-slower 5 --filter residual;\(\+[0-9.]+%\), more
diff b.db a.db --fail-if-slower 5 --within compute;\(\+[0-9.]+%\), more
diff a.db b.db --fail-if-slower 5 --range 0s:0.5s --gate active;
diff a.db b.db --gate wall;
diff a.db b.db --format csv --filter residual;^kernel,"[a-z]+|,[a-z]+,-6\.76
diff a.db b.db --format csv --filter residual --threshold 50;,[a-z]+,-6\.76
diff a.db a.db --vs b.db --format json;"runs": [0-9]+
diff a.db b.db --format json --pair residual=apply_b;"a": \["[a-z_]+|"b": \["[a-z_]+
TABLE
}

case_import_and_export() {
    import_two_runs
    mkdir job
    cp a.db b.db job
    kept conversions outcomes <<'TABLE'
import a.db --output c.db;
import b.db -o c.db;
import b.db -o c.db --force;
import b.db -fo c.db;
query c.db 'select count(*) from kernels';[0-9]+
import --each job -o each;
query each/a.db 'select count(*) from kernels';[0-9]+
export a.db --output c.json.gz;
export b.db -o c.json.gz;
export b.db -o c.json.gz --force;
export b.db -fo c.json.gz;
export a.db -o -;"traceEvents"
TABLE
    gzip -t c.json.gz
}

# What each flag records is tested in tests/capture.
case_record() {
    touch not-a-program
    kept record outcomes <<'TABLE'
record --cpu auto true;wrote true.db
record --force --quiet --cpu poll true;wrote
record -qf --cpu none --output 7%%-%r.db -- sh -c 'exit 7';wrote
query 7%-0.db 'select exit_status from runs';[0-9]+
record -o a.db --sample --sample-rate 500 --allocations --unified-memory --all-calls true;
record -o b.db --whole-graphs --catch-signals --cupti . --delay 0s --duration 10s true;
record -o c.db --profiler-api true;
record -o d.db --nvtx-range step true;
record ./not-a-program;
record ./missing;
TABLE
}

# The other variables are tested in opening.sh, tests/capture and tests/tui.
case_the_variables_that_name_a_job() {
    unset SLURM_JOB_ID PBS_JOBID LSB_JOBID FLUX_JOB_ID JOB_ID
    for variable in PBS_JOBID LSB_JOBID FLUX_JOB_ID JOB_ID; do
        env "$variable=$variable" "$CUVIEW" record -q --cpu none -o %j.db true
        [ -f "$variable.db" ]
    done
}

case_the_variables_that_place_the_cache() {
    "$CUVIEW_SOURCE/bench/grow" lane 110000 big.sqlite
    unset CUVIEW_CACHE_DIR
    XDG_CACHE_HOME=$PWD/cache "$CUVIEW" query big.sqlite 'select 1' >/dev/null
    [ -n "$(find cache/cuview -name '*.cache.db')" ]
}

case_the_variables_that_find_cupti() {
    double=$(dirname "$CUVIEW")/tests/capture/libcupti.so.12
    [ -e "$double" ] || skip "needs the CUPTI headers"
    mkdir lib64
    cp "$double" lib64/
    unset CUVIEW_CUPTI CUDA_HOME CUDA_PATH CUDA_ROOT
    for variable in CUDA_PATH CUDA_ROOT; do
        env "$variable=$PWD" "$CUVIEW" doctor | grep -qF "$(pwd -P)/lib64/libcupti"
    done
}

run_cases
