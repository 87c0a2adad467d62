"""Reads the talks, which are whole conversations; data/corpus/README.md gives the format."""

import re
from dataclasses import dataclass, field
from pathlib import Path

from corpus import CONDITIONS, DATA, SLOT, VOICES, CorpusError, read_file

STYLE = re.compile(r"style (\S+): (.+)")
REPLY = re.compile(r"< (?:\[(\w+)\] )?(.+)")


@dataclass
class Exchange:
    message: str
    reply: str = ""
    condition: str = ""


@dataclass
class Talk:
    persona: str
    # Empty for the five voices.
    styles: list[str]
    exchanges: list[Exchange] = field(default_factory=list)


def read_talks(path: Path) -> list[Talk]:
    talks: list[Talk] = []
    styles: dict[str, list[str]] = {}

    def waiting() -> bool:
        return bool(talks and talks[-1].exchanges and not talks[-1].exchanges[-1].reply)

    def take(line: str) -> None:
        if reply := REPLY.fullmatch(line):
            if not waiting():
                raise CorpusError("a reply with no message before it")
            last = talks[-1].exchanges[-1]
            last.condition, last.reply = reply.groups("")
            if last.condition not in CONDITIONS:
                raise CorpusError(f"unknown condition [{last.condition}]")
            if set(SLOT.findall(last.reply)) - {"self"}:
                raise CorpusError("the only slot in a talk is {self}")
        elif waiting():
            raise CorpusError("the message before this line has no reply")
        elif style := STYLE.fullmatch(line):
            styles.setdefault(style[1], []).append(style[2])
        elif line.startswith("== "):
            if line[3:] not in (*VOICES, *styles):
                raise CorpusError(f"no style line for {line[3:]} comes before this")
            talks.append(Talk(line[3:], styles.get(line[3:], [])))
        elif line.startswith("> ") and talks:
            talks[-1].exchanges.append(Exchange(line[2:]))
        else:
            raise CorpusError(f"neither a style, `== NAME`, nor a turn of a talk: {line}")

    read_file(path, take)
    if waiting() or not any(talk.exchanges for talk in talks):
        raise CorpusError(f"{path.name}: it must end with a message and its reply")
    return [talk for talk in talks if talk.exchanges]


def load(folder: Path = DATA / "corpus" / "talks") -> list[Talk]:
    return [talk for path in sorted(folder.glob("*.txt")) for talk in read_talks(path)]


if __name__ == "__main__":
    everything = load()
    count, personas = sum(len(t.exchanges) for t in everything), {t.persona for t in everything}
    print(f"{len(everything)} talks, {count} exchanges, {len(personas)} personas")
