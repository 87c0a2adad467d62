"""The rows that an adapter is tuned on: many conversations under each system prompt."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from random import Random
from typing import TypeVar

from corpus import LEVELS, TIMES, TONES, VOICES, Situation
from dialogues import Reply, Turn
from smart_layout import BANDS, SmartLayout, note
from states import Fact, State, simple_sliders
from talks import Exchange, Talk
from trees import WHOLE, Row
from voicing import PlainDialogues

# Of the conversations in a row.
SHARES = {"talk": 31, "small talk": 39, "mood": 4, "errand": 26}
# Of the rows: those in a guest's voice, and those that start with a talk in free words, as a
# persona's examples and another model's history are.
GUEST_SHARE, FREE_SHARE = 0.15, 0.03
# Of the conversations: those that follow an earlier one, which costs nothing as history.
FOLLOWING_SHARE = 0.5
# Of the rows: those that are one long chat, and how many times the usual length they have.
LONG_SHARE, LONG_TIMES = 0.05, 2.2
# Of the set answers: those that stop after their lead. Choosing one takes more practice than
# finishing it.
DRILL_SHARE = 0.55
# Against the rest of a reply. A guest's own words cannot be foreseen, so they are mostly noise.
LEAD_WEIGHT, VOICE_WEIGHT, GUEST_WEIGHT, CALL_WEIGHT = 1.5, 0.7, 0.35, 2.5

Item = TypeVar("Item")


def shuffled_forever(items: list[Item], rng: Random) -> Iterator[Item]:
    """Each comes up once before any comes up again."""
    while True:
        yield from rng.sample(items, len(items))


@dataclass
class Place:
    """Where a conversation has got to."""

    node: int
    # Whether a reply before it showed the mochi's state.
    told: bool = False


class SmartRows:
    def __init__(self, dialogues: PlainDialogues, layout: SmartLayout, talks: list[Talk]) -> None:
        self.dialogues, self.layout, self.rng = dialogues, layout, dialogues.rng
        self.plain_talks = shuffled_forever(dialogues.plain.talks, self.rng)
        guests = [name for name, book in dialogues.books.items() if book.styles]
        self.guests = shuffled_forever(guests, self.rng)
        self.talks: dict[str, list[Talk]] = defaultdict(list)
        for talk in talks:
            self.talks[talk.persona].append(talk)

    def state(self, persona: str, styles: list[str]) -> State:
        rng = self.rng
        name = self.dialogues.slots.value("pet") if styles or rng.random() < 0.4 else ""
        style = rng.choice(styles) if styles else ""
        return State(persona, persona, {}, TIMES[0], "friendly", name, style=style)

    def mood(self, state: State, chance: float) -> State:
        """The same pet at another moment; by this chance, with a slider off its middle."""
        rng = self.rng
        tone = rng.choice(TONES) if rng.random() < 0.05 else "friendly"
        facts = self.dialogues.tools.some_facts() if rng.random() < 0.06 else {}
        sliders = simple_sliders(rng, chance)
        if rng.random() < chance / 3:
            sliders[rng.choice(list(sliders))] = rng.random()
        return replace(state, sliders=sliders, time=rng.choice(TIMES), tone=tone, facts=facts)

    def showing(self, state: State, condition: str) -> State:
        state = self.mood(state, 0)
        for slider, levels in LEVELS.items():
            if condition in levels:
                starts = [start for start, word in BANDS[slider].items() if word]
                state.sliders[slider] = starts[levels.index(condition)]
        tone = condition if condition in TONES else "friendly"
        return replace(state, tone=tone, time=condition if condition in TIMES else state.time)

    def add_free_talk(self, row: Row, talk: Talk, node: int) -> int:
        for exchange in talk.exchanges:
            state = self.showing(row.state, exchange.condition)
            noted = exchange.condition or exchange is talk.exchanges[-1]
            reply = Reply(exchange.reply.replace("{self}", state.own_name))
            node = row.converse(node, Turn(exchange.message + note(state) * bool(noted), [reply]))
        return node

    def add_turn(
        self, row: Row, place: Place, turn: Turn, state: State, mood: str, whole: bool
    ) -> Place | None:
        """Unless the turn is wanted whole, it stops where the rest is soon learnt from others."""
        layout, rng = self.layout, self.rng
        asked = node = row.ask(place.node, turn)
        for step in turn.steps:
            call = layout.call(step, turn)
            last = step is turn.steps[-1] and not whole
            if last and (not step.arguments or rng.random() < 0.3):
                row.learn(node, [call], until=call.index(step.tool) - 1, weight=CALL_WEIGHT)
                return None
            node = row.learn(node, [call], weight=CALL_WEIGHT)
            if last and step.tool != "recall" and rng.random() < 0.8:
                return None
            node = row.add(node, layout.result(step))
        voiced = self.dialogues.voiced(turn, state, mood, place.told)
        # A reply's first token is also the choice not to call a tool.
        given = int(turn.toolless)
        if not given:
            row.speaks.add(node)
            row.news[node] = voiced.news
        whole |= voiced.shows_state
        weight = GUEST_WEIGHT if row.state.style else VOICE_WEIGHT
        if voiced.greetings[0]:
            node, given = row.learn(node, voiced.greetings, given), 0
        lead = layout.reply(voiced.lead, turn)
        brief = not whole and turn.situation >= 0 and rng.random() < DRILL_SHARE
        node = row.learn(node, [lead], given, len(lead) - 2 if brief else WHOLE, LEAD_WEIGHT)
        if brief:
            return None
        node = row.learn(node, [layout.reply(voiced.rest, turn)])
        whole |= rng.random() < (0.6 if row.state.style else 0.12)
        if voiced.feelings[0]:
            node = row.learn(node, voiced.feelings, until=WHOLE if whole else -1, weight=weight)
            if not whole:
                return None
        endings = [ending + layout.ending for ending in voiced.endings]
        row.learn(node, endings, until=WHOLE if whole else -1, weight=VOICE_WEIGHT)
        if not whole:
            return None
        turn.replies = [Reply(voiced.text)]
        return Place(row.recount(asked, turn), place.told or voiced.shows_state)

    def add_talk(self, row: Row, place: Place, talk: list[Exchange], whole: bool) -> Place | None:
        state = self.mood(row.state, 0.12)
        for exchange in talk:
            last = exchange is talk[-1]
            # In a real prompt only the latest message has a note.
            noted = last or self.rng.random() < 0.3
            turn = self.dialogues.written(exchange, state)
            turn.message += note(state) * noted
            shown = state if noted else replace(state, sliders={}, tone="friendly")
            after = self.add_turn(row, place, turn, shown, "", whole or not last)
            place = after or place
        return after

    def add_situation(
        self, row: Row, place: Place, situation: Situation, chance: float, whole: bool
    ) -> Place | None:
        state = self.mood(row.state, chance)
        turn = self.dialogues.exchange(situation, state, dict(state.facts), set())
        # The search of the pet's facts has mostly found what a question asks for.
        for step in turn.steps:
            if step.result.startswith("found") and self.rng.random() < 0.7:
                state.facts[step.arguments["topic"]] = Fact(step.quotation, "", {})
        turn.message += note(state)
        return self.add_turn(row, place, turn, state, situation.mood, whole)

    def add_conversation(self, row: Row, place: Place, whole: bool) -> Place | None:
        rng, dialogues = self.rng, self.dialogues
        match rng.choices(list(SHARES), list(SHARES.values()))[0]:
            case "talk":
                return self.add_talk(row, place, next(self.plain_talks), whole)
            case "small talk":
                return self.add_situation(row, place, dialogues.likely_situation(), 0.12, whole)
            case "mood":
                return self.add_situation(row, place, dialogues.moody_situation(), 0.85, True)
            case _:
                return self.add_situation(row, place, dialogues.errand(), 0.1, whole)

    def free_row(self, persona: str, length: int) -> Row:
        """Nothing but one persona's talks."""
        talks = self.talks[persona]
        row = Row(self.layout, self.state(persona, talks[0].styles))
        node = row.start
        for talk in self.rng.sample(talks, len(talks)):
            if len(row) < length:
                node = self.add_free_talk(row, talk, self.rng.choice((node, row.start)))
        return row

    def draw(self, length: int) -> Row:
        rng, books = self.rng, self.dialogues.books
        persona = next(self.guests) if rng.random() < GUEST_SHARE else rng.choice(VOICES)
        row = Row(self.layout, self.state(persona, books[persona].styles))
        start = latest = Place(row.start)
        if persona in self.talks and rng.random() < FREE_SHARE:
            latest = Place(self.add_free_talk(row, rng.choice(self.talks[persona]), row.start))
        long = rng.random() < LONG_SHARE
        while len(row) < length * (LONG_TIMES if long else 1):
            place = latest if long or rng.random() < FOLLOWING_SHARE else start
            whole = rng.random() < (0.6 if long else 0.12)
            latest = self.add_conversation(row, place, whole) or latest
        return row
