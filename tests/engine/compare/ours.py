"""Runs the built programs: mochi itself, and the probe for what mochi does not print."""

import json
import os
import subprocess
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[3]
BUILD = Path(os.environ.get("MOCHI_BUILD", SOURCE))


class Probe(subprocess.Popen):
    def __init__(self) -> None:
        pipe = subprocess.PIPE
        super().__init__(BUILD / "tests/engine/probe", stdin=pipe, stdout=pipe)

    def __call__(self, op: str, **fields):
        self.stdin.write(json.dumps({"op": op, **fields}, default=str).encode() + b"\n")
        self.stdin.flush()
        reply = json.loads(self.stdout.readline())
        assert "error" not in reply, reply["error"]
        return reply["value"]

    def __exit__(self, *failure) -> None:
        super().__exit__(*failure)
        assert self.returncode == 0


def say(model: Path, text: str, **options) -> str:
    flags = [
        f"--{name.replace('_', '-')}" + ("" if value is True else f"={value}")
        for name, value in options.items()
    ]
    command = [BUILD / "mochi", "say", f"--model={model}", "--threads=1", *flags, "--", text]
    done = subprocess.run(command, capture_output=True, check=False)
    assert done.returncode == 0, done.stderr.decode()
    return done.stdout.decode()


def greedy(model: Path, text: str, **options) -> dict:
    options = {"temperature": 0, "repetition_penalty": 1, **options}
    return json.loads(say(model, text, json=True, **options))
