"""`mochi tokens` against the reference's rules, applied to the Space's own scores."""

import json
import subprocess

import theirs
import torch
from ours import BUILD, SOURCE

MODEL = SOURCE / "data/model"


def test_candidates_and_the_copy_safe_filter():
    space = theirs.space(MODEL)
    tokenizer = space.tokenizer
    special = [i for i, token in tokenizer.get_added_tokens_decoder().items() if token.special]

    def is_copy_safe(ids):
        text = tokenizer.decode(ids, skip_special_tokens=False)
        return tokenizer.encode(text, add_special_tokens=False).ids == ids

    prompt = theirs.space_prompt(space, prompt="tell me a joke")[1]
    reply = theirs.space_reply(space, prompt, 12, 1)
    requests = [
        {"op": "next", "tokens": prompt + reply[:n], "top_n": 8, "visible_tokens": visible}
        for n in range(len(reply) + 1)
        for visible in (None, reply[:n])
    ]
    command = [BUILD / "mochi", "tokens", f"--model={MODEL}", "--threads=1"]
    lines = subprocess.check_output(command, input="\n".join(map(json.dumps, requests)).encode())
    for request, line in zip(requests, lines.splitlines(), strict=True):
        scores = space.model(torch.tensor([request["tokens"]]))[0, -1]
        scores[special] = -torch.inf
        visible, best = request["visible_tokens"], scores.topk(32).indices.tolist()
        expected = [i for i in best if visible is None or is_copy_safe([*visible[-8:], i])][:8]
        reply = json.loads(line)
        assert reply["ok"] == (len(expected) == 8)
        for candidate, token in zip(reply.get("candidates", []), expected, strict=reply["ok"]):
            assert (candidate["id"], candidate["text"]) == (token, tokenizer.decode([token]))
            assert abs(candidate["score"] - scores[token]) < 1e-3
