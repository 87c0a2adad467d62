"""Writes tests/engine/recorded: tiny seeded models, and what the references make of them."""

import copy
import json
import shutil
import tempfile
from pathlib import Path

import adapters
import architectures
import byte_model
import theirs
import torch
from ours import SOURCE
from seeded import write_mochiva
from texts import mixed_strings
from tokenizers import Tokenizer

RECORDED = SOURCE / "tests/engine/recorded"
TINY = {"hidden_size": 13, "intermediate_size": 19, "num_hidden_layers": 2, "head_dim": 10}
MESSAGE, REPLY_LENGTH, KEPT_LOGITS = "Hello there!", 12, 24


def rounded(logits: torch.Tensor) -> list[float]:
    return [round(value, 5) for value in logits[:KEPT_LOGITS].tolist()]


def encodings(tokenizer: Tokenizer) -> dict[str, list[int]]:
    return {text: tokenizer.encode(text, add_special_tokens=False).ids for text in mixed_strings(8)}


def record_mochiva(name: str, **variant) -> dict:
    space = theirs.space(write_mochiva(RECORDED / name, **variant, **TINY))
    prompt, ids = theirs.space_prompt(space, prompt=MESSAGE)
    return {
        "model": name,
        "message": MESSAGE,
        "prompt": prompt,
        "ids": ids,
        "logits": rounded(space.model(torch.tensor([ids]))[0, -1]),
        "reply": space.tokenizer.decode(theirs.space_reply(space, ids, REPLY_LENGTH, 1.1)),
        "encodings": encodings(space.tokenizer),
    }


def continuation(name: str, model, ids: list[int], decode, **more) -> dict:
    """What `transformers` makes of MESSAGE, unframed."""
    prompt = torch.tensor([ids])

    def reply(beams: int) -> str:
        settings = {"max_new_tokens": REPLY_LENGTH, "repetition_penalty": 1.1, "pad_token_id": 0}
        return decode(model.generate(prompt, num_beams=beams, **settings)[0, len(ids) :].tolist())

    answer = {"model": name, "raw": True, "message": MESSAGE, "prompt": MESSAGE, "ids": ids}
    answer["logits"] = rounded(model(prompt).logits[0, -1])
    return answer | ({"reply": reply(1), "reply_of_3_beams": reply(3)} if decode else {}) | more


def record_transformers(scratch: Path) -> list[dict]:
    tiny = {**TINY, "hidden_size": 12, "num_attention_heads": 2, "num_key_value_heads": 1}
    tiny |= {"head_dim": 6, "max_position_embeddings": 400}
    for name in ("qwen3-gguf", "llama-q8-gguf", "llama2c"):
        (RECORDED / name).mkdir()

    folder = RECORDED / "qwen2-shards"
    qwen2 = architectures.write_folder(folder, "qwen2", "24KB", **tiny)
    tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
    text = tokenizer.encode(MESSAGE).ids, tokenizer.decode

    tiny["tie_word_embeddings"] = True
    qwen3 = architectures.write_folder(
        scratch, "qwen3", rope_parameters=architectures.LLAMA3, **tiny
    )
    architectures.write_gguf(RECORDED / "qwen3-gguf/model.gguf", qwen3)

    blocks = {"hidden_size": 32, "intermediate_size": 64, "head_dim": 16}
    wide = architectures.write_folder(scratch, "llama", **tiny | blocks)
    architectures.write_gguf(RECORDED / "llama-q8-gguf/model.gguf", wide, "Q8_0")

    llama = architectures.write_folder(scratch, "llama", **tiny)
    architectures.write_checkpoint(RECORDED / "llama2c/model.bin", llama)
    architectures.write_checkpoint_tokenizer(
        RECORDED / "llama2c/tokenizer.bin", llama.config.vocab_size
    )
    # BOS, a space, "H", "e", "l", "l", "o", " the", "r", "e" and "!"; bytes start at id 3.
    pieces = [1, 259, 75, 261, 111, 111, 114, 266, 117, 261, 36]
    return [
        continuation("qwen2-shards", qwen2, *text),
        continuation("qwen3-gguf/model.gguf", qwen3, *text, encodings=encodings(tokenizer)),
        # These logits are from the weights before they were quantised.
        continuation("llama-q8-gguf/model.gguf", wide, text[0], None, tolerance=0.15),
        continuation("llama2c/model.bin", llama, pieces, None),
    ]


def record_adapters(scratch: Path) -> list[dict]:
    """One adapter on a model in BF16, and on the weights of llama-q8-gguf before quantising."""
    shape = {**TINY, "num_attention_heads": 2, "num_key_value_heads": 1, "head_dim": 16}
    shape |= {"hidden_size": 32, "intermediate_size": 64, "tie_word_embeddings": True}
    folder = RECORDED / "llama-bf16"
    narrow = architectures.write_folder(folder, "llama", **shape)
    for weight in narrow.parameters():
        weight.copy_(weight.bfloat16())
    copy.deepcopy(narrow).bfloat16().save_pretrained(folder)
    wide = architectures.write_folder(scratch, "llama", **shape)
    (RECORDED / "llama-gguf").mkdir()
    architectures.write_gguf(RECORDED / "llama-gguf/model.gguf", wide)
    settings = {"rank_pattern": {"k_proj": 2}, "alpha_pattern": {r"1\.mlp\..*": 3}}
    settings |= {"use_rslora": True, "modules_to_save": ["model.norm"]}
    adapter = adapters.write_adapter(RECORDED / "adapter", wide, torch.float16, **settings)
    ids = Tokenizer.from_file(str(folder / "tokenizer.json")).encode(MESSAGE).ids
    return [
        continuation(name, adapters.adapted(base, adapter), ids, None, adapter="adapter", **more)
        for name, base, more in [
            ("llama-gguf/model.gguf", wide, {}),
            ("llama-bf16", narrow, {"tolerance": 0.01}),
            ("llama-q8-gguf/model.gguf", wide, {"tolerance": 0.15}),
        ]
    ]


if __name__ == "__main__":
    torch.set_grad_enabled(False)
    shutil.rmtree(RECORDED, ignore_errors=True)
    deflated = {"container": "deflated", "dtype": torch.float16, "flax": True}
    answers = [
        record_mochiva("mochiva"),
        record_mochiva("mochiva-npz", kind="metaspace", tags=False, **deflated),
    ]
    with tempfile.TemporaryDirectory() as scratch:
        answers += record_transformers(Path(scratch)) + record_adapters(Path(scratch))
    byte_model.train(RECORDED / "bytes")
    lines = ",\n".join(json.dumps(answer) for answer in answers)
    (RECORDED / "answers.json").write_text(f"[\n{lines}\n]\n")
