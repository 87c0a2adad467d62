#!/usr/bin/env python3
"""Loads a `mochi serve` that it starts on loopback: load.py MOCHI [SERVE FLAGS...].

64 clients send 10,000 requests over four routes, and hang up early on every tenth.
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


def measure(port: int, pid: int) -> bool:
    done, results = multiprocessing.Event(), multiprocessing.Queue()
    multiprocessing.Process(target=watch, args=(port, pid, done, results), daemon=True).start()
    start = time.perf_counter()
    with ThreadPoolExecutor(CLIENTS) as pool:
        counts = Counter(pool.map(send, [port] * REQUESTS, range(REQUESTS)))
    print(f"{dict(counts)} in {time.perf_counter() - start:.1f} s")
    done.set()
    delays, memory = results.get(timeout=90)
    cuts = statistics.quantiles(delays, n=100, method="inclusive")
    print(
        f"/health, {len(delays)} calls: median {cuts[49]:.1f} ms, "
        f"99th percentile {cuts[98]:.1f} ms, most {max(delays):.1f} ms"
    )
    fifths = [max(memory[i * len(memory) // 5 : (i + 1) * len(memory) // 5]) for i in range(5)]
    print("most resident MiB in each fifth of the run:", *(f"{size:.1f}" for size in fifths))
    return not counts["broken"] and max(delays) <= HEALTH_LIMIT_MS and fifths[4] < 1.1 * fifths[1]


def main() -> int:
    command = [sys.argv[1], "serve", *sys.argv[2:], "--host=127.0.0.1", "--port=0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            passed = measure(int(server.stderr.readline().rpartition(":")[2]), server.pid)
        finally:
            server.terminate()
        print(server.stderr.read(), end="")
    return 0 if passed and server.returncode == 0 else 1


if __name__ == "__main__":
    sys.exit(main())
