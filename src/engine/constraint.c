/*
 * A token is allowed if the matcher takes its bytes, and the shortest ending after them can be
 * spelt with the tokens that are left. The first token of that spelling is then allowed in its
 * turn, so the reply never comes to a dead end.
 */
#include "engine/constraint.h"

#include "base/i18n.h"
#include "base/map.h"
#include "grammar/matcher.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

struct constraint {
    const struct model *model;
    const struct lexicon *lexicon;
    struct schema *schema;
    struct matcher *matcher;
    size_t left;      /* tokens */
    struct map costs; /* this step's endings, to the fewest tokens that spell them */
    struct ids allowed;
    struct utf8_stream utf8;
    bool started;
};

static bool can_end_within(struct constraint *constraint, size_t tokens)
{
    const char *ending = matcher_ending(constraint->matcher);
    if (lexicon_surely_spells(constraint->lexicon, ending, tokens))
        return true;
    size_t length = strlen(ending);
    int32_t cost = map_get(&constraint->costs, ending, length);
    if (cost == MAP_MISSING) {
        cost = lexicon_fewest_tokens(constraint->lexicon, ending);
        map_put(&constraint->costs, ending, length, cost);
    }
    return cost != UNSPELLABLE && (size_t)cost <= tokens;
}

struct constraint *constraint_new(const struct model *model, const struct lexicon *lexicon,
                                  const char *schema, size_t budget, struct error *error)
{
    struct schema *compiled = schema_parse(schema, error);
    if (!compiled)
        return NULL;
    struct constraint *constraint = xcalloc(1, sizeof *constraint);
    *constraint = (struct constraint){model, lexicon, compiled, matcher_new(compiled), budget};
    const char *shortest = matcher_ending(constraint->matcher);
    int32_t cost = lexicon_fewest_tokens(lexicon, shortest);
    if (cost != UNSPELLABLE && (size_t)cost <= budget)
        return constraint;
    if (cost == UNSPELLABLE)
        fail_as(error, ERROR_USAGE, _("the model has no tokens that spell %s"), shortest);
    else
        fail_as(error, ERROR_USAGE,
                _("the shortest value that fits the schema takes %d tokens, but the budget is %zu; "
                  "allow a longer reply, or a larger context"),
                cost, budget);
    constraint_free(constraint);
    return NULL;
}

void constraint_free(struct constraint *constraint)
{
    if (!constraint)
        return;
    matcher_free(constraint->matcher);
    schema_free(constraint->schema);
    map_free(&constraint->costs);
    ids_free(&constraint->allowed);
    free(constraint);
}

static void allow_below(struct constraint *constraint, const struct trie *trie,
                        const struct trie_node *parent)
{
    for (uint32_t child = parent->children; child < parent->children + parent->child_count;
         child++) {
        if (!matcher_push(constraint->matcher, trie->bytes[child]))
            continue;
        const struct trie_node *node = &trie->nodes[child];
        if (node->token_count && can_end_within(constraint, constraint->left - 1))
            for (uint32_t i = 0; i < node->token_count; i++)
                ids_add(&constraint->allowed, trie->ids[node->tokens + i]);
        allow_below(constraint, trie, node);
        matcher_pop(constraint->matcher);
    }
}

/* Lists the allowed tokens, but for the plain ones, whose greatest length it returns. */
static size_t find_allowed(struct constraint *constraint)
{
    const struct lexicon *lexicon = constraint->lexicon;
    constraint->allowed.count = 0;
    map_free(&constraint->costs);
    /* Inside a string nearly every token is allowed, and for most only the length matters. */
    size_t room = matcher_string_room(constraint->matcher);
    const struct trie *trie = room ? &lexicon->not_plain : &lexicon->all;
    allow_below(constraint, trie, trie->nodes);
    const struct ids *stops = &constraint->model->stop_tokens;
    for (size_t i = 0; i < stops->count; i++)
        if ((size_t)stops->items[i] < lexicon->size && matcher_may_end(constraint->matcher))
            ids_add(&constraint->allowed, stops->items[i]);
    return room && can_end_within(constraint, constraint->left - 1) ? room : 0;
}

void constraint_mask(struct constraint *constraint, float *logits)
{
    size_t longest = find_allowed(constraint);
    const struct ids *allowed = &constraint->allowed;
    float *kept = xcalloc(allowed->count, sizeof *kept);
    for (size_t i = 0; i < allowed->count; i++)
        kept[i] = logits[allowed->items[i]];
    const uint8_t *lengths = constraint->lexicon->plain_lengths;
    for (size_t id = 0, size = constraint->lexicon->size; id < size; id++)
        if ((size_t)lengths[id] - 1 >= longest) /* zero wraps round */
            logits[id] = -INFINITY;
    for (size_t i = 0; i < allowed->count; i++)
        logits[allowed->items[i]] = kept[i];
    free(kept);
}

bool constraint_add(struct constraint *constraint, int32_t token, const struct watcher *watcher)
{
    const char *bytes = lexicon_bytes(constraint->lexicon, token);
    for (const char *at = bytes; *at; at++)
        matcher_push(constraint->matcher, (unsigned char)*at);
    matcher_commit(constraint->matcher);
    /* Many tokenizers begin every text with a space. */
    bytes += !constraint->started && *bytes == ' ';
    constraint->started = true;
    struct buf text = {0};
    utf8_stream_feed(&constraint->utf8, bytes, strlen(bytes), &text);
    watcher_text(watcher, buf_text(&text));
    buf_free(&text);
    if (!--constraint->left || !matcher_may_go_on(constraint->matcher))
        return false;
    if (!matcher_may_end(constraint->matcher))
        return true;
    /* A bare number goes on until a stop token, if the model has one, or until nothing fits. */
    find_allowed(constraint);
    return constraint->allowed.count > 0;
}
