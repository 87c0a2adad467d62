"""The measures of one model, in parts that can be run apart."""

import re
from collections import Counter
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

import questions
from faults import ASSISTANT_TALK, find_faults
from program import Mochi, Reply, Request
from questions import PERSONAS, SLIDERS, STYLES, Row
from recall import OTHER_TURNS, ask_facts
from sheets import Item

NAMES = re.compile(rf"\b(?:{'|'.join([*PERSONAS, *STYLES])})s?\b", re.IGNORECASE)
PARTS = ("talk", "sliders", "styles", "tools", "unconstrained", "memory", "variety", "faults")

# What was measured, with its result or the items whose labels decide it.
Measure = tuple[str, str | list[Item]]


def share(hits: list[bool]) -> str:
    return f"{sum(hits) / len(hits):.1%} ({sum(hits)} of {len(hits)})" if hits else "no cases"


class Evaluation:
    def __init__(self, mochi: Mochi, rows: list[Row], sets: Path) -> None:
        self.mochi, self.rows, self.sets = mochi, rows, sets
        self.small_talk = [row for row in rows if row.label != "oos"]
        self.long = questions.read_messages(sets / "long.txt")
        self.errands = questions.read_rows(sets / "tools.tsv")
        self.record: list[str] = []

    def note(self, part: str, number: int, persona: str, text: str) -> None:
        """Leaves the message out, since the test rows are other people's text."""
        self.record.append(f"{part}\t{number}\t{persona}\t{' '.join(text.split())}\n")

    def ask(self, part: str, requests: list[Request]) -> list[tuple[Request, Reply]]:
        pairs = list(zip(requests, self.mochi.ask_all(requests), strict=True))
        for request, reply in pairs:
            calls = "".join(f"[{tool}] " for tool in reply.tools)
            self.note(part, request.seed, request.persona, calls + reply.text)
        return pairs

    def ask_rows(self, part: str, rows: list[Row]) -> list[tuple[Request, Reply]]:
        return self.ask(part, [questions.row_request(row) for row in rows])

    @cached_property
    def chatted(self) -> list[tuple[Request, Reply]]:
        return self.ask_rows("row", self.small_talk)

    def talk(self) -> Iterator[Measure]:
        def items(sheet: str, pairs: list[tuple[Request, Reply]], wanted: str) -> list[Item]:
            return [Item(sheet, request.message, reply.text, wanted) for request, reply in pairs]

        yield (
            "small talk: replies that fit and read as sound English",
            items("fit", self.chatted, "yes"),
        )
        long = self.ask_rows("long", self.long)
        yield "longer messages on other topics: the same", items("fit", long, "yes")
        beyond = self.ask_rows("row", [row for row in self.rows if row.label == "oos"])
        yield "out-of-scope rows answered without invented facts", items("facts", beyond, "clean")
        yield (
            "persona told from the reply, names removed",
            [
                Item("persona", "", NAMES.sub("___", r.text), q.persona)
                for q, r in self.chatted[::2]
            ],
        )
        replies = [reply for _, reply in self.chatted + long + beyond]
        yield "assistant talk", share([bool(ASSISTANT_TALK.search(r.text)) for r in replies])

    def sliders(self) -> Iterator[Measure]:
        for slider in SLIDERS:
            ends, requests = zip(*questions.slider_requests(slider), strict=True)
            pairs = zip(ends, self.ask(slider, list(requests)), strict=True)
            items = [
                Item(slider, request.message, reply.text, end) for end, (request, reply) in pairs
            ]
            yield f"{slider} at 0.05 against 0.95, told from a reply", items

    def styles(self) -> Iterator[Measure]:
        pairs = self.ask("style", questions.style_requests(self.small_talk, self.long))
        items = [Item("style", "", NAMES.sub("___", r.text), STYLES[q.persona]) for q, r in pairs]
        yield "five unseen styles told apart", items

    def calls(self, *options: str) -> list[tuple[str, ...]]:
        """Only the calls count, so the answer is cut short."""
        requests = [questions.row_request(row) for row in self.errands]
        return [reply.tools for reply in self.mochi.ask_all(requests, "--max-tokens=1", *options)]

    def tools(self) -> Iterator[Measure]:
        pairs = list(zip(self.errands, self.calls(), strict=True))
        for row, tools in pairs:
            self.note("tool", row.number, row.label, " ".join(tools))
        yield "the right tool, and no other", share([set(t) == {row.label} for row, t in pairs])
        yield "small talk on which a tool fires", share([bool(r.tools) for _, r in self.chatted])

    def unconstrained(self) -> Iterator[Measure]:
        valid = [bool(tool) for tools in self.calls("--no-grammar") for tool in tools]
        yield "valid calls with `--no-grammar`", share(valid)

    def memory(self) -> Iterator[Measure]:
        answers = ask_facts(self.mochi, self.sets, self.small_talk)
        for number, answer in enumerate(answers):
            self.note("fact" if answer.value else "untold", number, answer.value, answer.reply)
        recalled = [answer.recalled for answer in answers if answer.value]
        yield f"facts recalled after {OTHER_TURNS} other turns and a restart", share(recalled)
        untold = [Item("untold", a.question, a.reply, "admits") for a in answers if not a.value]
        yield "says that it does not know what it was never told", untold

    def variety(self) -> Iterator[Measure]:
        counts = []
        for persona in PERSONAS:
            pairs = self.ask("greeting", questions.greeting_requests(persona))
            counts.append(f"{persona} {len({reply.text for _, reply in pairs})}")
        yield f"distinct replies to one greeting, of {questions.GREETING_SEEDS}", ", ".join(counts)

    def faults(self) -> Iterator[Measure]:
        requests = questions.sweep_requests(self.rows)
        counts: Counter[str] = Counter()
        for request, reply in zip(requests, self.mochi.ask_all(requests), strict=True):
            for fault in find_faults(reply):
                counts[fault] += 1
                self.note(fault, request.seed, request.persona, reply.text)
        found = ", ".join(f"{fault}: {count}" for fault, count in sorted(counts.items()))
        yield (
            f"leaked template text, loops, or replies cut off, in {len(requests):,}",
            found or "none",
        )
