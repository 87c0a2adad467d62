"""Each stage that a tokenizer.json may name, against `tokenizers`."""

from random import Random

import pytest
import theirs
from seeded import MOCHIVA_TAGS, train_tokenizer
from texts import mixed_strings
from tokenizers import AddedToken, Regex, Tokenizer, models
from tokenizers import normalizers as norm
from tokenizers import pre_tokenizers as pre

BEHAVIORS = ["isolated", "removed", "merged_with_previous", "merged_with_next", "contiguous"]
SPLITTERS = {
    "prefix-space": pre.ByteLevel(add_prefix_space=True),
    "digits": pre.Digits(),
    "punctuation": pre.Punctuation(),
    "whitespace": pre.Whitespace(),
    "whitespace-split": pre.WhitespaceSplit(),
    **{f"metaspace-{s}": pre.Metaspace(prepend_scheme=s) for s in ("always", "first", "never")},
    **{f"split-{b}": pre.Split(Regex(r"[aeo\s]"), b) for b in BEHAVIORS},
    **{f"inverted-{b}": pre.Split(Regex(r"\p{L}{1,3}"), b, invert=True) for b in BEHAVIORS},
}
NORMALIZERS = {
    "nfc": norm.NFC(),
    "nfkc": norm.NFKC(),
    "lowercase": norm.Lowercase(),
    "accents": norm.Sequence([norm.NFD(), norm.StripAccents()]),
    "strip": norm.Strip(),
    "replace": norm.Sequence([norm.Prepend("_"), norm.Replace(Regex(r"\s+"), " ")]),
}


def assert_same_ids(probe, tokenizer: Tokenizer, path, count=500, decodes=False):
    probe("tokenizer", path=path)
    for text in mixed_strings(count):
        ids = tokenizer.encode(text, add_special_tokens=False).ids
        assert probe("encode", text=text) == ids, ascii(text)
        assert not decodes or probe("decode", ids=ids) == tokenizer.decode(ids), ascii(text)


def assert_same_when_saved(probe, tokenizer: Tokenizer, folder):
    tokenizer.save(str(folder / "tokenizer.json"))
    assert_same_ids(probe, tokenizer, folder / "tokenizer.json")


@pytest.mark.parametrize("name", SPLITTERS)
def test_pre_tokenizer(name, probe, tmp_path):
    tokenizer = train_tokenizer("bytelevel", MOCHIVA_TAGS, size=450)
    spell = pre.ByteLevel(add_prefix_space=False, use_regex=False)
    tokenizer.pre_tokenizer = pre.Sequence([SPLITTERS[name], spell])
    assert_same_when_saved(probe, tokenizer, tmp_path)


@pytest.mark.parametrize("name", NORMALIZERS)
def test_normalizer(name, probe, tmp_path):
    tokenizer = train_tokenizer("bytelevel", MOCHIVA_TAGS)
    tokenizer.normalizer = NORMALIZERS[name]
    assert_same_when_saved(probe, tokenizer, tmp_path)


@pytest.mark.parametrize("flag", ["lstrip", "rstrip", "single_word", "normalized"])
def test_added_tokens(flag, probe, tmp_path):
    tokenizer = train_tokenizer("metaspace", [])
    tokenizer.normalizer = norm.Lowercase()
    flags = {"normalized": False, flag: True}
    tokenizer.add_tokens([AddedToken(word, **flags) for word in ("<user>", "You", "mochi", "aaa")])
    assert_same_when_saved(probe, tokenizer, tmp_path)


@pytest.mark.parametrize(
    "name",
    [
        "tinyllama-legacy/tokenizer.json",
        "tinyllama-metaspace/tokenizer.json",
        "smollm2-135m-instruct/tokenizer.pair-merges.json",
    ],
)
def test_published(name, probe):
    path = theirs.shared(f"data/tokenizers/{name}")
    assert_same_ids(probe, Tokenizer.from_file(str(path)), path, count=2000, decodes=True)


@pytest.mark.parametrize("name", ["tinyllama-legacy", "smollm2-135m-instruct"])
def test_long_words(name, probe):
    path = theirs.shared(f"data/tokenizers/{name}/tokenizer.json")
    tokenizer, rng = Tokenizer.from_file(str(path)), Random(1)
    probe("tokenizer", path=path)
    for alphabet in ("a", " ", "-", "ab", "etaoinshrdlu", "大福もち🍡", "=-*"):
        for length in (1023, 1024, 1025, 20_001):
            text = "".join(rng.choices(alphabet, k=length))
            assert (
                probe("encode", text=text) == tokenizer.encode(text, add_special_tokens=False).ids
            )


def test_a_word_whose_end_decides_its_start(probe, tmp_path):
    word = "".join(chr(0x4E00 + i) for i in range(5001))
    merges = list(zip(word, word[1:], strict=False))[::-1]
    vocabulary = {text: i for i, text in enumerate([*word, *map("".join, merges)])}
    tokenizer = Tokenizer(models.BPE(vocabulary, merges))
    tokenizer.save(str(tmp_path / "tokenizer.json"))
    probe("tokenizer", path=tmp_path / "tokenizer.json")
    for text in (word, word[:-1]):
        assert probe("encode", text=text) == tokenizer.encode(text).ids
