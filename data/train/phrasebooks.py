"""Puts a plain reply into a persona's voice; data/corpus/README.md gives the format."""

import re
from dataclasses import dataclass, field
from pathlib import Path
from random import Random

from corpus import CONDITIONS, DATA, VOICES, CorpusError, read_file

# By feeling: the kind of ending that suits it.
FEELINGS = {"yay": "glad", "aw": "sorry", "hm": "any", "hi": "any", "bye": "any", "thanks": "glad"}
WORDS = ("pal", "great", "rough")
NEUTRAL, GREETING = "hm", "hi"
NEEDED = {*FEELINGS, *FEELINGS.values(), *WORDS} - {NEUTRAL}
MARK = re.compile(r"@(\w+)")
# Its endings show the state of a persona that has none for it, or name a guest's role.
ANYONE = "anyone"
# By manner: what a sentence's full stop and exclamation mark become.
STOPS = {
    "plain": (".", "!"),
    "lower": (".", "!"),
    "calm": (".", "."),
    "loud": ("!", "!"),
    "drowsy": ("...", "..."),
}


@dataclass
class Parts:
    """A reply's first sentence, its others, and its feeling. One on a grave subject has none."""

    lead: str
    rest: str
    feeling: str


@dataclass
class Phrasebook:
    name: str
    phrases: dict[str, list[str]] = field(default_factory=dict)

    @property
    def styles(self) -> list[str]:
        return self.phrases.get("style", [])

    def role(self, style: str) -> str:
        """The persona's name, if this style line uses it as a noun."""
        name = self.name.replace("-", "[- ]")
        noun = rf"\ban? ([\w'-]+,? ){{0,4}}({name})(?=,|$| (who|that|from|with|in|on|of|at)\b)"
        found = re.search(noun, style, re.IGNORECASE)
        return found[2] if found else ""

    def choices(self, key: str, rng: Random) -> list[str]:
        """Shuffled, and without any that the first one starts with."""
        first, *others = rng.sample(self.phrases[key], len(self.phrases[key]))
        return [first, *(other for other in others if not first.startswith(other))]

    def word(self, text: str, rng: Random) -> str:
        """Fills the marks, and punctuates in the persona's manner. Slots are left as they are."""
        manner = self.phrases["manner"][0]
        text = MARK.sub(lambda mark: rng.choice(self.phrases[mark[1]]), text)
        text = re.sub(r"\b(sounds?) (?=an? |the )", r"\1 like ", text)
        text = re.sub(r"(?<!\.)[.!](?= |$)", lambda stop: STOPS[manner][stop[0] == "!"], text)
        return text.lower() if manner in ("lower", "drowsy") else text


def split_reply(reply: str) -> Parts:
    feelings = [mark for mark in MARK.findall(reply) if mark not in WORDS]
    if feelings[1:] or feelings and feelings[0] not in FEELINGS:
        raise CorpusError(f"@{feelings[-1]} cannot stand there")
    feeling = "".join(feelings)
    sentences, found = re.subn(rf"(^|(?<=[.!?]) )@{feeling}(?= |$)", "", reply)
    if feeling and not (found and sentences):
        raise CorpusError(f"@{feeling} stands before or after a sentence")
    lead, *rest = re.split(r"(?<=[.!?])(?= )", sentences.strip(), maxsplit=1)
    return Parts(lead, "".join(rest), feeling)


def load(folder: Path = DATA / "corpus" / "phrasebooks") -> dict[str, Phrasebook]:
    books: list[Phrasebook] = []

    def take(line: str) -> None:
        key, _, choices = line.partition(": ")
        if line.startswith("== "):
            if any(book.name == line[3:] for book in books):
                raise CorpusError(f"a second phrasebook for {line[3:]}")
            books.append(Phrasebook(line[3:]))
        elif not books or not choices or key not in {*NEEDED, *CONDITIONS, "style", "manner"}:
            raise CorpusError(f"neither `== NAME` nor a key of a phrasebook: {line}")
        elif key == "manner" and choices not in STOPS:
            raise CorpusError(f"unknown manner {choices}")
        else:
            books[-1].phrases[key] = choices.split(" | ")

    for path in sorted(folder.glob("*.txt")):
        read_file(path, take)
    named = {book.name: book for book in books}
    shared = named[ANYONE].phrases
    for book in (book for book in books if book.name != ANYONE):
        book.phrases = {key: shared[key] for key in shared if key in CONDITIONS} | book.phrases
        style = [] if book.name in VOICES else ["style"]
        if missing := {*NEEDED, *CONDITIONS, "manner", *style} - {"", *book.phrases}:
            raise CorpusError(f"the phrasebook of {book.name} lacks {sorted(missing)}")
    return named
