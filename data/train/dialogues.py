"""Draws conversations from the corpus, independent of any model's prompt layout."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from random import Random

from corpus import LEVELS, SLOT, TIMES, TONES, VOICES, Corpus, Situation
from noise import roughen

FACTS = ("name", "pet", "friend", "place", "job", "food", "colour", "hobby")
PROPER_NOUNS = ("name", "pet", "friend", "place")
MIDDLE = {"hunger": 0.5, "happiness": 0.7, "bond": 0.5}
# A slider is unheard between the inner two marks and always heard beyond the outer two.
MARKS = {
    "hunger": (0.1, 0.4, 0.56, 0.9),
    "happiness": (0.1, 0.5, 0.72, 0.93),
    "bond": (0.1, 0.42, 0.56, 0.9),
}
# The voice of a persona that the model was never taught.
FALLBACK_VOICE = "apple"
ONSETS = "b br ch d f g h j k kr l m n p r s sh t th v w y z".split()
VOWELS = "a a e e i i o o u ai ee ou y é ö á".split()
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


def count_sentences(text: str) -> int:
    return len(re.findall(r"(?<!\.\.)[.!?](?: |$)", text)) or 1 + text.count("...") // 2


class Dialogues:
    def __init__(self, corpus: Corpus, rng: Random) -> None:
        self.corpus = corpus
        self.rng = rng
        self.index = {s.name: i for i, s in enumerate(corpus.situations)}
        self.anywhere = [s for s in corpus.situations if not s.after]
        self.openers = [s for s in corpus.situations if s.after in ("", "nothing")]
        self.follow_ups = {
            s.name: [f for f in corpus.situations if f.follows(s.name)] for s in corpus.situations
        }
        self.questions = {s.recalls: s for s in corpus.situations if s.recalls}
        text = " ".join(w for s in corpus.situations for w in s.wordings)
        self.words = sorted(set(re.findall(r"\b[a-z]{5,}\b", text)))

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

    def state(self) -> State:
        rng = self.rng
        voice = persona = rng.choice(VOICES)
        if rng.random() < 0.03:
            persona, voice = self.slot_value("pet"), FALLBACK_VOICE
        sliders = {}
        for slider, middle in MIDDLE.items():
            edge = abs(rng.choice((0, 1)) - rng.uniform(0, 0.12))
            values = (middle, middle + rng.uniform(-0.1, 0.1), rng.random(), edge)
            sliders[slider] = rng.choices(values, (3, 2, 3, 2))[0]
        tone = rng.choice(TONES) if rng.random() < 0.25 else "friendly"
        state = State(persona, voice, sliders, rng.choice(TIMES), tone)
        if rng.random() < 0.3:
            state.memory["self"] = self.slot_value("pet")
        if rng.random() < 0.1:
            state.memory.update(
                {f: self.slot_value(f) for f in rng.sample(FACTS, rng.randint(1, 3))}
            )
        return state

    def felt(self, state: State) -> list[str]:
        """The conditions that show in one reply, most pressing first."""
        rng = self.rng
        heard = []
        for slider, value in state.sliders.items():
            bottom, low, high, top = MARKS[slider]
            below = value < low
            strength = (low - value) / (low - bottom) if below else (value - high) / (top - high)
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

    def reply(self, situation: Situation, state: State, said: set[str]) -> str:
        rng, felt = self.rng, self.felt(state)
        condition = next((c for c in felt if (state.voice, c) in situation.replies), "")
        if situation.mood != "open" and rng.random() < 0.3:
            condition = ""
        choices = situation.replies[state.voice, condition]
        reply = rng.choice([c for c in choices if c not in said] or choices)
        said.add(reply)
        rest = [c for c in felt if c != condition]
        chance = {"tender": 0.0, "open": 0.6}.get(situation.mood, 0.3)
        if rest and count_sentences(reply) < 3 and rng.random() < chance:
            reply += " " + rng.choice(self.corpus.asides.replies[state.voice, rest[0]])
        return reply

    def next_situation(self, previous: Situation | None, facts: dict[str, str]) -> Situation:
        rng = self.rng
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

    def turns(self, state: State) -> Iterator[Turn]:
        """An endless conversation."""
        facts = dict(state.memory)
        said: set[str] = set()
        situation = None
        while True:
            situation = self.next_situation(situation, facts)
            wording = self.rng.choice(situation.wordings)
            values = {**facts, "self": state.own_name}
            values.update({s: self.slot_value(s) for s in SLOT.findall(wording) if s != "self"})
            if situation.learns:
                facts[situation.learns] = values[situation.learns]
            texts = roughen(wording, state.own_name, self.rng), self.reply(situation, state, said)
            message, reply = (fill(text, values) for text in texts)
            yield Turn(self.index[situation.name], message, reply)


def fill(text: str, values: dict[str, str]) -> str:
    return SLOT.sub(lambda slot: values[slot[1]], text)
