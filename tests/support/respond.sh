# shellcheck shell=bash disable=SC2034 # the scripts that source this use the variables
# What a mock server's script has to work with.
number=$1 method=$2 target=$3

# reply STATUS [HEADER...]
reply() {
    printf 'HTTP/1.1 %s Mock\r\nConnection: close\r\n' "$1"
    for header in "${@:2}"; do printf '%s\r\n' "$header"; done
    printf '\r\n'
}

header() { sed -n "s/^$1: \(.*\)\r/\1/Ip" "request.$number"; }
stream() { reply 200 'Content-Type: text/event-stream'; }
token() { printf 'data: {"token": "%s", "done": false}\n\n' "$@"; }
finish() { printf 'data: {"token": "", "done": true}\n\n'; }
# Holds the reply until the test creates the file.
await() { until [[ -e $1 ]]; do sleep 0.02; done; }
