/* The bytes of a model's ordinary tokens, arranged for finding those that a grammar allows. */
#pragma once

#include "engine/model.h"

/* Tokens that begin alike share a path. The root is node 0, and a node's children lie together. */
struct trie {
    struct trie_node {
        uint32_t children, child_count;
        uint32_t tokens, token_count; /* in `ids`: those that end here */
    } * nodes;
    unsigned char *bytes; /* that leads to each node */
    size_t count;
    int32_t *ids;
};

struct lexicon {
    size_t size;
    struct buf bytes; /* of every token, each ending in NUL; none for one that is never allowed */
    uint32_t *starts;
    /* The characters of each token that can stand in a JSON string as it is, or else zero. */
    uint8_t *plain_lengths;
    struct trie all, not_plain;
    bool has_byte[256]; /* as a token of its own */
};

struct lexicon *lexicon_new(const struct model *model);
void lexicon_free(struct lexicon *lexicon);

const char *lexicon_bytes(const struct lexicon *lexicon, int32_t id);
/* The fewest tokens that spell the text, or UNSPELLABLE. */
enum { UNSPELLABLE = INT32_MAX };
int32_t lexicon_fewest_tokens(const struct lexicon *lexicon, const char *text);
/* Much quicker, but it may say no wrongly: it takes the longest token each time. */
bool lexicon_surely_spells(const struct lexicon *lexicon, const char *text, size_t tokens);
