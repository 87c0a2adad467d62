"""Seeded PEFT adapters."""

import copy
from pathlib import Path

import torch
from peft import LoraConfig, PeftModel, get_peft_model
from safetensors.torch import load_file, save_file
from transformers import PreTrainedModel

PROJECTIONS = ["q_proj", "k_proj", "v_proj", "o_proj", "gate_proj", "up_proj", "down_proj"]


def write_adapter(
    folder: Path,
    base: PreTrainedModel,
    dtype: torch.dtype = torch.float32,
    spread: float = 0.1,
    **settings,
) -> Path:
    settings = {"r": 4, "lora_alpha": 6, "target_modules": PROJECTIONS, **settings}
    model = get_peft_model(copy.deepcopy(base), LoraConfig(**settings))
    torch.manual_seed(2)
    # The library starts an adapter as no change at all.
    for name, weight in model.named_parameters():
        if "lora_" in name:
            weight.normal_(std=spread)
        elif "modules_to_save" in name:
            weight.mul_(torch.empty_like(weight).uniform_(0.7, 1.3))
    model.save_pretrained(folder)
    (folder / "README.md").unlink(missing_ok=True)
    path = folder / "adapter_model.safetensors"
    save_file({name: tensor.to(dtype) for name, tensor in load_file(path).items()}, path)
    return folder


def adapted(base: PreTrainedModel, folder: Path) -> PeftModel:
    """The adapter as PEFT itself loads and runs it, unmerged."""
    return PeftModel.from_pretrained(copy.deepcopy(base), folder).eval()
