#!/usr/bin/env python3
"""Trains the built-in model from the corpus. Run it again to resume after a stop."""

import argparse
import math
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from random import Random

import torch
import torch.nn.functional as F
from tokenizers import Tokenizer
from torch import Tensor

import corpus
import layout
import teacher
from corpus import TIMES, TONES
from dialogues import Dialogues
from network import Network, Shape
from optimizer import Muon
from rows import draw_rows
from runs import Run, add_run_options, digest
from states import State, strengths
from trees import Row, make_batch

TOKENS_PER_STEP = 3072
ROW_LENGTHS = (96, 128, 96, 256)
SAMPLED_TOKENS = 1500
# The two ends of each slider, the times of day and the tones.
SENSES = 6 + len(TIMES) + len(TONES)
# The full learning rate would shake out much of what an earlier run has learnt.
LATER_PACE = 0.45


def tokenizer_texts(source: corpus.Corpus, seed: int) -> Iterator[str]:
    """Every word of a reply becomes a token first; then users' words; then common English."""
    yield from source.all_replies() * 4
    for situation in source.situations:
        yield from situation.wordings * 2
    dialogues = Dialogues(source, Random(seed))
    for _ in range(5000):
        yield from (turn.message for turn in islice(dialogues.turns(dialogues.state()), 4))
    yield from [" " + " ".join(teacher.common_words(4000))] * 3


def token_features(tokenizer: Tokenizer, seed: int) -> Tensor:
    """Meaning, then spelling: a leading space, a capital, and a constant."""
    texts = [tokenizer.decode([i], False) for i in range(tokenizer.get_vocab_size())]
    meaning = teacher.meanings(texts)
    # The teacher sees tags and numbers as near twins, which the model must tell apart.
    added = list(tokenizer.get_added_tokens_decoder())
    distinct = torch.randn(len(added), meaning.shape[1], generator=torch.manual_seed(seed))
    meaning[added] = F.normalize(meaning[added] + F.normalize(distinct, dim=-1), dim=-1)
    spelling = [(t.startswith(" "), t.lstrip()[:1].isupper(), t.isupper(), True) for t in texts]
    return torch.cat([meaning, torch.tensor(spelling) * 0.25], dim=1)


def senses(state: State) -> list[float]:
    ends = [end for slider, value in state.sliders.items() for end in strengths(slider, value)]
    return [*ends, *(state.time == t for t in TIMES), *(state.tone == t for t in TONES)]


def losses(network: Network, rows: list[Row], length: int, exact: bool) -> dict[str, Tensor]:
    batch = make_batch(rows, length)
    # Unless exact, the softmax covers the batch's tokens and a sample that stands in for the rest.
    present = torch.unique(torch.cat([batch.tokens.flatten(), batch.targets[1]]))
    absent = torch.randperm(network.shape.vocab_size)
    absent = absent[~torch.isin(absent, present)]
    sample = absent if exact else absent[:SAMPLED_TOKENS]
    table = network.embeddings(torch.cat([present, sample]))
    stand_in = torch.zeros(len(table))
    stand_in[len(present) :] = math.log(len(absent) / len(sample))

    blurred = torch.tensor([[node in row.blurred for node in range(length)] for row in rows])
    embedded = network.blurred_embeddings(batch.tokens, blurred)
    last, middle = network(embedded, batch.positions, batch.sees)
    logits = F.linear(last[batch.places], table, stand_in)
    about = torch.tensor([[row.situations.get(node, -1) for node in range(length)] for row in rows])
    heard, felt = network.listener(middle[about >= 0]), network.feeler(middle[batch.places])
    sensed = torch.tensor([senses(row.state) for row in rows])[batch.places[0]]
    return {
        "reply": batch.surprise(logits, torch.searchsorted(present, batch.targets[1])),
        "situation": 0.3 * F.cross_entropy(heard, about[about >= 0], label_smoothing=0.05),
        "state": 0.7 * F.binary_cross_entropy_with_logits(felt, sensed),
        # The sampler's repetition penalty scales logits, so it is gentle only near zero.
        "offset": 0.003 * logits.logsumexp(-1).square().mean(),
    }


def make_optimizers(network: Network, pace: float) -> list[torch.optim.Optimizer]:
    inner = [p for p in network.layers.parameters() if p.dim() == 2]
    rest: list[Tensor] = [p for p in network.parameters() if p.dim() == 1]
    groups = [
        {"params": [network.own], "lr": 8e-3 * pace, "weight_decay": 0.05},
        {"params": [network.projection, *rest], "lr": 4e-3 * pace, "weight_decay": 0.0},
        {
            "params": [network.listener.weight, network.feeler.weight],
            "lr": 6e-3,
            "weight_decay": 0.0,
        },
    ]
    return [Muon(inner, lr=0.012 * pace), torch.optim.AdamW(groups, betas=(0.9, 0.98), fused=True)]


def prepare(source: corpus.Corpus, run: Run, earlier: Path | None) -> tuple[Tokenizer, Tensor]:
    tokenizer_path, features_path = run.folder / "tokenizer.json", run.folder / "features.pt"
    if not features_path.exists():
        if earlier:
            tokenizer = Tokenizer.from_file(str(earlier / "tokenizer.json"))
            layout.add_phrases(tokenizer)
        else:
            tokenizer = layout.train_tokenizer(tokenizer_texts(source, run.seed), Shape.vocab_size)
        tokenizer.save(str(tokenizer_path), pretty=False)
        torch.save(token_features(tokenizer, run.seed), features_path)
    return Tokenizer.from_file(str(tokenizer_path)), torch.load(features_path)


def train(options: argparse.Namespace) -> None:
    source, earlier = corpus.load(), options.start_from
    run = Run(options, source, Shape(), earlier and digest(earlier / "model.safetensors"))
    tokenizer, features = prepare(source, run, earlier)
    torch.manual_seed(run.seed)
    network = Network(Shape(vocab_size=len(features)), features, len(source.situations), SENSES)
    if earlier:
        network.take_over(earlier)
    dialogues, spelling = Dialogues(source, run.rng), layout.BuiltinLayout(tokenizer)

    def export(folder: Path) -> None:
        network.export(folder)
        tokenizer.save(str(folder / "tokenizer.json"), pretty=False)

    for step in run.go(network, make_optimizers(network, LATER_PACE if earlier else 1.0), export):
        length = ROW_LENGTHS[step % len(ROW_LENGTHS)]
        rows = draw_rows(dialogues, spelling, TOKENS_PER_STEP // length, length)
        run.learn(losses(network, rows, length, step > 0.97 * run.steps), TOKENS_PER_STEP)
        run.descend()
        network.protect_copying()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    add_run_options(parser, steps=6700, out=corpus.DATA / "model")
    parser.add_argument(
        "--start-from", type=Path, metavar="DIR", help="go on from this model, such as data/model"
    )
    train(parser.parse_args())
