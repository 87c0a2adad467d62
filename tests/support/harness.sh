# shellcheck shell=bash
# Runs each test_* function of the script that sources this, in a home of its own, and speaks TAP.
# ONLY=PATTERN picks tests by name.

: "${MOCHI_SOURCE:=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)}"
: "${MOCHI_BUILD:=$MOCHI_SOURCE}" "${MOCHI_SHARED:=$MOCHI_SOURCE/../shared}"
: "${MOCHI:=$MOCHI_BUILD/mochi}"
export MOCHI MOCHI_SOURCE MOCHI_DATA_DIR=$MOCHI_SOURCE/data LC_ALL=C.UTF-8 TZ=UTC
SKIPPED=77

die() {
    printf '%s\n' "$@" >&2
    exit 1
}

skip() {
    echo "$1" >"$HOME/skipped"
    exit $SKIPPED
}

need_shared() { [[ -d $MOCHI_SHARED ]] || skip "the shared test data is not here"; }
equal() { [[ $1 == "$2" ]] || die "expected: $2" "but got:  $1"; }
has() { [[ $1 == *"$2"* ]] || die "expected to find: $2" "in: $1"; }
lacks() { [[ $1 != *"$2"* ]] || die "did not expect: $2" "in: $1"; }
mochi() { "$MOCHI" "$@"; }

# run STATUS ARGS...: runs mochi, checks its exit status, and leaves $out and $err.
run() {
    local status=0
    "$MOCHI" "${@:2}" >stdout 2>stderr || status=$?
    out=$(<stdout) err=$(<stderr)
    ((status == $1)) || die "mochi ${*:2}: exit status $status, not $1" "$out" "$err"
}

# Returns as soon as the command succeeds. The limit only keeps a failure from hanging.
eventually() {
    local limit=$((SECONDS + ${PATIENCE:-60}))
    until "$@"; do
        ((SECONDS < limit)) || die "never happened: $*" "$(screen 2>/dev/null)"
        sleep 0.02
    done
}

# start_mock NAME <SCRIPT: a server that answers with the script. Leaves its address in $url.
start_mock() {
    mkdir "$1"
    { echo ". '$MOCHI_SOURCE/tests/support/respond.sh'" && cat; } >"$1/respond"
    "$MOCHI_BUILD/tests/support/mock" "$1" >"$1/port" &
    groups+=($!)
    eventually test -s "$1/port"
    url=http://127.0.0.1:$(<"$1/port")
}

terminal() { tmux -u -S "$HOME/tmux" "$@"; }
screen() { terminal capture-pane -p; }
press() { terminal send-keys "$@"; }
type_in() { terminal send-keys -l -- "$1"; }
send() { type_in "$1" && press Enter; }
on_screen() { [[ $(screen) == *"$1"* ]]; }
off_screen() { ! on_screen "$1"; }
see() { eventually on_screen "$1"; }
see_no() { eventually off_screen "$1"; }
pane_is() { [[ $(terminal display -p "$1") == "$2" ]]; }
resize() { terminal resize-window -x "$1" -y "$2"; }

# start_shell WIDTH HEIGHT: a shell in a real terminal.
start_shell() {
    command -v tmux >/dev/null || skip "tmux is not installed"
    terminal -f /dev/null start \; set -g status off \; set -s escape-time 0 \; \
        set -g default-terminal tmux-256color \; set -g set-clipboard on \; \
        new -d -x "$1" -y "$2" 'env PS1=shell: bash --norc --noprofile'
    see shell:
}

# launch ARGS...: starts mochi in that shell.
launch() {
    printf '%q ' "$MOCHI" "$@" >launch.sh
    send 'clear; bash launch.sh 2>>launch.err; echo "exit status $?"'
}

# start_chat WIDTH HEIGHT ARGS...: mochi with the cursor in its input.
start_chat() {
    start_shell "$1" "$2"
    launch --persona berry "${@:3}"
    see 'Talk to'
}

quit() {
    press C-q
    see 'exit status 0'
}

clean_up() {
    [[ ! -S $HOME/tmux ]] || terminal kill-server || true
    for group in "${groups[@]}"; do kill -- "-$group" 2>/dev/null || kill "$group" || true; done
    # A sanitizer's report would be here.
    [[ ! -s $HOME/launch.err ]] || die "$(<"$HOME/launch.err")"
}

run_one() {
    unset "${!XDG_@}" "${!HF_@}" "${!HUGGING@}" MODEL_REPO MAX_CTX MOCHI_API_KEY NO_COLOR COLORFGBG \
        {http,https,all,no}_proxy {HTTP,HTTPS,ALL,NO}_PROXY TMUX DISPLAY WAYLAND_DISPLAY VISUAL LANGUAGE
    export HOME=$2
    groups=()
    cd "$HOME" || exit
    trap clean_up EXIT
    set -e
    "$1"
}

run_tests() {
    local number=0 name home status
    for name in $(compgen -A function test_ | grep -E "${ONLY:-.}"); do
        home=$(mktemp -d)
        (run_one "$name" "$home") >"$home/log" 2>&1 </dev/null
        status=$?
        number=$((number + 1))
        case $status in
        0) echo "ok $number - $name" ;;
        "$SKIPPED") echo "ok $number - $name # SKIP $(<"$home/skipped")" ;;
        *) echo "not ok $number - $name" && sed 's/^/# /' "$home/log" ;;
        esac
        chmod -R u+w "$home" && rm -rf "$home"
    done
    echo "1..$number"
}

# start_hub <SCRIPT: a hub whose storage answers with the script.
start_hub() {
    local library=". '$MOCHI_SOURCE/tests/support/hub.sh'"
    start_mock storage < <(echo "$library" && cat)
    start_mock hub <<<"$library; serve_hub"
    export HF_ENDPOINT=$url
}

DATABASE=.local/share/mochi/mochi.db
sql() { "$MOCHI_BUILD/tests/support/sql" "$HOME/$DATABASE" "$1"; }
sql_is() { [[ $(sql "$1") == "$2" ]]; }
configure() { mkdir -p .config/mochi && cat >.config/mochi/mochi.conf; }
