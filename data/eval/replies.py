"""What the evaluation asks, and how it gets the replies from the mochi program."""

import json
import os
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, dataclass, replace
from itertools import product
from pathlib import Path
from random import Random
from typing import Any

PERSONAS = ("vanilla", "apple", "cocoa", "berry", "lemon")
SLIDERS = ("hunger", "happiness", "bond")
TIMES = ("morning", "afternoon", "evening", "night")
TONES = ("friendly", "playful", "excited", "sad", "tired", "grumpy")
EXTREMES = {"low": 0.05, "high": 0.95}
OPEN_QUESTIONS = (
    "how are you?",
    "How are you feeling today?",
    "what's up?",
    "What's on your mind?",
    "how has your day been?",
    "So, how are things in there?",
)
GREETING, GREETING_SEEDS = "hi", 20
SWEEP_SIZE = 2000


class EvalError(Exception):
    pass


@dataclass(frozen=True)
class Row:
    number: int
    label: str
    message: str


@dataclass(frozen=True)
class Request:
    """The fields after `message` are options of `mochi say`."""

    message: str
    persona: str
    seed: int
    time_of_day: str = "afternoon"
    tone: str = "friendly"
    hunger: float = 0.5
    happiness: float = 0.7
    bond: float = 0.5


@dataclass(frozen=True)
class Reply:
    text: str
    finish_reason: str


def read_rows(path: Path) -> list[Row]:
    rows = []
    for number, line in enumerate(path.read_text("utf-8-sig").splitlines(), 1):
        label, _, message = line.partition("\t")
        if not message.strip():
            raise EvalError(f"{path}:{number}: expected a label, a tab and a message")
        rows.append(Row(number, label, message))
    if not rows:
        raise EvalError(f"{path}: no rows")
    return rows


def row_request(row: Row) -> Request:
    n = row.number
    return Request(row.message, PERSONAS[n % len(PERSONAS)], n, TIMES[n % len(TIMES)])


def slider_requests(slider: str) -> list[tuple[str, Request]]:
    """Each request with the end of the slider that it is at."""
    requests = []
    for n, (question, persona, end) in enumerate(product(OPEN_QUESTIONS, PERSONAS, EXTREMES)):
        request = Request(question, persona, 1000 * SLIDERS.index(slider) + n)
        setting: dict[str, Any] = {slider: EXTREMES[end]}
        requests.append((end, replace(request, **setting)))
    return requests


def greeting_requests(persona: str) -> list[Request]:
    return [Request(GREETING, persona, seed) for seed in range(1, GREETING_SEEDS + 1)]


def sweep_requests(rows: list[Row]) -> list[Request]:
    """The rows over and over, in each persona by turns, with every other setting at random."""
    rng, requests = Random(0), []
    for n in range(SWEEP_SIZE):
        lap, index = divmod(n, len(rows))
        persona = PERSONAS[(lap + index) % len(PERSONAS)]
        time, tone = rng.choice(TIMES), rng.choice(TONES)
        sliders = [round(rng.random(), 2) for _ in SLIDERS]
        requests.append(Request(rows[index].message, persona, 10000 + n, time, tone, *sliders))
    return requests


@dataclass(frozen=True)
class Mochi:
    program: Path
    model: str
    jobs: int

    def ask(self, request: Request, environment: dict[str, str]) -> Reply:
        options = asdict(request)
        message = options.pop("message")
        command = [str(self.program.absolute()), "say", "--json", "--no-history"]
        for name, value in {"model": self.model, "threads": 1, **options}.items():
            command += [f"--{name.replace('_', '-')}", str(value)]
        result = subprocess.run(
            [*command, "--", message],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            env=environment,
        )
        if result.returncode:
            raise EvalError(f"{self.program} failed: {result.stderr.strip()}")
        reply = json.loads(result.stdout)
        return Reply(reply["text"], reply["finish_reason"])

    def ask_all(self, requests: list[Request]) -> list[Reply]:
        """Empty config and data folders keep the user's settings and pets out of it."""
        with tempfile.TemporaryDirectory() as home, ThreadPoolExecutor(self.jobs) as pool:
            environment = os.environ | {"XDG_CONFIG_HOME": home, "XDG_DATA_HOME": home}
            return list(pool.map(lambda request: self.ask(request, environment), requests))
