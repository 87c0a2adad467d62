"""Blind sheets for the judged measures, and the labels that come back."""

import hashlib
import json
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from program import EvalError
from questions import EXTREMES, PERSONAS, SLIDERS, STYLES

ANSWERS = {
    "fit": ("yes", "no"),
    "facts": ("clean", "invented"),
    "untold": ("admits", "other"),
    "persona": PERSONAS,
    "style": tuple(STYLES.values()),
    **dict.fromkeys(SLIDERS, tuple(EXTREMES)),
}

# By sheet, then by key.
Labels = dict[str, dict[str, str]]


@dataclass(frozen=True)
class Item:
    sheet: str
    message: str
    reply: str
    # The label that counts as a success. No sheet shows it.
    wanted: str

    @property
    def key(self) -> str:
        """Depends only on what the labeller sees, so a label serves every model."""
        shown = json.dumps([self.sheet, self.message, self.reply])
        return hashlib.sha256(shown.encode()).hexdigest()[:10]


def read_labels(folder: Path) -> Labels:
    labels: Labels = {sheet: {} for sheet in ANSWERS}
    for sheet, answers in ANSWERS.items():
        path = folder / f"{sheet}.labels"
        lines = path.read_text("utf-8-sig").splitlines() if path.exists() else []
        for number, line in enumerate(lines, 1):
            match line.split():
                case []:
                    pass
                case [key, label] if label in answers:
                    labels[sheet][key] = label
                case _:
                    raise EvalError(f"{path}:{number}: expected a key, then {' or '.join(answers)}")
    return labels


def add_labels(source: Path, kept: Path) -> None:
    new, labels = read_labels(source), read_labels(kept)
    if not any(new.values()):
        raise EvalError(f"{source}: no labels")
    kept.mkdir(parents=True, exist_ok=True)
    for sheet, old in labels.items():
        lines = [f"{key}\t{label}\n" for key, label in sorted((old | new[sheet]).items())]
        if lines:
            (kept / f"{sheet}.labels").write_text("".join(lines), "utf-8")


def write_sheets(items: Iterable[Item], folder: Path) -> None:
    """Sorting by key shuffles the items."""
    lines: dict[str, set[str]] = {sheet: set() for sheet in ANSWERS}
    for item in items:
        cells = (" ".join(cell.split()) for cell in (item.key, item.message, item.reply) if cell)
        lines[item.sheet].add("\t".join(cells) + "\n")
    folder.mkdir(parents=True, exist_ok=True)
    for sheet, unsorted in lines.items():
        (folder / f"{sheet}.tsv").write_text("".join(sorted(unsorted)), "utf-8")
