"""Plays the tools' part in a drawn conversation; docs/tools.md gives their calls and results."""

import json
from dataclasses import dataclass

from corpus import Corpus, Situation
from slots import Slots, fill
from states import Fact

FOUND_SHARE = 0.5
PLAIN_RESULTS = {"play": "played", "nap": "napped"}


def call_text(tool: str, arguments: dict[str, str]) -> str:
    return json.dumps({"tool": tool, "args": arguments}, ensure_ascii=False, separators=(",", ":"))


@dataclass
class Step:
    tool: str
    arguments: dict[str, str]
    # The arguments that start with words of the message.
    copied: list[str]
    result: str

    @property
    def failed(self) -> bool:
        return self.result.startswith(("unknown", "error"))

    @property
    def quotation(self) -> str:
        return self.result.partition(": ")[2]


class Tools:
    def __init__(self, corpus: Corpus, slots: Slots) -> None:
        self.slots = slots
        self.rng = slots.rng
        self.tellings = {s.arguments["topic"]: s for s in corpus.situations if s.tool == "remember"}

    def fact(self, template: str, given: dict[str, str]) -> tuple[str, Fact]:
        telling = self.tellings[template]
        values = self.slots.values(telling.call) | given
        value = fill(telling.arguments["value"], values)
        return fill(template, values), Fact(value, template, values)

    def some_facts(self) -> dict[str, Fact]:
        templates = self.rng.sample(list(self.tellings), self.rng.randint(0, 2))
        if not templates or self.rng.random() < 0.5:
            templates.insert(0, "name")
        return dict(self.fact(template, {}) for template in templates)

    def recall(self, template: str, values: dict[str, str], facts: dict[str, Fact]) -> str:
        """The pet's database may hold more than the conversation shows."""
        topic, lucky = fill(template, values), self.rng.random() < FOUND_SHARE
        if not topic and (facts or lucky):
            listed = list((facts or self.some_facts()).items())[:3]
            return "facts: " + "; ".join(f"{name}: {fact.value}" for name, fact in listed)
        if topic in facts:
            return f"found: {facts[topic].value}"
        return f"found: {self.fact(template, values)[1].value}" if lucky else "unknown"

    def clock(self, what: str) -> str:
        day, rng = self.slots.day(), self.rng
        if what == "date":
            return f"date: {day:%A} {day.day} {day:%B %Y}"
        return f"time: {rng.randrange(24):02}:{rng.randrange(60):02}"

    def run(self, situation: Situation, values: dict[str, str], facts: dict[str, Fact]) -> Step:
        """Changes `facts` as the call would."""
        templates = situation.arguments
        arguments = {name: fill(template, values) for name, template in templates.items()}
        topic = arguments.get("topic", "")
        match situation.tool:
            case "eat":
                result = f"ate: {arguments.get('food', 'a snack')}"
            case "remember":
                facts[topic] = Fact(arguments["value"], templates["topic"], dict(values))
                result = f"saved: {arguments['value']}"
            case "recall":
                result = self.recall(templates["topic"], values, facts)
            case "forget":
                known = facts.pop(topic, None) or self.rng.random() < FOUND_SHARE
                result = f"forgot: {topic}" if known else "unknown"
            case "calc":
                reason = self.rng.choice(("division by zero", "not a sum that I can read"))
                worked = self.rng.random() < 0.88
                result = f"equals: {values['result']}" if worked else f"error: {reason}"
            case "clock":
                result = self.clock(arguments["what"])
            case tool:
                result = PLAIN_RESULTS[tool]
        copied = [name for name, template in templates.items() if template.startswith("{")]
        return Step(situation.tool, arguments, copied, result)
