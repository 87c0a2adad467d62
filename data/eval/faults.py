"""Faults that can be found in a reply without judging it."""

import re
from collections import Counter

from program import Reply

LEAK = re.compile(
    r"</?[a-z|][\w|]*>|[{}\ufffd]|\b(?:hunger|happiness|bond): ?\d"
    r"|\bTime: |User tone|Mochi character|\bself: |RESULT:|\[(?:morning|afternoon|evening|night)"
)
ASSISTANT_TALK = re.compile(
    r"\bas an? (?:\w+ )?(?:AI|assistant|language model)\b"
    r"|\bI(?:'m| am) an? (?:\w+ ){1,2}assistant\b"
    r"|\bhow (?:can|may) I (?:help|assist)\b|\b(?:here|happy|glad) to assist\b"
    r"|\bhere(?: are|'s) (?:some|a few|several|a list)\b|\bI hope this helps\b"
    r"|\bfeel free to ask\b|^\s*(?:\d+[.)]|[-*\u2022]) \S",
    re.IGNORECASE | re.MULTILINE,
)


def loops(text: str) -> bool:
    """A word five times running, three words four times, or six words twice."""
    words = re.findall(r"[\w']+", text.lower())

    def phrases(size: int) -> Counter[tuple[str, ...]]:
        return Counter(tuple(words[i : i + size]) for i in range(len(words) - size + 1))

    return any(len(set(phrase)) == 1 for phrase in phrases(5)) or any(
        count >= limit for size, limit in ((3, 4), (6, 2)) for count in phrases(size).values()
    )


def is_cut_off(reply: Reply) -> bool:
    last = reply.text.rstrip()[-1:]
    return reply.finish_reason != "stop" or not last or last.isalnum() or last in ",;:-"


def find_faults(reply: Reply) -> list[str]:
    found = {
        "leak": bool(LEAK.search(reply.text)),
        "loop": loops(reply.text),
        "cut off": is_cut_off(reply),
    }
    return [fault for fault, present in found.items() if present]
