"""Servers on loopback, and plain requests to them."""

import contextlib
import http.client
import json
import subprocess
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from ours import BUILD

JSON = {"Content-Type": "application/json"}


class Answer(NamedTuple):
    status: int
    headers: http.client.HTTPMessage
    body: bytes


@contextlib.contextmanager
def mochi_serve(model: Path | str, *flags: str) -> Iterator[int]:
    """Yields the port."""
    command = [BUILD / "mochi", "serve", f"--model={model}", "--port=0", "--threads=1", *flags]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            yield int(server.stderr.readline().rpartition(":")[2])
        finally:
            server.terminate()
        assert server.wait() == 0, server.stderr.read()


def ask(port: int, method: str, path: str, body: bytes | None, headers: dict) -> Answer:
    with contextlib.closing(http.client.HTTPConnection("127.0.0.1", port, timeout=60)) as link:
        link.request(method, path, body, headers)
        response = link.getresponse()
        return Answer(response.status, response.headers, response.read())


def post(port: int, path: str, value) -> tuple[int, object]:
    answer = ask(port, "POST", path, json.dumps(value).encode(), JSON)
    return answer.status, json.loads(answer.body)
