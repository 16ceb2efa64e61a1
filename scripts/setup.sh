#!/bin/sh
# Installs what is missing through the system's package manager.
#   setup.sh compiler   a C compiler and libclang, which the Redis bindings need
#   setup.sh server     redis-server and redis-cli, unless REDIS_SERVER names a server
set -eu

has() { command -v "$1" >/dev/null 2>&1; }

as_root() {
    [ "$(id -u)" = 0 ] || set -- sudo "$@"
    echo "Running: $*"
    "$@"
}

# Takes the packages' names for apt, dnf, zypper and pacman, in that order.
install_packages() {
    # shellcheck disable=SC2086 # each argument is a list of names
    if has apt-get; then
        as_root apt-get update -qq
        as_root apt-get install -y -qq --no-install-recommends $1
    elif has dnf; then
        as_root dnf install -y $2
    elif has zypper; then
        as_root zypper --non-interactive install $3
    elif has pacman; then
        as_root pacman -S --needed --noconfirm $4
    else
        echo "Install these with your package manager, then try again: $1" >&2
        exit 1
    fi
}

has_libclang() {
    [ -n "${LIBCLANG_PATH:-}" ] && return
    for library in /usr/lib*/libclang*.so* /usr/lib/*/libclang*.so* /usr/lib/llvm*/lib/libclang*.so*; do
        case $library in *libclang-cpp*) continue ;; esac
        [ -e "$library" ] && return
    done
    return 1
}

case $1 in
compiler)
    has cargo || { echo "Rust is missing. See https://rustup.rs" >&2; exit 1; }
    # Rust for musl links statically by default, and then builds no module at all.
    # shellcheck disable=SC2086 # a list of flags
    if rustc --print cfg ${RUSTFLAGS:-} | grep -q crt-static; then
        echo "This Rust links statically, so it cannot build a module." >&2
        echo "Try again with RUSTFLAGS='-C target-feature=-crt-static'." >&2
        exit 1
    fi
    has cc || install_packages build-essential gcc gcc base-devel
    has_libclang || install_packages libclang-dev clang-devel clang-devel clang
    ;;
server)
    [ -n "${REDIS_SERVER:-}" ] || { has redis-server && has redis-cli; } ||
        install_packages redis-server redis redis valkey
    ;;
esac
