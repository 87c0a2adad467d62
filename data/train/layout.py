"""The built-in model's prompt, as src/engine/prompt.c writes it, and its tokenizer."""

from collections.abc import Iterable

from tokenizers import AddedToken, Tokenizer, decoders, models, pre_tokenizers, trainers

from calls import Step, call_text
from corpus import DATA, TIMES, TONES, TOOLS, VOICES
from dialogues import QUOTE, Turn
from states import State

FALLBACK_STYLE = "friendly and playful"
TAGS = ["<pad>", "<bos>", "<eos>"] + [
    f"<{slash}{tag}>"
    for tag in ("s", "user", "mochi", "memory", "call", "result")
    for slash in ("", "/")
]


def read_style(persona: str) -> str:
    lines = (DATA / "personas" / f"{persona}.persona").read_text("utf-8").splitlines()
    return next(line.partition("=")[2].strip() for line in lines if line.startswith("style"))


STYLES = {voice: read_style(voice) for voice in VOICES}


def introduction(persona: str) -> str:
    return f"You are {persona.title()}, a {STYLES.get(persona, FALLBACK_STYLE)} Mochi character."


class BuiltinLayout:
    speaking = "<mochi>"
    ending = "</mochi>"

    def __init__(self, tokenizer: Tokenizer) -> None:
        self.tokenizer = tokenizer

    def preamble(self, state: State) -> str:
        sliders = ", ".join(f"{name}: {value:.2f}" for name, value in state.sliders.items())
        memory = [f"self: {state.pet_name}"] if state.pet_name else []
        memory += [f"{topic}: {fact.value}" for topic, fact in state.facts.items()]
        return (
            f"<bos><s>{introduction(state.persona)} {sliders}. "
            f"Time: {state.time}. User tone: {state.tone}.</s>"
        ) + (f"<memory>{'; '.join(memory)}</memory>" if memory else "")

    def message(self, text: str) -> str:
        return f"<user>{text}</user>"

    def call(self, step: Step, turn: Turn) -> str:
        """A copied word keeps the space before it, so that it is the same token."""
        arguments = {
            name: f" {text}" if name in step.copied and f" {text}" in turn.message else text
            for name, text in step.arguments.items()
        }
        return f"<call>{call_text(step.tool, arguments)}</call>"

    def result(self, step: Step) -> str:
        return f"<result>{step.result}</result>"

    def reply(self, text: str, turn: Turn) -> str:
        return text.replace(f" {QUOTE}", QUOTE).replace(QUOTE, "<result>")


def call_phrases() -> list[str]:
    """Each tool's call up to its first argument is one token, and so is each later joint."""
    phrases = []
    for tool, forms in TOOLS.items():
        for names in forms:
            phrases += call_text(tool, dict.fromkeys(names, "|")).split("|")
    return list(dict.fromkeys(phrases))


def fixed_phrases() -> list[str]:
    """Tokens that swallow the fixed text, so that the system prompt costs 13 tokens, not 60."""
    phrases = [introduction(voice) for voice in VOICES]
    phrases.append(f", a {FALLBACK_STYLE} Mochi character.")
    for label in (" hunger", ", happiness", ", bond"):
        phrases += [f"{label}: {tenths / 10:.1f}" for tenths in range(11)]
    phrases += [f". Time: {time}" for time in TIMES]
    phrases += [f". User tone: {tone}." for tone in ("friendly", *TONES)]
    return phrases + call_phrases()


def add_phrases(tokenizer: Tokenizer) -> None:
    """Those that it has already keep their ids."""
    tokenizer.add_tokens([AddedToken(phrase, normalized=False) for phrase in fixed_phrases()])


def train_tokenizer(texts: Iterable[str], size: int) -> Tokenizer:
    tokenizer = Tokenizer(models.BPE())
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    tokenizer.decoder = decoders.ByteLevel()
    phrases = fixed_phrases()
    trainer = trainers.BpeTrainer(
        vocab_size=size - len(phrases),
        special_tokens=TAGS,
        initial_alphabet=pre_tokenizers.ByteLevel.alphabet(),
        show_progress=False,
    )
    tokenizer.train_from_iterator(texts, trainer)
    add_phrases(tokenizer)
    return tokenizer
