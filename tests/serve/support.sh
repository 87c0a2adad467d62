# shellcheck shell=bash disable=SC2034 # the scripts that source this use the variables
# The harness, and what the tests of servers add to it.
# shellcheck source=tests/support/harness.sh
. "$(dirname "${BASH_SOURCE[0]}")/../support/harness.sh"

RECORDED=$MOCHI_SOURCE/tests/engine/recorded

need_program() { command -v "$1" >/dev/null || skip "$1 is not installed"; }

# start_server ARGS...: `mochi serve` on a free port. Leaves $url, $port and $server.
start_server() {
    local log=serve.${#groups[@]}
    "$MOCHI" serve --port 0 --threads 1 "$@" 2>"$log" &
    server=$!
    groups+=("$server")
    eventually grep -qs 'serving .*:[0-9]' "$log"
    url=$(grep -o 'http://.*' "$log") port=${url##*:}
}

# A sanitizer's report would change the status.
stop_server() {
    kill "$server"
    wait "$server" || die "the server ended badly" "$(cat serve.*)"
}

# call STATUS PATH [BODY [CURL ARGS...]]: checks the status, and leaves $out and $headers.
call() {
    local status
    need_program curl
    status=$(curl -s -m "${PATIENCE:-60}" -o body -D headers -w '%{http_code}' "$url$2" \
        ${3:+-H 'Content-Type: application/json' --data-binary "$3"} "${@:4}")
    out=$(<body) headers=$(<headers)
    ((status == $1)) || die "$2: status $status, not $1" "$out"
}
