"""What the engine is compared with: the reference programs and a published model."""

import contextlib
import os
import runpy
import sys
from pathlib import Path
from types import ModuleType

import pytest
from huggingface_hub import snapshot_download
from ours import SOURCE

SHARED = Path(os.environ.get("MOCHI_SHARED", SOURCE.parent / "shared"))


def shared(name: str) -> Path:
    if not (SHARED / name).exists():
        pytest.skip(f"MOCHI_SHARED has no {name}")
    return SHARED / name


def space(folder: Path) -> ModuleType:
    load = runpy.run_path(shared("reference/run_space.py"))["load"]
    with contextlib.redirect_stdout(sys.stderr):
        return load(folder)


def space_reply(module: ModuleType, ids: list[int], count: int, penalty: float) -> list[int]:
    """The Space's greedy tokens."""
    tokens = module.model.generate_stream(
        module.torch.tensor([ids]),
        max_new_tokens=count,
        temperature=0,
        repetition_penalty=penalty,
        eos_token_id=module.EOS_ID,
        stop_token_ids=module.STOP_IDS,
    )
    return list(tokens)


def space_prompt(module: ModuleType, **fields) -> tuple[str, list[int]]:
    text = module.build_prompt(module.GenerateRequest(**fields))
    return text, [module.BOS_ID, *module.tokenizer.encode(text, add_special_tokens=False).ids]


def smollm2() -> Path:
    name, files = "HuggingFaceTB/SmolLM2-135M-Instruct", ["*config.json", "tokenizer.json"]
    try:
        return Path(snapshot_download(name, allow_patterns=[*files, "model.safetensors"]))
    except OSError as error:
        pytest.skip(f"{name} did not download: {type(error).__name__}")
