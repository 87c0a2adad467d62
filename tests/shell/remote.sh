#!/usr/bin/env bash
# Talking to a Space.
# shellcheck source=tests/support/harness.sh
. "$(dirname "$0")/../support/harness.sh"

test_the_request_has_the_fields_of_the_space() {
    start_mock space <<<'stream; token "hello " "\\ud83c\\udf61"; finish'
    run 0 say --remote "$url/" --persona lemon --hunger 0.9 --tone sad --time-of-day night --temperature 0 hi
    equal "$out" 'hello 🍡'
    has "$(<space/request.1)" 'POST /generate '
    equal "$(tail -n 1 space/request.1)" '{"prompt":"hi","persona":"lemon","hunger":0.9,"happiness":0.7,"bond":0.5,"time_of_day":"night","user_tone":"sad","max_new_tokens":256,"temperature":0.01,"top_p":0.9,"top_k":1,"repetition_penalty":1.1}'
}

test_a_split_stop_tag_ends_the_reply() {
    start_mock space <<<'stream; token "night!" "</" mo "chi>" "<user>"; finish'
    run 0 say --remote "$url" hi
    equal "$out" 'night!'
}

test_comments_and_crlf_are_parsed() {
    start_mock space <<'END'
stream; printf ': ping\r\n\r\ndata:{"token":">_"}\r\n\r\ndata:{"token":"<"}\r\n\r\n'; finish
END
    run 0 say --remote "$url" hi
    equal "$out" '>_<'
}

test_silence_times_out_and_keeps_the_fragment() {
    start_mock space <<<'stream; token half; await never'
    run 1 say --remote "$url" --timeout 2 hi
    equal "$out" half
    has "$err" 'timed out'
}

test_a_stream_with_no_done_event_is_incomplete() {
    start_mock space <<<'stream; token half'
    run 1 say --remote "$url" --json hi
    has "$out" '"text":"half"'
    has "$out" '"finish_reason":"error"'
    has "$err" incomplete
}

test_an_error_event_is_reported() {
    start_mock space <<'END'
stream; token half; printf 'data: {"error": "out of rice"}\n\n'; finish
END
    run 1 say --remote "$url" hi
    has "$err" 'out of rice'
}

test_a_sleeping_space_is_woken() {
    start_mock space <<'END'
case $number in
1 | 2) reply 503 'Content-Type: text/html'; echo '<html>zzz</html>' ;;
3) reply 200 'Content-Type: text/html'; echo '<html>starting</html>' ;;
*) stream; token awake; finish ;;
esac
END
    run 0 say --remote "$url" hi
    equal "$out" awake
    equal "$err" 'mochi: waking the server; this can take a few minutes'
}

test_a_paused_space_is_not_waited_for() {
    start_mock space <<<'reply 503; echo "This Space is paused"'
    run 1 say --remote "$url" hi
    has "$err" 'only its owner'
}

test_validation_details_become_a_sentence() {
    start_mock space <<'END'
reply 422 'Content-Type: application/json'
echo '{"detail":[{"loc":["body","top_k"],"msg":"too big"},{"loc":["body",3],"msg":"bad JSON"}]}'
END
    run 1 say --remote "$url" hi
    has "$err" '(status 422): top_k: too big; bad JSON'
}

test_an_unreachable_server_is_named() {
    start_mock gone <<<''
    kill "${groups[0]}"
    wait "${groups[0]}" || true
    run 1 say --remote "$url" hi
    has "$err" "cannot reach $url"
    run 2 say --remote 'not a url' hi
}

test_the_token_goes_only_to_the_hub_and_a_key_to_its_server() {
    start_mock space <<<'stream; token ok; finish'
    local space=$url
    start_mock hub <<<"reply 200; echo '{\"host\": \"$space\"}'"
    export HF_ENDPOINT=$url HF_TOKEN=hf_secret
    run 0 say --remote some/space hi
    has "$(<hub/request.1)" 'GET /api/spaces/some/space/host '
    has "$(<hub/request.1)" 'Authorization: Bearer hf_secret'
    lacks "$(<space/request.1)" Authorization
    run 0 say --remote "$space" --api-key mine hi
    has "$(<space/request.2)" 'Authorization: Bearer mine'
}

test_no_proxy_keeps_the_proxy_out() {
    start_mock proxy <<<'stream; token proxied; finish'
    export http_proxy=$url
    start_mock space <<<'stream; token direct; finish'
    NO_PROXY=127.0.0.1 run 0 say --remote "$url" hi
    equal "$out" direct
    [[ ! -e proxy/request.1 ]]
    run 0 say --remote "$url" hi
    equal "$out" proxied
}

test_escape_codes_are_never_printed_but_json_keeps_them() {
    start_mock space <<<"stream; token '\\u001b[2J\\u001b]52;c;eA==\\u0007%s%n' '$(printf 'long %.0s' {1..60})'; finish"
    run 0 say --remote "$url" hi
    has "$out" '^[[2J^[]52;c;eA==^G%s%n'
    equal "$(tr -dc '[:cntrl:]' <stdout | od -An -c | tr -d ' ')" '\n'
    run 0 say --remote "$url" --json hi
    has "$out" '\u001b[2J'
}

test_say_and_the_screen_talk_to_the_reference_server() {
    need_shared
    [[ ${MOCHI_PYTHON:-} ]] || skip "MOCHI_PYTHON is not set"
    local port asked=(--persona lemon --temperature 0 --time-of-day night)
    port=$("$MOCHI_PYTHON" -c 'import socket; s = socket.socket(); s.bind(("127.0.0.1", 0)); print(s.getsockname()[1])')
    "$MOCHI_PYTHON" -B "$MOCHI_SHARED/reference/run_space.py" "$MOCHI_DATA_DIR/model" --port "$port" >space.log 2>&1 &
    groups+=($!)
    eventually grep -q 'Uvicorn running' space.log
    has "$(<space.log)" "Missing:    ['freqs_cis']" # only the table that it computes itself
    run 0 say "${asked[@]}" --remote "http://127.0.0.1:$port" 'tell me a joke'
    equal "$out" "$(mochi say "${asked[@]}" 'tell me a joke')"
    start_chat 200 24 "${asked[@]}" --remote "http://127.0.0.1:$port"
    send 'tell me a joke'
    see "${out:0:100}"
    see 'a Space keeps no history'
    quit
}

run_tests
