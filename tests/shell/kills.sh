#!/usr/bin/env bash
# Eight writers at once, killed at random moments. KILLS sets how many times in all.
# shellcheck source=tests/support/harness.sh
. "$(dirname "$0")/../support/harness.sh"

WRITERS=8

# Notes each message whose reply had begun to show: by then it counts as sent.
write_and_die() {
    local writer=$1 run pid shown
    RANDOM=$writer
    for ((run = 0; run < ${KILLS:-24} / WRITERS; run++)); do
        : >"out.$writer"
        seq -f "m-$writer-$run-%g" 1000 | "$MOCHI" --plain --threads 1 --max-tokens 2 >"out.$writer" &
        pid=$!
        # Most die while writing; the rest at any point of starting up.
        ((RANDOM % 4 == 0)) || eventually grep -q '^Pip: ' "out.$writer"
        sleep "0.$(printf %03d $((RANDOM % 200)))"
        kill -KILL $pid
        wait $pid 2>/dev/null || true
        lacks "$(<"out.$writer")" 'not being saved'
        shown=$(grep -c '^Pip: ' "out.$writer" || true)
        seq -f "m-$writer-$run-%g" "$shown" >>"shown.$writer"
    done
}

test_no_message_that_was_shown_is_lost() {
    run 0 new Pip
    run 0 say --pet Pip hello
    local writers=() writer
    for ((writer = 1; writer <= WRITERS; writer++)); do
        write_and_die $writer &
        writers+=($!)
    done
    for writer in "${writers[@]}"; do wait "$writer"; done
    (($(cat shown.* | wc -l) >= WRITERS))
    equal "$(sql 'PRAGMA integrity_check; PRAGMA foreign_key_check')" ok
    equal "$(comm -23 <(sort shown.*) <(sql 'SELECT message FROM turns' | sort))" ''
    equal "$(sql 'SELECT message FROM turns' | sort | uniq -d)" ''
    run 0 export
}

run_tests
