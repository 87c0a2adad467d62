#!/usr/bin/env python3
"""Writes GGUF files with the shapes and vocabularies of published models, and seeded weights."""

import argparse
import json
from pathlib import Path

import gguf
import numpy as np
from gguf import GGMLQuantizationType as Type

SPREAD = 0.02  # of the weights, roughly
# Where a block keeps its F16 factors, and values for them that centre random integers on zero.
FACTORS = {
    Type.Q8_0: (0, [SPREAD / 74]),
    Type.Q4_K: (0, [SPREAD / 260, SPREAD / 260 * 7.5]),
    Type.Q6_K: (208, [SPREAD / 1370]),
}


def seeded_matrix(random, kind, rows, columns):
    if kind == Type.F16:
        return (random.standard_normal((rows, columns), np.float32) * SPREAD).astype(np.float16)
    weights, size = gguf.GGML_QUANT_SIZES[kind]
    blocks = np.frombuffer(bytearray(random.bytes(rows * columns // weights * size)), np.uint8)
    at, factors = FACTORS[kind]
    blocks.reshape(-1, size)[:, at : at + 2 * len(factors)] = np.float16(factors).view(np.uint8)
    return blocks.reshape(rows, -1)


def add_vocabulary(writer, folder, size, splitting):
    if (folder / "vocab.json").exists():
        ids = json.loads((folder / "vocab.json").read_text())
        merges = (folder / "merges.txt").read_text().splitlines()
        merges = [line for line in merges if not line.startswith("#version")]
    else:
        model = json.loads((folder / "tokenizer.json").read_text())["model"]
        ids, merges = model["vocab"], model["merges"]
    tokens = [(f"[PAD{i}]", gguf.TokenType.UNUSED) for i in range(size)]
    for text, i in ids.items():
        tokens[i] = text, gguf.TokenType.NORMAL
    settings = json.loads((folder / "tokenizer_config.json").read_text())
    for i, tag in settings["added_tokens_decoder"].items():
        tokens[int(i)] = tag["content"], gguf.TokenType.CONTROL
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre(splitting)
    writer.add_token_list([text for text, _ in tokens])
    writer.add_token_types([kind for _, kind in tokens])
    writer.add_token_merges(merges)


def write(path, shape, vocabulary, splitting, kind):
    config = json.loads((shape / "config.json").read_text())
    width, inner = config["hidden_size"], config["intermediate_size"]
    layers, heads = config["num_hidden_layers"], config["num_attention_heads"]
    keys = width // heads * config["num_key_value_heads"]
    writer = gguf.GGUFWriter(path, config["model_type"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(width)
    writer.add_feed_forward_length(inner)
    writer.add_block_count(layers)
    writer.add_head_count(heads)
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config.get("rope_parameters", config)["rope_theta"])
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    add_vocabulary(writer, vocabulary, config["vocab_size"], splitting)
    random = np.random.default_rng(1)

    def matrix(name, rows, columns, finer=False):
        own = Type.Q6_K if finer and kind == Type.Q4_K else kind
        data = seeded_matrix(random, own, rows, columns)
        writer.add_tensor(f"{name}.weight", data, raw_dtype=own)

    matrix("token_embd", config["vocab_size"], width, finer=True)
    writer.add_tensor("output_norm.weight", np.ones(width, np.float32))
    for i in range(layers):
        # Q4_K_M has more bits in the first and last eighth of the layers, and each third between.
        finer = not layers // 8 <= i < 7 * layers // 8 or (i - layers // 8) % 3 == 2
        for name in "attn_norm", "ffn_norm":
            writer.add_tensor(f"blk.{i}.{name}.weight", np.ones(width, np.float32))
        for name, rows in ("attn_q", width), ("attn_k", keys), ("attn_v", keys):
            matrix(f"blk.{i}.{name}", rows, width, finer and name == "attn_v")
            if config["model_type"] == "qwen2":
                writer.add_tensor(f"blk.{i}.{name}.bias", np.zeros(rows, np.float32))
        matrix(f"blk.{i}.attn_output", width, width)
        matrix(f"blk.{i}.ffn_gate", inner, width)
        matrix(f"blk.{i}.ffn_up", inner, width)
        matrix(f"blk.{i}.ffn_down", width, inner, finer)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("published", type=Path, help="a folder of each model's JSON and text files")
    parser.add_argument("out", type=Path)
    arguments = parser.parse_args()
    published, out = arguments.published, arguments.out
    out.mkdir(parents=True, exist_ok=True)
    smol = published / "smollm2-135m-instruct"
    write(out / "135M-Q8_0.gguf", smol, smol, "smollm", Type.Q8_0)
    write(out / "135M-F16.gguf", smol, smol, "smollm", Type.F16)
    qwen, its_vocabulary = published / "qwen2.5-1.5b-instruct", published / "qwen2.5-0.5b-instruct"
    write(out / "1.5B-Q4_K_M.gguf", qwen, its_vocabulary, "qwen2", Type.Q4_K)


if __name__ == "__main__":
    main()
