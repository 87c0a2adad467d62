#!/usr/bin/env bash
# The picker of next words.
# shellcheck source=tests/serve/support.sh
. "$(dirname "$0")/support.sh"

LATEST='FROM replies ORDER BY id DESC LIMIT 1'

test_a_picked_word_starts_another_version() {
    start_chat 80 24 --temperature 0
    eventually sql_is 'SELECT count(*) FROM replies' 1
    send 'tell me a joke'
    eventually sql_is 'SELECT count(*) FROM replies' 2
    local first word
    first=$(sql "SELECT text $LATEST")
    press F7 Right
    see "${first%% *} ___"
    see %
    word=$(screen | grep -oE '[^ ]+ +[0-9.]+%' | sed -n '2s/ .*//p')
    press Down Enter
    eventually sql_is 'SELECT count(*) FROM replies' 3
    has "$(sql "SELECT replace(text, ' ', '') $LATEST")" "${first%% *}$word"
    [[ $(sql "SELECT text $LATEST") != "$first" ]]
    quit
}

test_a_server_shows_no_words() {
    start_mock space <<<'stream; token ok; finish'
    start_chat 80 24 --remote "$url"
    send /words
    see 'only a model on this machine'
    quit
}

run_tests
