"""SmolLM2-135M-Instruct against `tokenizers` and `transformers`."""

import theirs
import torch
from ours import greedy
from texts import mixed_strings
from tokenizers import Tokenizer
from transformers import AutoModelForCausalLM, AutoTokenizer

NEAR_TIE = 1e-3
QUESTIONS = [
    "Hello!", "What is a mochi?", "Name three fruits.", "What is 12 times 12?", "Tell me a joke.",
    "Why is the sky blue?", "Write a haiku about rain.", "Bonjour, ça va ?", "I feel sad today.",
    "Reverse a list in Python.", "Where is Kyoto?", "Count to ten.", "大福とは何ですか", "🍡?",
    "How do I boil an egg?", "Who wrote Hamlet?", "Good night.", "Give me a name for a cat.",
    "Is ice lighter than water?", "Say something kind.",
]  # fmt: skip


def test_ids_of_10000_mixed_strings(probe):
    path = theirs.smollm2() / "tokenizer.json"
    tokenizer = Tokenizer.from_file(str(path))
    probe("tokenizer", path=path)
    for text in mixed_strings(10_000):
        ids = tokenizer.encode(text, add_special_tokens=False).ids
        assert probe("encode", text=text) == ids, ascii(text)
        assert probe("decode", ids=ids) == tokenizer.decode(ids), ascii(text)


def test_greedy_text_of_20_prompts(record_property):
    folder, length = theirs.smollm2(), 24
    tokenizer = AutoTokenizer.from_pretrained(folder, padding_side="left")
    model = AutoModelForCausalLM.from_pretrained(folder, dtype=torch.float32)
    prompts = [f"<|im_start|>user\n{q}<|im_end|>\n<|im_start|>assistant\n" for q in QUESTIONS]
    output = model.generate(
        **tokenizer(prompts, padding=True, return_tensors="pt"),
        do_sample=False,
        max_new_tokens=length,
        output_logits=True,
        return_dict_in_generate=True,
    )
    best = torch.stack(output.logits, dim=1).topk(2).values
    replies, identical = output.sequences[:, -best.shape[1] :], 0
    for prompt, reply, gaps in zip(prompts, replies, best[..., 0] - best[..., 1], strict=True):
        ours = greedy(folder, prompt, raw=True, max_tokens=length)["text"]
        if ours == tokenizer.decode(reply, skip_special_tokens=True):
            identical += 1
            continue
        ties = (gaps < NEAR_TIE).nonzero()
        assert len(ties), ours
        assert ours.startswith(tokenizer.decode(reply[: ties[0]], skip_special_tokens=True))
    record_property("identical", identical)
