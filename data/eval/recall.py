"""Tells a pet some facts, talks of other things, restarts the program and asks for them."""

import json
from dataclasses import dataclass
from pathlib import Path
from random import Random

from program import EvalError, Mochi
from questions import PERSONAS, Row, read_table

OTHER_TURNS = 50


@dataclass(frozen=True)
class Answer:
    question: str
    reply: str
    # Empty if the fact was never told.
    value: str

    @property
    def recalled(self) -> bool:
        return self.value.casefold() in self.reply.casefold()


def visit_twice(mochi: Mochi, number: int, first: list[str], second: list[str]) -> list[str]:
    """The replies of a new pet to its second visit."""
    with mochi.home() as run:
        run("new", "Pip", "--persona", PERSONAS[number % len(PERSONAS)])
        for lines in (first, second):
            run("--plain", "--pet=Pip", f"--seed={1000 * number}", *mochi.options, lines=lines)
        turns = json.loads(run("export", "--pet=Pip"))["turns"][-len(second) :]
    if [turn["message"] for turn in turns] != second:
        raise EvalError("the pet's history does not end with the questions")
    return [turn["replies"][turn["chosen"]]["text"] for turn in turns]


def ask_facts(mochi: Mochi, sets: Path, small_talk: list[Row]) -> list[Answer]:
    facts, untold = read_table(sets / "facts.tsv", 4), read_table(sets / "untold.tsv", 2)

    def meet(person: str) -> list[Answer]:
        rng, own = Random(person), [cells for cells in facts if cells[0] == person]
        first = [telling for _, _, telling, _ in own]
        first += [row.message for row in rng.choices(small_talk, k=OTHER_TURNS)]
        asked = [(question, value) for _, value, _, question in own]
        asked += [(question, "") for who, question in untold if who == person]
        rng.shuffle(asked)
        visits = first, [question.strip() for question, _ in asked]
        replies = mochi.once(visits, lambda: visit_twice(mochi, int(person), *visits))
        return [Answer(q, reply, value) for (q, value), reply in zip(asked, replies, strict=True)]

    people = list(dict.fromkeys(cells[0] for cells in facts))
    return [answer for answers in mochi.each(meet, people) for answer in answers]
