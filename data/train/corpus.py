"""Reads and checks the corpus; data/corpus/README.md gives the format."""

import re
from dataclasses import dataclass, field
from fnmatch import fnmatch
from pathlib import Path

DATA = Path(__file__).resolve().parents[1]
VOICES = ("vanilla", "apple", "cocoa", "berry", "lemon")
LEVELS = {
    "hunger": ("stuffed", "fed", "hungry", "starving"),
    "happiness": ("miserable", "low", "cheerful", "elated"),
    "bond": ("stranger", "shy", "close", "devoted"),
}
TIMES = ("morning", "afternoon", "evening", "night")
TONES = ("playful", "excited", "sad", "tired", "grumpy")
CONDITIONS = {"", *TIMES, *TONES, *(c for levels in LEVELS.values() for c in levels)}
SLOT = re.compile(r"\{(\w+)\}")
CHOICE = re.compile(r"\(([^()]*\|[^()]*)\)")
REPLY = re.compile(rf"({'|'.join(VOICES)})(?: \[(\w+)\])?: (.+)")
HEADER = re.compile(r"(weight|mood|sent|after|learns|recalls|lacks): (.+)")


class CorpusError(Exception):
    pass


@dataclass
class Situation:
    name: str
    weight: float = 1.0
    mood: str = ""
    sent: str = ""
    after: str = ""
    learns: str = ""
    recalls: str = ""
    lacks: str = ""
    wordings: list[str] = field(default_factory=list)
    # By voice and condition; the empty condition holds the plain replies.
    replies: dict[tuple[str, str], list[str]] = field(default_factory=dict)

    def follows(self, previous: str) -> bool:
        return any(fnmatch(previous, pattern) for pattern in self.after.split())

    def all_replies(self) -> list[str]:
        return [reply for group in self.replies.values() for reply in group]


@dataclass
class Corpus:
    situations: list[Situation]
    asides: Situation
    pools: dict[str, list[str]]


def read_line(line: str, situation: Situation) -> None:
    if line.startswith("> "):
        situation.wordings.append(line[2:])
    elif reply := REPLY.fullmatch(line):
        voice, condition, text = reply.groups("")
        if condition not in CONDITIONS:
            raise CorpusError(f"unknown condition [{condition}]")
        situation.replies.setdefault((voice, condition), []).append(text)
    elif header := HEADER.fullmatch(line):
        key, value = header.groups()
        setattr(situation, key, float(value) if key == "weight" else value)
    else:
        raise CorpusError(f"neither a wording, a reply nor a header: {line}")


def read_situations(folder: Path) -> dict[str, Situation]:
    """A name that stands twice adds to its situation."""
    situations: dict[str, Situation] = {}
    for path in sorted(folder.glob("*.txt")):
        current = None
        for number, raw in enumerate(path.read_text("utf-8-sig").splitlines(), 1):
            line = raw.strip()
            try:
                if line.startswith("== "):
                    current = situations.setdefault(line[3:], Situation(line[3:]))
                elif line and not line.startswith("#"):
                    if current is None:
                        raise CorpusError("text before the first situation")
                    read_line(line, current)
            except CorpusError as error:
                raise CorpusError(f"{path.name}:{number}: {error}") from None
    return situations


def check(situation: Situation, pools: dict[str, list[str]]) -> None:
    if not situation.wordings:
        raise CorpusError(f"{situation.name}: no wordings")
    for voice in VOICES:
        if (voice, "") not in situation.replies:
            raise CorpusError(f"{situation.name}: no plain reply for {voice}")
    slots = [set(SLOT.findall(wording)) for wording in situation.wordings]
    if unknown := set().union(*slots) - {"self", "days", *pools}:
        raise CorpusError(f"{situation.name}: no pool for {sorted(unknown)}")
    given = set.intersection(*slots) | {"self", situation.recalls}
    for reply in situation.all_replies():
        if not set(SLOT.findall(reply)) <= given:
            raise CorpusError(f"{situation.name}: a slot that not every wording has: {reply}")


def load(folder: Path = DATA / "corpus") -> Corpus:
    situations = read_situations(folder)
    asides = situations.pop("aside")
    pools = {
        path.stem: [line for line in path.read_text("utf-8-sig").splitlines() if line.strip()]
        for path in sorted((folder / "pools").glob("*.txt"))
    }
    questions = {s.recalls: s.wordings for s in situations.values() if s.recalls}
    for situation in situations.values():
        if situation.lacks:
            situation.wordings = questions.get(situation.lacks, [])
        if situation.sent:
            situation.wordings.append(situation.sent)
        check(situation, pools)
    return Corpus(list(situations.values()), asides, pools)


if __name__ == "__main__":
    corpus = load()
    replies = {r for s in [*corpus.situations, corpus.asides] for r in s.all_replies()}
    wordings = {w for s in corpus.situations for w in s.wordings}
    print(f"{len(corpus.situations)} situations, {len(wordings)} wordings, {len(replies)} replies")
