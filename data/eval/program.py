"""Gets replies from the mochi program, apart from the user's own settings and pets."""

import json
import os
import shlex
import shutil
import subprocess
import tempfile
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from hashlib import sha256
from pathlib import Path
from typing import Any, TypeVar

SETS = Path(__file__).resolve().parent / "sets"
T = TypeVar("T")
R = TypeVar("R")


class EvalError(Exception):
    pass


@dataclass(frozen=True)
class Request:
    """The fields after `message` are options of `mochi say`."""

    message: str
    persona: str
    seed: int
    time_of_day: str = "afternoon"
    tone: str = "friendly"
    hunger: float = 0.5
    happiness: float = 0.7
    bond: float = 0.5


@dataclass(frozen=True)
class Reply:
    text: str
    finish_reason: str
    # The tool of each call; an invalid call has none.
    tools: tuple[str, ...] = ()


@dataclass(frozen=True)
class Mochi:
    program: Path
    # What --model takes, and any further options.
    model: str
    jobs: int
    kept: Path | None

    @contextmanager
    def home(self) -> Iterator[Callable[..., str]]:
        """Gives a function that runs the program in new, empty config and data folders."""
        with tempfile.TemporaryDirectory() as folder:
            shutil.copytree(SETS / "personas", Path(folder, "mochi", "personas"))

            def run(*arguments: str, lines: Sequence[str] = ()) -> str:
                result = subprocess.run(
                    [self.program.absolute(), *arguments],
                    input="".join(f"{line}\n" for line in lines),
                    capture_output=True,
                    encoding="utf-8",
                    env=os.environ | {"XDG_CONFIG_HOME": folder, "XDG_DATA_HOME": folder},
                )
                if result.returncode:
                    raise EvalError(f"{self.program} failed: {result.stderr.strip()}")
                return result.stdout

            yield run

    @property
    def options(self) -> list[str]:
        return ["--threads", "1", "--model", *shlex.split(self.model)]

    def once(self, question: object, work: Callable[[], Any]) -> Any:
        """The work's result, which is JSON, from the kept ones if it is there."""
        if not self.kept:
            return work()
        folder = self.kept / "".join(c if c.isalnum() else "-" for c in self.model)
        path = folder / sha256(repr(question).encode()).hexdigest()[:16]
        if not path.exists():
            folder.mkdir(parents=True, exist_ok=True)
            path.write_text(json.dumps(work()))
        return json.loads(path.read_text())

    def each(self, work: Callable[[T], R], items: Sequence[T]) -> list[R]:
        with ThreadPoolExecutor(self.jobs) as pool:
            return list(pool.map(work, items))

    def ask_all(self, requests: list[Request], *options: str) -> list[Reply]:
        with self.home() as run:

            def ask(request: Request) -> Reply:
                settings = asdict(request)
                message = settings.pop("message")
                flags = [f"--{name.replace('_', '-')}={value}" for name, value in settings.items()]
                command = ["say", "--json", "--no-history", *self.options, *options, *flags]
                said = self.once(
                    (request, options), lambda: json.loads(run(*command, "--", message))
                )
                tools = tuple(action.get("tool") or "" for action in said["actions"])
                return Reply(said["text"], said["finish_reason"], tools)

            return self.each(ask, requests)
