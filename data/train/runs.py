"""A seeded training run, which resumes from its last checkpoint."""

import argparse
import hashlib
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path
from random import Random
from statistics import mean

import torch
from torch import Tensor, nn

from corpus import DATA

WARM_UP = 30
CHECKPOINT_EVERY = 25


def add_run_options(parser: argparse.ArgumentParser, steps: int, out: Path) -> None:
    add = parser.add_argument
    add("--steps", type=int, default=steps, help="default: %(default)s")
    add("--seed", type=int, default=1)
    add("--work", type=Path, default=DATA / "train" / "work", help="where checkpoints go")
    add("--out", type=Path, default=out, help="where the result goes")


def digest(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()


class Run:
    def __init__(self, options: argparse.Namespace, *settings: object) -> None:
        """It resumes only a run with the same steps, seed and settings."""
        self.steps: int = options.steps
        self.seed: int = options.seed
        self.out: Path = options.out
        name = hashlib.sha256(repr((self.steps, self.seed, settings)).encode()).hexdigest()[:12]
        self.folder: Path = options.work / name
        (self.folder / "latest").mkdir(parents=True, exist_ok=True)
        print(f"run folder: {self.folder}", flush=True)
        self.rng = Random()
        self.weights: dict[str, nn.Parameter] = {}
        self.optimizers: list[torch.optim.Optimizer] = []
        self.figures: dict[str, list[float]] = defaultdict(list)
        self.tokens, self.since = 0, time.monotonic()
        torch.set_flush_denormal(True)

    def resume(self) -> int:
        if not (self.folder / "checkpoint.pt").exists():
            return 0
        done, weights, states = torch.load(self.folder / "checkpoint.pt")
        for name, weight in self.weights.items():
            weight.data.copy_(weights[name])
        for optimizer, state in zip(self.optimizers, states, strict=True):
            optimizer.load_state_dict(state)
        return int(done)

    def save(self, step: int) -> None:
        states = [optimizer.state_dict() for optimizer in self.optimizers]
        torch.save((step, self.weights, states), self.folder / "partial.pt")
        (self.folder / "partial.pt").replace(self.folder / "checkpoint.pt")
        figures = "  ".join(f"{name} {mean(values):.3f}" for name, values in self.figures.items())
        speed = self.tokens / (time.monotonic() - self.since)
        print(f"step {step}/{self.steps}  {figures}  {speed:.0f} tokens/s", flush=True)
        self.figures.clear()
        self.tokens, self.since = 0, time.monotonic()

    def go(
        self,
        network: nn.Module,
        optimizers: list[torch.optim.Optimizer],
        export: Callable[[Path], None],
    ) -> Iterator[int]:
        """Yields each step that is left, with its seed and learning rates set."""
        self.weights = {name: p for name, p in network.named_parameters() if p.requires_grad}
        self.optimizers = optimizers
        rates = [group["lr"] for optimizer in optimizers for group in optimizer.param_groups]
        for step in range(self.resume() + 1, self.steps + 1):
            self.rng.seed(f"{self.seed}/{step}")
            torch.manual_seed(self.rng.getrandbits(32))
            groups = (group for optimizer in optimizers for group in optimizer.param_groups)
            for group, rate in zip(groups, rates, strict=True):
                group["lr"] = rate * min(step / WARM_UP, 1.01 - step / self.steps)
            yield step
            if step % CHECKPOINT_EVERY == 0 or step == self.steps:
                self.save(step)
                export(self.folder / "latest")
        self.out.mkdir(parents=True, exist_ok=True)
        export(self.out)

    def learn(self, losses: dict[str, Tensor], tokens: int) -> None:
        torch.autograd.backward(list(losses.values()))
        for name, loss in losses.items():
            self.figures[name].append(loss.item())
        self.tokens += tokens

    def descend(self) -> None:
        nn.utils.clip_grad_norm_(self.weights.values(), 1.0)
        for optimizer in self.optimizers:
            optimizer.step()
            optimizer.zero_grad()
