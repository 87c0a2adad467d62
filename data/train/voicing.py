"""Draws plain replies to the corpus's situations, and gives them a persona's voice."""

from collections import defaultdict
from dataclasses import dataclass, field, replace
from random import Random

from corpus import LEVELS, TONES, Corpus, Situation
from dialogues import Dialogues, Reply, Turn
from phrasebooks import ANYONE, FEELINGS, GREETING, NEUTRAL, Parts, Phrasebook, split_reply
from plain import Plain
from slots import fill
from smart_layout import band
from states import State
from talks import Exchange

EXTREMES = {level for levels in LEVELS.values() for level in (levels[0], levels[-1])}

TOOL_SHARES = {
    "remember": 24, "recall": 17, "forget": 11, "eat": 12,
    "play": 10, "nap": 9, "calc": 8, "clock": 9,
}  # fmt: skip
# These have few wordings, but a model that has not practised them invents an answer.
ALSO_COMMON = ("fun.fact_about", "fun.joke_about", "manners.good_night", "manners.goodbye")
# Of a guest's endings, these only name its role, which carries over to any style.
ROLE_SHARE = 0.65


@dataclass
class PlainReply(Reply):
    """Its feeling is still a mark, for voiced() to fill."""

    parts: Parts = field(kw_only=True)


@dataclass
class Voiced:
    """Its parts in their order. Of a list, the first is said, and the others might have been."""

    greetings: list[str]
    lead: str
    rest: str
    feelings: list[str]
    endings: list[str]
    news: str = "sorry"
    shows_state: bool = False

    @property
    def text(self) -> str:
        return "".join([self.greetings[0], self.lead, self.rest, self.feelings[0], self.endings[0]])


class PlainDialogues(Dialogues):
    toolless_share = 0.03
    common_share = 0.6

    def __init__(
        self, corpus: Corpus, plain: Plain, books: dict[str, Phrasebook], rng: Random
    ) -> None:
        super().__init__(corpus, rng)
        self.plain, self.books = plain, books
        self.common += [corpus.named[name] for name in ALSO_COMMON]
        totals: dict[str, float] = defaultdict(float)
        for situation, weight in zip(self.errands, self.drilling, strict=True):
            totals[situation.tool] += weight
        self.drilling = [
            weight * TOOL_SHARES[situation.tool] / totals[situation.tool]
            for situation, weight in zip(self.errands, self.drilling, strict=True)
        ]

    def worded(self, reply: str, state: State, values: dict[str, str]) -> list[Reply]:
        parts, book = split_reply(reply), self.books[state.persona]
        lead, rest = (fill(book.word(text, self.rng), values) for text in (parts.lead, parts.rest))
        return [PlainReply(reply, parts=replace(parts, lead=lead, rest=rest))]

    def replies(
        self, situation: Situation, state: State, values: dict[str, str], said: set[str]
    ) -> list[Reply]:
        reply = self.rng.choice(self.plain.answers[situation.like or situation.name])
        return self.worded(reply, state, values)

    def written(self, exchange: Exchange, state: State) -> Turn:
        return Turn(exchange.message, self.worded(exchange.reply, state, {"self": state.own_name}))

    def condition(self, state: State, mood: str, told: bool) -> str:
        """What of its state the mochi mentions. It does not harp on what it has told."""
        rng = self.rng
        levels = [level for slider in state.sliders if (level := band(state, slider))]
        extremes = [level for level in levels if level in EXTREMES]
        if mood == "tender":
            return ""
        if extremes and (mood == "open" or not told):
            return rng.choice(extremes)
        if mood == "arrival":
            return state.time
        if state.tone in TONES and rng.random() < 0.4:
            return state.tone
        if levels and rng.random() < (0.8 if mood == "open" else 0.1):
            return rng.choice(levels)
        return ""

    def voiced(self, turn: Turn, state: State, mood: str, told: bool) -> Voiced:
        rng, book, reply = self.rng, self.books[state.persona], turn.replies[0]
        assert isinstance(reply, PlainReply)
        parts = reply.parts
        if not parts.feeling:
            return Voiced([""], parts.lead, parts.rest, [""], [""])
        condition = self.condition(state, mood, told)
        news = FEELINGS[parts.feeling]
        endings = book.phrases[condition or news]
        if not condition and (role := book.role(state.style)) and rng.random() < ROLE_SHARE:
            endings = self.books[ANYONE].phrases[news]
            endings = [ending.replace("@role", role) for ending in endings]
        endings = [f" {book.word(e, rng)}" for e in rng.sample(endings, len(endings))]
        voiced = Voiced([""], parts.lead, parts.rest, [""], endings, news, bool(condition))
        asks = "?" in turn.message or (parts.lead + parts.rest).endswith("?")
        if parts.feeling == GREETING:
            voiced.greetings, voiced.lead = book.choices(GREETING, rng), f" {parts.lead}"
        elif parts.feeling != NEUTRAL and not asks:
            voiced.feelings = [f" {feeling}" for feeling in book.choices(parts.feeling, rng)]
        return voiced
