"""The official client against `mochi serve`."""

from typing import Literal

import openai
import pydantic
import pytest
from running import mochi_serve

ASKED = {"model": "builtin", "messages": [{"role": "user", "content": "hello"}], "temperature": 0}


@pytest.fixture(scope="module")
def client():
    with mochi_serve("builtin", "--api-key=key") as port:
        yield openai.OpenAI(
            base_url=f"http://127.0.0.1:{port}/v1",
            api_key="key",
            max_retries=0,
            http_client=openai.DefaultHttpxClient(trust_env=False),
            _strict_response_validation=True,
        )


def text(client, **changes) -> str:
    return client.chat.completions.create(**ASKED | changes).choices[0].message.content


def test_the_model_is_listed(client):
    assert [model.id for model in client.models.list()] == ["builtin"]


def test_a_stream_adds_up_to_the_whole(client):
    whole = client.chat.completions.create(**ASKED)
    with client.chat.completions.stream(**ASKED, stream_options={"include_usage": True}) as stream:
        streamed = stream.get_final_completion()
    assert streamed.choices[0].message.content == whole.choices[0].message.content
    assert streamed.choices[0].finish_reason == whole.choices[0].finish_reason == "stop"
    assert streamed.usage == whole.usage
    assert whole.usage.total_tokens > whole.usage.prompt_tokens > 0


def test_limits_stops_and_seeds(client):
    whole = text(client)
    assert text(client, stop=whole[5:9]) == whole.partition(whole[5:9])[0]
    short = client.chat.completions.create(**ASKED, max_completion_tokens=2)
    assert (short.choices[0].finish_reason, short.usage.completion_tokens) == ("length", 2)
    assert text(client, temperature=1.5, seed=3) == text(client, temperature=1.5, seed=3)


def test_parts_and_a_persona(client):
    parts = [{"role": "user", "content": [{"type": "text", "text": "hello"}]}]
    assert text(client, messages=parts) == text(client)
    assert text(client, extra_body={"persona": "lemon", "hunger": 1}) != text(client)


def test_refusals_raise_their_own_errors(client):
    with pytest.raises(openai.AuthenticationError):
        client.with_options(api_key="wrong").models.list()
    for wrong in ({"n": 2}, {"messages": []}, {"temperature": 3}, {"stop": [1]}):
        with pytest.raises(openai.BadRequestError, match=next(iter(wrong))):
            text(client, **wrong, stream=True)


def test_the_client_parses_a_structured_reply(client):
    class Snack(pydantic.BaseModel):
        kind: Literal["rice", "plum"]
        sweet: bool
        note: str = pydantic.Field(max_length=8)

    reply = client.chat.completions.parse(**ASKED, response_format=Snack)
    assert isinstance(reply.choices[0].message.parsed, Snack)
    with client.chat.completions.stream(**ASKED, response_format=Snack) as stream:
        streamed = stream.get_final_completion()
    assert streamed.choices[0].message.parsed == reply.choices[0].message.parsed
