"""The built-in model's prompt, as src/engine/prompt.c writes it, and its tokenizer."""

from collections.abc import Iterable

from tokenizers import AddedToken, Tokenizer, decoders, models, pre_tokenizers, trainers

from corpus import DATA, TIMES, TONES, VOICES
from dialogues import State

FALLBACK_STYLE = "friendly and playful"
# <call> and <result> are kept for tool use: they go between </user> and <mochi>.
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


def preamble(state: State) -> str:
    sliders = ", ".join(f"{name}: {value:.2f}" for name, value in state.sliders.items())
    text = (
        f"<bos><s>{introduction(state.persona)} {sliders}. "
        f"Time: {state.time}. User tone: {state.tone}.</s>"
    )
    if state.memory:
        text += f"<memory>{'; '.join(f'{k}: {v}' for k, v in state.memory.items())}</memory>"
    return text


def fixed_phrases() -> list[str]:
    """Tokens that swallow the fixed text, so that the system prompt costs 13 tokens, not 60."""
    phrases = [introduction(voice) for voice in VOICES]
    phrases.append(f", a {FALLBACK_STYLE} Mochi character.")
    for label in (" hunger", ", happiness", ", bond"):
        phrases += [f"{label}: {tenths / 10:.1f}" for tenths in range(11)]
    phrases += [f". Time: {time}" for time in TIMES]
    phrases += [f". User tone: {tone}." for tone in ("friendly", *TONES)]
    return phrases


def train_tokenizer(texts: Iterable[str], size: int) -> Tokenizer:
    tokenizer = Tokenizer(models.BPE())
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    tokenizer.decoder = decoders.ByteLevel()
    phrases = [AddedToken(phrase, normalized=False) for phrase in fixed_phrases()]
    trainer = trainers.BpeTrainer(
        vocab_size=size - len(phrases),
        special_tokens=TAGS,
        initial_alphabet=pre_tokenizers.ByteLevel.alphabet(),
        show_progress=False,
    )
    tokenizer.train_from_iterator(texts, trainer)
    tokenizer.add_tokens(phrases)
    return tokenizer
