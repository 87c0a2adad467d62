"""How the mochi is during a conversation, and which of that shows in a reply."""

from dataclasses import dataclass, field
from random import Random

from corpus import LEVELS, TONES

MIDDLE = {"hunger": 0.5, "happiness": 0.66, "bond": 0.5}
# A slider is unheard between the inner two marks and always heard beyond the outer two.
MARKS = {
    "hunger": (0.1, 0.4, 0.58, 0.9),
    "happiness": (0.1, 0.48, 0.75, 0.93),
    "bond": (0.1, 0.42, 0.58, 0.9),
}


@dataclass
class Fact:
    value: str
    # The topic with its slots unfilled, and what filled them.
    template: str
    slots: dict[str, str]


@dataclass
class State:
    persona: str
    voice: str
    sliders: dict[str, float]
    time: str
    tone: str
    # Empty if the pet goes by its persona's name.
    pet_name: str = ""
    # Those in the prompt, by topic.
    facts: dict[str, Fact] = field(default_factory=dict)
    # Empty for the voice's own.
    style: str = ""

    @property
    def own_name(self) -> str:
        return self.pet_name or self.persona.title()


def any_sliders(rng: Random) -> dict[str, float]:
    sliders = {}
    for slider, middle in MIDDLE.items():
        edge = abs(rng.choice((0, 1)) - max(rng.uniform(-0.04, 0.12), 0))
        values = (middle, round(middle, 1), middle + rng.uniform(-0.1, 0.1), rng.random(), edge)
        sliders[slider] = rng.choices(values, (1, 2, 2, 3, 2))[0]
    return sliders


def simple_sliders(rng: Random, chance: float) -> dict[str, float]:
    """By this chance one slider is off its middle, so that a reply can have only that cause."""
    sliders = {
        s: rng.choice((round(m, 1), m + rng.uniform(-0.08, 0.08))) for s, m in MIDDLE.items()
    }
    if rng.random() < chance:
        distance = rng.choice((0, 0.05, rng.uniform(0, 0.15), rng.uniform(0, 0.4)))
        sliders[rng.choice(list(MIDDLE))] = abs(rng.choice((0, 1)) - distance)
    return sliders


def strengths(slider: str, value: float) -> tuple[float, float]:
    """The chances that a slider is heard as low and as high."""
    bottom, low, high, top = MARKS[slider]
    below, above = (low - value) / (low - bottom), (value - high) / (top - high)
    return min(max(below, 0.0), 1.0), min(max(above, 0.0), 1.0)


def felt(state: State, rng: Random) -> list[str]:
    """The conditions that show in one reply, most pressing first."""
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
    if rng.random() < 0.08:
        conditions.append(state.time)
    return conditions
