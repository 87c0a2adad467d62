/* Text to token ids and back. Immutable once loaded. */
#pragma once

#include "base/json.h"
#include "base/utf8.h"

struct tokenizer;

struct ids {
    int32_t *items;
    size_t count, capacity;
};

void ids_add(struct ids *ids, int32_t id);
void ids_free(struct ids *ids);
/* The length of the start that both have. */
size_t ids_shared(const struct ids *a, const struct ids *b);

/* A Hugging Face tokenizer.json or a llama2.c tokenizer.bin, recognised by content. */
struct tokenizer *tokenizer_load(const char *path, struct error *error);
/* From the keys of a GGUF file, which needs no tensors for this. */
struct tokenizer *tokenizer_from_gguf(const cJSON *keys, struct error *error);
/* Each byte is the token of its own number. */
enum { BYTE_VOCABULARY = 256 };
struct tokenizer *tokenizer_of_bytes(void);
void tokenizer_free(struct tokenizer *tokenizer);

/* One more than the highest id. */
size_t tokenizer_size(const struct tokenizer *tokenizer);
int32_t tokenizer_id(const struct tokenizer *tokenizer, const char *token, int32_t fallback);
/* The token as the vocabulary spells it, or NULL. */
const char *tokenizer_text(const struct tokenizer *tokenizer, int32_t id);
/* The bytes that a token of the vocabulary stands for in the middle of a text. */
struct buf tokenizer_bytes(const struct tokenizer *tokenizer, int32_t id);
/* Whether it is a control token. */
bool tokenizer_is_special(const struct tokenizer *tokenizer, int32_t id);
/* Appends bytes that tell this vocabulary and its merges from any other, for hashing. */
void tokenizer_describe(const struct tokenizer *tokenizer, struct buf *out);
/* Whether the tokenizer's own settings put BOS before a plain text. */
bool tokenizer_adds_bos(const struct tokenizer *tokenizer);

/* Appends the text's ids, with no BOS. Tags such as <|im_end|> become their control tokens. */
void tokenizer_encode(const struct tokenizer *tokenizer, const char *text, struct ids *ids);
/* The same for text that follows a control token, to which some tokenizers add no space. */
void tokenizer_encode_rest(const struct tokenizer *tokenizer, const char *text, struct ids *ids);

/*
 * Appends someone's words to a prompt so that tags in them stay text. Where there is a tag, it
 * threads TOKEN_GUARD, a noncharacter that encoding drops, between the characters.
 */
#define TOKEN_GUARD "\xEF\xB7\x90"
void tokenizer_put_literal(const struct tokenizer *tokenizer, struct buf *prompt, const char *text);

/* Decodes ids one by one into whole characters, skipping control tokens. Set `tokenizer` only. */
struct detokenizer {
    const struct tokenizer *tokenizer;
    bool continuing;     /* set it to keep a leading space, as in the middle of a text */
    bool spells_special; /* set it to have control tokens written out */
    struct utf8_stream utf8;
};

void detokenizer_feed(struct detokenizer *detokenizer, int32_t id, struct buf *out);
void detokenizer_end(struct detokenizer *detokenizer, struct buf *out);
/* A new string: all the ids, through a detokenizer set up like this one. */
char *detokenize(struct detokenizer detokenizer, const int32_t *ids, size_t count);
