#!/usr/bin/env bash
# Starts a private server from module.conf, shows it working, and opens redis-cli on it.
# FILE names an IP file to import in place of the example.
set -euo pipefail

project=$(cd "$(dirname "$0")/.." && pwd)
server=$(command -v "${REDIS_SERVER:-redis-server}") || { echo "There is no server at $REDIS_SERVER" >&2; exit 1; }
server=$(realpath -s "$server")
client=$(PATH="$(dirname "$server"):$PATH" command -v redis-cli valkey-cli | head -n 1)
dir=$(mktemp -d)
pid=
# A password for some other server would only be refused by this one.
unset REDISCLI_AUTH

stop() {
    if kill "$pid" 2>/dev/null; then wait "$pid" || true; fi
    rm -rf "$dir"
}
trap stop EXIT

# The socket is in our own folder, so whatever answers there is the server that we started.
cli() { "$client" -s "$dir/socket" "$@"; }

start() {
    port=$((12000 + RANDOM % 10000))
    # Its own process group keeps a Ctrl-C in redis-cli from stopping it.
    set -m
    (cd "$dir" && exec "$server" "$project/module.conf" --bind 127.0.0.1 --port "$port" \
        --unixsocket "$dir/socket" --save "" >"$dir/log" 2>&1 </dev/null) &
    pid=$!
    set +m
    until [ "$(cli PING 2>/dev/null)" = PONG ]; do
        kill -0 "$pid" 2>/dev/null || return 1
        sleep 0.05
    done
}

show() {
    echo "> $*"
    cli --no-raw "$@"
}

ln -s "$project/target" "$dir/target"
until start; do
    grep -q 'Address already in use' "$dir/log" || { cat "$dir/log" >&2; exit 1; }
done
printf '\nA private server runs at 127.0.0.1:%s. It saves nothing.\n\n' "$port"

show BF.MADD seen alice bob
show BF.MEXISTS seen alice carol

file=${FILE:-examples/cities.csv}
file=${file/#\~/$HOME}
printf '\n$ bloomrange import geo %s\n' "$file"
"$project/target/release/bloomrange" import -u "redis://127.0.0.1:$port" geo "$file"
# A scan's lines are the cursor, the word "range", and the first range.
first_range=$(cli --raw IPRANGE.SCAN geo 0 COUNT 1 | sed -n 3p)
echo
show IPRANGE.GET geo "${first_range%-*}"

if [ -t 0 ] && [ -t 1 ]; then
    printf '\nYour turn. Leaving redis-cli stops the server.\n'
    "$client" -h 127.0.0.1 -p "$port"
fi
