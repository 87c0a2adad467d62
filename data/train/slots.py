"""Values for the slots of a wording. Open-ended ones force a model to copy, not to learn a pool."""

import math
import re
from datetime import date, timedelta
from random import Random

from corpus import SLOT, Corpus

PROPER_NOUNS = ("name", "pet", "friend", "place", "team")
CLOSED_POOLS = ("snack", "activity", "dish", "game", "toy")
TOPIC_POOLS = ("animal", "relative", "category", "item")
ONSETS = sorted(
    [
        *"bcdfghjklmnprstvwyz",
        "br",
        "ch",
        "kr",
        "sh",
        "th",
        "st",
        "gw",
        "",
        "",
        "ñ",
        "ł",
        "ç",
        "kh",
        "ts",
    ]
)
VOWELS = [*"aaaeeeiiiooouu", "ai", "ee", "ou", "ia", "ao", *"yéöáíøüëãèôåúóïāạ"]
CODAS = ["", "", "", "", "n", "l", "r", "s", "x", "m", "k", "tt", "ck", "ng", "z", "d", "š"]
OPERATORS = {
    "+": ("+", " + ", " plus "),
    "-": ("-", " - ", " minus "),
    "*": ("*", " * ", " times ", " x ", " multiplied by "),
    "/": ("/", " / ", " divided by ", " over "),
}
NUMBER_WORDS = {
    1: "one",
    2: "two",
    3: "three",
    4: "four",
    5: "five",
    7: "seven",
    9: "nine",
    12: "twelve",
}


def fill(text: str, values: dict[str, str]) -> str:
    return SLOT.sub(lambda slot: values[slot[1]], text)


class Slots:
    def __init__(self, corpus: Corpus, rng: Random) -> None:
        self.pools = corpus.pools
        self.rng = rng
        text = " ".join(w for s in corpus.situations for w in s.wordings)
        self.words = sorted(set(re.findall(r"\b[a-z]{5,}\b", text)))

    def invented_word(self) -> str:
        pick = self.rng.choice
        return "".join(pick(ONSETS) + pick(VOWELS) for _ in range(pick((1, 2, 2, 3)))) + pick(CODAS)

    def proper_noun(self, slot: str) -> str:
        rng = self.rng
        pooled, invented = rng.choice(self.pools[slot]), self.invented_word().title()
        double = rng.choice((" ", " ", "-")).join(rng.sample((pooled, invented), 2))
        common = rng.choice(self.words).title()
        value = rng.choices((pooled, invented, double, common), (50, 30, 12, 8))[0]
        return value.lower() if rng.random() < 0.15 else value

    def day(self) -> date:
        return date(2025, 1, 1) + timedelta(self.rng.randrange(5000))

    def number(self) -> tuple[str, float]:
        rng = self.rng
        value = rng.randint(1, rng.choice((12, 12, 99, 99, 999, 9999)))
        if value in NUMBER_WORDS and rng.random() < 0.3:
            return NUMBER_WORDS[value], value
        return (f"{value / 10}", value / 10) if rng.random() < 0.08 else (str(value), value)

    def sum(self) -> tuple[str, float]:
        """An expression as people type it, and its value."""
        rng = self.rng
        (first, a), (second, b), (third, c) = self.number(), self.number(), self.number()
        sign = rng.choice(list(OPERATORS))
        plain = first + rng.choice(OPERATORS[sign]) + second
        value = {"+": a + b, "-": a - b, "*": a * b, "/": a / b}[sign]
        rare = [
            (plain + rng.choice(OPERATORS["+"]) + third, value + c),
            (f"({plain}) * {third}", value * c),
            (first + rng.choice(("% of ", " percent of ")) + second, a * b / 100),
            (f"{rng.choice(('the ', ''))}square root of {first}", math.sqrt(a)),
            (first + rng.choice((" squared", "^2", " to the power of 2")), a * a),
            (f"half of {first}", a / 2),
            (f"the sum of {first} and {second}", a + b),
        ]
        return rng.choice(rare) if rng.random() < 0.35 else (plain, value)

    def value(self, slot: str) -> str:
        rng = self.rng
        if slot in ("days", "age"):
            return str(rng.randint(2, 30) if slot == "days" else rng.randint(9, 90))
        if slot == "date":
            day = self.day()
            ending = {1: "st", 2: "nd", 3: "rd"}.get(
                day.day if day.day < 14 else day.day % 10, "th"
            )
            forms = ("%B {}", "{} %B", "%B {}" + ending, "the {}" + ending + " of %B", "%b {}")
            return day.strftime(rng.choice(forms).format(day.day))
        if slot in PROPER_NOUNS:
            return self.proper_noun(slot)
        pooled = rng.choice(self.pools[slot])
        if slot in CLOSED_POOLS:
            return pooled
        word, invented = rng.choice(self.words), self.invented_word()
        if slot in TOPIC_POOLS:
            return word if rng.random() < 0.15 else pooled
        pair = f"{rng.choice((word, invented))} {pooled.split()[-1]}"
        foreign = " ".join(self.invented_word() for _ in range(rng.choice((2, 2, 3))))
        value = rng.choices((pooled, word, invented, pair, foreign), (52, 12, 14, 11, 11))[0]
        return value.title() if slot == "favourite" and rng.random() < 0.3 else value

    def values(self, text: str) -> dict[str, str]:
        values = {s: self.value(s) for s in SLOT.findall(text) if s not in ("self", "sum")}
        if "{sum}" in text:
            values["sum"], number = self.sum()
            values["result"] = f"{number:.10g}"
        return values
