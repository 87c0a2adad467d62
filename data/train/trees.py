"""Lays turns out as rows of tokens. A row is a tree: each token sees only its ancestors."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Protocol

import numpy as np
import torch
from tokenizers import Tokenizer
from torch import Tensor

from calls import Step
from dialogues import Turn
from states import State

ROOT = -1
WHOLE = 9999
# Where n drawn replies share a place, its next token counts n to this power times over.
EMPHASIS = 0.45


class Layout(Protocol):
    """How one model's prompt spells a conversation."""

    tokenizer: Tokenizer
    # What goes before and after a reply.
    speaking: str
    ending: str

    def preamble(self, state: State) -> str: ...
    def message(self, text: str) -> str: ...
    def call(self, step: Step, turn: Turn) -> str: ...
    def result(self, step: Step) -> str: ...
    def reply(self, text: str, turn: Turn) -> str: ...


class Row:
    def __init__(self, layout: Layout, state: State) -> None:
        self.layout = layout
        self.state = state
        self.tokens: list[int] = []
        self.parents: list[int] = []
        self.children: dict[tuple[int, int], int] = {}
        # By node and next token: how many times over it is to be learnt.
        self.targets: dict[tuple[int, int], float] = defaultdict(float)
        # By the node where a model decides what to do: what the message was about.
        self.situations: dict[int, int] = {}
        # The nodes where it speaks rather than calls.
        self.speaks: set[int] = set()
        # By some of those: whether the news is glad, sorry or neither.
        self.news: dict[int, str] = {}
        self.blurred: set[int] = set()
        self.start = self.add(ROOT, layout.preamble(state))

    def __len__(self) -> int:
        return len(self.tokens)

    def child(self, parent: int, token: int) -> int:
        if (parent, token) not in self.children:
            self.children[parent, token] = len(self.tokens)
            self.tokens.append(token)
            self.parents.append(parent)
        return self.children[parent, token]

    def add(self, parent: int, text: str) -> int:
        """Hangs a text below a node, and returns its last node."""
        for token in self.layout.tokenizer.encode(text).ids:
            parent = self.child(parent, token)
        return parent

    def learn(
        self, parent: int, texts: list[str], given: int = 0, until: int = WHOLE, weight: float = 1
    ) -> int:
        """Adds the first text up to a character. The others add only targets, where they part.

        That teaches the odds of many replies for the price of one.
        """
        encoded = {text: self.layout.tokenizer.encode(text) for text in texts}
        along, first = [encoded[text].ids for text in texts], encoded[texts[0]]
        for depth, (token, (offset, _)) in enumerate(zip(first.ids, first.offsets, strict=True)):
            for ids in along if offset >= given else []:
                self.targets[parent, ids[depth]] += weight * len(along) ** (EMPHASIS - 1)
            if offset > until:
                break
            along = [ids for ids in along if ids[depth] == token]
            parent = self.child(parent, token)
        return parent

    def ask(self, parent: int, turn: Turn) -> int:
        asked = self.add(parent, self.layout.message(turn.message))
        self.situations[asked] = turn.situation
        return asked

    def answer(self, node: int, turn: Turn, until: int = WHOLE) -> int:
        """Teaches the calls and the reply, below the node that ask() gave."""
        layout = self.layout
        for step in turn.steps:
            node = self.add(self.learn(node, [layout.call(step, turn)]), layout.result(step))
        node = (
            self.add(node, layout.speaking)
            if turn.toolless
            else self.learn(node, [layout.speaking])
        )
        self.situations[node] = turn.situation
        # Where speaking has no token of its own, a reply's first one is the choice to speak.
        given = max(turn.replies[0].given, turn.toolless and not layout.speaking)
        texts = [layout.reply(reply.text, turn) + layout.ending for reply in turn.replies]
        return self.learn(node, texts, given, until)

    def recount(self, asked: int, turn: Turn) -> int:
        """The reply as history shows it: without calls, and with nothing to learn."""
        return self.add(asked, self.layout.speaking + turn.shown + self.layout.ending)

    def converse(self, parent: int, turn: Turn) -> int:
        asked = self.ask(parent, turn)
        self.answer(asked, turn)
        return self.recount(asked, turn)


@dataclass
class Batch:
    tokens: Tensor
    # By row, token and token: whether the first may attend to the second.
    sees: Tensor
    # The row and the column of each node that has targets.
    places: tuple[Tensor, Tensor]
    # By target: its index in `places`, its token and its weight.
    targets: tuple[Tensor, Tensor, Tensor]

    @property
    def positions(self) -> Tensor:
        return self.sees.sum(-1) - 1

    def surprise(self, logits: Tensor, columns: Tensor) -> Tensor:
        """The loss, from the logits by place and each target's column in them."""
        place, _, weights = self.targets
        return -(logits.log_softmax(-1)[place, columns] * weights).sum() / weights.sum()


def make_batch(rows: list[Row], length: int) -> Batch:
    """Each row must hold at least `length` nodes, and loses the rest."""
    sees = np.zeros((len(rows), length, length), dtype=bool)
    places: dict[tuple[int, int], int] = {}
    targets = []
    for number, (row, seen) in enumerate(zip(rows, sees, strict=True)):
        for node, parent in enumerate(row.parents[:length]):
            if parent != ROOT:
                seen[node] = seen[parent]
            seen[node, node] = True
        for (node, token), weight in row.targets.items():
            if node < length:
                targets.append((places.setdefault((number, node), len(places)), token, weight))
    numbers, nodes = torch.tensor(list(places)).T
    indexes, tokens, weights = map(torch.tensor, zip(*targets, strict=True))
    return Batch(
        torch.tensor([row.tokens[:length] for row in rows]),
        torch.from_numpy(sees),
        (numbers, nodes),
        (indexes, tokens, weights),
    )
