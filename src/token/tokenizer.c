/* Reads tokenizer.json. */
#include "base/i18n.h"
#include "base/text.h"
#include "token/parts.h"

#include <stdlib.h>
#include <string.h>

enum { ID_LIMIT = 1 << 22, STEP_LIMIT = 64 };

typedef bool step_reader(struct tokenizer *, const cJSON *, struct error *);

static bool read_steps(struct tokenizer *tokenizer, const cJSON *json, const char *list,
                       step_reader *read, struct error *error)
{
    if (!json)
        return true;
    if (tokenizer->splitter_count + tokenizer->normalizer_count > STEP_LIMIT)
        return fail(error, _("more than %d tokenizer steps"), STEP_LIMIT);
    if (!same(json_string(json, "type", ""), "Sequence"))
        return read(tokenizer, json, error);
    const cJSON *steps = json_get(json, list), *step;
    cJSON_ArrayForEach (step, steps)
        if (!read_steps(tokenizer, step, list, read, error))
            return false;
    return true;
}

static bool add_token(struct tokenizer *tokenizer, const char *text, const cJSON *number,
                      int32_t *id, struct error *error)
{
    int64_t value;
    if (!text || !json_integer(number, 0, ID_LIMIT, &value))
        return fail(error, _("the token \"%s\" has no valid id"), text ? text : "");
    while (tokenizer->token_count <= (size_t)value)
        (void)PUSH(tokenizer->tokens, tokenizer->token_count);
    set_string(&tokenizer->tokens[value].text, text);
    *id = (int32_t)value;
    return true;
}

/* A merge is "a b" or ["a", "b"]. */
static bool read_merge(struct bpe *bpe, const cJSON *merge)
{
    if (cJSON_IsString(merge)) {
        const char *text = merge->valuestring, *space = strchr(text, ' ');
        return space && bpe_add_merge(bpe, (struct slice){text, (size_t)(space - text)},
                                      slice_of(space + 1));
    }
    const char *left = cJSON_GetStringValue(cJSON_GetArrayItem(merge, 0));
    const char *right = cJSON_GetStringValue(cJSON_GetArrayItem(merge, 1));
    return left && right && bpe_add_merge(bpe, slice_of(left), slice_of(right));
}

static bool read_model(struct tokenizer *tokenizer, const cJSON *model, struct error *error)
{
    const cJSON *vocabulary = json_get(model, "vocab"), *merges = json_get(model, "merges"), *item;
    const char *type = json_string(model, "type", merges ? "BPE" : "");
    if (!same(type, "BPE"))
        return fail(error, _("unsupported tokenizer model \"%s\"; mochi reads BPE"), type);
    if (!cJSON_IsObject(vocabulary) || !vocabulary->child)
        return fail(error, _("the vocabulary is missing"));
    struct bpe *bpe = &tokenizer->bpe;
    bpe->prefix = xstrdup(json_string(model, "continuing_subword_prefix", ""));
    bpe->suffix = xstrdup(json_string(model, "end_of_word_suffix", ""));
    bpe->fuse_unknown = json_bool(model, "fuse_unk", false);
    bpe->byte_fallback = json_bool(model, "byte_fallback", false);
    bpe->ignore_merges = json_bool(model, "ignore_merges", false);
    cJSON_ArrayForEach (item, vocabulary) {
        int32_t id;
        if (!add_token(tokenizer, item->string, item, &id, error))
            return false;
        bool is_nul = same(item->string, UTF8_NUL);
        map_put(&bpe->ids, is_nul ? "" : item->string, is_nul ? 1 : strlen(item->string), id);
    }
    const char *unknown = json_string(model, "unk_token", NULL);
    bpe->unknown = unknown ? map_get(&bpe->ids, unknown, strlen(unknown)) : MAP_MISSING;
    cJSON_ArrayForEach (item, merges)
        if (!read_merge(bpe, item))
            return fail(error, _("merge %zu does not fit the vocabulary"), bpe->merged.count + 1);
    return true;
}

static int longest_first(const void *a, const void *b)
{
    size_t first = ((const struct added_token *)a)->match.length;
    size_t second = ((const struct added_token *)b)->match.length;
    return (first < second) - (first > second);
}

