#!/usr/bin/env bash
# Downloading from the hub.
# shellcheck source=tests/support/harness.sh
. "$(dirname "$0")/../support/harness.sh"

REPO=.cache/huggingface/hub/models--any--model

has_begun() { [[ $(find .cache -name '*.incomplete' -size +900k) ]]; }
weights_are_right() { cmp "$REPO"/snapshots/*/model.safetensors "$MOCHI_DATA_DIR/model/model.safetensors"; }

test_a_model_lands_in_the_cache_and_then_works_offline() {
    start_hub <<<send_file
    HF_TOKEN=hf_secret run 0 say --model any/model --seed 1 hi
    equal "$out" "$(mochi say --seed 1 hi)"
    has "$err" 'model.safetensors [####################]'
    equal "$(wc -c <"$REPO/refs/main")" 40
    has "$(readlink "$REPO"/snapshots/*/config.json)" ../../blobs/
    has "$(<hub/request.2)" hf_secret
    lacks "$(cat storage/request.*)" hf_secret
    lacks "$(cat hub/request.*)" /api/
    rm hub/request.*
    HF_HUB_OFFLINE=yes run 0 pull any/model
    run 0 say --model any/model hi
    equal "$(echo hub/request.*)" 'hub/request.*'
}

test_a_cut_download_resumes_with_a_range() {
    start_hub <<'END'
if ((number == 1)); then send_file | head -c 1000000; else send_file; fi
END
    run 0 pull any/model
    has "$(<storage/request.2)" 'Range: bytes=99'
    weights_are_right
}

test_a_server_that_ignores_the_range_means_starting_over() {
    start_hub <<'END'
if ((number == 1)); then send_file | head -c 1000000; else reply 200; cat "$file"; fi
END
    run 0 pull any/model
    has "$(<storage/request.2)" 'Range: bytes='
    weights_are_right
}

test_an_interrupted_download_resumes_in_the_next_run() {
    start_hub <<'END'
if ((number == 1)); then send_file | head -c 1000000; await never; else send_file; fi
END
    "$MOCHI" pull any/model 2>/dev/null &
    local pull=$!
    eventually has_begun
    kill -KILL $pull
    run 0 pull any/model
    has "$(<storage/request.2)" 'Range: bytes=9'
    weights_are_right
}

test_one_wrong_byte_is_refused_and_the_next_try_works() {
    start_hub <<'END'
if ((number == 1)); then reply 200; printf X; tail -c +2 "$file"; else send_file; fi
END
    run 1 pull any/model
    has "$err" 'model.safetensors does not match its hash'
    HF_HUB_OFFLINE=1 run 1 say --model any/model hi
    has "$err" HF_HUB_OFFLINE
    run 0 pull any/model
    weights_are_right
}

test_refusals_say_what_to_do() {
    start_hub <<<send_file
    run 1 pull no/such
    has "$err" 'no/such was not found'
    run 2 pull ../escape
    start_mock gated <<<'reply 403 "X-Error-Code: GatedRepo"'
    HF_ENDPOINT=$url run 1 pull any/model
    has "$err" 'is gated'
    start_mock sly <<<'reply 200 "X-Repo-Commit: ../../x" "ETag: abc" "Content-Length: 1"'
    HF_ENDPOINT=$url run 1 pull any/model
    has "$err" 'no valid commit'
}

test_the_chat_goes_on_during_a_download_and_then_switches() {
    start_hub <<'END'
send_file | { head -c 5000000; await go; cat; }
END
    start_chat 100 24
    send '/model any/model'
    see ' left'
    send 'hello there'
    eventually sql_is "SELECT model FROM replies JOIN turns t ON turn = t.id WHERE kind = 'talk'" builtin
    touch storage/go
    see 'Now using any/model'
    quit
    launch
    see ' any/model '
    quit
}

run_tests
