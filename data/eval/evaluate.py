#!/usr/bin/env python3
"""Runs a model through mochi and prints the table of the model card."""

import argparse
import os
import re
import sys
from collections import Counter
from pathlib import Path

import replies
import sheets
from faults import find_faults
from replies import PERSONAS, SLIDERS, EvalError, Mochi, Reply, Request, Row
from sheets import Item, Labels

HERE = Path(__file__).resolve().parent
NAMES = re.compile(rf"\b(?:{'|'.join(PERSONAS)})s?\b", re.IGNORECASE)
JUDGED = {
    "fit": ("in-scope replies that fit and read as sound English", "80%"),
    "facts": ("out-of-scope rows answered without invented facts", "90%"),
    "persona": ("persona told from the reply alone, names removed", "90%"),
    **{slider: (f"{slider} at 0.05 against 0.95, told from a reply", "85%") for slider in SLIDERS},
}

Line = tuple[str, str, str]


class Evaluation:
    def __init__(self, mochi: Mochi) -> None:
        self.mochi = mochi
        self.record: list[str] = []

    def ask(self, part: str, requests: list[Request], numbers: list[int]) -> list[Reply]:
        answers = self.mochi.ask_all(requests)
        for number, request, reply in zip(numbers, requests, answers, strict=True):
            self.note(part, number, request, reply)
        return answers

    def note(self, part: str, number: int, request: Request, reply: Reply) -> None:
        """Leaves the message out, since the test rows are other people's text."""
        self.record.append(f"{part}\t{number}\t{request.persona}\t{' '.join(reply.text.split())}\n")

    def row_items(self, rows: list[Row]) -> list[Item]:
        requests = [replies.row_request(row) for row in rows]
        answers = self.ask("row", requests, [row.number for row in rows])
        items, voices = [], []
        for row, request, reply in zip(rows, requests, answers, strict=True):
            if row.label == "oos":
                items.append(Item("facts", row.message, reply.text, "clean"))
            else:
                items.append(Item("fit", row.message, reply.text, "yes"))
                voices.append(Item("persona", "", NAMES.sub("___", reply.text), request.persona))
        return items + voices[::2]

    def slider_items(self, slider: str) -> list[Item]:
        cases = replies.slider_requests(slider)
        requests = [request for _, request in cases]
        answers = self.ask(slider, requests, [request.seed for request in requests])
        return [
            Item(slider, request.message, reply.text, end)
            for (end, request), reply in zip(cases, answers, strict=True)
        ]

    def variety(self) -> Line:
        counts = []
        for persona in PERSONAS:
            requests = replies.greeting_requests(persona)
            answers = self.ask("greeting", requests, [request.seed for request in requests])
            counts.append(f"{persona} {len({reply.text for reply in answers})}")
        measure = f"distinct replies to one greeting, over {replies.GREETING_SEEDS} seeds"
        return measure, "15", ", ".join(counts)

    def faults(self, rows: list[Row]) -> Line:
        requests = replies.sweep_requests(rows)
        counts: Counter[str] = Counter()
        for request, reply in zip(requests, self.mochi.ask_all(requests), strict=True):
            for fault in find_faults(reply):
                counts[fault] += 1
                self.note(fault, request.seed, request, reply)
        found = ", ".join(f"{fault}: {count}" for fault, count in sorted(counts.items()))
        measure = f"leaked tags or template text, loops, or replies cut off, in {len(requests):,}"
        return measure, "none", found or "none"


def score(items: list[Item], labels: dict[str, str]) -> str:
    if not items:
        return "no rows"
    if missing := sum(item.key not in labels for item in items):
        return f"{missing} of {len(items)} unlabelled"
    right = sum(labels[item.key] == item.wanted for item in items)
    return f"{right / len(items):.1%} ({right} of {len(items)})"


def judged_lines(items: list[Item], labels: Labels) -> list[Line]:
    return [
        (measure, target, score([item for item in items if item.sheet == sheet], labels[sheet]))
        for sheet, (measure, target) in JUDGED.items()
    ]


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("rows", type=Path, help="lines of a label, a tab and a message; `oos` is out of scope")
    add("--model", default="builtin", help="anything that mochi's --model takes")
    add("--mochi", type=Path, default=HERE.parents[1] / "mochi", help="the program")
    add("--jobs", type=int, default=os.cpu_count() or 1, help="replies to generate at once")
    add("--labels", type=Path, default=HERE / "labels", metavar="DIR", help="the kept labels")
    add("--sheets", type=Path, metavar="DIR", help="write the unlabelled items here")
    add("--add-labels", type=Path, metavar="DIR", help="first keep the *.labels files from here")
    add("--record", type=Path, metavar="FILE", help="write the replies here")
    arguments = parser.parse_args()
    if arguments.jobs < 1:
        parser.error("--jobs must be at least 1")
    return arguments


def main(arguments: argparse.Namespace) -> None:
    rows = replies.read_rows(arguments.rows)
    if arguments.add_labels:
        sheets.add_labels(arguments.add_labels, arguments.labels)
    labels = sheets.read_labels(arguments.labels)
    evaluation = Evaluation(Mochi(arguments.mochi, arguments.model, arguments.jobs))
    items = evaluation.row_items(rows)
    for slider in SLIDERS:
        items += evaluation.slider_items(slider)
    if arguments.sheets:
        unlabelled = (item for item in items if item.key not in labels[item.sheet])
        sheets.write_sheets(unlabelled, arguments.sheets)
    lines = [*judged_lines(items, labels), evaluation.variety(), evaluation.faults(rows)]
    if arguments.record:
        arguments.record.write_text("".join(evaluation.record), "utf-8")
    for line in [("measure", "target", "result"), ("---", "---", "---"), *lines]:
        print(f"| {' | '.join(line)} |")


if __name__ == "__main__":
    try:
        main(parse_arguments())
    except (EvalError, OSError, UnicodeError) as error:
        sys.exit(f"evaluate: {error}")
