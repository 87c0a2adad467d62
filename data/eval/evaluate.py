#!/usr/bin/env python3
"""Runs models through mochi and prints a table of their results."""

import argparse
import os
import sys
from pathlib import Path

import questions
import sheets
from measures import PARTS, Evaluation, share
from program import SETS, EvalError, Mochi
from sheets import Item, Labels

HERE = Path(__file__).resolve().parent


def score(result: str | list[Item], labels: Labels) -> str:
    if isinstance(result, str):
        return result
    if missing := sum(item.key not in labels[item.sheet] for item in result):
        return f"{missing} of {len(result)} unlabelled"
    return share([labels[item.sheet][item.key] == item.wanted for item in result])


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("rows", type=Path, help="lines of a label, a tab and a message; `oos` is out of scope")
    add(
        "--model", action="append", help="what mochi's --model takes, and any options; one a column"
    )
    add("--parts", nargs="+", choices=PARTS, default=PARTS, help="the measures to take")
    add("--mochi", type=Path, default=HERE.parents[1] / "mochi", help="the program")
    add("--jobs", type=int, default=os.cpu_count() or 1, help="replies to generate at once")
    add("--sets", type=Path, default=SETS, metavar="DIR", help="the model-written messages")
    add("--keep", type=Path, metavar="DIR", help="keep the replies here, and reuse those there")
    add("--labels", type=Path, default=HERE / "labels", metavar="DIR", help="the kept labels")
    add("--sheets", type=Path, metavar="DIR", help="write the unlabelled items here")
    add("--add-labels", type=Path, metavar="DIR", help="first keep the *.labels files from here")
    add("--record", type=Path, metavar="FILE", help="write the last model's replies here")
    arguments = parser.parse_args()
    if arguments.jobs < 1:
        parser.error("--jobs must be at least 1")
    return arguments


def main(arguments: argparse.Namespace) -> None:
    rows, models = questions.read_rows(arguments.rows), arguments.model or ["builtin"]
    if arguments.add_labels:
        sheets.add_labels(arguments.add_labels, arguments.labels)
    labels = sheets.read_labels(arguments.labels)
    table = {"measure": models, "---": ["---"] * len(models)}
    items: list[Item] = []
    for model in models:
        mochi = Mochi(arguments.mochi, model, arguments.jobs, arguments.keep)
        evaluation = Evaluation(mochi, rows, arguments.sets)
        for part in arguments.parts:
            for measure, result in getattr(evaluation, part)():
                table.setdefault(measure, []).append(score(result, labels))
                items += [] if isinstance(result, str) else result
    if arguments.sheets:
        sheets.write_sheets((i for i in items if i.key not in labels[i.sheet]), arguments.sheets)
    if arguments.record:
        arguments.record.write_text("".join(evaluation.record), "utf-8")
    for measure, results in table.items():
        print(f"| {' | '.join([measure, *results])} |")


if __name__ == "__main__":
    try:
        main(parse_arguments())
    except (EvalError, OSError, UnicodeError) as error:
        sys.exit(f"evaluate: {error}")
