#!/usr/bin/env bash
# Talking to endpoint handlers and OpenAI-style servers.
# shellcheck disable=SC2016 # the mocks expand their own scripts
# shellcheck source=tests/serve/support.sh
. "$(dirname "$0")/support.sh"

# start_openai SCRIPT: lists one model, and answers completions with the script.
start_openai() {
    start_mock openai < <(
        cat <<'END'
delta() { printf 'data: {"choices":[{"delta":{"content":"%s"},"finish_reason":null}]}\n\n' "$@"; }
end() { printf 'data: {"choices":[{"delta":{},"finish_reason":"%s"}]}\n\n' "$1"; }
[[ $target != /v1/models ]] || { reply 200; echo '{"data":[{"id":"listed"}]}'; exit; }
[[ $target == /v1/chat/completions ]] || { reply 404; exit; }
END
        echo "$1"
    )
}

test_an_openai_server_is_detected_and_gets_history() {
    start_openai 'stream; printf "data: {\"choices\":[{\"delta\":{\"content\":null}}]}\n\n"; delta one " two"
        end length; printf "data: {\"choices\":[],\"usage\":{\"prompt_tokens\":7,\"completion_tokens\":3}}\n\ndata: [DONE]\n\n"'
    run 0 new Pip
    run 0 say --pet Pip --remote "$url" --no-tools --json first
    has "$out" '"finish_reason":"length","prompt_tokens":7,"tokens":3'
    has "$(<openai/request.3)" '"model":"listed"'
    run 0 say --pet Pip --remote "$url/v1" --remote-model chosen --no-tools second
    has "$(<openai/request.4)" '{"role":"user","content":"first"},{"role":"assistant","content":"one two"}'
    has "$(<openai/request.4)" '"model":"chosen"'
}

test_an_error_in_the_stream_is_no_success() {
    start_openai 'stream; delta half; printf "data: {\"error\":{\"message\":\"out of rice\"}}\n\ndata: [DONE]\n\n"'
    run 1 say --remote "$url" hi
    equal "$out" half
    has "$err" 'out of rice'
}

test_done_without_a_finish_reason_is_incomplete() {
    start_openai 'stream; delta half; printf "data: [DONE]\n\n"'
    run 1 say --remote "$url" hi
    has "$err" incomplete
}

test_a_model_that_the_server_lacks_is_named() {
    start_openai 'reply 404; echo "{\"error\":{\"message\":\"model x not found\"}}"'
    run 1 say --remote "$url" --remote-model x hi
    has "$err" 'model x not found'
}

test_history_shrinks_until_it_fits_the_server() {
    start_openai 'if grep -q oldest "request.$number"; then reply 400; echo "{\"error\":\"exceeds the context size\"}"
        else stream; delta fits; end stop; fi'
    run 0 new Pip
    run 0 say --pet Pip oldest
    run 0 say --pet Pip --remote "$url" hi
    equal "$out" fits
}

test_an_endpoint_is_detected_woken_and_sent_messages() {
    start_mock endpoint <<'END'
[[ $target == / ]] || { reply 404; exit; }
[[ -e awake ]] || { touch awake; reply 503; exit; }
reply 200; echo '[{"generated_text": "yawn", "ended": false}]'
END
    run 0 say --remote "$url" --beams 3 --json hi
    has "$out" '"text":"yawn"'
    has "$out" '"finish_reason":"length"'
    equal "$err" 'mochi: waking the server; this can take a few minutes'
    has "$(<endpoint/request.5)" '{"inputs":[{"role":"system"'
    has "$(<endpoint/request.5)" '"num_beams":3'
}

test_a_space_is_noted_to_have_no_beams() {
    start_mock space <<<'stream; token ok; finish'
    run 0 say --remote "$url" --beams 3 hi
    has "$err" '--beams had no effect'
}

test_a_server_of_no_known_kind_is_named() {
    start_mock other <<<'reply 404'
    run 1 say --remote "$url" hi
    has "$err" "$url has no server that mochi can talk to"
}

test_a_saved_server_has_its_own_key_and_model() {
    start_openai 'stream; delta ok; end stop'
    configure <<END
server.gpu = $url
server.gpu.api = OpenAI
server.gpu.model = big
server.gpu.key-variable = GPU_KEY
server.gpu.colour = red
END
    GPU_KEY=mine run 0 say --remote gpu hi
    has "$err" 'no "colour"'
    has "$(<openai/request.1)" 'Authorization: Bearer mine'
    has "$(<openai/request.1)" '"model":"big"'
    GPU_KEY=mine run 0 say --remote "$url/v1" hi
    lacks "$(<openai/request.3)" Authorization
}

test_the_screen_offers_the_built_in_model_and_keeps_the_draft() {
    start_mock gone <<<''
    kill "${groups[0]}"
    wait "${groups[0]}" || true
    start_chat 80 24 --remote "$url"
    send 'are you there'
    see 'use the built-in model'
    press Enter
    see 'Now using builtin'
    press Enter
    eventually sql_is "SELECT count(*) FROM turns t JOIN replies r ON r.turn = t.id
        WHERE t.message = 'are you there' AND r.model = 'builtin'" 1
    quit
}

run_tests
