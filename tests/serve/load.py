#!/usr/bin/env python3
"""Loads a `mochi serve` that it starts on loopback: load.py [--together] MOCHI [FLAGS...].

64 clients send 10,000 requests over four routes, and hang up early on every tenth.
With --together, eight clients ask for long replies, and their rate is set against `mochi bench`.
Needs only Python's own library, and Linux for the memory figures.
"""

import contextlib
import http.client
import json
import multiprocessing
import re
import statistics
import subprocess
import sys
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

CLIENTS, REQUESTS, TOKENS, HEALTH_LIMIT_MS = 64, 10_000, 8, 50
TOGETHER, LONG_TOKENS, ROUNDS, WANTED_SHARE = 8, 64, 3, 0.6
TOP_KS = 50, 0  # the defaults of the Space's routes and of OpenAI's
MESSAGES = [{"role": "user", "content": "hello"}]
# A path, a body, and how a whole reply ends.
ROUTES = [
    ("/generate", {"prompt": "hello", "max_new_tokens": TOKENS}, rb'"done": true}\n\n$'),
    ("/generate_full", {"prompt": "hello", "max_new_tokens": TOKENS}, rb'"model":".*"}$'),
    ("/", {"inputs": MESSAGES, "parameters": {"max_new_tokens": TOKENS}}, rb'"generated_text".*}$'),
    (
        "/v1/chat/completions",
        {"messages": MESSAGES, "max_tokens": TOKENS, "stream": True},
        rb'"finish_reason":"\w+"}]}\n\ndata: \[DONE]\n\n$',
    ),
]


def connect(port: int):
    return contextlib.closing(http.client.HTTPConnection("127.0.0.1", port, timeout=90))


def send(port: int, number: int) -> str:
    path, body, ending = ROUTES[(number + number // 20) % len(ROUTES)]
    try:
        with connect(port) as link:
            link.request("POST", path, json.dumps(body), {"Content-Type": "application/json"})
            if number % 20 == 9:
                return "hung up"
            response = link.getresponse()
            if number % 20 == 19:
                response.read(1)
                return "hung up"
            text = response.read()
            if response.status in (429, 503) and json.loads(text):
                return "refused"
            return "whole" if response.status == 200 and re.search(ending, text) else "broken"
    except (OSError, http.client.HTTPException):
        return "broken"


def watch(port: int, pid: int, done, results) -> None:
    """In a process of its own, so that the clients' threads do not delay it."""
    delays, memory = [], []
    while not done.wait(0.02):
        start = time.perf_counter()
        with connect(port) as link:
            link.request("GET", "/health")
            healthy = link.getresponse().status == 200
        delays.append(1000 * (time.perf_counter() - start) if healthy else float("inf"))
        status = Path(f"/proc/{pid}/status").read_text()
        memory.append(int(re.search(r"VmRSS:\s*(\d+)", status)[1]) / 1024)
    results.put((delays, memory))


@contextlib.contextmanager
def watching(port: int, pid: int):
    """Yields two lists, which in the end hold the delays of /health and the resident MiB."""
    done, results = multiprocessing.Event(), multiprocessing.Queue()
    multiprocessing.Process(target=watch, args=(port, pid, done, results), daemon=True).start()
    delays, memory = [], []
    yield delays, memory
    done.set()
    delays[:], memory[:] = results.get(timeout=90)
    cuts = statistics.quantiles(delays, n=100, method="inclusive")
    print(
        f"/health, {len(delays)} calls: median {cuts[49]:.1f} ms, "
        f"99th percentile {cuts[98]:.1f} ms, most {max(delays):.1f} ms"
    )


def complete(port: int, top_k: int, number: int) -> tuple[str, int, int]:
    """The reply, its tokens, and those of its prompt."""
    messages = [{"role": "user", "content": f"Tell me a long story about {number + 2} sailors."}]
    body = {"messages": messages, "max_tokens": LONG_TOKENS, "temperature": 0.7, "seed": number}
    with connect(port) as link:
        link.request("POST", "/v1/chat/completions", json.dumps(body | {"top_k": top_k}))
        answer = json.load(link.getresponse())
    text, usage = answer["choices"][0]["message"]["content"], answer["usage"]
    return text, usage["completion_tokens"], usage["prompt_tokens"]


def ask_all(port: int, clients: int, top_k: int, turn: int) -> tuple[list, float]:
    """The replies, and the tokens generated a second. Prompts add to the time, not the tokens."""
    numbers = range(turn * TOGETHER, (turn + 1) * TOGETHER)
    start = time.perf_counter()
    with ThreadPoolExecutor(clients) as pool:
        replies = list(pool.map(lambda number: complete(port, top_k, number), numbers))
    return replies, sum(reply[1] for reply in replies) / (time.perf_counter() - start)


def measure_together(port: int, pid: int, bench: list[str]) -> bool:
    alone, lone_rate = ask_all(port, 1, TOP_KS[0], 0)
    with watching(port, pid) as (_, memory):
        same = ask_all(port, TOGETHER, TOP_KS[0], 0)[0] == alone
    print(f"most resident MiB: {max(memory):.0f}; replies the same as alone: {same}")
    written, read = (statistics.mean(reply[i] for reply in alone) for i in (1, 2))
    print(f"a request has {read:.0f} tokens of prompt and {written:.0f} of reply, on average")
    rates, prompt_rates = {top_k: [] for top_k in TOP_KS}, []
    for turn in range(1, ROUNDS + 1):
        prompt_rates.append(json.loads(subprocess.check_output(bench))["prompt_tps"])
        for i, top_k in enumerate(TOP_KS):
            rates[top_k].append(ask_all(port, TOGETHER, top_k, turn + i * ROUNDS)[1])
    prompt_rate = statistics.median(prompt_rates)
    print(f"{'prompt rate of mochi bench':28} {prompt_rate:6.0f} tokens a second")
    medians = {f"{TOGETHER} clients, top_k {k}": statistics.median(rates[k]) for k in TOP_KS}
    for name, rate in ({f"1 client, top_k {TOP_KS[0]}": lone_rate} | medians).items():
        print(f"{name:28} {rate:6.0f} {rate / prompt_rate:4.0%}")
    return same and min(medians.values()) >= WANTED_SHARE * prompt_rate


def measure(port: int, pid: int) -> bool:
    with watching(port, pid) as (delays, memory):
        start = time.perf_counter()
        with ThreadPoolExecutor(CLIENTS) as pool:
            counts = Counter(pool.map(send, [port] * REQUESTS, range(REQUESTS)))
        print(f"{dict(counts)} in {time.perf_counter() - start:.1f} s")
    fifths = [max(memory[i * len(memory) // 5 : (i + 1) * len(memory) // 5]) for i in range(5)]
    print("most resident MiB in each fifth of the run:", *(f"{size:.1f}" for size in fifths))
    return not counts["broken"] and max(delays) <= HEALTH_LIMIT_MS and fifths[4] < 1.1 * fifths[1]


def main() -> int:
    together = sys.argv[1] == "--together"
    mochi, *flags = sys.argv[1 + together :]
    bench = [mochi, "bench", *flags, "--json", "--max-tokens=1", "--repeats=1"]
    command = [mochi, "serve", *flags, "--host=127.0.0.1", "--port=0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            port = int(server.stderr.readline().rpartition(":")[2])
            passed = (
                measure_together(port, server.pid, bench) if together else measure(port, server.pid)
            )
        finally:
            server.terminate()
        print(server.stderr.read(), end="")
    return 0 if passed and server.returncode == 0 else 1


if __name__ == "__main__":
    sys.exit(main())
