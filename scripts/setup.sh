# shellcheck shell=sh
# Sourced by the other scripts, from the top of the tree: installs what is missing, and builds.

# One need a line: its group, how to look for it, the Debian package, the conda-forge package.
# A "-" means that conda-forge has none, or none that can share a prefix with the rest. The group
# "extra" is optional features. Debian's mpich leaves the name mpirun to Open MPI. pkg-config
# finds libdw only with liblzma, which conda-forge's elfutils does not bring.
needs() {
    cat <<'TABLE'
build command:cc              gcc                 c-compiler
build header:stdio.h          libc6-dev           c-compiler
build command:c++             g++                 cxx-compiler
build command:meson           meson               meson
build command:ninja           ninja-build         ninja
build command:pkg-config      pkg-config          pkg-config
build library:ncursesw        libncurses-dev      ncurses
build library:sqlite3         libsqlite3-dev      sqlite
build library:libpcre2-8      libpcre2-dev        pcre2
build library:zlib            zlib1g-dev          zlib
extra library:libzstd         libzstd-dev         zstd
extra header:yajl/yajl_parse.h libyajl-dev        yajl
extra library:libelf          libelf-dev          elfutils
extra library:libdw           libdw-dev           elfutils
extra library:liblzma         liblzma-dev         liblzma-devel
extra library:libunwind       libunwind-dev       libunwind
extra header:libiberty/demangle.h libiberty-dev   -
test  library:cmocka          libcmocka-dev       cmocka
test  command:tmux            tmux                tmux
test  command:sqlite3         sqlite3             sqlite
test  command:zstd            zstd                zstd
test  command:ps              procps              procps-ng
test  command:mpirun          openmpi-bin         openmpi
test  command:mpiexec.hydra   mpich               -
test  library:ompi-c          libopenmpi-dev      -
test  library:mpich           libmpich-dev        -
test  file:/usr/lib/python3/dist-packages/mpi4py python3-mpi4py -
test  command:cmark-gfm       cmark-gfm           -
test  command:nm              binutils            binutils
test  command:gfortran        gfortran            fortran-compiler
test  command:python3         python3             python
lint  command:clang-format    clang-format        clang-format=14
lint  command:clang-tidy      clang-tidy          clang-tools=14
lint  command:shellcheck      shellcheck          shellcheck
lint  command:flake8          flake8              flake8
lint  command:mypy            mypy                mypy
TABLE
}

have() {
    case $1 in
    command:*) command -v "${1#*:}" ;;
    library:*) pkg-config --exists "${1#*:}" ;;
    file:*) [ -e "${1#*:}" ] ;;
    header:*) echo "#include <${1#*:}>" | "${CC:-cc}" -E - ;;
    esac >/dev/null 2>&1
}

# packages all|missing debian|conda GROUP...
packages() {
    which=$1 source=$2
    shift 2
    needs | while read -r group probe debian conda; do
        case " $* " in *" $group "*) ;; *) continue ;; esac
        if [ "$which" = missing ] && have "$probe"; then continue; fi
        if [ "$source" = debian ]; then echo "$debian"; elif [ "$conda" != - ]; then echo "$conda"; fi
    done | sort -u | xargs
}

find_conda() {
    command -v micromamba || command -v mamba || command -v conda
}

# conda_install PREFIX PACKAGE...
conda_install() {
    prefix=$1
    shift
    if [ -d "$prefix/conda-meta" ]; then verb=install; else verb=create; fi
    "$(find_conda)" "$verb" --yes --quiet --prefix "$prefix" --override-channels \
        --channel conda-forge "$@"
}

use_conda_packages() {
    [ -d .deps/build/conda-meta ] || return 0
    deps=$PWD/.deps/build
    export PATH="$deps/bin:$PATH"
    export PKG_CONFIG_PATH="$deps/lib/pkgconfig:$deps/share/pkgconfig"
    export CPATH="$deps/include" LIBRARY_PATH="$deps/lib"
    export LDFLAGS="-Wl,-rpath,$deps/lib ${LDFLAGS:-}"
}

# Prints what to put before apt-get, and fails where apt cannot be used. On a cluster, a sudo
# prompt would only be refused and reported, so it comes up just for members of a sudo group.
apt_runner() {
    command -v apt-get >/dev/null || return 1
    if [ "$(id -u)" = 0 ]; then
        echo env
    elif command -v sudo >/dev/null &&
        { sudo -n true 2>/dev/null || { [ -t 0 ] && id -Gn | grep -qwE 'sudo|wheel|admin'; }; }; then
        echo sudo env
    else
        return 1
    fi
}

# shellcheck disable=SC2046,SC2086 # package lists are meant to split into words
install_missing() {
    if runner=$(apt_runner); then
        wanted=$(packages missing debian "$@" extra)
        [ -n "$wanted" ] || return 0
        echo "Installing with apt: $wanted"
        $runner apt-get update -qq &&
            $runner DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends \
                $wanted >/dev/null
    elif find_conda >/dev/null && [ -n "$(packages missing conda "$@" extra)" ]; then
        # All from one place: conda's compiler does not look at the system's libraries.
        echo "Installing from conda-forge into .deps/build"
        conda_install "$PWD/.deps/build" $(packages all conda "$@" extra) >/dev/null
        use_conda_packages
    fi
}

# require GROUP...: afterwards every need of those groups is met, or the script has ended. What
# only Debian has is not insisted on: its tests are skipped.
require() {
    use_conda_packages
    install_missing "$@" || echo "The installation failed." >&2
    [ -n "$(packages missing conda "$@")" ] || return 0
    cat >&2 <<TEXT
cuview needs more than this machine has. Either ask an administrator for these Debian packages:
    $(packages missing debian "$@")
or put micromamba, mamba or conda on PATH (try 'module avail conda') and run this again,
which takes these from conda-forge, without root:
    $(packages missing conda "$@")
TEXT
    exit 1
}

# configure_in FOLDER [MESON OPTION...]
configure_in() {
    folder=$1
    shift
    if [ -f "$folder/build.ninja" ]; then set -- --reconfigure "$@"; fi
    log=$(meson setup "$@" "$folder" 2>&1) || {
        echo "$log" >&2
        exit 1
    }
}
