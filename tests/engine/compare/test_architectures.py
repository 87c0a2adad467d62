"""Each architecture, in each format, against `transformers`; and block types against `gguf`."""

import json

import gguf
import numpy as np
import pytest
import torch
from architectures import VARIANTS, finish_gguf, write_checkpoint, write_folder, write_gguf
from ours import greedy
from tokenizers import Tokenizer

IDS = torch.randint(331, (90,), generator=torch.Generator().manual_seed(1)).tolist()
TYPES = ["F32", "F16", "BF16", "Q8_0", "Q4_0", "Q4_1", "Q5_0", "Q5_1", "Q4_K", "Q5_K", "Q6_K"]


def difference(probe, path, model) -> float:
    probe("model", path=path)
    logits = torch.tensor(probe("logits", ids=IDS, start=60))
    return (logits - model(torch.tensor([IDS])).logits[0, 59:]).abs().max().item()


def use_old_layout(path):
    config = json.loads(path.read_text())
    rope = config.pop("rope_parameters")
    config["rope_theta"] = rope.pop("rope_theta")
    if rope["rope_type"] == "linear":
        rope["type"] = rope.pop("rope_type")
    config["rope_scaling"] = rope if "factor" in rope else None
    path.write_text(json.dumps(config))


@pytest.mark.parametrize("variant", VARIANTS)
def test_logits(variant, tmp_path, probe, record_property):
    kind, settings = VARIANTS[variant]
    model = write_folder(tmp_path, kind, **settings)
    differences = [difference(probe, tmp_path, model)]
    use_old_layout(tmp_path / "config.json")
    differences.append(difference(probe, tmp_path, model))
    differences.append(difference(probe, write_gguf(tmp_path / "by-content", model), model))
    record_property("largest logit difference", f"{max(differences):.1e}")
    assert max(differences) < 1e-3


def test_shards_and_mistral(tmp_path, probe):
    model = write_folder(tmp_path, "mistral", shard_size="30KB", sliding_window=100)
    assert len(list(tmp_path.glob("*.safetensors"))) > 2
    assert difference(probe, tmp_path, model) < 1e-3


@pytest.mark.parametrize("variant", ["llama", "llama-tied"])
def test_llama2c_checkpoint(variant, tmp_path, probe):
    model = write_folder(tmp_path, "llama", **VARIANTS[variant][1])
    assert difference(probe, write_checkpoint(tmp_path / "model.bin", model), model) < 1e-3


@pytest.mark.parametrize("name", TYPES)
def test_dequantisation(name, tmp_path, probe):
    stored = gguf.GGMLQuantizationType[name]
    weights, size = gguf.GGML_QUANT_SIZES[stored]
    # Random bytes try every bit. The few blocks whose factors are not numbers are left out.
    blocks = np.random.default_rng(1).integers(256, size=(2**16 // weights, size), dtype=np.uint8)
    with np.errstate(all="ignore"):
        blocks = blocks[np.isfinite(gguf.dequantize(blocks, stored)).all(axis=1)]
    writer = gguf.GGUFWriter(tmp_path / "one.gguf", "llama")
    writer.add_tensor("one", blocks, raw_dtype=stored)
    finish_gguf(writer)
    ours = np.float32(probe("widen", path=tmp_path / "one.gguf"))
    assert np.array_equal(ours, gguf.dequantize(blocks, stored).ravel())


@pytest.mark.parametrize("beams", [2, 3, 5])
@pytest.mark.parametrize("ends", [[2], list(range(2, 331, 9))], ids=["one-end", "many-ends"])
def test_beams(beams, ends, tmp_path):
    model = write_folder(tmp_path, "qwen2", eos_token_id=ends)
    tokenizer = Tokenizer.from_file(str(tmp_path / "tokenizer.json"))
    for text, penalty in [
        ("Hello there", 1.0),
        ("The little mochi", 1.3),
        ("?", 1.0),
        ("I'm", 1.1),
    ]:
        ids = tokenizer.encode(text).ids
        reply = model.generate(
            torch.tensor([ids]),
            do_sample=False,
            num_beams=beams,
            max_new_tokens=16,
            repetition_penalty=penalty,
            pad_token_id=0,
        )[0, len(ids) :].tolist()
        ended = reply[-1] in ends
        reply = reply[: len(reply) - ended]
        ours = greedy(
            tmp_path, text, raw=True, beams=beams, max_tokens=16, repetition_penalty=penalty
        )
        assert (ours["text"], ours["tokens"]) == (tokenizer.decode(reply), len(reply))
        assert ours["finish_reason"] == ("stop" if ended else "length")
