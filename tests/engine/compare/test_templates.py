"""Chat formats against `apply_chat_template`.

The templates here are our own wording of each format. MOCHI_TEMPLATES may name a folder of
published *.jinja files to compare as well.
"""

import os
from pathlib import Path

import pytest
import theirs
from architectures import write_folder
from seeded import train_tokenizer
from transformers import PreTrainedTokenizerFast

SPEAKERS = ["system", "user", "assistant"]
TAGS = ["<s>", "</s>", "<|im_start|>", "<|im_end|>"]
TAGS += ["<|start_header_id|>", "<|end_header_id|>", "<|eot_id|>"]
TALK = [
    (0, " Be a mochi. "),
    (1, " Hello there! "),
    (2, " Hi, 大福.\n"),
    (1, "Hungry?"),
    (2, "Very."),
    (1, "Here:\n🍡 "),
]


def each_turn(system: str, user: str, assistant: str, start: str = "", end: str = "") -> str:
    """A template from a Jinja expression for each speaker."""
    turn = f"({system}) if loop.first else ({user}) if message.role == 'user' else ({assistant})"
    loop = "{% for message in messages %}{{ " + turn + " }}{% endfor %}"
    return "{% set system_message = messages[0]['content'] %}" + start + loop + end


def headed(role: str, extra: str = "") -> str:
    header = f"'<|start_header_id|>{role}<|end_header_id|>\n\n'"
    return f"{header}{extra} + message.content | trim + '<|eot_id|>'"


def llama3(dates: str) -> str:
    reply = "{{ '<|start_header_id|>assistant<|end_header_id|>\n\n' }}"
    return each_turn(headed("system", dates), headed("user"), headed("assistant"), BOS, reply)


def folded(when: str, opening: str = "", closing: str = "\n\n") -> str:
    return f"(('{opening}' + system_message + '{closing}') if {when} else '') + message.content"


BOS, FIRST, LAST = "{{ bos_token }}", "loop.index == 2", "loop.last and system_message"
DATED = " + 'Cutting Knowledge Date: December 2023\nToday Date: ' + {} + '\n\n'"
REPLY = "' ' + message.content + eos_token"
LLAMA2_SYSTEM = folded(FIRST, "<<SYS>>\n", "\n<</SYS>>\n\n")
OURS = {
    "llama3": llama3(""),
    "llama3-dated": llama3(DATED.format("'26 Jul 2024'")),
    "llama3-today": llama3(DATED.format("strftime_now('%d %b %Y')")),
    "llama2": each_turn(
        "''",
        f"bos_token + '[INST] ' + ({LLAMA2_SYSTEM}).strip() + ' [/INST]'",
        "' ' + message.content.strip() + ' ' + eos_token",
    ),
    "mistral-spaced": each_turn("''", f"' [INST] ' + {folded(FIRST)} + ' [/INST]'", REPLY, BOS),
    "mistral-system-last": each_turn(
        "''",
        f"'[INST] ' + {folded(LAST)} + '[/INST]'",
        "' ' + message.content | trim + eos_token",
        BOS,
    ),
    "mistral-tight": each_turn(
        "'[SYSTEM_PROMPT]' + system_message + '[/SYSTEM_PROMPT]'",
        "'[INST]' + message.content + '[/INST]'",
        "message.content + eos_token",
        BOS,
    ),
}
PUBLISHED = ["qwen2.5-1.5b-instruct", "qwen3-0.6b", "tinyllama-metaspace"]
EXTRA = Path(os.environ.get("MOCHI_TEMPLATES", os.devnull)).glob("*.jinja")


def assert_same_prompts(probe, folder: Path, tokenizer) -> None:
    probe("model", path=folder)
    for talk in (TALK[:2], TALK):
        messages = [{"role": SPEAKERS[speaker], "content": text} for speaker, text in talk]
        settings = {"add_generation_prompt": True, "enable_thinking": False}
        text = tokenizer.apply_chat_template(messages, tokenize=False, **settings)
        ours = probe("frame", messages=talk)
        assert ours["text"] == text.removeprefix("<s>")
        assert ours["ids"] == tokenizer.apply_chat_template(messages, return_dict=False, **settings)


@pytest.fixture
def check(probe, tmp_path):
    def with_template(template: str) -> None:
        write_folder(tmp_path, "llama")
        pieces = train_tokenizer("metaspace", TAGS)
        pieces.pre_tokenizer.prepend_scheme = "first"
        tokenizer = PreTrainedTokenizerFast(
            tokenizer_object=pieces, bos_token="<s>", eos_token="</s>", chat_template=template
        )
        tokenizer.save_pretrained(tmp_path)
        assert_same_prompts(probe, tmp_path, tokenizer)

    return with_template


@pytest.mark.parametrize("name", OURS)
def test_format(name, check):
    check(OURS[name])


@pytest.mark.parametrize("name", [*PUBLISHED, *map(str, EXTRA)])
def test_published_template(name, check):
    listed = name in PUBLISHED
    path = theirs.shared(f"data/tokenizers/{name}/chat_template.jinja") if listed else Path(name)
    check(path.read_text())


def test_smollm2_template(probe):
    folder = theirs.smollm2()
    assert_same_prompts(probe, folder, PreTrainedTokenizerFast.from_pretrained(folder))
