"""The rows that an adapter is tuned on: many conversations under each system prompt."""

from collections import Counter, defaultdict
from dataclasses import replace

from corpus import LEVELS, TIMES, TONES, VOICES, Situation
from dialogues import Dialogues, Reply, Turn
from smart_layout import BANDS, SmartLayout, note
from states import Fact, State, simple_sliders
from talks import Exchange, Talk
from trees import Row

# Of the conversations in a row of the five voices.
SHARES = {"talk": 25, "small talk": 44, "mood": 12, "errand": 17, "chat": 2}
# Of the rows, those in another persona.
GUEST_SHARE = 0.15


class SmartRows:
    def __init__(self, dialogues: Dialogues, layout: SmartLayout, talks: list[Talk]) -> None:
        self.dialogues, self.layout, self.rng = dialogues, layout, dialogues.rng
        self.talks: dict[str, list[Talk]] = defaultdict(list)
        for talk in talks:
            self.talks[talk.persona].append(talk)
        self.uses: Counter[int] = Counter()
        self.guests = [persona for persona in self.talks if persona not in VOICES]

    def mood(self, state: State, chance: float) -> State:
        """The same pet at another moment; by this chance, with a slider off its middle."""
        rng = self.rng
        tone = rng.choice(TONES) if rng.random() < 0.06 else "friendly"
        facts = self.dialogues.tools.some_facts() if rng.random() < 0.08 else {}
        sliders = simple_sliders(rng, chance)
        return replace(state, sliders=sliders, time=rng.choice(TIMES), tone=tone, facts=facts)

    def showing(self, state: State, condition: str) -> State:
        state = self.mood(state, 0 if condition else 0.15)
        for slider, levels in LEVELS.items():
            if condition in levels:
                starts = [start for start, word in BANDS[slider].items() if word]
                state.sliders[slider] = starts[levels.index(condition)]
        tone = condition if condition in TONES else "friendly"
        return replace(state, tone=tone, time=condition if condition in TIMES else state.time)

    def written_turn(self, exchange: Exchange, state: State, last: bool) -> Turn:
        """In a real prompt only the latest message has a note."""
        rng, condition = self.rng, exchange.condition
        text = exchange.reply.replace("{self}", state.own_name)
        noted = last or condition or rng.random() < 0.3
        ending = note(self.showing(state, condition)) if noted else ""
        return Turn(exchange.message + ending, [Reply(text)])

    def add_talk(self, row: Row, talk: Talk, node: int) -> int:
        for exchange in talk.exchanges:
            last = exchange is talk.exchanges[-1]
            node = row.converse(node, self.written_turn(exchange, row.state, last))
        return node

    def add_situation(self, row: Row, situation: Situation, state: State, node: int) -> None:
        turn = self.dialogues.exchange(situation, state, dict(state.facts), set())
        # The search of the pet's facts has mostly found what a question asks for.
        for step in turn.steps:
            if step.result.startswith("found") and self.rng.random() < 0.7:
                state.facts[step.arguments["topic"]] = Fact(step.quotation, "", {})
        turn.message += note(state)
        row.answer(row.ask(node, turn), turn)

    def add_chat(self, row: Row) -> int:
        state, node = self.mood(row.state, 0), row.start
        turns = self.dialogues.turns(state, stray_share=0)
        for left in reversed(range(self.rng.randint(2, 4))):
            turn = next(turns)
            turn.message += note(state) if turn.steps or not left else ""
            node = row.converse(node, turn)
        return node

    def state(self, persona: str, styles: list[str]) -> State:
        rng = self.rng
        named = rng.random() < (0.8 if styles else 0.4)
        name = self.dialogues.slots.value("pet") if named else ""
        style = rng.choice(styles) if styles else ""
        return State(persona, persona, {}, TIMES[0], "friendly", name, style=style)

    def voice_row(self, length: int) -> Row:
        rng, dialogues, voice = self.rng, self.dialogues, self.rng.choice(VOICES)
        row = Row(self.layout, self.state(voice, []))
        ends = [row.start]
        while len(row) < length:
            # An earlier conversation costs nothing as history, and teaches a change of subject.
            node = ends[-1] if rng.random() < 0.35 else row.start
            match rng.choices(list(SHARES), list(SHARES.values()))[0]:
                case "talk":
                    ends.append(self.add_talk(row, self.next_talk(voice), node))
                case "small talk":
                    situation = dialogues.likely_situation()
                    self.add_situation(row, situation, self.mood(row.state, 0.1), node)
                case "mood":
                    state = self.mood(row.state, 0.75)
                    self.add_situation(row, dialogues.moody_situation(), state, node)
                case "errand":
                    self.add_situation(row, dialogues.errand(), self.mood(row.state, 0.1), node)
                case _:
                    ends.append(self.add_chat(row))
        return row

    def next_talk(self, persona: str) -> Talk:
        """Each comes up once before any comes up again."""
        talks = self.talks[persona]
        fewest = min(self.uses[id(talk)] for talk in talks)
        talk = self.rng.choice([talk for talk in talks if self.uses[id(talk)] == fewest])
        self.uses[id(talk)] += 1
        return talk

    def guest_row(self, persona: str, length: int) -> Row:
        """The corpus has no replies in a guest's voice after a call, so only the call is taught."""
        rng, talks = self.rng, self.talks[persona]
        row = Row(self.layout, self.state(persona, talks[0].styles))
        state = replace(self.mood(row.state, 0), voice=VOICES[0])
        turn = self.dialogues.exchange(self.dialogues.errand(), state, {}, set())
        if turn.steps and rng.random() < 0.6:
            turn.message += note(state)
            row.learn(row.ask(row.start, turn), [self.layout.call(turn.steps[0], turn)])
        node = row.start
        while len(row) < length:
            node = self.add_talk(row, self.next_talk(persona), rng.choice((node, row.start)))
        return row

    def draw(self, length: int) -> Row:
        if self.rng.random() < GUEST_SHARE:
            return self.guest_row(self.rng.choice(self.guests), length)
        return self.voice_row(length)
