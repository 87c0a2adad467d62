#!/usr/bin/env python3
"""Tunes the LoRA adapter of `smart`, or one of your own. Run it again to resume after a stop."""

import argparse
import json
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import torch
from peft import (
    LoraConfig,
    PeftModel,
    get_peft_model,
    get_peft_model_state_dict,
    set_peft_model_state_dict,
)
from safetensors.torch import load_file, save_file
from tokenizers import Tokenizer
from torch import Tensor
from torch.nn.functional import cross_entropy
from transformers import AutoModelForCausalLM

import corpus
import phrasebooks
import plain
import talks
from calls import call_text
from merged import Merged
from runs import Run, add_run_options, digest
from smart_layout import SmartLayout
from smart_rows import SmartRows
from trees import Row, make_batch
from voicing import PlainDialogues

BASE = "HuggingFaceTB/SmolLM2-135M-Instruct"
WEIGHTS = "adapter_model.safetensors"
ROW_LENGTH = 290
PROJECTIONS = ["q_proj", "k_proj", "v_proj", "o_proj", "gate_proj", "up_proj", "down_proj"]
# Leaving the lowest layers alone saves a sixth of the work.
LAYERS = list(range(10, 30))
RANK = 24
RIVALS = 40
# Each reply also teaches not to call, whichever word it starts with.
SPEAK_WEIGHT = 2.0
# Whether news is good shows too faintly in a reply's words. So before it speaks, the model also
# learns to rank these three, none of which it would say there.
NEWS_WORDS, NEWS_WEIGHT = {"glad": " happy", "sorry": " sad", "any": " neutral"}, 4.0
# B starts at zero, and learns best at a higher rate than A.
RATES = {"lora_A": 1.2e-3, "lora_B": 2.8e-3}
LATER_PACE = 0.7
# The engine scales a reply's logits by this: a model this small loses its thread otherwise.
SHARPNESS = 3.0


def load_network(earlier: Path | None) -> PeftModel:
    base = AutoModelForCausalLM.from_pretrained(BASE, dtype=torch.float32)
    config = LoraConfig(
        r=RANK, lora_alpha=RANK, target_modules=PROJECTIONS, layers_to_transform=LAYERS
    )
    network = get_peft_model(base, config)
    if earlier:
        # Older adapters carry their sharpness in a copy of the final norm, which must stay out.
        tensors = {name: t for name, t in load_file(earlier / WEIGHTS).items() if "lora_" in name}
        set_peft_model_state_dict(network, tensors)
    return network


def losses(network: PeftModel, row: Row, call: int, news: list[int]) -> dict[str, Tensor]:
    """`call` is the token that opens one, and `news` those of NEWS_WORDS."""
    batch = make_batch([row], len(row))
    model: Any = network.get_base_model()
    hidden = model.model(
        batch.tokens,
        attention_mask=batch.sees[:, None],
        position_ids=batch.positions,
        use_cache=False,
    ).last_hidden_state
    head, targets, total = model.lm_head.weight, batch.targets[1], batch.targets[2].sum()
    kinds = torch.tensor([list(NEWS_WORDS).index(kind) for kind in row.news.values()]).long()
    misheard = cross_entropy(hidden[0, list(row.news)] @ head[news].T, kinds, reduction="sum")
    hidden = hidden[batch.places]
    # Tokens that are unlikely everywhere in the row add nothing to the gradient but work.
    rivals = (hidden.detach() @ head.T).topk(RIVALS).indices.flatten()
    tokens, columns = torch.unique(torch.cat([targets, rivals]), return_inverse=True)
    logits = hidden @ head[tokens].T
    speaking = logits[[node in row.speaks for node in batch.places[1].tolist()]]
    calling = speaking.logsumexp(-1) - speaking[:, tokens != call].logsumexp(-1)
    choice = SPEAK_WEIGHT * calling.sum() / total
    return {
        "reply": batch.surprise(logits, columns[: len(targets)]) + choice,
        "news": NEWS_WEIGHT * misheard / total,
    }


def export(network: PeftModel, personas: list[str], folder: Path) -> None:
    tensors = get_peft_model_state_dict(network)
    save_file({name: t.detach().half() for name, t in tensors.items()}, folder / WEIGHTS)
    # safetensors makes its files private.
    (folder / WEIGHTS).chmod(0o644)
    config = {
        "peft_type": "LORA",
        "task_type": "CAUSAL_LM",
        "base_model_name_or_path": BASE,
        "r": RANK,
        "lora_alpha": RANK,
        "target_modules": PROJECTIONS,
        "layers_to_transform": LAYERS,
    }
    (folder / "adapter_config.json").write_text(json.dumps(config) + "\n")
    tuning = {"personas": personas, "sharpness": SHARPNESS}
    (folder / "mochi.json").write_text(json.dumps(tuning) + "\n")


def tune(options: argparse.Namespace) -> None:
    source, shipped, earlier = corpus.load(), talks.load(), options.start_from
    own = talks.read_talks(options.talks) if options.talks else []
    own_personas = sorted({talk.persona for talk in own})
    meanings, books = plain.load(source), phrasebooks.load()
    run = Run(options, source, meanings, books, shipped, own, earlier and digest(earlier / WEIGHTS))
    torch.manual_seed(run.seed)
    network = load_network(earlier)
    merged = Merged(network)
    dialogues = PlainDialogues(source, meanings, books, run.rng)
    layout = SmartLayout(Tokenizer.from_pretrained(BASE))
    call = layout.tokenizer.encode(call_text("eat", {})).ids[0]
    news = [layout.tokenizer.encode(word).ids[0] for word in NEWS_WORDS.values()]
    usual, personal = SmartRows(dialogues, layout, shipped), SmartRows(dialogues, layout, own)
    groups = [
        {
            "params": [weight for name, weight in network.named_parameters() if part in name],
            "lr": rate * (LATER_PACE if earlier else 1),
        }
        for part, rate in RATES.items()
    ]
    optimizer = torch.optim.AdamW(groups, betas=(0.9, 0.99), weight_decay=0, fused=True)
    personas = list(dict.fromkeys([*corpus.VOICES, *own_personas]))

    def draw(mine: bool) -> list[Row]:
        """A row for each step, the shortest first."""
        rows = [
            personal.free_row(run.rng.choice(own_personas), ROW_LENGTH)
            if mine
            else usual.draw(ROW_LENGTH)
            for _ in range(run.steps)
        ]
        return sorted(rows, key=len)

    def learn(row: Row) -> None:
        torch.set_flush_denormal(True)
        run.learn(losses(network, row, call, news), len(row))

    # A draw depends on those before it, so all are made first, and again on resuming.
    run.rng.seed(run.seed)
    # A step's two rows have a thread each, and like lengths so that neither waits.
    plan = list(zip(draw(bool(own)), draw(False), strict=True))
    run.rng.shuffle(plan)
    torch.set_num_threads(max(1, torch.get_num_threads() // 2))
    with ThreadPoolExecutor(2) as threads:
        for step in run.go(network, [optimizer], lambda folder: export(network, personas, folder)):
            merged.refresh()
            list(threads.map(learn, plan[step - 1]))
            run.descend()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    add_run_options(parser, steps=4000, out=corpus.DATA / "smart")
    add = parser.add_argument
    add(
        "--start-from", type=Path, metavar="DIR", help="go on from this adapter, such as data/smart"
    )
    add("--talks", type=Path, metavar="FILE", help="talks of your own, to fill half of each step")
    try:
        tune(parser.parse_args())
    except (corpus.CorpusError, OSError) as error:
        sys.exit(f"tune: {error}")
