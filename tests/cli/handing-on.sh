#!/bin/sh
# Results that travel: Markdown, a part of a run as a file, and the command for Nsight Compute.
# shellcheck source=tests/support/harness.sh
. "$CUVIEW_SOURCE/tests/support/harness.sh"

before=$CUVIEW_SOURCE/examples/before.db after=$CUVIEW_SOURCE/examples/after.db

render() {
    cmark-gfm --unsafe -e table -e autolink -e strikethrough
}

tags() {
    grep -o '<[a-zA-Z!][^ >]*' | sort -u | xargs
}

# A loop of 30 steps with one kernel, which a range of the same name surrounds.
run_named() {
    python3 - "$1" <<'PYTHON'
import json, sys
events = []
for i in range(30):
    host = {"ph": "X", "pid": 1, "tid": 1, "ts": 1000 * i}
    events += [
        {**host, "cat": "user_annotation", "name": sys.argv[1], "dur": 990},
        {**host, "cat": "cuda_runtime", "name": "cudaLaunchKernel", "ts": 1000 * i + 800, "dur": 5,
         "args": {"correlation": i + 1}},
        {"ph": "X", "cat": "kernel", "name": sys.argv[1], "pid": 0, "tid": 7, "ts": 1000 * i + 810,
         "dur": 100, "args": {"device": 0, "stream": 7, "correlation": i + 1}}]
print(json.dumps({"traceEvents": events}))
PYTHON
}

case_markdown_has_the_verdict_tables_and_a_fold() {
    command -v cmark-gfm >/dev/null || skip "no cmark-gfm"
    "$CUVIEW" diff --format markdown "$before" "$after" | render >diff.html
    head -n 1 diff.html | grep -q '^<p>A step fell from'
    sed '/<details>/q' diff.html | grep -q '<td align="left">kernels running</td>'
    same "$(grep -c '</\?details>' diff.html)" 2
    "$CUVIEW" summary --format markdown "$before" | render | grep -q '<pre><code>ncu --csv'
}

case_names_stay_text_in_markdown() {
    command -v cmark-gfm >/dev/null || skip "no cmark-gfm"
    run_named plain >plain.json
    # shellcheck disable=SC2016 # the names are meant literally
    for name in '<img src=x>' 'a|b `c` *d* ~~e~~' '[x](http://y.z) www.y.z' '</details> &lt;' \
        '# a_b_ _c_' "$(printf 'a\n\n- b')" 'a\|b'; do
        run_named "$name" >named.json
        for command in summary stats "diff plain.json"; do
            # shellcheck disable=SC2086 # a command and its first operand
            "$CUVIEW" $command --format markdown named.json | render >named.html
            same "$(tags <named.html | sed -E 's/<(details|p|strong|summary|table|tbody|td|th|thead|tr)( |$)//g')" ''
            same "$(grep -c '</details>' named.html)" "$(grep -c '<details>' named.html)"
        done
    done
    grep -qF '>a\|b</td>' named.html
}

case_a_part_has_the_figures_of_its_steps() {
    for part in '--steps 100:119' '--within exchange' '--steps 7'; do
        # shellcheck disable=SC2086 # an option and its value
        set -- $part
        "$CUVIEW" import -f "$before" -o part.db "$@"
        "$CUVIEW" export -f "$before" -o part.json "$@"
        for file in part.db part.json; do
            same "$("$CUVIEW" stats -r cuda_gpu_sum --format csv $file | cut -d, -f2-7)" \
                "$("$CUVIEW" stats -r cuda_gpu_sum --format csv "$before" "$@" | cut -d, -f2-7)"
        done
    done
    same "$(sqlite3 part.db 'select count(*), count(call_id) from kernels')" '3|3'
    "$CUVIEW" summary part.db | xargs -0 | tr '\n' ' ' | grep -q 'inside "exchange".*cut from a longer run'
    "$CUVIEW" summary --format json part.db >part.json
    "$CUVIEW" summary --format json --steps 7 "$before" >whole.json
    same "$(grep -m 1 '"active_ns"' part.json)" "$(grep -m 1 '"active_ns"' whole.json)"
}

