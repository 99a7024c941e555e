#!/bin/sh
# A spool and an export of version 0.1.0 give, in every column of every view, what that version gave.
# shellcheck source=tests/support/inventory.sh
. "$CUVIEW_SOURCE/tests/support/inventory.sh"

# checksums RUN: the notes are left out, as their wording may change.
checksums() {
    "$CUVIEW" import "$1" -o saved.db
    awk '$1 != "notes" { row[$1] = row[$1] " || quote(" $3 ")" }
        END { for (view in row) print view, row[view] }' "$data/release-1/views.txt" >views
    sort views | while read -r view row; do
        sqlite3 saved.db "SELECT hex('' $row) FROM $view ORDER BY 1" >rows
        echo "$view: $(wc -l <rows) rows, cksum $(cksum <rows)"
    done
}

case_a_killed_jobs_spool() {
    tar -xzf "$data/spool-0.1.0.tar.gz"
    kept spool-rows checksums killed.db
}

case_an_export() {
    "$CUVIEW" doctor | grep -q '^ok  JSON' || skip "needs yajl"
    kept export-rows checksums "$data/export-0.1.0.json.gz"
}

run_cases
