"""Which files `mochi pull` takes, from a mock hub on loopback."""

import hashlib
import json
import os
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest
from huggingface_hub import try_to_load_from_cache
from ours import BUILD, SOURCE

COMMIT = "c" * 40


def files_of(name: str) -> dict[str, bytes]:
    return {p.name: p.read_bytes() for p in (SOURCE / "tests/engine/recorded" / name).iterdir()}


GGUF, CHECKPOINT = files_of("qwen3-gguf")["model.gguf"], files_of("llama2c")
REPOS = {
    "a/many": {
        "config.json": b"{}",
        "mmproj-F16.gguf": b"no model",
        "m-bf16.gguf": GGUF,
        "m-q4_k_m.gguf": GGUF,
        "deep/m.F16.gguf": GGUF,
    },
    "a/one": {"m-Q8_0.gguf": GGUF},
    "a/shards": files_of("qwen2-shards"),
    "a/bytes": files_of("bytes"),
    "karpathy/tinyllamas": {
        "stories260K/stories260K.bin": CHECKPOINT["model.bin"],
        "stories260K/tok512.bin": CHECKPOINT["tokenizer.bin"],
    },
    "a/story": CHECKPOINT,
}


class Hub(BaseHTTPRequestHandler):
    def do_HEAD(self) -> bytes:
        parts = self.path.split("/")
        if parts[1] == "api":
            names = REPOS["/".join(parts[3:5])]
            body = json.dumps({"siblings": [{"rfilename": name} for name in names]}).encode()
        else:
            body = REPOS["/".join(parts[1:3])].get("/".join(parts[5:]), b"")
        self.send_response(200 if body else 404)
        if not body:
            self.send_header("X-Error-Code", "EntryNotFound")
        self.send_header("X-Repo-Commit", COMMIT)
        self.send_header("ETag", hashlib.sha256(body).hexdigest())
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        return body

    def do_GET(self) -> None:
        self.wfile.write(self.do_HEAD())


@pytest.fixture
def mochi(tmp_path):
    with HTTPServer(("127.0.0.1", 0), Hub) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        hub = {"HF_ENDPOINT": f"http://127.0.0.1:{server.server_port}", "no_proxy": "*"}
        own = {k: v for k, v in os.environ.items() if not k.startswith(("HF_", "HUGGING"))}

        def run(*words: str, offline: str = "0") -> subprocess.CompletedProcess:
            env = {**own, **hub, "HF_HOME": str(tmp_path), "HF_HUB_OFFLINE": offline}
            return subprocess.run(
                [BUILD / "mochi", *words], env=env, capture_output=True, text=True
            )

        yield run
        server.shutdown()


@pytest.mark.parametrize(
    ("name", "file"),
    [
        ("a/many:Q4_K_M", "m-q4_k_m.gguf"),
        ("a/many:f16", "deep/m.F16.gguf"),
        ("a/many:m-bf16.gguf", "m-bf16.gguf"),
        ("a/many", "m-q4_k_m.gguf"),
        ("a/one", "m-Q8_0.gguf"),
        ("a/shards", "config.json"),
        ("a/bytes", "config.json"),
        ("a/story:model.bin", "model.bin"),
        ("karpathy/tinyllamas:stories260K/stories260K.bin", "stories260K/stories260K.bin"),
    ],
)
def test_pull_then_run_offline(name, file, mochi, tmp_path):
    pulled = mochi("pull", name)
    assert pulled.returncode == 0, pulled.stderr
    cached = Path(try_to_load_from_cache(name.partition(":")[0], file, tmp_path / "hub"))
    assert Path(pulled.stdout.strip()) == (cached.parent if file == "config.json" else cached)
    said = mochi("say", "--model", name, "--raw", "--max-tokens=2", "the", offline="1")
    assert said.returncode == 0, said.stderr


def test_a_missing_tag_lists_the_choices(mochi):
    pulled = mochi("pull", "a/many:Q6_K")
    assert pulled.returncode == 1
    assert "no Q6_K file" in pulled.stderr
    assert "m-bf16.gguf, m-q4_k_m.gguf, deep/m.F16.gguf" in pulled.stderr
    assert "has no GGUF files" in mochi("pull", "a/shards:Q6_K").stderr
