#!/usr/bin/env python3
"""Times what a user waits for: starting, typing, scrolling, and the shell commands. Linux only.

With --chat, it times the first word of each reply in a long chat instead. Flags that it does not
know are then passed on to mochi.
"""

import argparse
import contextlib
import fcntl
import os
import pty
import re
import select
import sqlite3
import statistics
import struct
import subprocess
import sys
import tempfile
import termios
import time
from pathlib import Path

MOCHI = str(Path(__file__).resolve().parents[2] / "mochi")
SMALL, LARGE = 100, 100_000
FRESH_CHATS, SLIDERS = 5, ("hunger", "happiness", "bond")
BEFORE_ENTER_SECONDS = 0.1
ESCAPES = re.compile(rb"\033(\[[0-9;?]*[ -/]*[@-~]|\(B|[78M])")
SMALL_TALK = [
    "how was your day so far?",
    "it is raining here again",
    "I had a long day at work",
    "what makes you so happy?",
    "tell me about your dream",
    "that sounds really lovely",
    "do you ever get lonely?",
]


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
            db.execute(
                "INSERT INTO turns VALUES (?, 1, 0, 'talk', ?, 0, NULL)", (i, f"message {i}")
            )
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
        self.opening = self.wait_for(b"help")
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

    def read(self):
        if not select.select([self.fd], [], [], 60)[0]:
            raise TimeoutError("the screen stands still")
        return os.read(self.fd, 1 << 16)

    def wait_for(self, marker):
        seen = b""
        while marker not in seen:
            seen += self.read()
        return seen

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

    def type_in(self, text, key_seconds):
        for key in text.encode():
            os.write(self.fd, bytes([key]))
            self.drain(key_seconds)
        self.drain(BEFORE_ENTER_SECONDS)

    def time_reply(self):
        """Presses Enter. Lists all the output so far, less its escapes, each time there is more."""
        started = time.perf_counter()
        os.write(self.fd, b"\r")
        seen, moments = b"", []
        # The footer offers to queue while a reply is under way, and to retry after it.
        while not re.search(rb"queue.*retry", seen, re.DOTALL):
            seen += self.read()
            moments.append((time.perf_counter() - started, seen))
        return [(seconds, ESCAPES.sub(b"", output)) for seconds, output in moments]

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


def first_word_seconds(env, moments):
    """When the first word of the stored reply showed, after the frame that echoed the message."""
    with contextlib.closing(sqlite3.connect(f"{env['XDG_DATA_HOME']}/mochi/mochi.db")) as db:
        (reply,) = db.execute("SELECT text FROM replies ORDER BY id DESC").fetchone()
    word = re.search(rb"\w+", reply.encode())[0]
    return next(seconds for seconds, text in moments if word in text.partition(b"sliders")[2])


def chat(env, turns, key_seconds, flags):
    """Each turn's wait for the first word, the speeds on the status line, and the CPU when idle."""
    waits, speeds = [], []
    with Screen(env, "--no-animation", "--seed=1", *flags) as screen:
        if b"context" not in screen.opening:
            screen.wait_for(b"context")
        for turn in range(turns):
            if turn % 3 == 2:
                slider = SLIDERS[turn // 3 % len(SLIDERS)]
                os.write(screen.fd, f"/{slider} {turn * 0.37 % 1:.2f}\r".encode())
            screen.type_in(SMALL_TALK[turn % len(SMALL_TALK)], key_seconds)
            waits.append(first_word_seconds(env, screen.time_reply()))
            os.write(screen.fd, b"\f")  # redraws the whole screen
            speeds += map(int, re.findall(rb"(\d+) tok/s", screen.wait_for(b"help")))
        if turns == 1:
            return waits, speeds, None
        screen.drain(2)
        before = screen.cpu_seconds()
        screen.drain(2)
        return waits, speeds, (screen.cpu_seconds() - before) / 2


def long_chat(root, turns, key_seconds, flags):
    homes = [make_home(root, str(i), 0) for i in range(FRESH_CHATS)]
    firsts = [chat(env, 1, key_seconds, flags)[0][0] for env in homes[1:]]
    waits, speeds, idle = chat(homes[0], turns, key_seconds, flags)
    first = statistics.median([*firsts, waits[0]])
    slow = statistics.quantiles(waits, n=20, method="inclusive")[-1]
    print("ms to the first word of each turn:", *(round(wait * 1000) for wait in waits))
    for name, seconds in (
        (f"turn 1, median of {FRESH_CHATS} chats", first),
        (f"{turns} turns, median", statistics.median(waits)),
        (f"{turns} turns, 95th percentile", slow),
        (f"{turns} turns, most", max(waits)),
    ):
        print(f"{name:44} {seconds * 1000:7.1f} ms  {seconds / first:5.2f}x")
    print(f"tokens a second: median {statistics.median(speeds):.0f}, least {min(speeds)}")
    print(f"CPU when idle: {idle:.3%}")
    return 0 if slow <= 2 * first else 1


def main():
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("--model", default="HuggingFaceTB/SmolLM2-135M-Instruct")
    parser.add_argument("--chat", type=int, metavar="TURNS", help="a slider moves every third turn")
    parser.add_argument("--key-seconds", type=float, default=0.015, help="between typed keys")
    arguments, flags = parser.parse_known_args()
    model = arguments.model
    if flags and not arguments.chat:
        parser.error(f"{flags[0]} needs --chat")
    if arguments.chat is not None and arguments.chat < 2:
        parser.error("--chat needs two turns or more")
    with tempfile.TemporaryDirectory() as folder:
        if arguments.chat:
            flags += ["--model", model]
            sys.exit(long_chat(Path(folder), arguments.chat, arguments.key_seconds, flags))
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