# step_times RUN [OPTION...]: the start and duration of each step.
step_times() {
    "$CUVIEW" stats -r step_trace --format csv "$@" | cut -d, -f2,3
}

# The first of these steps begins with a stall of 1 ms, and window 0 ends in mid-step.
case_a_part_has_the_steps_that_it_had_in_its_run() {
    long=$CUVIEW_SOURCE/examples/classify-long.db
    for part in '--steps 40:60' '--window 1' '--window 0'; do
        # shellcheck disable=SC2086 # an option and its value
        set -- $part
        "$CUVIEW" import -f "$long" -o part.db "$@"
        same "$(step_times part.db)" "$(step_times "$long" "$@")"
    done
    "$CUVIEW" predict part.db --scale gemm=0.5 | grep -q 'a step would take'
    if "$CUVIEW" summary part.db | grep 'unrecorded'; then return 1; fi
}

# The range begins in the stall of step 41 and ends in step 62, so 20 steps are whole.
case_a_part_cut_by_time_leaves_out_the_steps_at_its_edges() {
    "$CUVIEW" import "$CUVIEW_SOURCE/examples/classify-long.db" -o part.db --range 25.28s:25.34s
    same "$(step_times part.db | awk -F, 'NR > 1 { all++; short += $2 < 2e6 } END { print all, short }')" '20 0'
}

case_a_part_that_is_not_there_is_refused() {
    if "$CUVIEW" import "$CUVIEW_SOURCE/examples/classify-long.db" -o part.db --range 1s:2s 2>error; then
        return 1
    fi
    grep -q 'nothing was recorded in that time' error
    for part in '--steps 300' '--within nothing' '--range 1h:'; do
        # shellcheck disable=SC2086 # an option and its value
        if "$CUVIEW" import "$before" -o part.db $part; then return 1; fi
        [ ! -e part.db ]
    done
}

# ncu counts the instances of a template together.
case_the_ncu_command_skips_to_a_steady_launch() {
    "$CUVIEW" summary --format json "$before" |
        grep -qF '"ncu --csv --log-file ncu.csv -k residual -s 1 -c 1 ./solver before"'
    "$CUVIEW" snapshot "$after" --size 160x45 --keys '/update_half<lt>1<Enter>1z' >screen
    start=$(sed -n 's/.*From *\([0-9,]*\) ns to.*/\1/p' screen | tr -d ,)
    earlier=$(sqlite3 "$after" "select count(*) from kernels where name like '%update_half%' and start_ns < $start")
    [ "$earlier" -gt 200 ]
    grep -q -- "-k update_half -s $earlier -c 1" screen
}

case_an_ncu_command_says_when_it_cannot_count() {
    long=$CUVIEW_SOURCE/examples/classify-long.db
    "$CUVIEW" summary "$long" | xargs -0 | tr -s ' \n' ' ' | grep -q 'long Launches that were not recorded'
    "$CUVIEW" summary --format json "$long" | grep -q '"ncu_caveat": *"Launches that were not recorded'
    "$CUVIEW" snapshot "$long" --size 160x60 --keys '8z' | grep -q 'so raise -s'
    same "$("$CUVIEW" summary "$before" | grep -c 'raise -s')" 0
}

# Line 28 builds a batch, and line 34 takes the median of a growing list.
case_a_diff_names_the_line_of_the_idle_time() {
    examples=$CUVIEW_SOURCE/examples
    "$CUVIEW" diff "$examples/classify-before.db" "$examples/classify-after.db" | tr '\n' ' ' |
        grep -qF 'in host code (-4.14 ms), mostly at classify.py:28.'
    "$CUVIEW" diff "$examples/classify-long.db" --window 0 --window last >diff.txt
    tr '\n' ' ' <diff.txt | grep -qF ', partly at classify.py:34.'
    grep -q '^GPU idle, in host code .* at classify.py:34$' diff.txt
    # The solver's line 61 follows the host code that went, and that was in no call.
    "$CUVIEW" diff "$examples/before.db" "$examples/after.db" | tr '\n' ' ' |
        grep -q 'in code before solver.cu:61; then .* CUDA calls ([^)]*), mostly in cudaMemcpy\.'
}

run_cases
