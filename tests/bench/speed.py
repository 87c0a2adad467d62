#!/usr/bin/env python3
"""Times mochi and other programs' llama-bench in turn, and prints medians and ratios. For Linux."""

import argparse
import json
import os
import re
import shlex
import subprocess
import sys
import time
from pathlib import Path
from statistics import median

PROMPT, GENERATED, DEPTH, FIRST_PROMPT = 256, 64, 2048, 16
OTHERS_LIMIT = 0.15  # of a core; a run is made again if other programs used more


class Run:
    """A finished command: its output, the seconds until `sign` was in that, and its peak MB."""

    def __init__(self, command, sign=b""):
        command = [str(word) for word in command]
        start, busy = time.monotonic(), busy_seconds()
        with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as child:
            output, self.seconds = b"", None
            while piece := os.read(child.stdout.fileno(), 1 << 16):
                output += piece
                if self.seconds is None and sign in output:
                    self.seconds = time.monotonic() - start
            _, child.returncode, usage = os.wait4(child.pid, 0)
        if child.returncode or self.seconds is None:
            sys.exit(f"this failed: {shlex.join(command)}")
        others = busy_seconds() - busy - usage.ru_utime - usage.ru_stime
        self.others = others / (time.monotonic() - start)
        self.text, self.megabytes = output.decode(errors="replace"), usage.ru_maxrss * 1024 / 1e6


def busy_seconds():
    user, nice, system = Path("/proc/stat").read_text().split()[1:4]
    return (int(user) + int(nice) + int(system)) / os.sysconf("SC_CLK_TCK")


class Mochi:
    name = "mochi"

    def __init__(self, path, threads):
        self.path, self.threads = path, threads

    def bench(self, model, prompt, depth):
        command = [self.path, "bench", "--json", "--model", model, "--threads", self.threads]
        sizes = ["--prompt-tokens", prompt, "--depth", depth, "--max-tokens", GENERATED]
        run = Run([*command, *sizes, "--repeats", 1, "--context", DEPTH + GENERATED])
        rates = json.loads(run.text)
        return run, [rates["prompt_tps"]] * bool(prompt) + [rates["generate_tps"]]

    def start(self, model):
        command = [self.path, "say", "--raw", "--model", model, "--threads", self.threads]
        return Run([*command, "--max-tokens", 1, " the" * FIRST_PROMPT])


class Peer:
    def __init__(self, command, threads):
        words = shlex.split(command)
        self.name = shlex.join([Path(words[0]).name, *words[1:]])
        self.command = [*words, "-t", threads, "-r", 1, "-o", "json"]
        usage = subprocess.run([words[0], "--help"], capture_output=True, text=True).stdout
        self.has_depth = "--n-depth" in usage  # ik_llama.cpp spells two options otherwise

    def bench(self, model, prompt, depth):
        sizes = ["-p", prompt, "-n", GENERATED]
        if depth and self.has_depth:
            sizes += ["-d", depth]
        elif depth:
            sizes = ["-p", 0, "-n", 0, "-gp", f"{depth},{GENERATED}"]
        run = Run([*self.command, "-m", model, *sizes])
        return run, [float(rate) for rate in re.findall(r'"avg_ts": ([\d.]+)', run.text)]

    def start(self, model):
        cold = ["--no-warmup"] if self.has_depth else ["-w", 0]
        return Run([*self.command, "-m", model, "-p", FIRST_PROMPT, "-n", 0, *cold], b"avg_ts")


# Each measure gives its run, and its figures by name.


def speed(program, model):
    run, (prompt, generation) = program.bench(model, PROMPT, 0)
    return run, {"prompt, t/s": prompt, "generation, t/s": generation, "memory, MB": run.megabytes}


def depth(program, model):
    run, (generation,) = program.bench(model, 0, DEPTH)
    return run, {f"generation after {DEPTH}, t/s": generation}


def start(program, model):
    run = program.start(model)
    return run, {"first token, ms": run.seconds * 1000}


def print_row(*cells):
    print("|", " | ".join(cells), "|", flush=True)


def compare(measure, programs, model, arguments, others_limit=OTHERS_LIMIT):
    """The first program is ours. Returns its medians."""
    figures, disturbed = {}, 0
    for _ in range(arguments.rounds):
        for program in programs:
            for _ in range(1 + arguments.retries):
                run, taken = measure(program, model)
                if run.others <= others_limit:
                    break
            disturbed += run.others > others_limit
            for name, value in taken.items():
                figures.setdefault(name, {}).setdefault(program, []).append(value)
    for name, values in figures.items():
        ours, *theirs = map(median, values.values())
        ratios = [ours / other if name.endswith("t/s") else other / ours for other in theirs]
        cells = [f"{median(v):.1f} ({min(v):.0f}-{max(v):.0f})" for v in values.values()]
        note = f" ({disturbed} disturbed)" if disturbed else ""
        print_row(model.stem, name, *cells, f"{min(ratios):.2f}{note}" if ratios else "")
    return {name: median(values[programs[0]]) for name, values in figures.items()}


def read_rate(model, arguments):
    return float(Run([arguments.benchmark, "memory", model, arguments.threads]).text)


def print_head(*names):
    print()
    print_row("model", "median (range)", *names, "times better than the best other")
    print_row(*["---"] * (len(names) + 3))


def with_a_core_taken(arguments):
    programs = [Mochi(arguments.mochi, threads) for threads in (arguments.threads, 1)]
    print_head(f"{arguments.threads} threads, a core taken", "one thread")
    with subprocess.Popen(["sh", "-c", "while :; do :; done"], start_new_session=True) as hog:
        try:
            for model in arguments.models:
                compare(speed, programs, model, arguments, 1 + OTHERS_LIMIT)
        finally:
            hog.kill()


def main():
    measures = {measure.__name__: measure for measure in (speed, depth, start)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="+", type=Path, help="GGUF files")
    parser.add_argument("--mochi", default="./mochi")
    parser.add_argument("--benchmark", default="tests/engine/benchmark")
    parser.add_argument("--peers", nargs="*", default=[], help="each a llama-bench, with its flags")
    parser.add_argument("--threads", type=int, default=len(os.sched_getaffinity(0)))
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--retries", type=int, default=2, help="of a run that was disturbed")
    parser.add_argument("--only", nargs="+", choices=[*measures, "busy"])
    arguments = parser.parse_args()
    wanted = arguments.only or [*measures, "busy"]
    programs = [Mochi(arguments.mochi, arguments.threads)]
    programs += [Peer(command, arguments.threads) for command in arguments.peers]

    limits = []
    if chosen := [measures[name] for name in wanted if name in measures]:
        print_head(*(program.name for program in programs))
    for model in arguments.models if chosen else []:
        before = read_rate(model, arguments)  # which also brings the file into the page cache
        for measure in chosen:
            medians = compare(measure, programs, model, arguments)
            if measure is speed:
                bandwidth = max(before, read_rate(model, arguments))
                limit = bandwidth * 1e9 / model.stat().st_size
                limits.append(
                    f"{model.stem}: memory gives {bandwidth:.1f} GB/s, or {limit:.1f} t/s; "
                    f"mochi reaches {medians['generation, t/s'] / limit:.0%}"
                )
    print("", *limits, sep="\n")
    if "busy" in wanted:
        with_a_core_taken(arguments)


if __name__ == "__main__":
    main()
