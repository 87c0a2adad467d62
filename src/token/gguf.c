/* The vocabulary among a GGUF file's keys. Its stages are spelt as a tokenizer.json would. */
#include "base/i18n.h"
#include "base/text.h"
#include "token/parts.h"

#include <stdlib.h>
#include <string.h>

/* A longer piece takes no part in merging, which tries every way to cut a piece in two. */
enum { PIECE_LIMIT = 256 };

#define SPLIT_WORDS(digits)                                                                        \
    "{\"type\": \"Split\", \"pattern\": {\"Regex\": \"(?i:'s|'t|'re|'ve|'m|'ll|'d)"                \
    "|[^\\\\r\\\\n\\\\p{L}\\\\p{N}]?\\\\p{L}+|\\\\p{N}" digits                                     \
    "| ?[^\\\\s\\\\p{L}\\\\p{N}]+[\\\\r\\\\n]*|\\\\s*[\\\\r\\\\n]+|\\\\s+(?!\\\\S)|\\\\s+\"}}"
#define SPELL_BYTES(split)                                                                         \
    "{\"type\": \"ByteLevel\", \"add_prefix_space\": false, \"use_regex\": " #split "}"
#define EACH_DIGIT "{\"type\": \"Digits\", \"individual_digits\": true}"

/* The file only names its pre-tokenizer. */
static const struct splitting {
    const char *name, *normalizers, *splitters;
    bool like_llama3; /* adds BOS, and takes a word that is in the vocabulary whole */
} splittings[] = {
    {"gpt-2", "", SPELL_BYTES(true)},
    {"smollm", "", EACH_DIGIT "," SPELL_BYTES(true)},
    {"qwen2", "{\"type\": \"NFC\"}", SPLIT_WORDS("") "," SPELL_BYTES(false)},
    {"deepseek-r1-qwen", "{\"type\": \"NFC\"}", SPLIT_WORDS("") "," SPELL_BYTES(false)},
    {"llama-bpe", "", SPLIT_WORDS("{1,3}") "," SPELL_BYTES(false), true},
    {"llama3", "", SPLIT_WORDS("{1,3}") "," SPELL_BYTES(false), true},
};

static bool add_steps(struct tokenizer *tokenizer, step_reader *read, const char *steps,
                      struct error *error)
{
    char *text = xprintf("[%s]", steps);
    cJSON *list = json_parse(text, strlen(text), error);
    bool ok = list != NULL;
    for (const cJSON *step = ok ? list->child : NULL; ok && step; step = step->next)
        ok = read(tokenizer, step, error);
    cJSON_Delete(list);
    free(text);
    return ok;
}

/* The first item of a list with a value for each token. */
static const cJSON *list_of(const cJSON *keys, const char *key, int count, struct error *error)
{
    const cJSON *list = json_get(keys, key);
    if (list && cJSON_IsArray(list) && list->child && cJSON_GetArraySize(list) == count)
        return list->child;
    fail(error, _("\"%s\" is missing, or does not fit the vocabulary"), key);
    return NULL;
}

static bool read_tokens(struct tokenizer *tokenizer, const cJSON *keys, struct error *error)
{
    int count = cJSON_GetArraySize(json_get(keys, GGUF_TOKENS));
    const cJSON *text = list_of(keys, GGUF_TOKENS, count, error);
    const cJSON *type = text ? list_of(keys, GGUF_TYPES, count, error) : NULL;
    if (!type)
        return false;
    map_reserve(&tokenizer->bpe.ids, (size_t)count);
    for (int32_t id = 0; text && type; id++, text = text->next, type = type->next) {
        if (!cJSON_IsString(text))
            return fail(error, _("\"%s\" is missing, or does not fit the vocabulary"), GGUF_TOKENS);
        int kind = type->valueint;
        if (kind == TOKEN_UNKNOWN)
            tokenizer->bpe.unknown = id;
        if (kind == TOKEN_UNKNOWN || kind == TOKEN_CONTROL || kind == TOKEN_USER_DEFINED)
            tokenizer_add_tag(tokenizer, text->valuestring, kind != TOKEN_USER_DEFINED,
                              (struct added_token){.id = id});
        else if (kind != TOKEN_UNUSED)
            tokenizer_add_piece(tokenizer, text->valuestring, id);
    }
    return true;
}

