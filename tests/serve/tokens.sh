#!/usr/bin/env bash
# `mochi tokens`.
# shellcheck source=tests/serve/support.sh
. "$(dirname "$0")/support.sh"

next() { printf '{"op":"next","tokens":[%s],"top_n":%s,"visible_tokens":%s}\n' "$1" "${2:-8}" "${3:-null}"; }
info() { mochi tokens "$@" <<<'{"op":"info"}'; }

test_nul_and_tags_survive_the_round_trip() {
    run 0 tokens <<<'{"op":"tokenize","text":"a\u0000b<user> 🍡"}'
    run 0 tokens <<<"${out/\"ok\":true/\"op\":\"detokenize\"}"
    equal "$out" '{"ok":true,"text":"a\u0000b<user> 🍡"}'
}

test_an_error_is_one_line_and_the_server_goes_on() {
    run 0 tokens < <(printf '%s\n' nonsense '' '{"op":"fly"}' '{"op":"detokenize","tokens":[-1]}' &&
        next '' && next 9 0 && next 9 999999 && next "$(seq -s, 300)" && echo '{"op":"tokenize"}')
    equal "$(grep -c '^{"ok":false,"error":"' stdout)" 8
    has "$out" 'unknown operation: fly'
    equal "$(tail -n 1 stdout)" '{"ok":true,"tokens":[]}'
}

test_scores_ignore_the_cache_and_the_threads() {
    local prefix model fresh
    prefix=$(seq -s, 20 80)
    for model in builtin "$RECORDED/llama-q8-gguf/model.gguf"; do
        fresh=$(next "$prefix,9" | mochi tokens --model "$model" --threads 1)
        has "$fresh" '"score":'
        run 0 tokens --model "$model" --threads 3 < <(next 5,6 && next "$prefix" && next "$prefix,9" &&
            next "$prefix,9,10" && next "$prefix,11" && next "$prefix,9")
        equal "$(sed -n '3p;6p' stdout)" "$fresh"$'\n'"$fresh"
    done
}

test_specials_are_masked_and_an_empty_list_filters() {
    run 0 tokens --model "$RECORDED/mochiva" < <(next 20,21 322)
    lacks "$out" '<mochi>'
    has "$out" '�'
    run 0 tokens --model "$RECORDED/mochiva" < <(next 20,21 100 '[]')
    has "$out" '"ok":true'
    lacks "$out" '�'
}

test_the_fingerprint_follows_content_not_place() {
    cp -r "$RECORDED/mochiva" copy
    chmod -R u+w copy
    local first
    first=$(info --model "$RECORDED/mochiva" --threads 1)
    has "$first" '"fingerprint":"mochi:'
    equal "$(info --model copy --threads 2 --revision main)" "$first"
    sed -i 's/0.0001/0.001/' copy/config.json
    lacks "$(info --model copy)" "$first"
}

test_a_bare_vocabulary_serves_all_but_next() {
    need_shared
    run 0 tokens --model "$MOCHI_SHARED/data/vocab/ggml-vocab-gpt-2.gguf" < <(
        echo '{"op":"info"}' && echo '{"op":"tokenize","text":"Hello world"}' && next 1
    )
    has "$out" fingerprint
    has "$out" '"tokens":[15496,995]'
    has "$out" 'no weights'
}

run_tests
