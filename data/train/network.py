"""The Mochiva architecture for training, and its export in the Space's file format."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path

import torch
import torch.nn.functional as F
from safetensors.torch import load_file, save_file
from torch import Tensor, nn

import copying

LISTENING_LAYERS = 3
BLUR = 0.7
# The exported logits are scaled by this. At the Space's default temperature, the unscaled model
# too often slips from one reply into another.
SHARPNESS = 1.2


@dataclass
class Shape:
    vocab_size: int = 12288
    hidden_size: int = 288
    intermediate_size: int = 640
    num_hidden_layers: int = 5
    num_attention_heads: int = 9
    head_dim: int = 32
    max_position_embeddings: int = 256
    rope_theta: float = 10000.0
    rms_norm_eps: float = 1e-6


def rotate(x: Tensor, turns: Tensor) -> Tensor:
    pairs = torch.view_as_complex(torch.unflatten(x, -1, (-1, 2)))
    return torch.view_as_real(pairs * turns).flatten(-2)


class Norm(nn.Module):
    def __init__(self, shape: Shape) -> None:
        super().__init__()
        self.eps = shape.rms_norm_eps
        self.scale = nn.Parameter(torch.ones(shape.hidden_size))

    def forward(self, x: Tensor) -> Tensor:
        return x * (torch.rsqrt((x * x).mean(-1, keepdim=True) + self.eps) * self.scale)


def matrices(**sizes: tuple[int, int]) -> nn.ParameterDict:
    """Stored inputs by outputs, as in the file."""
    return nn.ParameterDict(
        {
            name: nn.Parameter(torch.randn(size) * 0.5 / size[0] ** 0.5)
            for name, size in sizes.items()
        }
    )


class Block(nn.Module):
    def __init__(self, shape: Shape) -> None:
        super().__init__()
        width, inner = shape.hidden_size, shape.intermediate_size
        heads = shape.num_attention_heads * shape.head_dim
        self.head_dim = shape.head_dim
        self.attn_norm, self.mlp_norm = Norm(shape), Norm(shape)
        into = (width, heads)
        self.attn = matrices(q_proj=into, k_proj=into, v_proj=into, o_proj=(heads, width))
        self.mlp = matrices(
            gate_proj=(width, inner), up_proj=(width, inner), down_proj=(inner, width)
        )

    def forward(self, x: Tensor, turns: Tensor, sees: Tensor) -> Tensor:
        h = self.attn_norm(x)
        q, k, v = ((h @ self.attn[f"{n}_proj"]).unflatten(-1, (-1, self.head_dim)) for n in "qkv")
        q, k, v = (t.transpose(1, 2) for t in (rotate(q, turns), rotate(k, turns), v))
        mixed = F.scaled_dot_product_attention(q, k, v, attn_mask=sees[:, None])
        x = x + mixed.transpose(1, 2).flatten(-2) @ self.attn["o_proj"]
        h = self.mlp_norm(x)
        gated = F.silu(h @ self.mlp["gate_proj"]) * (h @ self.mlp["up_proj"])
        return torch.add(x, gated @ self.mlp["down_proj"])


class Network(nn.Module):
    """A token's embedding is a learnt projection of fixed features plus a part of its own.

    So a word that the corpus never uses still lands beside the words that mean the same.
    """

    def __init__(self, shape: Shape, features: Tensor, situations: int, senses: int) -> None:
        super().__init__()
        self.shape = shape
        self.features = features
        self.codes = copying.token_codes(shape.vocab_size)
        width = shape.hidden_size - copying.WIDTH
        self.projection = nn.Parameter(torch.randn(features.shape[1], width) * 0.2)
        self.own = nn.Parameter(torch.randn(shape.vocab_size, width) * 0.05)
        self.layers = nn.ModuleList(Block(shape) for _ in range(shape.num_hidden_layers))
        self.norm = Norm(shape)
        nn.init.constant_(self.norm.scale, 0.3)
        # From the middle of the stack, these name the situation and the state in the system
        # prompt. They only shape training.
        self.listener = nn.Linear(shape.hidden_size, situations)
        self.feeler = nn.Linear(shape.hidden_size, senses)
        half = shape.head_dim // 2
        self.rates = shape.rope_theta ** (-torch.arange(half) / half)
        angles = torch.outer(torch.arange(shape.max_position_embeddings), self.rates)
        self.turns = torch.polar(torch.ones_like(angles), angles)[:, None]
        with torch.no_grad():
            copying.wire_copiers(self.blocks[-1].attn)
            self.blocks[-1].attn_norm.scale[-copying.WIDTH :] = 0.4
        self.protect_copying()

    @property
    def blocks(self) -> list[Block]:
        return [layer for layer in self.layers if isinstance(layer, Block)]

    @torch.no_grad()
    def protect_copying(self) -> None:
        """Undoes whatever an update wrote into the fixed part of the copying circuit."""
        for block in self.blocks:
            block.mlp["down_proj"][:, -copying.WIDTH :] = 0
        for block in self.blocks[:-1]:
            block.attn["o_proj"][:, -copying.WIDTH :] = 0
        copying.wire_previous_token(self.blocks[0].attn, self.rates)

    def embeddings(self, ids: Tensor) -> Tensor:
        learnt = self.features[ids] @ self.projection + F.embedding(ids, self.own)
        return torch.cat([learnt, self.codes[ids]], dim=-1)

    def blurred_embeddings(self, ids: Tensor, blur: Tensor) -> Tensor:
        """Where `blur` is set, a token passes for an unseen word of about the same meaning."""
        features, blur = self.features[ids], blur[..., None]
        features = features + blur * torch.randn_like(features) * BLUR / features.shape[-1] ** 0.5
        learnt = features @ self.projection + F.embedding(ids, self.own) * ~blur
        return torch.cat([learnt, self.codes[ids]], dim=-1)

    def forward(self, x: Tensor, positions: Tensor, sees: Tensor) -> tuple[Tensor, Tensor]:
        """From embedded rows to the last and the middle hidden states."""
        turns, middle = self.turns[positions], x
        for depth, layer in enumerate(self.layers, 1):
            x = layer(x, turns, sees)
            if depth == LISTENING_LAYERS:
                middle = F.rms_norm(x, x.shape[-1:])
        return self.norm(x), middle

    @torch.no_grad()
    def take_over(self, folder: Path) -> None:
        """Undoes export(). Tokens that have been added since get only their projection."""
        tensors = {
            name.removesuffix(".weight"): tensor.float()
            for name, tensor in load_file(folder / "model.safetensors").items()
        }
        table = tensors.pop("embed_tokens")
        known, learnt = self.features[: len(table)], table[:, : -copying.WIDTH]
        ridge = known.T @ known + torch.eye(known.shape[1])
        self.projection.copy_(torch.linalg.solve(ridge, known.T @ learnt))
        self.own[: len(table)] = learnt - known @ self.projection
        self.codes[: len(table)] = table[:, -copying.WIDTH :]
        tensors["norm.scale"] /= SHARPNESS
        self.load_state_dict(self.state_dict() | tensors)

    @torch.no_grad()
    def export(self, folder: Path) -> None:
        tensors = {"embed_tokens.weight": self.embeddings(torch.arange(self.shape.vocab_size))}
        for name, tensor in self.named_parameters():
            if name.startswith(("layers.", "norm.")):
                tensors[name if name.endswith(".scale") else f"{name}.weight"] = tensor
        tensors["norm.scale"] = self.norm.scale * SHARPNESS
        save_file(
            {k: v.half().contiguous() for k, v in tensors.items()}, folder / "model.safetensors"
        )
        # safetensors makes its files private.
        (folder / "model.safetensors").chmod(0o644)
        config = {"model_type": "mochiva", **asdict(self.shape), "multi_turn": True, "tools": True}
        (folder / "config.json").write_text(json.dumps(config, indent=2) + "\n")
