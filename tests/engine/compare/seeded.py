"""Small seeded tokenizers and Mochiva models, with sizes that fit no vector width."""

import json
from pathlib import Path

import numpy as np
import torch
from safetensors.torch import save_file
from texts import PROSE
from tokenizers import Tokenizer, decoders, models, pre_tokenizers, trainers

MOCHIVA_TAGS = ["<s>", "</s>", "<user>", "</user>", "<mochi>", "</mochi>"]
MOCHIVA = {
    "hidden_size": 37,
    "intermediate_size": 71,
    "num_hidden_layers": 3,
    "num_attention_heads": 3,
    "head_dim": 14,
    "max_position_embeddings": 400,
    "rope_theta": 700.0,
    "rope_scaling_factor": 1.5,
    "rms_norm_eps": 1e-4,
}


def train_tokenizer(kind: str, specials: list[str], size: int = 331) -> Tokenizer:
    if kind == "bytelevel":
        tokenizer = Tokenizer(models.BPE())
        tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
        tokenizer.decoder = decoders.ByteLevel()
        alphabet = pre_tokenizers.ByteLevel.alphabet()
    else:
        tokenizer = Tokenizer(models.BPE(unk_token="<unk>"))
        tokenizer.pre_tokenizer = pre_tokenizers.Metaspace()
        tokenizer.decoder = decoders.Metaspace()
        alphabet, specials = [], [*specials, "<unk>"]
    trainer = trainers.BpeTrainer(
        vocab_size=size, special_tokens=specials, initial_alphabet=alphabet, show_progress=False
    )
    tokenizer.train_from_iterator(PROSE, trainer)
    return tokenizer


def mochiva_weights(config: dict) -> dict[str, torch.Tensor]:
    torch.manual_seed(1)
    width, inner = config["hidden_size"], config["intermediate_size"]
    heads = config["num_attention_heads"] * config["head_dim"]
    sizes = {f"attn.{name}_proj": (width, heads) for name in "qkv"}
    sizes |= {"attn.o_proj": (heads, width), "mlp.down_proj": (inner, width)}
    sizes |= {"mlp.gate_proj": (width, inner), "mlp.up_proj": (width, inner)}
    weights = {
        "embed_tokens.weight": torch.randn(config["vocab_size"], width) * 0.5,
        "norm.scale": torch.rand(width) + 0.5,
    }
    for layer in range(config["num_hidden_layers"]):
        for name in ("attn_norm", "mlp_norm"):
            weights[f"layers.{layer}.{name}.scale"] = torch.rand(width) + 0.5
        for name, size in sizes.items():
            weights[f"layers.{layer}.{name}.weight"] = torch.randn(size) * 1.5 / size[0] ** 0.5
    return weights


def flax_name(name: str) -> str:
    name = name.replace("embed_tokens.weight", "embed_tokens.embedding")
    return name.replace("layers.", "layer_").replace(".weight", ".kernel").replace(".", "/")


def write_mochiva(
    folder: Path,
    kind: str = "bytelevel",
    tags: bool = True,
    flax: bool = False,
    dtype: torch.dtype = torch.float32,
    container: str = "safetensors",
    **shape,
) -> Path:
    folder.mkdir(parents=True, exist_ok=True)
    tokenizer = train_tokenizer(kind, ["<pad>", "<bos>", "<eos>", *(MOCHIVA_TAGS if tags else [])])
    tokenizer.save(str(folder / "tokenizer.json"), pretty=False)
    config = {**MOCHIVA, "vocab_size": tokenizer.get_vocab_size(), **shape}
    (folder / "config.json").write_text(json.dumps(config, indent=2) + "\n")
    weights = {
        flax_name(name) if flax else name: tensor.to(dtype)
        for name, tensor in mochiva_weights(config).items()
    }
    if container == "safetensors":
        save_file(weights, folder / "model.safetensors")
    else:
        order = np.asfortranarray if container == "fortran" else np.asarray
        save = np.savez_compressed if container == "deflated" else np.savez
        save(folder / "model_weights.npz", **{k: order(v.numpy()) for k, v in weights.items()})
    return folder
