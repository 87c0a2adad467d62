"""The same requests, valid and not, to the reference Space and to `mochi serve`."""

import json
import socket
import threading
from collections import Counter
from random import Random

import pytest
import theirs
import uvicorn
from ours import SOURCE
from running import JSON, ask, mochi_serve

MODEL = SOURCE / "data/model"
GREEDY = {"prompt": "hello", "top_k": 1, "max_new_tokens": 6}
HEADERS = [
    "Content-Type", "Cache-Control", "X-Accel-Buffering", "Allow", "Vary", "Access-Control-Max-Age",
    "Access-Control-Allow-Origin", "Access-Control-Allow-Methods", "Access-Control-Allow-Headers",
]  # fmt: skip
TEXTS = ["prompt", "persona", "time_of_day", "user_tone"]
NUMBERS = [
    "hunger", "happiness", "bond", "max_new_tokens", "temperature", "top_p", "top_k",
    "repetition_penalty",
]  # fmt: skip
ODD = [None, True, False, 1, 0.5, "", "x", [1], {"a": None}]
NUMERALS = [
    -1, 0, 0.009, 0.01, 1.0, 1.5, 2, 3, 3.01, 501, 1025, "1", " 1 ", "1.0", "1.", "0.5", ".5", "+1",
    "1e0", "1_0", "_1", "0x1", "1,5", "inf", "nan",
]  # fmt: skip
BODIES = [
    "", " ", "null", "[]", "7", '"hi"', "{}", "{", '{"prompt"', '{"prompt":', '{"prompt":"hi"',
    '{"prompt":"hi', '{"prompt":"é" "a":1}', "{'prompt':1}", '{"prompt":"a\nb"}', '{"a":"\\q"}',
    '{"a":"\\u12G4"}', '{"a":01}', '{"a":1.}', '{"a":-}', '{"a":tru}', "{} x", '{"Prompt":"hi"}',
    '{"prompt":"hi","prompt":1}', '{"hunger":9,"bond":"x","top_k":1.5,"persona":0}',
]  # fmt: skip
PROMPTS = [
    "hello", "are you hungry?", "tell me a joke", "I had a bad day", "", "  Crème 大福 🍡\n",
    'say "a\\b"', "a\0b", "good night", "what is your name?",
]  # fmt: skip


def posted(value, path="/generate_full", headers=JSON):
    return "POST", path, (value if isinstance(value, str) else json.dumps(value)).encode(), headers


def valid_requests():
    rng = Random(1)
    for number in range(60):
        fields = {
            "persona": rng.choice(["vanilla", "apple", "Cocoa", "BERRY", "lemon", "o'neil", ""]),
            "time_of_day": rng.choice(["morning", "night", "Tea time"]),
            "user_tone": rng.choice(["sad", "playful", "très drôle"]),
            "repetition_penalty": rng.choice([1, 1.3]),
            "unknown": [1],
        } | {name: round(rng.random(), 3) for name in NUMBERS[:3]}
        some = {name: value for name, value in fields.items() if rng.random() < 0.7}
        body = GREEDY | some | {"prompt": rng.choice(PROMPTS), "max_new_tokens": 20}
        yield posted(body, "/generate" if number % 2 else "/generate_full")


def odd_fields():
    for name in TEXTS + NUMBERS:
        for value in ODD + (NUMERALS if name in NUMBERS else []):
            yield posted(GREEDY | {"top_p": 0} | {name: value})


def odd_requests():
    yield from (posted(body, "/generate") for body in BODIES)
    for kind in ["text/plain", "Application/JSON; charset=utf-8", "application/ld+json", None]:
        yield posted(GREEDY, headers={"Content-Type": kind} if kind else {})
    origin = {"Origin": "http://page.test"}
    for path in ["/health", "/info", "/generate", "/generate_full", "/nothing", "/health/"]:
        for method in ["GET", "PUT", "HEAD", "OPTIONS"]:
            yield method, path, None, origin
    yield "GET", "/", None, {}
    yield "GET", "/info?x=1", None, {}
    yield posted(GREEDY, "/health")
    yield posted(GREEDY, "/generate", JSON | origin)
    for wanted in [{"Method": "POST"}, {"Method": "POST", "Headers": "x-a, x-b"}, {"Method": "X"}]:
        asked = {f"Access-Control-Request-{name}": value for name, value in wanted.items()}
        yield "OPTIONS", "/generate", None, origin | asked


def gist(answer):
    """All of an answer but the model's name, and where a stream's text is cut into events."""
    kind, body = answer.headers["Content-Type"] or "", answer.body
    if "event-stream" in kind:
        lines = body.decode("ascii").removesuffix("\n\n").split("\n\n")
        events = [json.loads(line.removeprefix("data: ")) for line in lines]
        assert lines == [f"data: {json.dumps(event)}" for event in events]
        assert all(list(event) == ["token", "done"] and not event["done"] for event in events[:-1])
        body = "".join(event["token"] for event in events), events[-1]
    elif "json" in kind and body:
        body = json.loads(body)
        if "model" in body:
            body["model"] = type(body["model"])
    return answer.status, {name: answer.headers[name] for name in HEADERS}, body


@pytest.fixture(scope="module")
def ports():
    server = uvicorn.Server(uvicorn.Config(theirs.space(MODEL).app, log_config=None))
    with socket.create_server(("127.0.0.1", 0)) as listener, mochi_serve(MODEL) as ours:
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        yield listener.getsockname()[1], ours
        server.should_exit = True
        thread.join()


@pytest.mark.parametrize("requests", [valid_requests, odd_fields, odd_requests])
def test_answers_agree(requests, ports, record_property):
    statuses, differences = Counter(), []
    for request in requests():
        expected, got = (gist(ask(port, *request)) for port in ports)
        statuses[expected[0]] += 1
        if got != expected:
            differences.append(f"{request}\n  Space {expected}\n  mochi {got}")
    record_property("requests by status", dict(statuses))
    assert not differences, "\n".join(differences)
