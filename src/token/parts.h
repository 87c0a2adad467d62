/*
 * The stages of a tokenizer, private to this folder. Text passes through added tokens,
 * normalizers, splitters and BPE, in that order, as bytes and a length, with NUL as itself.
 */
#pragma once

#include "base/json.h"
#include "base/map.h"
#include "token/pattern.h"
#include "token/tokenizer.h"

struct token {
    char *text; /* NULL for an unused id */
    bool special;
};

struct added_token {
    struct buf match;
    int32_t id;
    bool normalized, lstrip, rstrip, single_word, is_tag;
};

struct bpe {
    struct map ids;   /* token text to id */
    struct map ranks; /* a pair of ids to its place in `merged` */
    struct ids merged;
    int32_t unknown;
    bool fuse_unknown, byte_fallback, ignore_merges;
    char *prefix, *suffix; /* of a token inside a word, and at its end */
};

struct decoding {
    bool byte_level, byte_fallback;
    bool spaces_between; /* for tokenizers whose tokens are words */
    bool strip_first;
    struct strings replacements; /* old, new, old, new... */
};

struct tokenizer {
    struct token *tokens;
    size_t token_count;
    struct added_token *added; /* longest first */
    size_t added_count;
    bool starts_added[256];
    struct normalizer *normalizers;
    size_t normalizer_count;
    struct splitter *splitters;
    size_t splitter_count;
    struct bpe bpe;
    struct decoding decoding;
};

/* Each reads one entry of its stage; a Sequence has already been taken apart. */
bool normalizer_read(struct tokenizer *tokenizer, const cJSON *json, struct error *error);
bool splitter_read(struct tokenizer *tokenizer, const cJSON *json, struct error *error);
bool decoder_read(struct tokenizer *tokenizer, const cJSON *json, struct error *error);
void normalizers_free(struct tokenizer *tokenizer);
void splitters_free(struct tokenizer *tokenizer);

void normalize(const struct tokenizer *tokenizer, struct buf *text);
/* Cuts normalized text into words and encodes them. `first` if it starts the whole input. */
void split_and_encode(const struct tokenizer *tokenizer, struct slice text, bool first,
                      struct ids *ids);

/* Adds the next merge by rank. False if a part or the result is not in the vocabulary. */
bool bpe_add_merge(struct bpe *bpe, struct slice left, struct slice right);
void bpe_encode(const struct bpe *bpe, struct slice word, struct ids *ids);
void bpe_free(struct bpe *bpe);

/* Byte-level vocabularies spell each byte as a printable character. */
int32_t byte_to_symbol(unsigned char byte);
int symbol_to_byte(int32_t symbol); /* -1 if it spells none */
