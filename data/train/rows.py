"""The kinds of row that the built-in model practises on."""

from dataclasses import replace
from functools import cache

import talks
from dialogues import Dialogues, Turn
from noise import retype
from states import State, simple_sliders
from trees import Layout, Row

BLURRED_SHARE = 0.25
CALL_WEIGHT = 3
REMARK_SHARE = 0.17
# Characters past the deciding word that a branch of a moods row goes on.
MOOD_OVERRUN = 6


@cache
def remarks() -> list[str]:
    """Long and specific messages, lest the model take any such one for an errand."""
    return [exchange.message for talk in talks.load() for exchange in talk.exchanges]


def after_turn(row: Row, dialogues: Dialogues, earlier: State, chance: float) -> int:
    """By this chance, a turn from another state comes first: the system prompt outranks it."""
    if dialogues.rng.random() >= chance:
        return row.start
    turn = next(dialogues.turns(earlier))
    return row.recount(row.ask(row.start, turn), turn)


def ask_blurred(row: Row, dialogues: Dialogues, parent: int, turn: Turn) -> int:
    first = len(row)
    asked = row.ask(parent, turn)
    if not turn.copies:
        row.blurred |= {n for n in range(first, asked) if dialogues.rng.random() < BLURRED_SHARE}
    return asked


def chat_row(dialogues: Dialogues, layout: Layout, length: int) -> Row:
    """One conversation of whole turns."""
    row = Row(layout, dialogues.state())
    last, turns = after_turn(row, dialogues, dialogues.state(), 0.1), dialogues.turns(row.state)
    while len(row) < length:
        last = row.converse(last, next(turns))
    return row


def openings_row(dialogues: Dialogues, layout: Layout, length: int) -> Row:
    """Messages with only the first words of a reply, which decide it. The rest follows easily."""
    row = Row(layout, dialogues.state())
    while len(row) < length:
        turn = dialogues.exchange(dialogues.likely_situation(), row.state, {}, set())
        row.answer(ask_blurred(row, dialogues, row.start, turn), turn, turn.replies[0].decided)
    return row


def replies_row(dialogues: Dialogues, layout: Layout, length: int) -> Row:
    """Whole replies to small talk, which garble if they go unrehearsed."""
    row = Row(layout, dialogues.state())
    while len(row) < length:
        turn = dialogues.exchange(dialogues.likely_situation(), row.state, {}, set())
        row.answer(ask_blurred(row, dialogues, row.start, turn), turn)
    return row


def errands_row(dialogues: Dialogues, layout: Layout, length: int) -> Row:
    """Messages that call for a tool, some of them late in a conversation."""
    rng, row = dialogues.rng, Row(layout, dialogues.state())
    about_facts = [*dialogues.questions.values()] * 3 + [*dialogues.tools.tellings.values()]
    about_facts += [dialogues.questions["name"], dialogues.tools.tellings["name"]] * 5
    facts, last, turns = dict(row.state.facts), row.start, dialogues.turns(row.state)
    for _ in range(rng.randint(0, length // 128)):
        turn = dialogues.exchange(dialogues.errand(), row.state, facts, set())
        last = row.converse(last, turn if rng.random() < 0.4 else next(turns))
    while len(row) < length:
        asks = facts and rng.random() < 0.12
        known = dialogues.questions[rng.choice(list(facts.values())).template] if asks else None
        # The calls rows favour the tools with many wordings; most replies belong to the facts.
        situation = known or (rng.choice(about_facts) if rng.random() < 0.6 else dialogues.errand())
        turn = dialogues.exchange(situation, row.state, dict(facts), set())
        row.answer(ask_blurred(row, dialogues, last, turn), turn)
    return row


def calls_row(dialogues: Dialogues, layout: Layout, length: int) -> Row:
    """Messages with only their first call, or the choice to speak: the cheapest way to drill it."""
    rng, row = dialogues.rng, Row(layout, dialogues.state())
    last = row.start
    for _ in range(rng.randint(0, length // 64)):
        turn = next(dialogues.turns(row.state))
        last = row.recount(row.ask(last, turn), turn)
    while len(row) < length:
        situation = dialogues.errand() if rng.random() < 0.8 else dialogues.any_situation()
        turn = dialogues.exchange(situation, row.state, dict(row.state.facts), set())
        if rng.random() < REMARK_SHARE:
            turn = Turn(retype(rng.choice(remarks()), rng), [])
        if not turn.toolless:
            text = layout.call(turn.steps[0], turn) if turn.steps else layout.speaking
            # The last tag is a target, but nothing follows it.
            asked = ask_blurred(row, dialogues, last, turn)
            row.learn(asked, [text], until=text.rfind("<") - 1, weight=CALL_WEIGHT)
    return row


def moods_row(dialogues: Dialogues, layout: Layout, length: int) -> Row:
    """Open questions under one state. Few tokens of a chat depend on the sliders; these do."""
    rng = dialogues.rng
    row = Row(layout, replace(dialogues.state(), sliders=simple_sliders(rng, 0.6)))
    last = after_turn(row, dialogues, replace(row.state, sliders=simple_sliders(rng, 0.8)), 0.2)
    while len(row) < length:
        turn = dialogues.exchange(dialogues.moody_situation(), row.state, {}, set())
        asked = row.ask(last, turn)
        row.answer(asked, turn)
        for first in (1, 2):
            other = replace(turn, replies=turn.replies[first:])
            row.answer(asked, other, other.replies[0].decided + MOOD_OVERRUN)
    return row


def draw_rows(dialogues: Dialogues, layout: Layout, count: int, length: int) -> list[Row]:
    kinds = [replies_row, openings_row, replies_row, calls_row, replies_row, moods_row]
    kinds += [replies_row, errands_row, replies_row, openings_row, replies_row]
    # A moods row has one state, so a long one would teach little more than a short one.
    kinds = (
        kinds if length < 200 else [chat_row, chat_row, calls_row, chat_row, errands_row, chat_row]
    )
    return [kinds[i % len(kinds)](dialogues, layout, length) for i in range(count)]
