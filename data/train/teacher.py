"""What the model borrows from all-MiniLM-L6-v2 (Apache-2.0): common words and their meanings."""

import torch
import torch.nn.functional as F
from transformers import AutoModel, AutoTokenizer

NAME = "sentence-transformers/all-MiniLM-L6-v2"


def common_words(count: int) -> list[str]:
    """Its vocabulary is ordered by frequency."""
    vocabulary = AutoTokenizer.from_pretrained(NAME).get_vocab()
    words = sorted(vocabulary, key=lambda word: vocabulary[word])
    return [w for w in words if w.isascii() and w.isalpha() and len(w) > 2][:count]


@torch.no_grad()
def meanings(texts: list[str]) -> torch.Tensor:
    """One centred unit vector a text."""
    tokenizer, model = AutoTokenizer.from_pretrained(NAME), AutoModel.from_pretrained(NAME).eval()
    vectors = []
    for start in range(0, len(texts), 256):
        batch = tokenizer(texts[start : start + 256], padding=True, return_tensors="pt")
        hidden = model(**batch).last_hidden_state * batch["attention_mask"][..., None]
        vectors.append(F.normalize(hidden.sum(1), dim=-1))
    stacked = torch.cat(vectors)
    return F.normalize(stacked - stacked.mean(0), dim=-1)
