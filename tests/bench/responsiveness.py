#!/usr/bin/env python3
"""Times what a user waits for: starting, typing, scrolling, and the shell commands. Linux only."""

import argparse
import fcntl
import os
import pty
import select
import sqlite3
import statistics
import struct
import subprocess
import tempfile
import termios
import time
from pathlib import Path

MOCHI = str(Path(__file__).resolve().parents[2] / "mochi")
SMALL, LARGE = 100, 100_000


def make_home(root, name, messages):
    """The environment of a user whose pet has that many messages stored."""
    home = root / name
    env = os.environ | {"TERM": "xterm-256color", "LC_ALL": "C.UTF-8"}
    env |= {"XDG_DATA_HOME": str(home), "XDG_CONFIG_HOME": str(home)}
    subprocess.run([MOCHI, "new", "Pip"], env=env, check=True, stdout=subprocess.DEVNULL)
    db = sqlite3.connect(home / "mochi" / "mochi.db")
    with db:
        db.execute("UPDATE pets SET seen = born")
        for i in range(1, messages // 2 + 1):
            db.execute("INSERT INTO turns VALUES (?, 1, 0, 'talk', ?, 0)", (i, f"message {i}"))
            db.execute(
                "INSERT INTO replies VALUES (?1, ?1, 0, ?2, 'stop', 'builtin', 'berry', '{}')",
                (i, f"Reply {i} goes on long enough to wrap in a narrow window, darling! " * 2),
            )
    db.close()
    return env


class Screen:
    """mochi on a pseudo-terminal."""

    def __init__(self, env, *arguments):
        self.fd, side = pty.openpty()
        self.resize(80, 24)
        started = time.perf_counter()
        command = ["setsid", "--ctty", MOCHI, *arguments]
        self.process = subprocess.Popen(command, stdin=side, stdout=side, stderr=side, env=env)
        os.close(side)
        self.wait_for(b"help")
        self.first_frame = time.perf_counter() - started

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.terminate()
        self.drain(0.05)
        self.process.wait()
        os.close(self.fd)

    def resize(self, columns, rows):
        fcntl.ioctl(self.fd, termios.TIOCSWINSZ, struct.pack("4H", rows, columns, 0, 0))

    def wait_for(self, marker):
        seen = b""
        while marker not in seen:
            if not select.select([self.fd], [], [], 60)[0]:
                raise TimeoutError(marker)
            seen += os.read(self.fd, 1 << 16)

    def drain(self, seconds):
        seen, end = b"", time.monotonic() + seconds
        while select.select([self.fd], [], [], max(end - time.monotonic(), 0))[0]:
            try:
                seen += os.read(self.fd, 1 << 16)
            except OSError:
                break
        return seen

    def time_keys(self, keys):
        """Until a character typed after them shows, which proves that they were handled."""
        started = time.perf_counter()
        os.write(self.fd, keys + "¤".encode())
        self.wait_for("¤".encode())
        seconds = time.perf_counter() - started
        os.write(self.fd, b"\x7f")
        self.drain(0.02)
        return seconds

    def time_resize(self, step):
        started = time.perf_counter()
        self.resize(80 + step, 24)
        self.wait_for(b"help")
        seconds = time.perf_counter() - started
        self.drain(0.02)
        return seconds

    def cpu_seconds(self):
        tasks = Path(f"/proc/{self.process.pid}/task").glob("*/schedstat")
        return sum(int(task.read_text().split()[0]) for task in tasks) / 1e9


def first_frame(env):
    with Screen(env) as screen:
        return screen.first_frame


def command(env, *arguments):
    started = time.perf_counter()
    subprocess.run([MOCHI, *arguments], env=env, check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - started


def compare(runs, cases):
    """Alternates the cases, so that noise falls on all alike, and prints their medians."""
    times = {name: [] for name in cases}
    for run in range(runs):
        for name, case in cases.items():
            times[name].append(case(run))
    medians = {name: statistics.median(values) for name, values in times.items()}
    base = next(iter(medians.values()))
    for name, seconds in medians.items():
        print(f"{name:44} {seconds * 1000:7.1f} ms  {seconds / base:5.2f}x")
    print()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="HuggingFaceTB/SmolLM2-135M-Instruct")
    model = parser.parse_args().model
    with tempfile.TemporaryDirectory() as folder:
        empty, small, large = (make_home(Path(folder), str(n), n) for n in (0, SMALL, LARGE))
        compare(
            21,
            {
                "first frame, empty pet": lambda _: first_frame(empty),
                f"first frame, {LARGE:,} messages": lambda _: first_frame(large),
            },
        )
        compare(
            41,
            {
                "mochi --version": lambda _: command(large, "--version"),
                f"mochi status, {LARGE:,} messages": lambda _: command(large, "status"),
                "mochi say hi": lambda _: command(empty, "say", "hi"),
            },
        )
        with Screen(small) as few, Screen(large) as many:
            screens = {SMALL: few, LARGE: many}.items()
            page_up = b"\033[5~"
            compare(
                15, {f"page up, {n:,}": lambda _, s=s: s.time_keys(page_up) for n, s in screens}
            )
            compare(15, {f"resize, {n:,}": lambda i, s=s: s.time_resize(i + 1) for n, s in screens})
            before = many.cpu_seconds()
            many.drain(12)
            print(f"CPU when idle: {(many.cpu_seconds() - before) / 12:.3%}")
        with Screen(empty, "--model", model) as screen:
            queued = 60
            os.write(screen.fd, b"tell me a long story about the sea\r" * queued)
            screen.drain(2)
            before, started = screen.cpu_seconds(), time.monotonic()
            echoes = sorted(screen.time_keys(b"") for _ in range(400))
            load = (screen.cpu_seconds() - before) / (time.monotonic() - started)
        print(
            f"key to echo while the model keeps {load:.1f} cores busy: "
            f"median {echoes[200] * 1000:.1f} ms, 99th percentile {echoes[395] * 1000:.1f} ms"
        )


if __name__ == "__main__":
    main()
