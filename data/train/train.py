#!/usr/bin/env python3
"""Trains the built-in model from the corpus. Run it again to resume after a stop."""

import argparse
import hashlib
import json
import math
import shutil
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
from dialogues import Dialogues
from network import Network, Shape
from optimizer import Muon
from rows import IGNORED, SENSES, Batch, make_batch

TOKENS_PER_STEP = 3072
ROW_LENGTHS = (128, 128, 256)
SAMPLED_TOKENS = 1500
# The full learning rate would shake out much of what an earlier run has learnt.
LATER_PACE = 0.25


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


def losses(network: Network, batch: Batch, whole_vocabulary: bool) -> dict[str, Tensor]:
    # The softmax covers the batch's tokens and a sample that stands in for all the others.
    present, places = torch.unique(batch.tokens, return_inverse=True)
    absent = torch.randperm(network.shape.vocab_size)
    absent = absent[~torch.isin(absent, present)]
    sample = absent if whole_vocabulary else absent[:SAMPLED_TOKENS]
    table = network.embeddings(torch.cat([present, sample]))
    stand_in = torch.zeros(len(table))
    stand_in[len(present) :] = math.log(len(absent) / len(sample))

    last, middle = network(network.blurred_embeddings(batch.tokens, batch.blurred), batch.sees)
    row, column = batch.weights.nonzero(as_tuple=True)
    parent, weights = batch.parents[row, column], batch.weights[row, column]
    logits = F.linear(last[row, parent], table, stand_in)
    surprise = F.cross_entropy(logits, places[row, column], reduction="none")
    asked = batch.situations != IGNORED
    heard, felt = network.listener(middle[asked]), network.feeler(middle[row, parent])
    log_total = surprise + logits.gather(1, places[row, column, None])[:, 0]
    return {
        "reply": (surprise * weights).sum() / weights.sum(),
        "situation": 0.3 * F.cross_entropy(heard, batch.situations[asked], label_smoothing=0.05),
        "state": 0.7 * F.binary_cross_entropy_with_logits(felt, batch.senses[row]),
        # The sampler's repetition penalty scales logits, so it is gentle only near zero.
        "offset": 0.003 * log_total.square().mean(),
    }


def make_optimizers(network: Network) -> list[torch.optim.Optimizer]:
    inner = [p for p in network.layers.parameters() if p.dim() == 2]
    rest: list[Tensor] = [p for p in network.parameters() if p.dim() == 1]
    rest += [network.listener.weight, network.feeler.weight]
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


def carry_over(network: Network, names: list[str], earlier: Path) -> None:
    """Takes an earlier run's weights. A new situation keeps its fresh row in the listener."""
    _, (weights, *_) = torch.load(earlier / "checkpoint.pt")
    rows = {name: i for i, name in enumerate(json.loads((earlier / "situations.json").read_text()))}
    for key, fresh in network.listener.state_dict(prefix="listener.").items():
        old = weights[key]
        weights[key] = torch.stack(
            [old[rows[name]] if name in rows else fresh[i] for i, name in enumerate(names)]
        )
    network.load_state_dict(network.state_dict() | weights)


def train(work: Path, out: Path, steps: int, seed: int, earlier: Path | None) -> None:
    source = corpus.load()
    names = [situation.name for situation in source.situations]
    # A run resumes only from checkpoints of the same corpus and settings.
    settings = (source, Shape(), steps, seed, earlier and earlier.resolve().name)
    work /= hashlib.sha256(repr(settings).encode()).hexdigest()[:12]
    work.mkdir(parents=True, exist_ok=True)
    print(f"run folder: {work}", flush=True)
    (work / "situations.json").write_text(json.dumps(names))
    if earlier:
        for name in ("tokenizer.json", "features.pt"):
            shutil.copyfile(earlier / name, work / name)
    tokenizer, features = prepare(source, work, seed)
    torch.set_flush_denormal(True)
    torch.manual_seed(seed)
    network = Network(Shape(vocab_size=len(features)), features, len(names), SENSES)
    if earlier:
        carry_over(network, names, earlier)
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
        batch = make_batch(dialogues, tokenizer, TOKENS_PER_STEP // length, length)
        loss = losses(network, batch, whole_vocabulary=step > 0.97 * steps)
        torch.autograd.backward(list(loss.values()))
        torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0)
        pace = min(step / 40, 0.01 + 1 - step / steps) * (LATER_PACE if earlier else 1.0)
        groups = (group for o in optimizers for group in o.param_groups)
        for group, (_, rate) in zip(groups, rates, strict=True):
            group["lr"] = rate * pace
        for optimizer in optimizers:
            optimizer.step()
            optimizer.zero_grad()
        network.protect_copying()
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
    parser.add_argument("--steps", type=int, default=4550)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--work", type=Path, default=corpus.DATA / "train" / "work")
    parser.add_argument("--out", type=Path, default=corpus.DATA / "model")
    parser.add_argument(
        "--start-from",
        type=Path,
        metavar="RUN_DIR",
        help="go on from the tokenizer and weights in an earlier run's folder under --work",
    )
    arguments = parser.parse_args()
    train(arguments.work, arguments.out, arguments.steps, arguments.seed, arguments.start_from)