struct piece {
    double score;
    size_t id;
};

static int highest_first(const void *a, const void *b)
{
    double first = ((const struct piece *)a)->score, second = ((const struct piece *)b)->score;
    return (first < second) - (first > second);
}

/*
 * SentencePiece joins the neighbours whose union scores highest. That is BPE with a merge for
 * each way to cut a piece in two, where equal scores share a rank.
 */
static void merge_by_score(struct tokenizer *tokenizer, const cJSON *score)
{
    size_t count = tokenizer->token_count;
    struct piece *pieces = xcalloc(count, sizeof *pieces);
    for (size_t id = 0; id < count; id++, score = score->next)
        pieces[id] = (struct piece){score->valuedouble, id};
    qsort(pieces, count, sizeof *pieces, highest_first);
    for (size_t i = 0, rank = 0; i < count; i++) {
        if (pieces[i].score != pieces[rank].score)
            rank = i;
        const char *text = tokenizer->tokens[pieces[i].id].text;
        struct slice piece = slice_of(text ? text : "");
        for (size_t cut = 1; piece.length <= PIECE_LIMIT && cut < piece.length; cut++)
            bpe_add_merge(&tokenizer->bpe, slice_part(piece, 0, cut),
                          slice_part(piece, cut, piece.length), (int32_t)rank);
    }
    free(pieces);
}

static bool read_sentencepiece(struct tokenizer *tokenizer, const cJSON *keys, struct error *error)
{
    const cJSON *scores =
        list_of(keys, GGUF_SCORES, cJSON_GetArraySize(json_get(keys, GGUF_TOKENS)), error);
    if (!scores)
        return false;
    merge_by_score(tokenizer, scores);
    tokenizer->bpe.byte_fallback = tokenizer->decoding.byte_fallback = true;
    bool leads = json_bool(keys, "tokenizer.ggml.add_space_prefix", true);
    bool ok =
        add_steps(tokenizer, normalizer_read,
                  leads ? "{\"type\": \"Prepend\", \"prepend\": \" \"}" : "", error) &&
        add_steps(tokenizer, splitter_read,
                  "{\"type\": \"Metaspace\", \"prepend_scheme\": \"never\", \"split\": false}",
                  error) &&
        add_steps(tokenizer, decoder_read, "{\"type\": \"Metaspace\"}", error);
    tokenizer->decoding.strip_first = leads;
    tokenizer->adds_bos = true;
    return ok;
}

static bool read_byte_level(struct tokenizer *tokenizer, const cJSON *keys, struct error *error)
{
    const char *name = json_string(keys, "tokenizer.ggml.pre", "");
    const struct splitting *splitting = splittings, *end = splittings + COUNT(splittings);
    while (splitting < end && !same(splitting->name, name))
        splitting++;
    if (splitting == end)
        return fail(error,
                    _("unsupported pre-tokenizer \"%s\"; give the model's tokenizer.json with "
                      "--tokenizer"),
                    name);
    const cJSON *merges = json_get(keys, "tokenizer.ggml.merges");
    tokenizer->decoding.byte_level = true;
    tokenizer->adds_bos = tokenizer->bpe.ignore_merges = splitting->like_llama3;
    return (merges || fail(error, _("\"%s\" is missing"), "tokenizer.ggml.merges")) &&
           tokenizer_read_merges(tokenizer, merges, error) &&
           add_steps(tokenizer, normalizer_read, splitting->normalizers, error) &&
           add_steps(tokenizer, splitter_read, splitting->splitters, error);
}

struct tokenizer *tokenizer_from_gguf(const cJSON *keys, struct error *error)
{
    const char *kind = json_string(keys, GGUF_KIND, "");
    if (!same(kind, "llama") && !same(kind, "gpt2")) {
        fail(error, _("unsupported tokenizer model \"%s\"; mochi reads BPE and SentencePiece"),
             kind);
        return NULL;
    }
    struct tokenizer *tokenizer = tokenizer_new();
    bool ok = read_tokens(tokenizer, keys, error) &&
              (same(kind, "llama") ? read_sentencepiece : read_byte_level)(tokenizer, keys, error);
    tokenizer->adds_bos = json_bool(keys, "tokenizer.ggml.add_bos_token", tokenizer->adds_bos);
    return tokenizer_finish(tokenizer, ok);
}
