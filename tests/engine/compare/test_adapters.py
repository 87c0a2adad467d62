"""Merged adapters against PEFT."""

import json

import gguf
import pytest
import theirs
import torch
from adapters import adapted, write_adapter
from architectures import VARIANTS, write_checkpoint, write_folder, write_gguf
from ours import Probe
from transformers import AutoModelForCausalLM, AutoTokenizer

IDS = torch.randint(331, (40,), generator=torch.Generator().manual_seed(1)).tolist()
SETTINGS = {
    "plain": {},
    "f16": {"dtype": torch.float16},
    "bf16": {"dtype": torch.bfloat16},
    "rslora": {"use_rslora": True, "r": 7},
    "patterns": {
        "rank_pattern": {"k_proj": 2, r"^model\.layers\.1\..*": 9, "proj": 1},
        "alpha_pattern": {"0.mlp.up_proj": 20.5, "(q|v)_proj": 1},
    },
    "some-layers": {"layers_to_transform": 1, "target_modules": ["q_proj", "down_proj"]},
    "first-layer": {"layers_to_transform": 0},
    "regex": {"target_modules": r".*0\.self_attn\.[kv]_proj"},
    "excluded": {"exclude_modules": ["layers.0.mlp.up_proj"]},
    "all-linear": {"target_modules": "all-linear"},
    "final-norm": {"modules_to_save": ["model.norm"]},
    "every-norm": {"modules_to_save": ["norm"]},
}


def logits(model, ids: list[int]) -> torch.Tensor:
    return model(torch.tensor([ids])).logits[0]


def difference(probe, path, adapter, expected: torch.Tensor, ids: list[int] = IDS) -> float:
    probe("model", path=path, adapter=adapter)
    return (torch.tensor(probe("logits", ids=ids)) - expected).abs().max().item()


@pytest.mark.parametrize("variant", ["llama-biased", "qwen2", "qwen3"])
@pytest.mark.parametrize("name", SETTINGS)
def test_logits(name, variant, tmp_path, probe, record_property):
    kind, shape = VARIANTS[variant]
    base = write_folder(tmp_path, kind, **shape)
    adapter = write_adapter(tmp_path / "adapter", base, **SETTINGS[name])
    expected = logits(adapted(base, adapter), IDS)
    assert difference(probe, tmp_path, None, expected) > 0.1
    paths = [tmp_path, write_gguf(tmp_path / "model.gguf", base)]
    largest = max(difference(probe, path, adapter, expected) for path in paths)
    record_property("largest logit difference", f"{largest:.1e}")
    assert largest < 1e-3


def test_fan_in_fan_out_on_a_llama2c_checkpoint(tmp_path, probe):
    base = write_folder(tmp_path, "llama")
    adapter = write_adapter(tmp_path / "adapter", base)
    config = adapter / "adapter_config.json"
    config.write_text(json.dumps(json.loads(config.read_text()) | {"fan_in_fan_out": True}))
    expected = logits(adapted(base, adapter), IDS)
    checkpoint = write_checkpoint(tmp_path / "model.bin", base)
    assert difference(probe, checkpoint, adapter, expected) < 1e-3


@pytest.mark.parametrize("name", ["F16", "BF16", "Q8_0", "Q4_0", "Q5_1"])
def test_narrow_weights_become_f16(name, tmp_path, monkeypatch):
    base = write_folder(tmp_path, "llama", hidden_size=96, intermediate_size=64)
    path, stored = write_gguf(tmp_path / "model.gguf", base, name), gguf.GGMLQuantizationType[name]
    for weight in base.parameters():
        if weight.ndim == 2:
            weight.copy_(
                torch.tensor(gguf.dequantize(gguf.quantize(weight.numpy(), stored), stored))
            )
    adapter = write_adapter(tmp_path / "adapter", base)
    merged = adapted(base, adapter).merge_and_unload()
    for weight in merged.model.layers.parameters():
        if weight.ndim == 2:
            weight.copy_(weight.half())
    # The head stays quantised, and the other kernels would round what goes into it.
    monkeypatch.setenv("MOCHI_KERNELS", "portable")
    with Probe() as portable:
        assert difference(portable, path, adapter, logits(merged, IDS)) < 5e-3


def test_smollm2(tmp_path, probe, record_property):
    folder = theirs.smollm2()
    base = AutoModelForCausalLM.from_pretrained(folder, dtype=torch.float32)
    tokenizer = AutoTokenizer.from_pretrained(folder)
    base.save_pretrained(tmp_path)
    tokenizer.save_pretrained(tmp_path)
    settings = {"r": 16, "lora_alpha": 32, "modules_to_save": ["model.norm"]}
    adapter = write_adapter(tmp_path / "adapter", base, torch.float16, 0.03, **settings)
    ids = tokenizer.encode("<|im_start|>user\nMy cat Tom ate a whole strawberry today!<|im_end|>\n")
    expected = logits(adapted(base, adapter), ids)
    moved = (expected - logits(base, ids)).abs().max().item()
    wide, narrow = (difference(probe, path, adapter, expected, ids) for path in (tmp_path, folder))
    record_property(f"the adapter moves the logits of {len(ids)} tokens by", f"{moved:.1f}")
    record_property("largest logit difference in F32", f"{wide:.1e}")
    record_property("and merged from BF16 into F16", f"{narrow:.1e}")
    assert moved > 1
    assert wide < 1e-3
    assert narrow < moved / 20
