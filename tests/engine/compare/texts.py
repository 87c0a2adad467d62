"""Seeded text to train small tokenizers on, and to try tokenizers with."""

from random import Random

PROSE = """\
You are Berry, a calm, soft, warm Mochi character. hunger: 0.50, happiness: 0.70, bond: 0.50.
Time: afternoon. User tone: friendly. Hello there, how are you today? I'm hungry, aren't you?
The little mochi rolled over the table and looked for something sweet to eat, then fell asleep.
<s> </s> <user> </user> <mochi> </mochi> Crème brûlée, 大福もち, привет, 12345 67890 🍡!
""".splitlines()

SCRIPTS = [
    (0x20, 0x7E), (0x00, 0x1F), (0x7F, 0xFF), (0x100, 0x24F), (0x300, 0x36F), (0x391, 0x3C9),
    (0x410, 0x44F), (0x5D0, 0x5EA), (0x621, 0x669), (0x900, 0x97F), (0xE01, 0xE5B),
    (0x1100, 0x11FF), (0x2000, 0x206F), (0x2150, 0x218B), (0x2460, 0x24FF), (0x3000, 0x30FF),
    (0x4E00, 0x9FA5), (0xAC00, 0xD7A3), (0xFB00, 0xFB06), (0xFF01, 0xFF9F), (0x1D400, 0x1D7FF),
    (0x1F300, 0x1F64F),
]  # fmt: skip
PIECES = [
    *" ".join(PROSE).split(), " ", " ", "  ", "    ", "\n", "\n\n", "\r\n", "\t", " \n ", "\xa0",
    "\u180e", "\u2581", "'s", "'LL", "'ve", "3.14", "1,000,000", "...", "?!", "aaaaaaa", "e\u0301",
    "❤\ufe0f", "👩\u200d👩\u200d👧", "🇯🇵", "<|im_start|>", "<|im_end|>", "<|im_", "<0x41>",
]  # fmt: skip


def mixed_strings(count: int) -> list[str]:
    rng = Random(1)

    def piece() -> str:
        if rng.random() < 0.6:
            return rng.choice(PIECES) + rng.choice(["", " "])
        low, high = rng.choice(SCRIPTS)
        return "".join(chr(rng.randint(low, high)) for _ in range(rng.randint(1, 6)))

    return ["".join(piece() for _ in range(rng.randint(0, 12))) for _ in range(count)]
