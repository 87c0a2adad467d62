"""A byte model against the reference endpoint, with the Space's block for its missing network."""

import runpy
import shutil
import sys
from unittest import mock

import pytest
import theirs
import torch
from byte_model import ANSWERS, WINDOW
from ours import SOURCE, greedy, say
from seeded import train_tokenizer


@pytest.fixture(scope="module")
def folder():
    return SOURCE / "tests/engine/recorded/bytes"


@pytest.fixture(scope="module")
def endpoint():
    with mock.patch.dict(sys.modules, modeling_harmonic_byte_transformer=mock.Mock()):
        return runpy.run_path(theirs.shared("reference/byte_endpoint.py"))


@pytest.fixture
def handler(endpoint, folder, tmp_path):
    # The Space wants a tokenizer, which its network does not use.
    copy = shutil.copytree(folder, tmp_path / "copy")
    train_tokenizer("bytelevel", []).save(str(copy / "tokenizer.json"))
    handler = object.__new__(endpoint["EndpointHandler"])
    handler.model, handler.device = theirs.space(copy).model, torch.device("cpu")
    handler.max_seq_len = WINDOW
    return handler


def test_framing(endpoint, folder, probe):
    talk = [(0, " Be kind.\n"), (1, " hé "), (2, "\n🍡"), (1, " "), (2, ""), (1, "a\0b")]
    messages = [{"role": ("system", "user", "assistant")[s], "content": text} for s, text in talk]
    probe("model", path=folder)
    assert bytes(probe("frame", messages=talk)["ids"]) == endpoint["_serialize_messages"](messages)


@pytest.mark.parametrize("limit", [10, 200])
def test_replies(limit, handler, folder):
    for message in [*ANSWERS, "something it never heard"]:
        prompt = say(folder, message, show_prompt=True, persona="cocoa", time_of_day="night")
        assert len(prompt) > WINDOW
        system, user = prompt.removesuffix("<|assistant|>\n").split("<|user|>\n")[1:]
        messages = [
            {"role": "system", "content": system.removeprefix("System: ")},
            {"role": "user", "content": user},
        ]
        settings = {"temperature": 0, "max_new_bytes": limit}
        expected = handler({"inputs": messages, "parameters": settings})
        ours = greedy(folder, message, max_tokens=limit, persona="cocoa", time_of_day="night")
        assert ours["text"] == expected["generated_text"]
        assert (ours["finish_reason"] == "stop") == expected["ended"]


@pytest.mark.parametrize("beams", [1, 3])
def test_it_says_what_it_learnt(beams, folder):
    for message, answer in ANSWERS.items():
        assert greedy(folder, message, beams=beams)["text"] == answer
