"""Trains a tiny byte-level chat model on the built-in model's network: byte_model.py FOLDER."""

import runpy
import sys
from pathlib import Path
from random import Random

import torch
import torch.nn.functional as F
from ours import SOURCE

WINDOW, STEPS, ROWS = 64, 1500, 8
ANSWERS = {
    "hello": "Hi, friend!",
    "are you hungry?": "Yes, one 🍡 please.",
    "good night": "Sleep well.",
    "tell me a story": "A mochi rolled down a hill, over a bridge and into a warm cup of tea.",
}


def train(folder: Path) -> None:
    recipe = runpy.run_path(SOURCE / "data/train/network.py")
    rng = Random(1)
    torch.manual_seed(1)
    shape = recipe["Shape"](
        vocab_size=256,
        hidden_size=48,
        intermediate_size=96,
        num_hidden_layers=2,
        num_attention_heads=3,
        head_dim=16,
        max_position_embeddings=WINDOW,
    )
    network = recipe["Network"](shape, torch.zeros(256, 1), situations=1, senses=1)
    # Other text stands before some messages, as the persona and stats do in a real prompt.
    text = "".join(
        f"<|user|>\n{''.join(rng.choices('abcdefghijklmnopqrstuvwxyz .)', k=rng.randrange(9)))}\n"
        f"{message}\n<|assistant|>\n{reply}\n<|end|>\n"
        for message, reply in rng.choices(list(ANSWERS.items()), k=500)
    )
    data = torch.tensor(list(text.encode()))
    earlier = torch.ones(1, WINDOW, WINDOW, dtype=torch.bool).tril()
    optimizer = torch.optim.Adam(network.parameters())
    with torch.enable_grad():
        for step in range(STEPS):
            optimizer.param_groups[0]["lr"] = 0.008 * min((step + 1) / 20, 1 - step / STEPS)
            rows = data[torch.randint(len(data) - WINDOW, (ROWS, 1)) + torch.arange(WINDOW + 1)]
            table = network.embeddings(torch.arange(256))
            logits = network(table[rows[:, :-1]], earlier)[0] @ table.T
            optimizer.zero_grad()
            F.cross_entropy(logits.flatten(0, 1), rows[:, 1:].flatten()).backward()
            optimizer.step()
    folder.mkdir(parents=True, exist_ok=True)
    network.export(folder)


if __name__ == "__main__":
    train(Path(sys.argv[1]))
