"""Reads the plain answers and talks; data/corpus/README.md gives the format."""

from dataclasses import dataclass, field
from pathlib import Path

import corpus
import phrasebooks
from corpus import ASIDES, DATA, SLOT, Corpus, CorpusError, read_file
from phrasebooks import split_reply
from talks import Exchange


@dataclass
class Plain:
    # By situation.
    answers: dict[str, list[str]] = field(default_factory=dict)
    talks: list[list[Exchange]] = field(default_factory=list)


def read_answers(path: Path, source: Corpus, answers: dict[str, list[str]]) -> None:
    opened: list[str] = []

    def take(line: str) -> None:
        if line.startswith("== ") and line[3:] in source.named:
            opened.append(line[3:])
        elif line.startswith("< ") and opened:
            split_reply(line[2:])
            if extra := set(SLOT.findall(line)) - source.named[opened[-1]].slots():
                raise CorpusError(f"nothing fills {sorted(extra)} in {opened[-1]}")
            answers.setdefault(opened[-1], []).append(line[2:])
        else:
            raise CorpusError(f"neither a situation nor an answer: {line}")

    read_file(path, take)


def read_talks(path: Path) -> list[list[Exchange]]:
    talks: list[list[Exchange]] = []

    def take(line: str) -> None:
        waiting = bool(talks and talks[-1] and not talks[-1][-1].reply)
        if waiting and line.startswith("< "):
            split_reply(line[2:])
            if set(SLOT.findall(line)) - {"self"}:
                raise CorpusError("the only slot in a talk is {self}")
            talks[-1][-1].reply = line[2:]
        elif not waiting and line == "==":
            talks.append([])
        elif not waiting and talks and line.startswith("> "):
            talks[-1].append(Exchange(line[2:]))
        else:
            raise CorpusError(f"a talk is `==`, then `>` and `<` in turn: {line}")

    read_file(path, take)
    return [talk for talk in talks if talk and talk[-1].reply]


def load(source: Corpus, folder: Path = DATA / "corpus" / "plain") -> Plain:
    plain = Plain()
    for path in sorted(folder.glob("answers*.txt")):
        read_answers(path, source, plain.answers)
    for path in sorted(folder.glob("talks*.txt")):
        plain.talks += read_talks(path)
    if missing := {s.like or s.name for s in source.named.values()} - {ASIDES, *plain.answers}:
        raise CorpusError(f"no plain answer for {sorted(missing)}")
    return plain


if __name__ == "__main__":
    everything, books = load(corpus.load()), phrasebooks.load()
    answers = sum(map(len, everything.answers.values()))
    guests = sum(bool(book.styles) for book in books.values())
    print(f"{answers} answers, {sum(map(len, everything.talks))} exchanges, {guests} guests")
