"""Writes tests/engine/recorded: tiny seeded models, and what the references make of them."""

import json
import shutil

import theirs
import torch
from ours import SOURCE
from seeded import write_mochiva
from texts import mixed_strings
from tokenizers import Tokenizer

RECORDED = SOURCE / "tests/engine/recorded"
TINY = {"hidden_size": 13, "intermediate_size": 19, "num_hidden_layers": 2, "head_dim": 10}
MESSAGE, REPLY_LENGTH, KEPT_LOGITS = "Hello there!", 12, 24


def rounded(logits: torch.Tensor) -> list[float]:
    return [round(value, 5) for value in logits[:KEPT_LOGITS].tolist()]


def encodings(tokenizer: Tokenizer) -> dict[str, list[int]]:
    return {text: tokenizer.encode(text, add_special_tokens=False).ids for text in mixed_strings(8)}


def record_mochiva(name: str, **variant) -> dict:
    space = theirs.space(write_mochiva(RECORDED / name, **variant, **TINY))
    prompt, ids = theirs.space_prompt(space, prompt=MESSAGE)
    return {
        "model": name,
        "message": MESSAGE,
        "prompt": prompt,
        "ids": ids,
        "logits": rounded(space.model(torch.tensor([ids]))[0, -1]),
        "reply": space.tokenizer.decode(theirs.space_reply(space, ids, REPLY_LENGTH, 1.1)),
        "encodings": encodings(space.tokenizer),
    }


if __name__ == "__main__":
    shutil.rmtree(RECORDED, ignore_errors=True)
    deflated = {"container": "deflated", "dtype": torch.float16, "flax": True}
    answers = [
        record_mochiva("mochiva"),
        record_mochiva("mochiva-npz", kind="metaspace", tags=False, **deflated),
    ]
    lines = ",\n".join(json.dumps(answer) for answer in answers)
    (RECORDED / "answers.json").write_text(f"[\n{lines}\n]\n")
