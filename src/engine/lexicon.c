#include "engine/lexicon.h"

#include "engine/ranking.h"
#include "engine/speech.h"

#include <stdlib.h>
#include <string.h>

enum { TOKEN_BYTES_LIMIT = UINT8_MAX };

const char *lexicon_bytes(const struct lexicon *lexicon, int32_t id)
{
    return lexicon->bytes.data + lexicon->starts[id];
}

static uint8_t plain_length(const char *bytes)
{
    uint8_t length = 0;
    while (*bytes) {
        /* A broken character decodes as U+FFFD. */
        int32_t code = utf8_next(&bytes);
        if (code < ' ' || code == '"' || code == '\\' || code == 0xFFFD)
            return 0;
        length++;
    }
    return length;
}

struct entry {
    const unsigned char *bytes;
    int32_t id;
};

/* Orders entries by one of their bytes. `spare` has room for as many. */
static void sort_by_byte(struct entry *entries, struct entry *spare, size_t count, size_t at)
{
    enum { FEW = 24 };
    if (count <= FEW) {
        for (size_t i = 1, j; i < count; i++) {
            struct entry entry = entries[i];
            for (j = i; j && entries[j - 1].bytes[at] > entry.bytes[at]; j--)
                entries[j] = entries[j - 1];
            entries[j] = entry;
        }
        return;
    }
    uint32_t starts[257] = {0};
    for (size_t i = 0; i < count; i++)
        starts[entries[i].bytes[at] + 1]++;
    for (size_t byte = 1; byte < COUNT(starts); byte++)
        starts[byte] += starts[byte - 1];
    for (size_t i = 0; i < count; i++)
        spare[starts[entries[i].bytes[at]]++] = entries[i];
    memcpy(entries, spare, count * sizeof *entries);
}

/* The node comes with all the entries under it as its tokens, and hands on the longer ones. */
static void branch_out(struct trie *trie, struct trie_node *node, size_t depth,
                       struct entry *entries, struct entry *spare)
{
    uint32_t at = node->tokens, end = at + node->token_count;
    sort_by_byte(entries + at, spare, end - at, depth);
    for (; at < end && !entries[at].bytes[depth]; at++)
        trie->ids[at] = entries[at].id;
    node->token_count = at - node->tokens;
    node->children = (uint32_t)trie->count;
    for (; at < end; at++) {
        if (!node->child_count || trie->bytes[trie->count - 1] != entries[at].bytes[depth]) {
            node->child_count++;
            trie->bytes[trie->count] = entries[at].bytes[depth];
            trie->nodes[trie->count++].tokens = at;
        }
        trie->nodes[trie->count - 1].token_count++;
    }
    for (uint32_t i = 0; i < node->child_count; i++)
        branch_out(trie, &trie->nodes[node->children + i], depth + 1, entries, spare);
}

static struct trie build_trie(const struct lexicon *lexicon, bool with_plain)
{
    struct entry *entries = xcalloc(2 * lexicon->size, sizeof *entries);
    size_t count = 0, most_nodes = 1;
    for (int32_t id = 0; (size_t)id < lexicon->size; id++) {
        const char *bytes = lexicon_bytes(lexicon, id);
        if (*bytes && (with_plain || !lexicon->plain_lengths[id])) {
            entries[count++] = (struct entry){(const unsigned char *)bytes, id};
            most_nodes += strlen(bytes);
        }
    }
    struct trie trie = {xcalloc(most_nodes, sizeof *trie.nodes), xcalloc(most_nodes, 1), 1,
                        xcalloc(count, sizeof *trie.ids)};
    trie.nodes->token_count = (uint32_t)count;
    branch_out(&trie, trie.nodes, 0, entries, entries + count);
    free(entries);
    return trie;
}

struct lexicon *lexicon_new(const struct model *model)
{
    struct lexicon *lexicon = xcalloc(1, sizeof *lexicon);
    lexicon->size = model->shape.vocabulary;
    lexicon->starts = xcalloc(lexicon->size, sizeof *lexicon->starts);
    lexicon->plain_lengths = xcalloc(lexicon->size, 1);
    buf_putc(&lexicon->bytes, '\0');
    for (int32_t id = 0; (size_t)id < lexicon->size; id++) {
        if (!is_ordinary(model->tokenizer, id) || speech_is_stop(model, id))
            continue;
        struct buf bytes = tokenizer_bytes(model->tokenizer, id);
        if (bytes.length && bytes.length <= TOKEN_BYTES_LIMIT &&
            strlen(bytes.data) == bytes.length) {
            lexicon->starts[id] = (uint32_t)lexicon->bytes.length;
            lexicon->plain_lengths[id] = plain_length(bytes.data);
            lexicon->has_byte[(unsigned char)*bytes.data] |= bytes.length == 1;
            buf_add(&lexicon->bytes, bytes.data, bytes.length + 1);
        }
        buf_free(&bytes);
    }
    lexicon->all = build_trie(lexicon, true);
    lexicon->not_plain = build_trie(lexicon, false);
    return lexicon;
}

static void trie_free(struct trie *trie)
{
    free(trie->nodes);
    free(trie->bytes);
    free(trie->ids);
}

void lexicon_free(struct lexicon *lexicon)
{
    if (!lexicon)
        return;
    trie_free(&lexicon->all);
    trie_free(&lexicon->not_plain);
    buf_free(&lexicon->bytes);
    free(lexicon->starts);
    free(lexicon->plain_lengths);
    free(lexicon);
}

static const struct trie_node *child_of(const struct trie *trie, const struct trie_node *node,
                                        char byte)
{
    const unsigned char *child = memchr(trie->bytes + node->children, byte, node->child_count);
    return child ? &trie->nodes[child - trie->bytes] : NULL;
}

bool lexicon_surely_spells(const struct lexicon *lexicon, const char *text, size_t tokens)
{
    const char *end = text + strlen(text), *bytewise = end;
    while (bytewise > text && lexicon->has_byte[(unsigned char)bytewise[-1]])
        bytewise--;
    for (; tokens && (text < bytewise || (size_t)(end - text) > tokens); tokens--) {
        const struct trie_node *node = lexicon->all.nodes;
        for (const char *at = text; (node = child_of(&lexicon->all, node, *at++));)
            if (node->token_count)
                text = at;
    }
    return tokens || text == end;
}

int32_t lexicon_fewest_tokens(const struct lexicon *lexicon, const char *text)
{
    const struct trie *trie = &lexicon->all;
    size_t length = strlen(text);
    int32_t *fewest = xcalloc(length + 1, sizeof *fewest); /* for the text from each byte on */
    for (size_t start = length; start--;) {
        fewest[start] = UNSPELLABLE;
        const struct trie_node *node = trie->nodes;
        for (size_t at = start; (node = child_of(trie, node, text[at++]));)
            if (node->token_count && fewest[at] < fewest[start])
                fewest[start] = fewest[at] + 1;
    }
    int32_t count = fewest[0];
    free(fewest);
    return count;
}
