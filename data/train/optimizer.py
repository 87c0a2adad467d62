"""Muon: momentum, made orthogonal. It learns a small corpus in far fewer steps than Adam.

torch.optim.Muon computes in bfloat16, which most CPUs emulate many times more slowly.
"""

from typing import Any

import torch
from torch import Tensor

MOMENTUM = 0.93
DECAY = 0.03


def orthogonalize(matrix: Tensor) -> Tensor:
    """A quintic Newton-Schulz iteration that drives every singular value towards one."""
    tall = matrix.shape[0] > matrix.shape[1]
    x = matrix.T if tall else matrix
    x = x / (x.norm() + 1e-7)
    for _ in range(4):
        gram = x @ x.T
        x = torch.addmm(x, torch.addmm(gram, gram, gram, beta=-4.775, alpha=2.0315), x, beta=3.4445)
    return x.T if tall else x


class Muon(torch.optim.Optimizer):
    def __init__(self, matrices: list[torch.nn.Parameter], lr: float) -> None:
        super().__init__(matrices, {"lr": lr})

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        for group in self.param_groups:
            for matrix in group["params"]:
                velocity = self.state[matrix].setdefault("velocity", torch.zeros_like(matrix))
                velocity.lerp_(matrix.grad, 1 - MOMENTUM)
                direction = orthogonalize(matrix.grad.lerp(velocity, MOMENTUM))
                widening = max(1.0, matrix.shape[1] / matrix.shape[0]) ** 0.5
                matrix.mul_(1 - group["lr"] * DECAY).add_(direction, alpha=-group["lr"] * widening)
