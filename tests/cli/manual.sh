#!/bin/sh
# --help, the help screen, the manual page, the completions and the docs must agree.
# shellcheck source=tests/support/harness.sh
. "$CUVIEW_SOURCE/tests/support/harness.sh"

generated=$(dirname "$CUVIEW")/packaging

commands() {
    "$CUVIEW" --help | sed -n '/^Commands:/,/^$/s/^  \([a-z][a-z]*\) .*/\1/p'
}

options_in() {
    grep -oE -- '--[a-z][a-z-]*' | grep -vx -- '--help' | sort -u | xargs
}

plain_manual() {
    sed 's/\\&//g; s/\\f[BIR]//g; s/\\-/-/g; s/\\(aq/'"'"'/g' "$generated/cuview.1"
}

case_every_option_is_everywhere() {
    [ "$(commands | wc -l)" -ge 10 ]
    for command in $(commands); do
        helped=$("$CUVIEW" "$command" --help | sed -n '/^Options:/,$p' |
            grep -oE -- '^  (-., )?--[a-z-]*' | options_in)
        same "$(plain_manual | sed -n "/^.SS cuview $command /,/^.S[SH] /p" |
            grep -A1 '^.TP' | options_in)" "$helped"
        same "$(bash -c ". '$generated/cuview'; COMP_WORDS=(cuview $command --); COMP_CWORD=2
            _cuview; echo \"\${COMPREPLY[@]}\"" | options_in)" "$helped"
        same "$(sed -n "/^$command)/,/;;/p" "$generated/_cuview" | grep -oE -- "--[a-z-]*(}'|)\[" |
            options_in)" "$helped"
        same "$(sed -n "s/.*__cuview_runs $command' -l \([a-z-]*\).*/--\1/p" \
            "$generated/cuview.fish" | options_in)" "$helped"
    done
}

case_help_fits_80_columns() {
    for command in '' $(commands); do
        same "$("$CUVIEW" ${command:+"$command"} --help | grep '.\{81\}')" ''
    done
}

case_the_help_screen_is_in_the_manual() {
    "$CUVIEW" snapshot "$CUVIEW_SOURCE/examples/before.db" --ascii --size 100x200 --keys '?' >screen
    plain_manual | sed -n '/^.SH KEYS/,/^.SH /p' | grep -A2 '^.TP 16' | sed -n '3~4p' >phrases
    [ "$(wc -l <phrases)" -ge 40 ]
    grep -v '\\\[u' phrases | while read -r phrase; do
        grep -qF -- "$phrase" screen || same "the help screen" "$phrase"
    done
}

# Every block fenced as `sh` runs, in one folder for each page. Those that need a GPU, a cluster or
# another tool are fenced as `bash`.
case_the_commands_in_the_docs_work() {
    PATH=$(dirname "$CUVIEW"):$PATH
    for page in "$CUVIEW_SOURCE"/README.md "$CUVIEW_SOURCE"/docs/*.md; do
        folder=$(basename "$page" .md)
        mkdir "$folder"
        cp -R "$CUVIEW_SOURCE/examples" "$folder/"
        # shellcheck disable=SC2016 # the backquotes are Markdown's
        sed -n '/^```sh$/,/^```$/{/^```/!p}' "$page" >"$folder.sh"
        (cd "$folder" && XDG_CONFIG_HOME=$PWD/config sh -e "../$folder.sh" >/dev/null) ||
            same "$page fails" ''
    done
    [ "$(cat ./*.sh | grep -c '^cuview ')" -ge 20 ]
}

case_the_docs_name_only_real_options_and_pages() {
    known=" $(plain_manual | options_in) --help "
    for option in $(cat "$CUVIEW_SOURCE"/README.md "$CUVIEW_SOURCE"/docs/*.md |
        grep -oE 'cuview [a-z][^`|#]*' | sed 's/ -- .*//' | options_in); do
        case $known in *" $option "*) ;; *) same "$option" 'a known option' ;; esac
    done
    for page in "$CUVIEW_SOURCE"/README.md "$CUVIEW_SOURCE"/docs/*.md; do
        grep -oE '\]\([a-z./-]+\.(md|png)' "$page" | cut -c 3- | while read -r link; do
            [ -e "$(dirname "$page")/$link" ] || same "$page: $link" 'a page that exists'
        done
    done
}

run_cases
