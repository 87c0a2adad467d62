#!/usr/bin/env bash
# Other people's servers: nginx in front of ours, and llama-server behind our client.
# shellcheck source=tests/serve/support.sh
. "$(dirname "$0")/support.sh"

PATH=$PATH:/usr/sbin

is_listening() { (: <>"/dev/tcp/127.0.0.1/$port") 2>/dev/null; }

find_free_port() {
    start_server --model "$RECORDED/bytes"
    stop_server
}

test_a_chat_outlives_one_of_two_replicas() {
    need_program nginx
    local asked=(--pet Pip --temperature 0 --time-of-day night) ports=() replicas=() said
    for _ in 1 2; do
        start_server
        ports+=("$port") replicas+=("$server")
    done
    find_free_port
    cat >nginx.conf <<END
daemon off; master_process off; pid nginx.pid; events {}
http {
    log_format upstream '\$upstream_addr \$status';
    access_log access.log upstream;
    $(printf '%s_temp_path temp; ' client_body proxy fastcgi uwsgi scgi)
    upstream mochi { server 127.0.0.1:${ports[0]}; server 127.0.0.1:${ports[1]}; }
    server { listen 127.0.0.1:$port; location / { proxy_pass http://mochi; proxy_http_version 1.1; } }
}
END
    nginx -p "$HOME" -c nginx.conf -e stderr &
    local proxy=$!
    groups+=("$proxy")
    eventually test -s nginx.pid
    run 0 new Pip
    for said in hello 'my name is Kim'; do run 0 say "${asked[@]}" --remote "$url" "$said"; done
    for port in "${ports[@]}"; do has "$(<access.log)" ":$port 200"; done
    kill -KILL "${replicas[0]}"
    wait "${replicas[0]}" || true
    for said in 'what is my name?' 'good night'; do
        run 0 say "${asked[@]}" --remote "$url" "$said"
        [[ $out && ! $err ]]
    done
    has "$(<access.log)" ":${ports[0]}, 127.0.0.1:${ports[1]} 200"
    kill "$proxy" && wait "$proxy" # it tidies its folder as it ends
}

test_our_client_talks_to_llama_server() {
    need_program llama-server
    [[ ${MOCHI_GGUF:-} ]] || skip "MOCHI_GGUF does not name a chat model's file"
    local asked=(--temperature 0 --repetition-penalty 1 --max-tokens 8 --time-of-day night --json)
    find_free_port
    llama-server -m "$MOCHI_GGUF" --host 127.0.0.1 --port "$port" -t 1 -c 1024 --api-key key >llama.log 2>&1 &
    groups+=($!)
    eventually is_listening
    run 0 say "${asked[@]}" --model "$MOCHI_GGUF" --threads 1 hello
    local counted
    counted=$(grep -o '"prompt_tokens":[0-9]*,' stdout)
    MOCHI_API_KEY=key run 0 say "${asked[@]}" --remote "$url" hello
    lacks "$out" '"text":""'
    has "$out" "$counted"
}

run_tests
