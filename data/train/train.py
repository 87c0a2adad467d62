#!/usr/bin/env python3
"""Trains the built-in model from the corpus. Run it again to resume after a stop."""

import argparse
import hashlib
import math
import time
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
from dialogues import Dialogues, Turn
from network import Network, Shape
from optimizer import Muon

TOKENS_PER_STEP = 3072
ROW_LENGTHS = (96, 128, 256)
SAMPLED_TOKENS = 1500
IGNORED = -1


def tokenizer_texts(source: corpus.Corpus, seed: int) -> Iterator[str]:
    """Every word of a reply becomes a token first; then users' words; then common English."""
    for situation in [*source.situations, source.asides]:
        yield from situation.all_replies() * 4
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


def make_row(dialogues: Dialogues, tokenizer: Tokenizer, length: int) -> Tensor:
    """Tokens; and, where a token is to be learnt, the situation that it answers."""
    state = dialogues.state()
    ids = tokenizer.encode(layout.preamble(state)).ids
    labels = [IGNORED] * len(ids)

    def add(turn: Turn, label: int) -> None:
        asked = tokenizer.encode(f"<user>{turn.message}</user><mochi>").ids
        answered = tokenizer.encode(f"{turn.reply}</mochi>").ids
        ids.extend(asked + answered)
        labels.extend([IGNORED] * len(asked) + [label] * len(answered))

    # Sliders move and personas change in mid-chat: the system prompt outranks the history.
    if dialogues.rng.random() < 0.1:
        add(next(dialogues.turns(dialogues.state())), IGNORED)
    turns = dialogues.turns(state)
    while len(ids) <= length:
        turn = next(turns)
        add(turn, turn.situation)
    return torch.tensor([ids[: length + 1], labels[: length + 1]])


def losses(network: Network, rows: Tensor, whole_vocabulary: bool) -> dict[str, Tensor]:
    ids, labels = rows[:, 0], rows[:, 1]
    # The softmax covers the batch's tokens and a sample that stands in for all the others.
    present, places = ids.unique(return_inverse=True)
    absent = torch.randperm(network.shape.vocab_size)
    absent = absent[~torch.isin(absent, present)]
    sample = absent if whole_vocabulary else absent[:SAMPLED_TOKENS]
    table = network.embeddings(torch.cat([present, sample]))
    stand_in = torch.zeros(len(table))
    stand_in[len(present) :] = math.log(len(absent) / len(sample))

    last, middle = network(F.embedding(places[:, :-1], table))
    learnt = labels[:, 1:] != IGNORED
    logits = F.linear(last[learnt], table, stand_in)
    log_chances = logits.log_softmax(-1)
    starts = learnt & (labels[:, :-1] == IGNORED)
    heard = network.listener(F.rms_norm(middle[starts], middle.shape[-1:]))
    return {
        "reply": F.nll_loss(log_chances, places[:, 1:][learnt]),
        "situation": 0.3 * F.cross_entropy(heard, labels[:, 1:][starts], label_smoothing=0.05),
        # The sampler's repetition penalty scales logits, so it is gentle only near zero.
        "offset": 0.003 * (logits[:, 0] - log_chances[:, 0]).square().mean(),
    }


def make_optimizers(network: Network) -> list[torch.optim.Optimizer]:
    inner = [p for p in network.layers.parameters() if p.dim() == 2]
    rest = [p for p in network.parameters() if p.dim() == 1] + [network.listener.weight]
    groups = [
        {"params": [network.own], "lr": 8e-3, "weight_decay": 0.05},
        {"params": [network.projection, *rest], "lr": 4e-3, "weight_decay": 0.0},
    ]
    return [Muon(inner, lr=0.012), torch.optim.AdamW(groups, betas=(0.9, 0.98), fused=True)]


def prepare(source: corpus.Corpus, work: Path, seed: int) -> tuple[Tokenizer, Tensor]:
    if not (work / "features.pt").exists():
        tokenizer = layout.train_tokenizer(tokenizer_texts(source, seed), Shape.vocab_size)
        tokenizer.save(str(work / "tokenizer.json"), pretty=False)
        torch.save(token_features(tokenizer, seed), work / "features.pt")
    return Tokenizer.from_file(str(work / "tokenizer.json")), torch.load(work / "features.pt")


def train(work: Path, out: Path, steps: int, seed: int) -> None:
    source = corpus.load()
    # A run resumes only from checkpoints of the same corpus and settings.
    work /= hashlib.sha256(repr((source, Shape(), steps, seed)).encode()).hexdigest()[:12]
    work.mkdir(parents=True, exist_ok=True)
    tokenizer, features = prepare(source, work, seed)
    torch.manual_seed(seed)
    network = Network(Shape(vocab_size=len(features)), features, len(source.situations))
    optimizers = make_optimizers(network)
    rates = [(group, group["lr"]) for o in optimizers for group in o.param_groups]
    parts: list[Network | torch.optim.Optimizer] = [network, *optimizers]
    checkpoint, done = work / "checkpoint.pt", 0
    if checkpoint.exists():
        done, states = torch.load(checkpoint)
        for part, state in zip(parts, states, strict=True):
            part.load_state_dict(state)

    dialogues, started = Dialogues(source, Random()), time.monotonic()
    for step in range(done + 1, steps + 1):
        dialogues.rng.seed(f"{seed}/{step}")
        torch.manual_seed(dialogues.rng.getrandbits(32))
        length = ROW_LENGTHS[step % len(ROW_LENGTHS)]
        rows = [make_row(dialogues, tokenizer, length) for _ in range(TOKENS_PER_STEP // length)]
        loss = losses(network, torch.stack(rows), whole_vocabulary=step > 0.97 * steps)
        torch.autograd.backward(list(loss.values()))
        torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0)
        pace = min(step / 40, 1.0, 0.02 + (steps - step) / (0.6 * steps))
        groups = (group for o in optimizers for group in o.param_groups)
        for group, (_, rate) in zip(groups, rates, strict=True):
            group["lr"] = rate * pace
        for optimizer in optimizers:
            optimizer.step()
            optimizer.zero_grad()
        if step % 50 == 0 or step == steps:
            torch.save((step, [part.state_dict() for part in parts]), work / "partial.pt")
            (work / "partial.pt").replace(checkpoint)
            speed = (step - done) * TOKENS_PER_STEP / (time.monotonic() - started)
            figures = "  ".join(f"{name} {value.item():.3f}" for name, value in loss.items())
            print(f"step {step}/{steps}  {figures}  {speed:.0f} tokens/s", flush=True)

    out.mkdir(parents=True, exist_ok=True)
    network.export(out)
    tokenizer.save(str(out / "tokenizer.json"), pretty=False)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=3000)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--work", type=Path, default=corpus.DATA / "train" / "work")
    parser.add_argument("--out", type=Path, default=corpus.DATA / "model")
    arguments = parser.parse_args()
    train(arguments.work, arguments.out, arguments.steps, arguments.seed)
