#!/usr/bin/env bash
# What users of other terminal programs ran into, on a real terminal.
# shellcheck source=tests/support/harness.sh
. "$(dirname "$0")/../support/harness.sh"

sent() { sql "SELECT message FROM turns WHERE kind = 'talk'"; }
words_on_screen() { screen | grep -oE 'w[0-9]+' | xargs; }
words_are() { [[ $(words_on_screen) == "$1" ]]; }

test_wide_characters_are_edited_without_debris() {
    start_chat 80 24
    local home
    home=$(terminal display -p '#{cursor_x}')
    type_in a大福b
    press Left BSpace
    see '│ a大b  '
    eventually pane_is '#{cursor_x}' $((home + 3))
}

test_wide_text_wraps_between_characters() {
    # At 40 columns a reply has 31 cells, which leaves nine after these letters.
    start_mock space <<<'stream; token abcdefghijklmnopqrstu " もちもち大好き"; finish'
    start_chat 40 12 --remote "$url"
    send hi
    see $'u もちもち\n        大好き\n'
}

test_emoji_leave_the_border_straight_and_are_saved_whole() {
    start_mock space <<'END'
stream; for i in {1..30}; do token "line$i ❤️ 🇯🇵 👨‍👩‍👧 👍🏽\\n"; done; finish
END
    start_chat 80 24 --remote "$url"
    send hi
    see line30
    press PPage
    see 'line5 '
    while read -r row; do
        [[ $row == *│ ]] || die "no border: $row"
        equal "$(wc -L <<<"$row")" 80
    done < <(screen | grep 'line[0-9]')
    eventually sql_is "SELECT count(*) FROM replies WHERE text LIKE 'line1 ❤️ 🇯🇵 👨‍👩‍👧 👍🏽%'" 1
}

test_deleting_across_a_wrapped_line_leaves_nothing() {
    start_chat 40 12
    type_in "$(printf 'x%.0s' {1..45})"
    see $'xxxxxxxxxx                           │'
    press -N 45 BSpace
    type_in hi
    see '│ hi  '
    lacks "$(screen)" xx
    press Enter
    eventually sql_is "SELECT message FROM turns WHERE kind = 'talk'" hi
}

test_a_paste_is_one_draft() {
    start_chat 80 24
    terminal set-buffer $'tea\n/quit\ncake'
    terminal paste-buffer -p
    see '│ cake'
    equal "$(sent)" ''
    press Enter
    eventually sql_is "SELECT message FROM turns WHERE kind = 'talk'" $'tea\n/quit\ncake'
}

test_resizing_during_a_reply_loses_nothing() {
    start_mock space <<'END'
stream; token "w"{1..10}" "; await more; token "w"{11..20}" "; await rest; token "w"{21..30}" "; finish
END
    start_chat 100 30 --remote "$url"
    send hi
    see w10
    type_in 'my draft'
    resize 44 14
    touch space/more
    eventually words_are "$(echo w{1..20})"
    resize 30 10
    see 'Too small'
    resize 1 1
    touch space/rest
    eventually sql_is 'SELECT finish FROM replies' stop
    resize 100 30
    eventually words_are "$(echo w{1..30})"
    see 'my draft'
    resize 300 100
    see "$(echo w{1..25})"
}

test_the_view_holds_still_while_you_read() {
    start_mock space <<'END'
stream; token "w"{1..60}"\\n"; await more; token "w"{61..90}"\\n"; finish
END
    start_chat 80 24 --remote "$url"
    send hi
    see w60
    press PPage
    see 'more below'
    local before
    before=$(words_on_screen)
    touch space/more
    see tok/s
    equal "$(words_on_screen)" "$before"
    press NPage NPage NPage NPage
    see w90
    see_no 'more below'
}

test_ctrl_c_after_the_last_token_keeps_the_exchange_and_the_program() {
    start_mock space <<<'stream; token the " end"; finish'
    start_chat 80 24 --remote "$url"
    send hi
    see tok/s
    press C-c
    see 'again to quit'
    equal "$(sql 'SELECT text, finish FROM replies')" 'the end|stop'
    type_in still
    see '│ still'
    press C-c C-c C-c
    see 'exit status 0'
}

test_a_stopped_reply_is_marked_and_stays_out_of_the_next() {
    start_mock space <<'END'
stream; if ((number == 1)); then token early; await late; token LATE; else token fresh; fi; finish
END
    start_chat 80 24 --remote "$url"
    send one
    see early
    press Escape
    see stopped
    touch space/late
    send two
    eventually sql_is 'SELECT text, finish FROM replies' $'early|cancelled\nfresh|stop'
    see fresh
    lacks "$(screen)" LATE
    lacks "$(screen)" '!'
}

test_escape_codes_in_a_reply_are_only_shown() {
    start_mock space <<<'stream; token "\\u001b[2J\\u001b]52;c;eA==\\u0007%s%n"; finish'
    start_chat 80 24 --remote "$url"
    send hi
    see '^[[2J^[]52;c;eA==^G%s%n'
    equal "$(terminal list-buffers)" ''
}

test_keys_stay_live_while_a_server_is_silent() {
    start_mock space <<<'stream; token half; await never'
    start_chat 80 24 --remote "$url" --timeout 3
    send hi
    see half
    type_in typing
    see '│ typing'
    see 'timed out'
    see 'incomplete · /retry'
    see half
}

test_esc_cancels_waking_a_space() {
    start_mock space <<<'reply 503 "Content-Type: text/html"; echo "<html>zzz</html>"'
    start_chat 80 24 --remote "$url"
    send hi
    see 'waking the server'
    press Escape
    see stopped
    lacks "$(screen)" html
    quit
}

test_the_terminal_is_restored_however_mochi_ends() {
    start_shell 80 24
    for ending in TERM:0 HUP:0 SEGV:139; do
        printf 'ulimit -c 0; echo $$ >pid; exec %q --persona berry' "$MOCHI" >launch.sh
        # shellcheck disable=SC2016 # the terminal's shell expands it
        send 'clear; stty -g >before; bash launch.sh; s=$?; stty -g >after; echo "exit status $s"'
        see 'Talk to'
        pane_is '#{alternate_on}#{mouse_any_flag}' 11
        kill "-${ending%:*}" "$(<pid)"
        see "exit status ${ending#*:}"
        pane_is '#{alternate_on}#{mouse_any_flag}#{cursor_flag}' 001
        cmp before after
    done
}

test_ctrl_z_suspends_and_fg_resumes() {
    start_chat 80 24
    type_in draft
    press C-z
    see Stopped
    pane_is '#{alternate_on}#{mouse_any_flag}' 00
    send fg
    see '│ draft'
    type_in ' two'
    see '│ draft two'
}

test_poor_terminals_get_what_they_can_show() {
    start_shell 80 24
    send 'export LC_ALL=C NO_COLOR=1'
    launch --persona berry
    see 'Talk to'
    type_in 'crème 大'
    see 'creme ?'
    equal "$(screen | LC_ALL=C tr -d '\n -~')" ''
    if terminal capture-pane -ep | grep -E '\[([0-9]+;)*(3[0-8]|4[0-8]|9[0-7])[;m]'; then die "colour"; fi
    quit
    send 'export LC_ALL=C.UTF-8 NO_COLOR= TERM=xterm'
    launch
    see '▄'
    lacks "$(terminal capture-pane -ep)" '38;5;'
    quit
    send 'export TERM=dumb'
    launch
    see 'You:'
    send /quit
    see 'exit status 0'
}

run_tests
