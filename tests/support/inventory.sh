# shellcheck shell=sh
# Sourced by the tests of what version 0.1.0 offered. tests/data/README.md describes the inventory.
# shellcheck source=tests/support/harness.sh
. "$CUVIEW_SOURCE/tests/support/harness.sh"

# kept NAME COMMAND...: it must print every line of tests/data/release-1/NAME.txt, and may print more.
kept() {
    inventory=$data/release-1/$1.txt
    shift
    "$@" >printed
    sed -i 's/,* *$//' printed
    [ -z "${WRITE_INVENTORY:-}" ] || awk '!seen[$0]++' printed >"$inventory"
    [ -s "$inventory" ]
    awk 'FILENAME == "printed" { has[$0]; next }
        !($0 in has) { print "no longer so: " $0; lacks = 1 }
        END { exit lacks }' printed "$inventory" >&2
}

# Imports a.db and b.db: small runs of one loop, of 60 and 90 steps.
import_two_runs() {
    "$CUVIEW" import "$data/rank0.sqlite.gz" -o a.db
    "$CUVIEW" import "$data/rank1.sqlite.gz" -o b.db
}

# matches PATTERN: each distinct match in the input, on one line.
matches() {
    grep -oE -- "$1" | tr -d '\r' | tr -s ' ' | awk '!seen[$0]++' | paste -sd' '
}

# Reads lines of "ARGUMENTS;PATTERN", and prints for each cuview's exit status and what matches.
outcomes() {
    while IFS=';' read -r arguments pattern; do
        status=0
        eval "\"\$CUVIEW\" $arguments" >output 2>&1 </dev/null || status=$?
        printf '%s => %s%s\n' "$arguments" $status "${pattern:+, $(matches "$pattern" <output)}"
    done
}
