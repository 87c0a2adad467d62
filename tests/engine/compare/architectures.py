"""Small seeded `transformers` models, and the same models as GGUF and llama2.c files."""

import json
import struct
from pathlib import Path

import gguf
import numpy as np
import torch
from seeded import train_tokenizer
from transformers import AutoConfig, AutoModelForCausalLM, PreTrainedModel

TAGS = ["<|endoftext|>", "<|im_start|>", "<|im_end|>"]
SHAPE = {
    "hidden_size": 36,
    "intermediate_size": 53,
    "num_hidden_layers": 2,
    "num_attention_heads": 6,
    "num_key_value_heads": 2,
    "max_position_embeddings": 400,
    "rms_norm_eps": 1e-5,
    "bos_token_id": 0,
    "eos_token_id": 2,
}
LINEAR = {"rope_type": "linear", "rope_theta": 500.0, "factor": 2.5}
LLAMA3 = {
    "rope_type": "llama3",
    "rope_theta": 500.0,
    "factor": 8.0,
    "low_freq_factor": 1.0,
    "high_freq_factor": 4.0,
    "original_max_position_embeddings": 64,
}
VARIANTS = {
    "llama": ("llama", {}),
    "llama-tied": ("llama", {"tie_word_embeddings": True}),
    "llama-biased": ("llama", {"attention_bias": True}),
    "llama-linear-rope": ("llama", {"rope_parameters": LINEAR}),
    "llama-llama3-rope": ("llama", {"rope_parameters": LLAMA3, "head_dim": 14}),
    "qwen2": ("qwen2", {"tie_word_embeddings": True}),
    "qwen3": ("qwen3", {"head_dim": 10, "rope_parameters": {"rope_theta": 1e6}}),
}


def write_folder(folder: Path, kind: str, shard_size: str = "1GB", **settings) -> PreTrainedModel:
    tokenizer = train_tokenizer("bytelevel", TAGS)
    settings = {**SHAPE, "vocab_size": tokenizer.get_vocab_size(), **settings}
    config = AutoConfig.for_model(kind, **json.loads(json.dumps(settings)))
    model = AutoModelForCausalLM.from_config(config).eval()
    torch.manual_seed(1)
    # The library starts norms at one and biases at zero, which would hide their absence.
    for name, weight in model.named_parameters():
        if "norm" in name:
            weight.uniform_(0.5, 1.5)
        else:
            weight.normal_(std=1.5 / weight.shape[-1] ** 0.5)
    model.save_pretrained(folder, max_shard_size=shard_size)
    tokenizer.save(str(folder / "tokenizer.json"), pretty=False)
    return model


def adjacent_pairs(model: PreTrainedModel) -> dict[str, np.ndarray]:
    """The weights, with each head's rows put in the order of adjacent-pair RoPE."""
    half = model.model.layers[0].self_attn.head_dim // 2
    return {
        name: w.unflatten(0, (-1, 2, half)).transpose(1, 2).flatten(0, 2).numpy()
        if "q_proj" in name or "k_proj" in name
        else w.numpy()
        for name, w in model.named_parameters()
    }


def finish_gguf(writer: gguf.GGUFWriter) -> None:
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def add_shape(writer: gguf.GGUFWriter, model: PreTrainedModel) -> None:
    config, rope = model.config, model.config.rope_parameters
    writer.add_embedding_length(config.hidden_size)
    writer.add_feed_forward_length(config.intermediate_size)
    writer.add_block_count(config.num_hidden_layers)
    writer.add_head_count(config.num_attention_heads)
    writer.add_head_count_kv(config.num_key_value_heads)
    writer.add_key_length(model.model.layers[0].self_attn.head_dim)
    writer.add_context_length(config.max_position_embeddings)
    writer.add_layer_norm_rms_eps(config.rms_norm_eps)
    writer.add_rope_freq_base(rope["rope_theta"])
    if rope["rope_type"] == "linear":
        writer.add_rope_scaling_type(gguf.RopeScalingType.LINEAR)
        writer.add_rope_scaling_factor(rope["factor"])
    if rope["rope_type"] == "llama3":
        scaled = model.model.rotary_emb.inv_freq
        plain = rope["rope_theta"] ** (-torch.arange(len(scaled)) / len(scaled))
        writer.add_tensor("rope_freqs.weight", (plain / scaled).numpy())


def add_vocabulary(writer: gguf.GGUFWriter) -> None:
    bpe = json.loads(train_tokenizer("bytelevel", TAGS).to_str())["model"]
    tokens = sorted(bpe["vocab"], key=bpe["vocab"].get)
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("gpt-2")
    writer.add_token_list(tokens)
    writer.add_token_types([3 if token in TAGS else 1 for token in tokens])
    writer.add_token_merges([" ".join(pair) for pair in bpe["merges"]])
    writer.add_eos_token_id(SHAPE["eos_token_id"])


def write_gguf(path: Path, model: PreTrainedModel, matrix_type: str = "F32") -> Path:
    kind = model.config.model_type
    writer = gguf.GGUFWriter(path, kind)
    add_shape(writer, model)
    add_vocabulary(writer)
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH[kind.upper()], model.config.num_hidden_layers)
    plain = {name: weight.numpy() for name, weight in model.named_parameters()}
    for name, weight in (adjacent_pairs(model) if kind == "llama" else plain).items():
        stored = gguf.GGMLQuantizationType[matrix_type if weight.ndim == 2 else "F32"]
        name = names.get_name(name, try_suffixes=(".weight", ".bias"))
        writer.add_tensor(name, gguf.quantize(weight, stored), raw_dtype=stored)
    finish_gguf(writer)
    return path


def write_checkpoint(path: Path, model: PreTrainedModel) -> Path:
    config, weights = model.config, adjacent_pairs(model)
    kinds = ["embed", "input_layernorm", "q_proj", "k_proj", "v_proj", "o_proj", "post_attention"]
    kinds += ["gate_proj", "down_proj", "up_proj", "model.norm", "angles", "lm_head"]
    head = config.hidden_size // config.num_attention_heads
    weights["angles"] = np.zeros(config.max_position_embeddings * head, np.float32)
    header = struct.pack(
        "<7i",
        config.hidden_size,
        config.intermediate_size,
        config.num_hidden_layers,
        config.num_attention_heads,
        config.num_key_value_heads,
        config.vocab_size * (1 if config.tie_word_embeddings else -1),
        config.max_position_embeddings,
    )
    data = (w.tobytes() for kind in kinds for name, w in weights.items() if kind in name)
    path.write_bytes(header + b"".join(data))
    return path


def write_checkpoint_tokenizer(path: Path, size: int) -> None:
    pieces = ["<unk>", "\n<s>\n", "\n</s>\n", *(f"<0x{byte:02X}>" for byte in range(256))]
    pieces += [" ", *"aeht", "th", "the", " the"]
    pieces += [f"w{number}" for number in range(size - len(pieces))]
    entries = (struct.pack("<fi", -i, len(p)) + p.encode() for i, p in enumerate(pieces))
    path.write_bytes(struct.pack("<i", 6) + b"".join(entries))
