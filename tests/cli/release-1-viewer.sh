#!/bin/sh
# The viewer's flags, prompts, mouse, settings and themes of version 0.1.0 do what they did.
# shellcheck source=tests/support/inventory.sh
. "$CUVIEW_SOURCE/tests/support/inventory.sh"

case_flags() {
    import_two_runs
    cp "$data/ncu-details.csv.gz" ncu.gz
    "$CUVIEW" snapshot a.db --size 60x20 --ascii >screen
    same "$(wc -L <screen) $(wc -l <screen)" '60 20'
    kept snapshot outcomes <<'TABLE'
snapshot a.db --ascii;. GPU 0|[^ -~]
snapshot a.db --timings --keys w;^frame [a-z]+|[a-z_]+=
snapshot a.db b.db --ncu ncu.gz --ncu ncu.gz --size 160x80 --keys '/residual<Enter>z';Nsight Compute locks
snapshot a.db --theme dark --keys t;Theme: .*
snapshot a.db --theme light --keys t;Theme: .*
snapshot a.db --theme colour-blind-safe --keys t;Theme: .*
snapshot a.db --theme 16-colour --keys t;Theme: .*
snapshot a.db --theme mono --keys t;Theme: .*
TABLE
}

case_prompts() {
    import_two_runs
    kept prompts outcomes <<'TABLE'
snapshot a.db --keys '9ww:960ms<Enter>/residual<Enter>';From +[0-9,]+ ns
snapshot a.db --keys ':q<Enter>3';\[[0-9] ?[A-Za-z]+\]
snapshot a.db --keys ':ker<Tab>';:kernels
snapshot a.db --keys ':ker<Enter>';\[[0-9] ?[A-Za-z]+\]
snapshot a.db --keys '/bd<Left>c<Right>e<Home>a<End>f<C-a><Delete>A<C-e>gh<Backspace>';^ /[A-Za-z]*
snapshot a.db --keys '/ab<C-u>cd ef<C-w><lt>';^ /[a-z <]*<
snapshot a.db --keys '/resid<Enter>/apply<Enter>/<Up><Up><Down>';^ /[a-z]*
snapshot a.db --keys '/a<Esc>/b<C-c>/c<C-g>/<Backspace>3';\[[0-9] ?[A-Za-z]+\]
snapshot a.db --keys '&residual<Enter>&<Enter>3';› +[a-z_]+
snapshot a.db --keys '3z:b<Enter>';GPU 0|no action
snapshot a.db --keys '/residual<Enter>:ca<Enter>';\[[0-9] ?[A-Za-z]+\]
snapshot a.db --keys '<C-c>3';\[[0-9] ?[A-Za-z]+\]
TABLE
}

case_the_mouse() {
    import_two_runs
    kept mouse outcomes <<'TABLE'
snapshot a.db --keys '9<WheelUp:60,7>';[0-9.]+ .s wide
snapshot a.db --keys '9<WheelDown:60,7>';[0-9.]+ .s wide
snapshot a.db --keys '9ww<WheelRight:60,7>/residual<Enter>';From +[0-9,]+ ns
snapshot a.db --keys '9wwdd<WheelLeft:60,7>/residual<Enter>';From +[0-9,]+ ns
snapshot a.db --keys '9ww<Press:80,7><Drag:40,7><Release:40,7>/residual<Enter>';From +[0-9,]+ ns
snapshot a.db --keys '9<RightPress:40,7><Drag:80,7><Release:80,7>';range [0-9.]+ .s
snapshot a.db --keys '9<Press:40,3><Drag:80,3><Release:80,3>';range [0-9.]+ .s
snapshot a.db --keys '9ww<Click:89,2>/residual<Enter>';From +[0-9,]+ ns
snapshot a.db --keys '3z<Click:35,1>';\[[0-9] ?[A-Za-z]+\]
snapshot a.db b.db --keys '<Resize:100x40>';whole run B
TABLE
}

# with SETTING...: writes the lines of the settings file.
with() {
    mkdir -p config/cuview/themes
    printf '%s\n' "$@" >config/cuview/settings.ini
    export XDG_CONFIG_HOME="$PWD/config"
}

settings() {
    while IFS=';' read -r setting rest; do
        with '# a comment' '; another' '[view]' "$setting"
        printf '%s: ' "$setting"
        echo "$rest" | outcomes
    done <<'TABLE'
theme = light;snapshot a.db --keys t;Theme: .*
ascii = yes;snapshot a.db;. GPU 0
ascii = no;snapshot a.db;. GPU 0
mouse = yes;snapshot a.db --keys M;selects text|works in cuview
mouse = no;snapshot a.db --keys M;selects text|works in cuview
layout = auto;snapshot a.db b.db --size 109x40;whole run B
layout = side-by-side;snapshot a.db b.db --size 109x40;whole run B
layout = stacked;snapshot a.db b.db;whole run B
TABLE
}

case_settings() {
    import_two_runs
    kept settings settings
}

# Keys that 0.1.0 left free, and that have a use now, can still be taken.
case_every_action_can_be_bound() {
    import_two_runs
    unbound=$(sed 's/ .*/ =/' "$data/release-1/names.txt")
    with '[keys]' "$unbound" \
        'kernels = i o b e B P T W ! % ( ) < > Backspace Delete C-x'
    "$CUVIEW" snapshot a.db --keys e | grep -q '\[i \?Kernels\]'
}

# Each role gets a colour of its own, which must reach one of the screens.
roles() {
    names='text faint heading border title brand key cursor cursor-idle run-a run-b better worse warning
        bar selected linked match span busy running preempted sleeping overhead
        kernels copies calls ranges'
    colour=100
    for role in $names; do
        [ "$role" != kernels ] || echo '[palettes]'
        case $role in
        bar | overhead | kernels | copies | calls | ranges) echo "$role = $colour" ;;
        *) echo "$role = $colour on $colour" ;;
        esac
        colour=$((colour + 1))
    done >roles
    printf '[roles]\n' | cat - roles >roles.ini
    for keys in 9Z 9ZZ '9/residual<Enter>Sfsss' '9/residual<Enter>fsssvl<Enter>' '3<Tab>' '?' ':x<Enter>'; do
        "$CUVIEW" snapshot a.db b.db --theme roles.ini --colour --keys "$keys"
    done >screens
    for keys in 0ZZ '0\overhead<Enter>'; do
        "$CUVIEW" snapshot "$data/format-1.db" --theme roles.ini --colour --size 200x200 --keys "$keys"
    done >>screens
    sed -n 's/ = \([0-9]*\).*/ \1/p' roles | while read -r role colour; do
        ! grep -q "8;5;${colour}[;m]" screens || echo "$role"
    done
}

case_every_role_is_drawn() {
    import_two_runs
    kept roles roles
}

case_a_theme_of_ones_own() {
    with '[view]' 'theme = mine'
    printf '%s\n' '[theme]' 'inherit = light' '[roles]' 'text = #ffd700 on bright-blue' \
        'faint = default on black bold dim underline reverse' 'bar =' '[palettes]' \
        'kernels = red green yellow blue magenta cyan white' >config/cuview/themes/mine.ini
    mv config .config
    env -u XDG_CONFIG_HOME HOME="$PWD" "$CUVIEW" snapshot "$data/format-1.db" --colour | grep -q '38;5;220;'
}

run_cases
