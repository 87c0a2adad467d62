"""Draws conversations from the corpus, independent of any model's prompt layout."""

import math
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import accumulate, pairwise
from random import Random

from corpus import CHOICE, LEVELS, SLOT, TIMES, TONES, VOICES, Corpus, Situation
from noise import roughen

FACTS = ("name", "pet", "friend", "place", "job", "food", "colour", "hobby")
PROPER_NOUNS = ("name", "pet", "friend", "place")
MIDDLE = {"hunger": 0.5, "happiness": 0.66, "bond": 0.5}
# A slider is unheard between the inner two marks and always heard beyond the outer two.
MARKS = {
    "hunger": (0.1, 0.4, 0.56, 0.9),
    "happiness": (0.1, 0.5, 0.72, 0.93),
    "bond": (0.1, 0.42, 0.56, 0.9),
}
# The voice of a persona that the model was never taught.
FALLBACK_VOICE = "apple"
STRAY_SHARE = 0.1
BRANCHES = 4
ONSETS = sorted([*"bdfghjklmnprstvwyz", "br", "ch", "kr", "sh", "th"])
VOWELS = [*"aaeeiioou", "ai", "ee", "ou", *"yéöá"]
CODAS = ["", "", "", "", "n", "l", "r", "s", "x", "m", "k", "tt"]


@dataclass
class State:
    persona: str
    voice: str
    sliders: dict[str, float]
    time: str
    tone: str
    # What the prompt's memory block holds; "self" is the pet's own name.
    memory: dict[str, str] = field(default_factory=dict)

    @property
    def own_name(self) -> str:
        return self.memory.get("self", self.persona.title())


@dataclass
class Turn:
    situation: int
    message: str
    reply: str
    # Above zero in a stray turn, whose message belongs to another situation: the reply is learnt
    # only after this many characters. So a model that mishears still finishes what it began.
    given: int = 0
    # After this many characters the reply is told from all others and its slots are filled.
    decided: int = 0
    # Whether the reply repeats something from the message.
    copies: bool = False


def count_sentences(text: str) -> int:
    return len(re.findall(r"(?<!\.\.)[.!?](?: |$)", text)) or 1 + text.count("...") // 2


def strengths(slider: str, value: float) -> tuple[float, float]:
    """The chances that a slider is heard as low and as high."""
    bottom, low, high, top = MARKS[slider]
    below, above = (low - value) / (low - bottom), (value - high) / (top - high)
    return min(max(below, 0.0), 1.0), min(max(above, 0.0), 1.0)


def wording_weight(wording: str) -> float:
    """A wording with choices comes up more often, though less than all its forms would."""
    forms = math.prod(choice.count("|") + 1 for choice in CHOICE.findall(wording))
    return math.sqrt(min(forms, 36))


def telling_lengths(replies: list[str]) -> dict[str, int]:
    """How many characters tell each reply from all the others."""
    lengths = dict.fromkeys(sorted(replies), 1)
    for pair in pairwise(list(lengths)):
        for reply in pair:
            lengths[reply] = max(lengths[reply], len(os.path.commonprefix(pair)) + 1)
    return lengths


