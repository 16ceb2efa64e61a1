#!/bin/sh
# Installs the module, the command and a module.conf that points at the module, under PREFIX
# (default /usr/local) and DESTDIR. With no arguments it takes the three files beside it.
set -eu

here=$(dirname "$0")
module=${1:-$here/libbloomrange.so}
command=${2:-$here/bloomrange}
conf=${3:-$here/module.conf}

prefix=$(realpath -ms "${PREFIX:-/usr/local}")
root=${DESTDIR:-}$prefix

# The server refuses a module with no execute bit.
install -D -m 755 "$module" "$root/lib/bloomrange/libbloomrange.so"
install -D -m 755 "$command" "$root/bin/bloomrange"

target=$root/etc/bloomrange/module.conf
if [ -e "$target" ]; then
    echo "Kept your settings in $target"
else
    mkdir -p "$(dirname "$target")"
    INSTALLED=$prefix/lib/bloomrange/libbloomrange.so \
        awk '$1 == "loadmodule" { $2 = "\"" ENVIRON["INSTALLED"] "\"" } 1' "$conf" >"$target"
fi
echo "Installed. Add this line to redis.conf: include \"$prefix/etc/bloomrange/module.conf\""
