"""POST / against the two reference handlers."""

import runpy

import pytest
import theirs
import torch
from byte_model import ANSWERS
from running import mochi_serve, post
from test_bytes import endpoint, folder, handler  # noqa: F401 (fixtures)
from transformers import AutoModelForCausalLM, AutoTokenizer

TALK = [
    {"role": "system", "content": "Be brief."},
    {"role": "user", "content": "Hi"},
    {"role": "assistant", "content": "Hello."},
    {"role": "user", "content": "Name a fruit."},
]


def test_the_byte_handler(handler, folder):  # noqa: F811
    odd = [{"role": "Tool", "content": "x"}, {"role": "USER", "content": 7}, {"role": "user"}]
    inputs = [*ANSWERS, " hello ", "", TALK, TALK[::-1], odd, []]
    with mochi_serve(folder) as port:
        for number, given in enumerate(inputs):
            for limit in ({"max_new_bytes": "90"}, {"max_new_tokens": 5.9}, {"max_new_bytes": 0}):
                key = "messages" if number % 2 else "inputs"
                body = {key: given, "parameters": {"temperature": 0, **limit}}
                assert post(port, "/", body) == (200, handler(body)), body
        for body in ({}, {"inputs": 3}):
            with pytest.raises(ValueError) as refusal:
                handler(body)
            assert post(port, "/", body) == (400, {"error": str(refusal.value)})


def test_the_chat_handler():
    path = theirs.smollm2()
    reference = runpy.run_path(theirs.shared("reference/chat_endpoint.py"))["EndpointHandler"]
    chat = object.__new__(reference)
    chat.model = AutoModelForCausalLM.from_pretrained(path, dtype=torch.float32)
    chat.tokenizer = AutoTokenizer.from_pretrained(path)
    # The handler was written for transformers 4, where the template gave bare ids.
    frame = chat.tokenizer.apply_chat_template
    chat.tokenizer.apply_chat_template = lambda *a, **k: frame(*a, **k, return_dict=False)
    with mochi_serve(path) as port:
        for inputs, parameters in [
            ("The capital of France", {"temperature": 0}),
            (TALK, {"do_sample": False, "repetition_penalty": 1.3}),
            (
                ["One, two,", {"messages": [{"role": "user", "content": "Who are you?"}]}],
                {"top_k": 1},
            ),
            ("Once upon", {"do_sample": False, "num_beams": 2}),
            ([], {}),
        ]:
            body = {"inputs": inputs, "parameters": {"max_new_tokens": 6, **parameters}}
            assert post(port, "/", body) == (200, chat(body)), body