class Dialogues:
    def __init__(self, corpus: Corpus, rng: Random) -> None:
        self.corpus = corpus
        self.rng = rng
        self.index = {s.name: i for i, s in enumerate(corpus.situations)}
        self.anywhere = [s for s in corpus.situations if not s.after]
        self.openers = [s for s in corpus.situations if s.after in ("", "nothing")]
        self.odds = {
            s.name: list(accumulate(map(wording_weight, s.wordings))) for s in corpus.situations
        }
        self.unprompted = [s for s in self.openers if not s.recalls]
        self.practice = list(accumulate(map(self.practice_weight, self.unprompted)))
        self.telling = telling_lengths([r for s in corpus.situations for r in s.all_replies()])
        self.arrivals = [s for s in corpus.situations if s.mood == "arrival"]
        self.plain_starts = {r[:length] for r, length in self.telling.items() if "{" not in r}
        self.follow_ups = {
            s.name: [f for f in corpus.situations if f.follows(s.name)] for s in corpus.situations
        }
        self.questions = {s.recalls: s for s in corpus.situations if s.recalls}
        text = " ".join(w for s in corpus.situations for w in s.wordings)
        self.words = sorted(set(re.findall(r"\b[a-z]{5,}\b", text)))

    def practice_weight(self, situation: Situation) -> float:
        """More for many wordings, for replies that go by the state, and for slots to copy."""
        weight = situation.weight * {"open": 2, "arrival": 5}.get(situation.mood, 1)
        if any("{" in reply for reply in situation.all_replies()):
            weight *= 2.5
        return weight + self.odds[situation.name][-1] / 70

    def invent_word(self) -> str:
        pick = self.rng.choice
        return "".join(pick(ONSETS) + pick(VOWELS) for _ in range(pick((1, 2, 2)))) + pick(CODAS)

    def slot_value(self, slot: str) -> str:
        """Open-ended values force the model to copy instead of learning a pool by heart."""
        rng = self.rng
        if slot == "days":
            return str(rng.randint(2, 30))
        roll = rng.random()
        if slot in PROPER_NOUNS:
            value = (
                rng.choice(self.corpus.pools[slot]) if roll < 0.65 else self.invent_word().title()
            )
            return value.lower() if rng.random() < 0.15 else value
        if slot in ("snack", "activity") or roll < 0.7:
            return rng.choice(self.corpus.pools[slot])
        return rng.choice(self.words) if roll < 0.93 else self.invent_word()

    def slot_values(self, wording: str, state: State) -> dict[str, str]:
        values = {slot: self.slot_value(slot) for slot in SLOT.findall(wording) if slot != "self"}
        return values | {"self": state.own_name}

    def state(self) -> State:
        rng = self.rng
        voice = persona = rng.choice(VOICES)
        if rng.random() < 0.03:
            persona, voice = self.slot_value("pet"), FALLBACK_VOICE
        sliders = {}
        for slider, middle in MIDDLE.items():
            edge = abs(rng.choice((0, 1)) - max(rng.uniform(-0.04, 0.12), 0))
            values = (middle, middle + rng.uniform(-0.1, 0.1), rng.random(), edge)
            sliders[slider] = rng.choices(values, (3, 2, 3, 2))[0]
        tone = rng.choice(TONES) if rng.random() < 0.25 else "friendly"
        state = State(persona, voice, sliders, rng.choice(TIMES), tone)
        if rng.random() < 0.45:
            state.memory["self"] = self.slot_value("pet")
        if rng.random() < 0.1:
            state.memory.update(
                {f: self.slot_value(f) for f in rng.sample(FACTS, rng.randint(1, 3))}
            )
        return state

    def simple_state(self) -> State:
        """At most one slider is off its middle, so that a reply can have only that cause."""
        rng, state = self.rng, self.state()
        state.sliders = {
            s: m + rng.choice((0, 0, rng.uniform(-0.08, 0.04))) for s, m in MIDDLE.items()
        }
        if rng.random() < 0.8:
            distance = rng.choice((0, 0.05, rng.uniform(0, 0.15), rng.uniform(0, 0.4)))
            state.sliders[rng.choice(list(MIDDLE))] = abs(rng.choice((0, 1)) - distance)
        return state

    def moody_situation(self) -> Situation:
        """One whose reply the mochi's state decides."""
        choices = [s for s in self.corpus.situations if s.mood in ("open", "arrival")]
        weights = [s.weight + 2 if s.mood == "open" else 2 for s in choices]
        return self.rng.choices(choices, weights)[0]

    def felt(self, state: State) -> list[str]:
        """The conditions that show in one reply, most pressing first."""
        rng = self.rng
        heard = []
        for slider, value in state.sliders.items():
            below, above = strengths(slider, value)
            strength = max(below, above)
            if rng.random() < strength:
                outer = strength > rng.uniform(0.6, 0.95)
                level = (0 if outer else 1) if below else (3 if outer else 2)
                heard.append((strength + rng.uniform(0, 0.4), LEVELS[slider][level]))
        conditions = [condition for _, condition in sorted(heard, reverse=True)]
        if state.tone in TONES and rng.random() < 0.6:
            conditions.append(state.tone)
        if rng.random() < 0.15:
            conditions.append(state.time)
        return conditions

    def reply(self, situation: Situation, state: State, said: set[str]) -> tuple[str, str]:
        """A reply, and the aside that follows it, if any."""
        rng, felt = self.rng, self.felt(state)
        if situation.mood == "arrival":
            # The hour shows in the reply itself or, failing that, in an aside.
            felt = [state.time, *(c for c in felt if c != state.time)]
        condition = next((c for c in felt if (state.voice, c) in situation.replies), "")
        if situation.mood == "arrival" and rng.random() < 0.4:
            condition = next((c for c in felt[1:] if (state.voice, c) in situation.replies), "")
        elif situation.mood in ("", "tender") and rng.random() < 0.3:
            condition = ""
        choices = situation.replies[state.voice, condition]
        reply = rng.choice([c for c in choices if c not in said] or choices)
        said.add(reply)
        rest = [c for c in felt if c != condition]
        chance = {"tender": 0.0, "open": 0.6, "arrival": 1.0}.get(situation.mood, 0.3)
        if rest and count_sentences(reply) < 3 and rng.random() < chance:
            return reply, " " + rng.choice(self.corpus.asides.replies[state.voice, rest[0]])
        return reply, ""

    def next_situation(self, previous: Situation | None, facts: dict[str, str]) -> Situation:
        rng = self.rng
        if previous is None and rng.random() < 0.2:
            return rng.choice(self.arrivals)
        follow_ups = self.follow_ups[previous.name] if previous else []
        if follow_ups and rng.random() < 0.4:
            return rng.choice(follow_ups)
        known = [fact for fact in facts if fact in self.questions]
        if known and rng.random() < 0.4:
            return self.questions[rng.choice(known)]
        choices = self.anywhere if previous else self.openers
        weights = [s.weight * (2 if s.learns else 1) for s in choices]
        while True:
            situation = rng.choices(choices, weights)[0]
            if situation.lacks not in facts and situation.recalls in ("", *facts):
                return situation

    def wording(self, situation: Situation) -> str:
        if situation.sent and self.rng.random() < 0.4:
            return situation.sent
        wording = self.rng.choices(situation.wordings, cum_weights=self.odds[situation.name])[0]
        return CHOICE.sub(lambda choice: self.rng.choice(choice[1].split("|")), wording)

    def exchange(
        self, situation: Situation, state: State, facts: dict[str, str], said: set[str], count: int
    ) -> list[Turn]:
        """One message with `count` replies to it. Adds what it tells to `facts`."""
        wording = self.wording(situation)
        values = facts | self.slot_values(wording, state)
        if situation.learns:
            facts[situation.learns] = values[situation.learns]
        message = fill(roughen(wording, state.own_name, self.rng), values)
        turns = []
        for _ in range(count):
            reply, aside = self.reply(situation, state, said)
            end = max(self.telling[reply], reply.rfind("}") + 1)
            turn = Turn(self.index[situation.name], message, fill(reply + aside, values))
            turn.decided = len(fill(reply[:end], values))
            turn.copies = any(f"{{{slot}}}" in wording for slot in SLOT.findall(reply))
            turns.append(turn)
        return turns

    def any_situation(self, state: State) -> Situation:
        """One that needs no earlier turn to be understood."""
        while True:
            situation = self.rng.choices(self.unprompted, cum_weights=self.practice)[0]
            if situation.lacks not in state.memory:
                return situation

    def openings(self, state: State) -> tuple[list[Turn], list[Turn]]:
        """The turns that lead up to a message, and several replies to it."""
        situation, facts, history = self.any_situation(state), dict(state.memory), []
        if situation.learns and self.rng.random() < 0.4:
            history = self.exchange(situation, state, facts, set(), 1)
            situation = self.questions[situation.learns]
        return history, self.exchange(situation, state, facts, set(), BRANCHES)

    def stray(self, turn: Turn, state: State) -> Turn:
        """The same reply after another situation's message, unless either holds a fact."""
        other = self.any_situation(state)
        if other.learns or turn.reply[: turn.decided] not in self.plain_starts:
            return turn
        (heard,) = self.exchange(other, state, {}, set(), 1)
        return Turn(heard.situation, heard.message, turn.reply, given=turn.decided)

    def turns(self, state: State) -> Iterator[Turn]:
        """An endless conversation."""
        facts = dict(state.memory)
        said: set[str] = set()
        situation = None
        while True:
            situation = self.next_situation(situation, facts)
            (turn,) = self.exchange(situation, state, facts, said, 1)
            strays = not situation.learns and self.rng.random() < STRAY_SHARE
            yield self.stray(turn, state) if strays else turn


def fill(text: str, values: dict[str, str]) -> str:
    return SLOT.sub(lambda slot: values[slot[1]], text)
