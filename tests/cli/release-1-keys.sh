#!/bin/sh
# release-1-keys.sh keys|names: each key of version 0.1.0, or each name after `:`, does what it did.
# shellcheck source=tests/support/inventory.sh
. "$CUVIEW_SOURCE/tests/support/inventory.sh"

way=$1
find='/residual<Enter>'
width='[0-9.]+ .?s wide'
event='From +[0-9,]+ ns'
row='›[ ▾▸]*[[:alnum:]_<>]+( [0-9]+)?'
tab='\[[1-8] ?[A-Z][A-Za-z]+\]'
tab_line='^[0-9]+:─'

# The action; its keys; the runs; keys before it, after a 9; keys after it; what to read off the screen.
actions() {
    cat <<TABLE
zoom-in;w +;a.db;;;$width
zoom-out;s -;a.db;;;$width
pan-left;a <S-Left>;a.db;wwddd;$find;$event
pan-right;d <S-Right>;a.db;ww;$find;$event
fit;f;a.db;$find;;$width
whole-run;0;a.db;;;$width
gpu-work;9;a.db;0;;$width
view-back;u;a.db;0;;$width
view-forward;U;a.db;0u;;$width
follow;F;a.db;;;in progress
previous;<Left> h ,;a.db;${find}n;;$event
next;<Right> l .;a.db;$find;;$event
up;<Up> k;a.db;3jj;;$row
down;<Down> j;a.db;$find;;$row
page-up;<PageUp> <C-b>;a.db;3G;;$row
page-down;<PageDown> <C-f>;a.db;3;;$row
first;<Home> g;a.db;$find;;$event
last;<End> G;a.db;$find;;$event
open;<Enter>;a.db;3jj;1;■ [a-z_]+
range;v;a.db;$find;ll<Enter>;range [0-9.]+ .s
search;/;a.db;;apply_b<Enter>;$event
next-match;n;a.db;$find;;$event
previous-match;N;a.db;${find}nn;;$event
filter;&;a.db;;residual<Enter>3;$row
link;c;a.db;$find;;$event
slowest;S;a.db;${find}n;;$event
previous-gap;[;a.db;${find}nnn;$find;$event
next-gap;];a.db;${find}nnn;$find;$event
set-mark;m;a.db;$find;enn'e;$event
visit-mark;';a.db;${find}menn;e;$event
command;:;a.db;;940ms:950ms<Enter>;range [0-9.]+ .s
fold;<Space>;a.db;;;[▾▸] GPU 0
fold-all;Z;a.db;;;[▾▸] (GPU 0|solver)
pin;p;a.db;${find}j;\\solver<Enter>;stream 1[34] +│
filter-lanes;\\;a.db;;stream 14<Enter>;stream 1[34] +│
layout;|;a.db b.db;;;whole run B
align;=;a.db b.db;${find}n;;aligned on [a-z]+
align-kernel;K;a.db b.db;^;;aligned on the [a-z]+
align-start;^;a.db b.db;;;aligned on the [a-z]+
lock;L;a.db b.db;;;aligned on|unlocked
other-run;x;a.db b.db;;;\[[AB]\] ..db
focus;<Tab> <S-Tab>;a.db;3;;$row
event;1;a.db;;;$tab
time;2;a.db;3;;$tab
kernels;3;a.db;;;$tab
copies;4;a.db;;;$tab
api;5;a.db;;;$tab
ranges;6;a.db;;;$tab
threads;7;a.db;;;$tab
findings;8;a.db;;;$tab
maximise;z;a.db;3;;GPU 0|$tab
taller;} <S-Up>;a.db;3;;$tab_line
shorter;{ <S-Down>;a.db;3;;$tab_line
reverse;r;a.db;3;g;$row
copy;y;a.db;;;clipboard
save;Y;a.db;;<Enter>;cuview.txt
theme;t;a.db;;;Theme: [a-z]+
mouse;M;a.db;;;selects text
redraw;<C-l>;a.db;t;;Theme: |does nothing|no action
help;? <F1>;a.db;;;Zoom and pan
cancel;<Esc>;a.db;$find;;$tab
back;q;a.db;&residual<Enter>;3;$row
quit;Q;a.db;&residual<Enter>;3;$tab
TABLE
}

effects() {
    set -f
    actions | while IFS=';' read -r action keys runs before after pattern; do
        [ "$way" = keys ] || keys=":$action<Enter>"
        for key in $keys; do
            rm -f cuview.txt
            # shellcheck disable=SC2086 # one run or two
            "$CUVIEW" snapshot $runs --keys "9$before$key$after" >screen
            printf '%s %s => %s\n' "$action" "$key" "$(grep -n '' screen | matches "$pattern")"
        done
    done
}

case_each_does_what_it_did() {
    import_two_runs
    kept "$way" effects
}

run_cases
