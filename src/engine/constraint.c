/*
 * A token is allowed if the matcher takes its bytes, and the shortest ending after them can be
 * spelt with the tokens that are left. The first token of that spelling is then allowed in its
 * turn, so the reply never comes to a dead end.
 */
#include "engine/constraint.h"

#include "base/i18n.h"
#include "base/map.h"
#include "engine/sampler.h"
#include "grammar/matcher.h"

#include <stdlib.h>
#include <string.h>

struct constraint {
    const struct model *model;
    const struct lexicon *lexicon;
    struct schema *schema;
    struct matcher *matcher;
    size_t left;      /* tokens */
    struct map costs; /* this step's endings, to the fewest tokens that spell them */
    bool *found;      /* in this step, for each token */
    struct ids choices;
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
    constraint->found = xcalloc(lexicon->size, sizeof(bool));
    constraint->choices.items = xcalloc(lexicon->size, sizeof(int32_t));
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
    free(constraint->found);
    ids_free(&constraint->choices);
    free(constraint);
}

static void find_below(struct constraint *constraint, const struct trie *trie,
                       const struct trie_node *parent)
{
    for (uint32_t child = parent->children; child < parent->children + parent->child_count;
         child++) {
        if (!matcher_push(constraint->matcher, trie->bytes[child]))
            continue;
        const struct trie_node *node = &trie->nodes[child];
        if (node->token_count && can_end_within(constraint, constraint->left - 1))
            for (uint32_t i = 0; i < node->token_count; i++)
                constraint->found[trie->ids[node->tokens + i]] = true;
        find_below(constraint, trie, node);
        matcher_pop(constraint->matcher);
    }
}

const struct ids *constraint_choices(struct constraint *constraint)
{
    const struct lexicon *lexicon = constraint->lexicon;
    size_t size = lexicon->size, count = 0;
    bool *found = memset(constraint->found, 0, size * sizeof *found);
    map_free(&constraint->costs);
    /* Inside a string nearly every token is allowed, and for most only the length matters. */
    size_t room = matcher_string_room(constraint->matcher);
    size_t longest = room && can_end_within(constraint, constraint->left - 1) ? room : 0;
    const struct trie *trie = room ? &lexicon->not_plain : &lexicon->all;
    find_below(constraint, trie, trie->nodes);
    const struct ids *stops = &constraint->model->stop_tokens;
    for (size_t i = 0; i < stops->count; i++)
        if ((size_t)stops->items[i] < size)
            found[stops->items[i]] = matcher_may_end(constraint->matcher);

    const uint8_t *lengths = lexicon->plain_lengths;
    int32_t *ids = constraint->choices.items;
    for (size_t id = 0; id < size; id++)
        if (found[id] || (lengths[id] && lengths[id] <= longest))
            ids[count++] = (int32_t)id;
    constraint->choices.count = count;
    return &constraint->choices;
}

static int by_value(const void *a, const void *b)
{
    return *(const int32_t *)a - *(const int32_t *)b;
}

/* The sampler sees the choices as a vocabulary of their own, so it spends nothing on the rest. */
int32_t constraint_pick(struct constraint *constraint, struct sampling *sampling, float *logits,
                        const struct ids *context)
{
    const struct ids *choices = constraint_choices(constraint);
    for (size_t i = 0; i < choices->count; i++)
        logits[i] = logits[choices->items[i]];
    struct ids used = {0};
    for (size_t i = 0; sampling->repetition_penalty != 1 && i < context->count; i++) {
        const int32_t *choice =
            bsearch(&context->items[i], choices->items, choices->count, sizeof *choice, by_value);
        if (choice)
            ids_add(&used, (int32_t)(choice - choices->items));
    }
    struct sampler *sampler = sampler_new(sampling, choices->count);
    int32_t token = choices->items[sampler_pick(sampler, logits, &used)];
    sampling->seed = sampling->seed * 6364136223846793005u + 1442695040888963407u;
    sampler_free(sampler);
    ids_free(&used);
    return token;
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
    return constraint_choices(constraint)->count > 0;
}
