#!/usr/bin/env bash
# `say --schema`, and `response_format` from both sides.
# shellcheck source=tests/serve/support.sh
. "$(dirname "$0")/support.sh"

SCHEMA='{"properties":{"mood":{"const":"glad é"}},"required":["mood"]}'
CHAT=/v1/chat/completions
ASKED='"messages":[{"role":"user","content":"hello"}],"temperature":0'

is_glad() { equal "${1//: /:}" '{"mood":"glad é"}'; }

test_say_follows_a_schema_however_it_was_saved() {
    echo "$SCHEMA" >plain.json
    printf '\xEF\xBB\xBF%s\r\n' "${SCHEMA//,/,$'\r\n'}" >windows.json
    iconv -f UTF-8 -t UTF-16 plain.json >wide.json
    for file in plain.json windows.json wide.json; do
        run 0 say --threads 1 --schema $file hello
        is_glad "$out"
    done
    run 0 say --threads 1 --schema plain.json --json hello
    has "$out" '"finish_reason":"stop"'
}

test_say_names_what_is_in_the_way() {
    echo '{"items":{"minimum":1}}' >wrong.json
    echo "$SCHEMA" >schema.json
    run 2 say --schema wrong.json hello
    has "$err" 'wrong.json: the schema, at /items: the keyword "minimum" is not supported'
    run 1 say --schema missing.json hello
    has "$err" missing.json
    run 2 say --schema schema.json --max-tokens 2 hello
    has "$err" 'the budget is 2'
    equal "$out" ''
    run 2 say --schema schema.json --beams 2 hello
    has "$err" 'a beam search cannot follow a schema'
}

test_a_server_gets_the_schema_and_its_reply_is_checked() {
    echo "$SCHEMA" >schema.json
    start_mock openai <<'END'
[[ $target == /v1/chat/completions ]] || { reply 404; exit; }
reply 200; echo '{"choices":[{"message":{"content":"{\"mood\":\"\u0085\"}"},"finish_reason":"stop"}]}'
END
    run 1 say --remote "$url" --schema schema.json hello
    has "$(cat openai/request.*)" '"response_format":{"type":"json_schema","json_schema":{"name":"reply","schema":'"$SCHEMA"'}}'
    equal "$out" '{"mood":"\u0085"}'
    has "$err" 'does not fit the schema: mood: expected "glad é"'
    run 1 say --remote "$url" --schema schema.json --json hello
    has "$out" '"finish_reason":"error"'
}

test_spaces_and_endpoints_are_not_asked_to_follow_a_schema() {
    echo "$SCHEMA" >schema.json
    start_mock space <<<'reply 404'
    for api in '' mochiva endpoint; do
        run 2 say --remote "$url" ${api:+--api $api} --schema schema.json hello
        has "$err" 'cannot follow a schema'
    done
    lacks "$(cat space/request.*)" 'POST /generate'
}

test_serve_takes_each_response_format() {
    echo "$SCHEMA" >schema.json
    start_server --model builtin
    run 0 say --remote "$url" --schema schema.json hello
    is_glad "$out"
    call 200 $CHAT "{$ASKED,"'"response_format":{"type":"json_object","schema":{"const":[1]}}}'
    has "$out" '"content":"[1]"},"finish_reason":"stop"'
    call 200 $CHAT "{$ASKED,"'"max_tokens":2,"response_format":{"type":"json_object"}}'
    has "$out" '"content":"{'
    has "$out" '}"},"finish_reason":"stop"'
    call 200 $CHAT "{$ASKED,"'"max_tokens":2,"response_format":{"type":"text"}}'
    has "$out" '"finish_reason":"length"'
    call 200 $CHAT "{$ASKED,"'"max_tokens":2,"response_format":{}}'
    has "$out" '"finish_reason":"length"'
    call 200 $CHAT "{$ASKED,"'"max_tokens":2,"response_format":{"type":"json_schema","json_schema":{"name":"a"}}}'
    has "$out" '"content":"{'
    has "$out" '}"},"finish_reason":"stop"'
    call 200 $CHAT "{$ASKED,"'"stop":"User:","response_format":{"type":"json_object","schema":{"const":[1]}}}'
    has "$out" '"content":"[1]"'
    call 200 $CHAT "{$ASKED,"'"stop":"]","response_format":{"type":"json_object","schema":{"const":[1]}}}'
    has "$out" '"content":"[1"'
    stop_server
}

test_serve_refuses_a_format_that_it_cannot_keep() {
    start_server --model builtin
    while IFS='|' read -r fields cause; do
        for stream in true false; do
            call 400 $CHAT "{$ASKED,\"stream\":$stream,$fields}"
            has "$out" "$cause"
        done
    done <<'END'
"response_format":"json"|type must be text, json_object or json_schema
"response_format":{"type":"json_schema"}|json_schema is missing
"response_format":{"type":"json_schema","json_schema":{"schema":{"not":{}}}}|\"not\" is not supported
"response_format":{"type":"json_object","schema":{"minItems":9}},"max_tokens":3|the budget is 3
END
    stop_server
}

run_tests