static bool read_added(struct tokenizer *tokenizer, const cJSON *list, struct error *error)
{
    const cJSON *item;
    cJSON_ArrayForEach (item, list) {
        const char *text = json_string(item, "content", NULL);
        struct added_token *token = PUSH(tokenizer->added, tokenizer->added_count);
        if (!add_token(tokenizer, text, json_get(item, "id"), &token->id, error))
            return false;
        bool special = tokenizer->tokens[token->id].special = json_bool(item, "special", false);
        token->is_tag = *text && (special || (text[0] == '<' && ends_with(text, ">")));
        token->normalized = json_bool(item, "normalized", !special);
        token->lstrip = json_bool(item, "lstrip", false);
        token->rstrip = json_bool(item, "rstrip", false);
        token->single_word = json_bool(item, "single_word", false);
        buf_puts(&token->match, text);
        if (token->normalized)
            normalize(tokenizer, &token->match);
        tokenizer->starts_added[(unsigned char)*buf_text(&token->match)] = true;
    }
    if (tokenizer->added)
        qsort(tokenizer->added, tokenizer->added_count, sizeof *tokenizer->added, longest_first);
    return true;
}

static bool read_mirrored_decoder(struct tokenizer *tokenizer, const cJSON *json,
                                  struct error *error)
{
    const char *type = json_string(json, "type", "");
    if (!same(type, "ByteLevel") && !same(type, "Metaspace"))
        return true;
    tokenizer->decoding.spaces_between = false;
    return decoder_read(tokenizer, json, error);
}

static bool read_decoder(struct tokenizer *tokenizer, const cJSON *json, struct error *error)
{
    if (json_get(json, "decoder"))
        return read_steps(tokenizer, json_get(json, "decoder"), "decoders", decoder_read, error);
    /* With no decoder, undo the pre-tokenizer rather than show its marks. */
    tokenizer->decoding.spaces_between = true;
    return read_steps(tokenizer, json_get(json, "pre_tokenizer"), "pretokenizers",
                      read_mirrored_decoder, error);
}

struct tokenizer *tokenizer_load(const char *path, struct error *error)
{
    cJSON *json = json_load(path, error);
    if (!json)
        return NULL;
    struct tokenizer *tokenizer = xcalloc(1, sizeof *tokenizer);
    bool ok = read_model(tokenizer, json_get(json, "model"), error) &&
              read_steps(tokenizer, json_get(json, "normalizer"), "normalizers", normalizer_read,
                         error) &&
              read_steps(tokenizer, json_get(json, "pre_tokenizer"), "pretokenizers", splitter_read,
                         error) &&
              read_added(tokenizer, json_get(json, "added_tokens"), error) &&
              read_decoder(tokenizer, json, error);
    cJSON_Delete(json);
    if (ok)
        return tokenizer;
    fail_in(error, path);
    tokenizer_free(tokenizer);
    return NULL;
}

void tokenizer_free(struct tokenizer *tokenizer)
{
    if (!tokenizer)
        return;
    for (size_t i = 0; i < tokenizer->token_count; i++)
        free(tokenizer->tokens[i].text);
    for (size_t i = 0; i < tokenizer->added_count; i++)
        buf_free(&tokenizer->added[i].match);
    free(tokenizer->tokens);
    free(tokenizer->added);
    normalizers_free(tokenizer);
    splitters_free(tokenizer);
    bpe_free(&tokenizer->bpe);
    strings_free(&tokenizer->decoding.replacements);
    free(tokenizer);
}

size_t tokenizer_size(const struct tokenizer *tokenizer)
{
    return tokenizer->token_count;
}

int32_t tokenizer_id(const struct tokenizer *tokenizer, const char *token, int32_t fallback)
{
    for (size_t i = 0; i < tokenizer->added_count; i++)
        if (same(tokenizer->tokens[tokenizer->added[i].id].text, token))
            return tokenizer->added[i].id;
    int32_t id = map_get(&tokenizer->bpe.ids, token, strlen(token));
    return id == MAP_MISSING ? fallback : id;
}
