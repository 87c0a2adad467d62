"""Turns dialogues into rows of tokens. A row is a tree: each token sees only its ancestors."""

from dataclasses import dataclass, field, replace

import numpy as np
import torch
from tokenizers import Tokenizer
from torch import Tensor

import layout
from corpus import TIMES, TONES
from dialogues import Dialogues, State, Turn, strengths

IGNORED = -1
BLURRED_SHARE = 0.25
MOOD_BRANCHES = 5
# Characters past the deciding word that a branch of a moods row goes on.
MOOD_OVERRUN = 6
# The two ends of each slider, the times of day and the tones.
SENSES = 6 + len(TIMES) + len(TONES)


@dataclass
class Node:
    token: int
    parent: int
    # How many times over the token is to be learnt.
    weight: int = 0
    # At <mochi>, what the message was about.
    situation: int = IGNORED
    blurred: bool = False


@dataclass
class Row:
    tokenizer: Tokenizer
    state: State
    nodes: list[Node] = field(default_factory=list)
    children: dict[tuple[int, int], int] = field(default_factory=dict)

    def add(self, parent: int, text: str, learn_from: int | None = None, until: int = 9999) -> int:
        """Hangs the text below a node, as far as character `until`. Returns the last node."""
        encoded = self.tokenizer.encode(text)
        for token, (offset, _) in zip(encoded.ids, encoded.offsets, strict=True):
            if offset > until:
                break
            if (parent, token) not in self.children:
                self.children[parent, token] = len(self.nodes)
                self.nodes.append(Node(token, parent))
            parent = self.children[parent, token]
            self.nodes[parent].weight += learn_from is not None and offset >= learn_from
        return parent

    def ask(self, parent: int, turn: Turn) -> int:
        start = self.add(parent, f"<user>{turn.message}</user><mochi>")
        self.nodes[start].situation = turn.situation
        return start

    def converse(self, parent: int, turn: Turn) -> int:
        return self.add(self.ask(parent, turn), f"{turn.reply}</mochi>", turn.given)


def chat_row(dialogues: Dialogues, tokenizer: Tokenizer, length: int) -> Row:
    """One conversation of whole turns."""
    state = dialogues.state()
    row = Row(tokenizer, state)
    last = row.add(IGNORED, layout.preamble(state))
    # Sliders move and personas change in mid-chat: the system prompt outranks the history.
    if dialogues.rng.random() < 0.1:
        turn = next(dialogues.turns(dialogues.state()))
        last = row.add(row.ask(last, turn), f"{turn.reply}</mochi>")
    turns = dialogues.turns(state)
    while len(row.nodes) < length:
        last = row.converse(last, next(turns))
    return row


def openings_row(dialogues: Dialogues, tokenizer: Tokenizer, length: int) -> Row:
    """Messages, each with the first words of several replies as branches.

    The first words decide which reply it is, and the rest follows easily. A branch teaches that
    choice at a fifth of the cost of a whole turn.
    """
    state = dialogues.state()
    row = Row(tokenizer, state)
    preamble = row.add(IGNORED, layout.preamble(state))
    while len(row.nodes) < length:
        history, branches = dialogues.openings(state)
        last = preamble
        for turn in history:
            last = row.converse(last, turn)
        first = len(row.nodes)
        start = row.ask(last, branches[0])
        if not branches[0].copies:
            for node in row.nodes[first + 1 : start - 1]:
                node.blurred = dialogues.rng.random() < BLURRED_SHARE
        for turn in branches:
            row.add(start, f"{turn.reply}</mochi>", 0, turn.decided)
    return row


def moods_row(dialogues: Dialogues, tokenizer: Tokenizer, length: int) -> Row:
    """Open questions under one state. Few tokens of a chat depend on the sliders; these do."""
    state = dialogues.simple_state()
    row = Row(tokenizer, state)
    preamble = row.add(IGNORED, layout.preamble(state))
    if dialogues.rng.random() < 0.3:
        # The slider has moved since this turn.
        turn = next(dialogues.turns(replace(state, sliders=dialogues.simple_state().sliders)))
        preamble = row.add(row.ask(preamble, turn), f"{turn.reply}</mochi>")
    while len(row.nodes) < length:
        situation = dialogues.moody_situation()
        whole, *others = dialogues.exchange(
            situation, state, dict(state.memory), set(), MOOD_BRANCHES
        )
        start = row.ask(preamble, whole)
        for turn in others:
            row.add(start, f"{turn.reply}</mochi>", 0, turn.decided + MOOD_OVERRUN)
        row.add(start, f"{whole.reply}</mochi>", 0)
    return row


def senses(state: State) -> list[float]:
    ends = [end for slider, value in state.sliders.items() for end in strengths(slider, value)]
    return [*ends, *(state.time == t for t in TIMES), *(state.tone == t for t in TONES)]


@dataclass
class Batch:
    tokens: Tensor
    parents: Tensor
    weights: Tensor
    situations: Tensor
    blurred: Tensor
    # By row, token and token: whether the first may attend to the second.
    sees: Tensor
    senses: Tensor


def make_batch(dialogues: Dialogues, tokenizer: Tokenizer, count: int, length: int) -> Batch:
    kinds = [moods_row, chat_row, moods_row, openings_row, moods_row]
    # A moods row has one state, so a long one would teach little more than a short one.
    kinds = kinds if length < 200 else [chat_row, chat_row, openings_row]
    rows = [kinds[i % len(kinds)](dialogues, tokenizer, length) for i in range(count)]
    nodes = [row.nodes[:length] for row in rows]
    sees = np.zeros((count, length, length), dtype=bool)
    for row, seen in zip(nodes, sees, strict=True):
        for i, node in enumerate(row):
            if node.parent != IGNORED:
                seen[i] = seen[node.parent]
            seen[i, i] = True

    def column(name: str) -> Tensor:
        return torch.tensor([[getattr(node, name) for node in row] for row in nodes])

    return Batch(
        tokens=column("token"),
        parents=column("parent"),
        weights=column("weight"),
        situations=column("situation"),
        blurred=column("blurred"),
        sees=torch.from_numpy(sees),
        senses=torch.tensor([senses(row.state) for row in rows]),
    )
