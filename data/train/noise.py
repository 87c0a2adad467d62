"""Makes a clean wording look typed: capitals, typos, slang, fillers and emoji."""

import re
from random import Random

from corpus import SLOT

KEY_ROWS = ("qwertyuiop", "asdfghjkl", "zxcvbnm")
SLANG = {
    "you": "u", "your": "ur", "you're": "ur", "are": "r", "please": "pls", "thanks": "thx",
    "because": "cuz", "going to": "gonna", "want to": "wanna", "really": "rly", "what": "wat",
    "okay": "ok", "tonight": "tonite", "about": "abt", "right now": "rn", "people": "ppl",
    "i don't know": "idk", "something": "smth", "kind of": "kinda", "though": "tho",
}  # fmt: skip
SAME_MEANING = (
    ("i am", "i'm"), ("what is", "what's"), ("you are", "you're"), ("do not", "don't"),
    ("it is", "it's"), ("that is", "that's"), ("i would", "i'd"), ("who is", "who's"),
    ("cannot", "can't"), ("is not", "isn't"), ("can you", "could you"), ("can you", "would you"),
    ("favourite", "favorite"), ("colour", "color"), ("mum", "mom"), ("really", "very"),
    ("someone", "somebody"), ("anyone", "anybody"), ("kind of", "sort of"), ("have to", "need to"),
    ("i want to", "i would like to"), ("do you have", "have you got"), ("where is", "where's"),
    ("how is", "how's"), ("i will", "i'll"), ("did not", "didn't"), ("does not", "doesn't"),
)  # fmt: skip
OPENERS = ("so", "um", "well", "hey", "ok so", "oh", "btw", "honestly", "anyway", "also", "dude")
QUESTION_OPENERS = (
    "tell me", "can you tell me", "i want to know", "i'd like to know", "may i ask",
    "please tell me", "i was wondering", "quick question", "let me know", "i need to know",
    "could you say", "would you mind telling me", "i'm curious", "out of interest",
)  # fmt: skip
CLOSERS = ("tbh", "haha", "lol", "though", "buddy", "friend", "man", "ngl", "ai", "bot")
EMOJI = ("🙂", "😅", "✨", "🍡", "👀", "🥺", "❤️", "😭", "🤔", ":)", ":3", "^^", "<3")
QUESTION = re.compile(r"(what|who|where|how|when|which)\b(?! an? )", re.IGNORECASE)


def replace_words(text: str, old: str, new: str) -> str:
    return re.sub(rf"\b{old}\b(?!')", new, text, flags=re.IGNORECASE) if old in text else text


def mistype(text: str, rng: Random) -> str:
    spots = [m.start() for m in re.finditer(r"(?<=[a-z])[a-z](?=[a-z])", text)]
    if not spots:
        return text
    i = rng.choice(spots)
    row = next(row for row in KEY_ROWS if text[i] in row)
    neighbour = row[min(len(row) - 1, abs(row.index(text[i]) + rng.choice((-1, 1))))]
    slips = (text[i + 1], text[i] * 2 + text[i + 1], text[i + 1] + text[i], neighbour + text[i + 1])
    return text[:i] + rng.choice(slips) + text[i + 2 :]


def reword(text: str, name: str, rng: Random) -> str:
    for pair in SAME_MEANING:
        if rng.random() < 0.25:
            text = replace_words(text, *rng.sample(pair, 2))
    if rng.random() < 0.07:
        for word, short in SLANG.items():
            text = replace_words(text, word, short)
    comma = rng.choice((" ", ", "))
    address = rng.choice((name, name.lower(), "mochi"))
    roll = rng.random()
    if roll < 0.12 and QUESTION.match(text):
        text = rng.choice(QUESTION_OPENERS) + comma + text[0].lower() + text[1:]
    elif roll > 0.92:
        text = rng.choice((*OPENERS, address, address, f"hey {address}")) + comma + text
    elif roll > 0.86:
        text = text.rstrip(".?!") + comma + rng.choice((*CLOSERS, *[address] * 6))
    return text


def retype(text: str, rng: Random) -> str:
    roll = rng.random()
    if roll < 0.35:
        text = text.lower().rstrip(".?!") or text
    elif roll < 0.65:
        text = re.sub(r"\bi\b", "I", text[0].upper() + text[1:])
        if text[-1].isalnum() and rng.random() < 0.6:
            text += "?" if QUESTION.match(text) else rng.choice((".", ".", "!", "..."))
    elif roll < 0.68:
        text = text.upper()
    if rng.random() < 0.12:
        text = text.replace("'", rng.choice(("", "", "\u2019")))
    if rng.random() < 0.08:
        text = mistype(text, rng)
    if rng.random() < 0.04:
        text += " " + rng.choice(EMOJI)
    return text


def roughen(wording: str, name: str, rng: Random) -> str:
    """Slots and the *actions* that the program sends come through unharmed."""
    if wording.startswith("*"):
        return wording
    rough = retype(reword(wording, name, rng), rng)
    return rough if SLOT.findall(rough) == SLOT.findall(wording) else wording
