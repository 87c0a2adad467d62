"""What the evaluation asks."""

from dataclasses import dataclass, replace
from itertools import product
from pathlib import Path
from random import Random
from typing import Any

from program import EvalError, Request

PERSONAS = ("vanilla", "apple", "cocoa", "berry", "lemon")
# The personas in sets/personas, with the label of each one's style.
STYLES = {
    "bean": "cowboy",
    "moss": "detective",
    "pico": "commentator",
    "tofu": "surfer",
    "nib": "wizard",
}
STYLE_MESSAGES = 100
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


@dataclass(frozen=True)
class Row:
    number: int
    label: str
    message: str


def read_table(path: Path, width: int) -> list[list[str]]:
    table = [line.split("\t") for line in path.read_text("utf-8-sig").splitlines()]
    for number, cells in enumerate(table, 1):
        if len(cells) != width or not cells[-1].strip():
            raise EvalError(f"{path}:{number}: expected {width} cells, with tabs between them")
    if not table:
        raise EvalError(f"{path}: no rows")
    return table


def read_rows(path: Path) -> list[Row]:
    return [Row(number, *cells) for number, cells in enumerate(read_table(path, 2), 1)]


def read_messages(path: Path) -> list[Row]:
    return [Row(number, "", cells[0]) for number, cells in enumerate(read_table(path, 1), 1)]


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


def style_requests(short: list[Row], long: list[Row]) -> list[Request]:
    """Half small talk and half longer messages, in each unseen style by turns."""
    rng, names = Random(0), list(STYLES)
    rows = [
        r for part in (short, long) for r in rng.sample(part, min(STYLE_MESSAGES // 2, len(part)))
    ]
    return [Request(row.message, names[n % len(names)], n) for n, row in enumerate(rows)]
