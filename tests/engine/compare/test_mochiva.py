"""Mochiva models against the reference Space."""

import pytest
import theirs
import torch
from ours import greedy, say
from seeded import write_mochiva

VARIANTS = {
    "plain": {},
    "flax-names": {"flax": True},
    "f16": {"dtype": torch.float16},
    "bf16": {"dtype": torch.bfloat16},
    "npz-stored": {"container": "stored", "flax": True},
    "npz-deflated": {"container": "deflated", "dtype": torch.float16},
    "npz-fortran": {"container": "fortran"},
    "npz-f64": {"container": "stored", "dtype": torch.float64},
    "split-tags": {"tags": False},
    "metaspace": {"kind": "metaspace"},
    "metaspace-split-tags": {"kind": "metaspace", "tags": False},
    "spare-rows": {"vocab_size": 350},
}
REQUESTS = [
    ("Hello there!", "berry", 0.5, 0.7, 0.5, "afternoon", "friendly"),
    ("  Crème 大福 🍡\nagain ", "LEMON", 0.125, 1, 0.005, "night", "grumpy"),
    ("who are you?", "o'neil mc-ßtraße 2nd", 0, 0.335, 0.995, "Tea time", "très drôle"),
]


@pytest.mark.parametrize("variant", VARIANTS)
def test_logits_prompts_and_greedy_text(variant, tmp_path, probe, record_property):
    folder = write_mochiva(tmp_path, **VARIANTS[variant])
    space = theirs.space(folder)
    probe("model", path=folder)
    worst = 0.0
    for penalty, (text, *values) in zip((1, 1.1, 1.7), REQUESTS, strict=True):
        names = ("persona", "hunger", "happiness", "bond", "time_of_day")
        fields, tone = dict(zip(names, values, strict=False)), values[-1]
        prompt, ids = theirs.space_prompt(space, prompt=text, user_tone=tone, **fields)
        assert say(folder, text, show_prompt=True, tone=tone, **fields) == prompt + "\n"
        assert probe("encode", text=prompt) == ids[1:]

        reply = theirs.space_reply(space, ids, 40, penalty)
        ours = greedy(folder, text, max_tokens=40, repetition_penalty=penalty, tone=tone, **fields)
        assert ours["text"] == space.tokenizer.decode(reply)
        assert (ours["prompt_tokens"], ours["tokens"]) == (len(ids), len(reply))

        expected = space.model(torch.tensor([ids + reply]))[0]
        for start in (1, len(ids)):
            logits = torch.tensor(probe("logits", ids=ids + reply, start=start))
            worst = max(worst, (logits - expected[start - 1 :]).abs().max().item())
    record_property("largest logit difference", f"{worst:.1e}")
    assert worst < 1e-3
