/* Byte-pair merging, with a heap of candidate pairs. A long word is merged a span at a time. */
#include "token/parts.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { NONE = -1, SPAN = 1024, SPAN_GROWTH = 4 };

struct link {
    int32_t previous, next;
};

struct word {
    const struct bpe *bpe;
    struct ids symbols; /* NONE once merged into the one on the left */
    struct link *links;
    uint64_t *heap; /* rank, then position: the lowest rank wins, and the leftmost on ties */
    size_t heap_size;
};

bool bpe_add_merge(struct bpe *bpe, struct slice left, struct slice right, int32_t rank)
{
    int32_t pair[] = {map_get(&bpe->ids, left.data, left.length),
                      map_get(&bpe->ids, right.data, right.length)};
    if (pair[0] == MAP_MISSING || pair[1] == MAP_MISSING)
        return false;
    size_t skipped = MIN(strlen(bpe->prefix), right.length);
    struct buf *joined = &bpe->joined;
    buf_truncate(joined, 0);
    buf_add(joined, left.data, left.length);
    buf_add(joined, right.data + skipped, right.length - skipped);
    int32_t merged = map_get(&bpe->ids, joined->data, joined->length);
    if (merged == MAP_MISSING)
        return false;
    map_put(&bpe->pairs, pair, sizeof pair, (int32_t)bpe->merge_count);
    *PUSH(bpe->merges, bpe->merge_count) = (struct merge){rank, merged};
    return true;
}

void bpe_free(struct bpe *bpe)
{
    map_free(&bpe->ids);
    map_free(&bpe->pairs);
    free(bpe->merges);
    buf_free(&bpe->joined);
    free(bpe->prefix);
    free(bpe->suffix);
}

static bool add_bytes(const struct bpe *bpe, const struct buf *character, struct ids *symbols)
{
    size_t before = symbols->count;
    for (size_t i = 0; i < character->length; i++) {
        char name[8];
        snprintf(name, sizeof name, "<0x%02X>", (unsigned char)character->data[i]);
        int32_t id = map_get(&bpe->ids, name, strlen(name));
        if (id == MAP_MISSING) {
            symbols->count = before;
            return false;
        }
        ids_add(symbols, id);
    }
    return true;
}

static void add_characters(const struct bpe *bpe, struct slice text, struct ids *symbols)
{
    struct buf character = {0};
    bool after_unknown = false;
    for (size_t at = 0; at < text.length;) {
        size_t begin = at;
        slice_next(text, &at);
        buf_truncate(&character, 0);
        buf_puts(&character, begin > 0 ? bpe->prefix : "");
        buf_add(&character, text.data + begin, at - begin);
        buf_puts(&character, at == text.length ? bpe->suffix : "");
        int32_t id = map_get(&bpe->ids, character.data, character.length);
        bool unknown =
            id == MAP_MISSING && !(bpe->byte_fallback && add_bytes(bpe, &character, symbols));
        if (id != MAP_MISSING)
            ids_add(symbols, id);
        else if (unknown && bpe->unknown != MAP_MISSING && !(after_unknown && bpe->fuse_unknown))
            ids_add(symbols, bpe->unknown);
        after_unknown = unknown;
    }
    buf_free(&character);
}

static const struct merge *merge_at(const struct word *word, int32_t left)
{
    if (left == NONE || word->links[left].next == NONE)
        return NULL;
    int32_t pair[] = {word->symbols.items[left], word->symbols.items[word->links[left].next]};
    int32_t at = map_get(&word->bpe->pairs, pair, sizeof pair);
    return at == MAP_MISSING ? NULL : &word->bpe->merges[at];
}

static void offer(struct word *word, int32_t left)
{
    const struct merge *merge = merge_at(word, left);
    if (!merge)
        return;
    uint64_t candidate = (uint64_t)merge->rank << 32 | (uint32_t)left;
    size_t at = word->heap_size++;
    for (; at > 0 && word->heap[(at - 1) / 2] > candidate; at = (at - 1) / 2)
        word->heap[at] = word->heap[(at - 1) / 2];
    word->heap[at] = candidate;
}

static uint64_t take_best(struct word *word)
{
    uint64_t *heap = word->heap, best = heap[0], last = heap[--word->heap_size];
    size_t at = 0;
    for (size_t child; (child = 2 * at + 1) < word->heap_size; at = child) {
        child += child + 1 < word->heap_size && heap[child + 1] < heap[child];
        if (last <= heap[child])
            break;
        heap[at] = heap[child];
    }
    heap[at] = last;
    return best;
}

static void merge_all(struct word *word)
{
    int32_t count = (int32_t)word->symbols.count;
    for (int32_t i = 0; i < count; i++)
        word->links[i] = (struct link){i - 1, i + 1 < count ? i + 1 : NONE};
    for (int32_t i = 0; i < count; i++)
        offer(word, i);
    while (word->heap_size) {
        uint64_t best = take_best(word);
        int32_t rank = (int32_t)(best >> 32), left = (int32_t)(uint32_t)best;
        const struct merge *merge = merge_at(word, left);
        if (!merge || merge->rank != rank)
            continue; /* an earlier merge took one of the pair */
        int32_t right = word->links[left].next, after = word->links[right].next;
        word->symbols.items[left] = merge->id;
        word->symbols.items[right] = NONE;
        word->links[left].next = after;
        if (after != NONE)
            word->links[after].previous = left;
        offer(word, word->links[left].previous);
        offer(word, left);
    }
}

/*
 * Tokens are a word's encoding if each neighbouring pair is the encoding of its own text. So spans
 * can be joined where they overlap in the same token. False if two do not: the span is too short.
 */
static bool merge_spans(struct word *word, const struct ids *characters, size_t span,
                        struct ids *ids)
{
    int32_t *symbols = word->symbols.items, seam = NONE;
    for (size_t begin = 0, done; begin < characters->count; begin += done) {
        done = word->symbols.count = MIN(span, characters->count - begin);
        memcpy(symbols, characters->items + begin, done * sizeof *symbols);
        merge_all(word);
        if (seam != NONE && symbols[0] != seam)
            return false;
        if (begin + done < characters->count) {
            /* The last tokens may have come out wrong for want of what follows. */
            for (done -= span / 4; symbols[done] == NONE;)
                done--;
            seam = symbols[done];
        }
        if (done == 0)
            return false;
        for (size_t i = 0; i < done; i++)
            if (symbols[i] != NONE)
                ids_add(ids, symbols[i]);
    }
    return true;
}

void bpe_encode(const struct bpe *bpe, struct slice text, struct ids *ids)
{
    int32_t whole = bpe->ignore_merges ? map_get(&bpe->ids, text.data, text.length) : MAP_MISSING;
    if (whole != MAP_MISSING) {
        ids_add(ids, whole);
        return;
    }
    struct ids characters = {0};
    add_characters(bpe, text, &characters);
    bool merged = false;
    for (size_t span = SPAN, before = ids->count; !merged; span *= SPAN_GROWTH) {
        size_t room = MIN(span, characters.count);
        /* Each merge takes one candidate and offers at most two. */
        struct word word = {bpe,
                            {xcalloc(room, sizeof(int32_t))},
                            xcalloc(room, sizeof(struct link)),
                            xcalloc(2 * room, sizeof(uint64_t))};
        ids->count = before;
        merged = merge_spans(&word, &characters, span, ids);
        ids_free(&word.symbols);
        free(word.links);
        free(word.heap);
    }
    ids_free(&characters);
}
