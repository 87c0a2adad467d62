/* llama2.c's tokenizer.bin: a length limit, then a score, a length and the bytes of each token. */
#include "base/i18n.h"
#include "base/text.h"
#include "token/parts.h"

#include <stdlib.h>
#include <string.h>

enum { CONTROL_TOKENS = 3, BYTE_TOKENS = 256 };

struct entry {
    float score;
    uint32_t length;
};

/* The file has spaces for SentencePiece's marks, and newlines around its control tokens. */
static cJSON *respelt(const char *bytes, size_t length, bool is_control)
{
    char *text = utf8_clean(bytes, length);
    struct buf marked = {0};
    put_replaced(&marked, is_control ? trim(text) : text, " ", "▁");
    cJSON *token = cJSON_CreateString(buf_text(&marked));
    buf_free(&marked);
    free(text);
    return token;
}

static bool describe(cJSON *keys, struct slice file, struct error *error)
{
    cJSON *tokens = cJSON_AddArrayToObject(keys, GGUF_TOKENS);
    cJSON *types = cJSON_AddArrayToObject(keys, GGUF_TYPES);
    cJSON *scores = cJSON_AddArrayToObject(keys, GGUF_SCORES);
    cJSON_AddStringToObject(keys, GGUF_KIND, "llama");
    size_t at = sizeof(int32_t), id = 0;
    for (struct entry entry; at + sizeof entry <= file.length; at += entry.length, id++) {
        memcpy(&entry, file.data + at, sizeof entry);
        if (entry.length > file.length - at - sizeof entry)
            break;
        at += sizeof entry;
        bool is_control = id < CONTROL_TOKENS;
        cJSON_AddItemToArray(tokens, respelt(file.data + at, entry.length, is_control));
        cJSON_AddItemToArray(types, cJSON_CreateNumber(is_control ? TOKEN_CONTROL : TOKEN_NORMAL));
        cJSON_AddItemToArray(scores, cJSON_CreateNumber(entry.score));
    }
    return (at == file.length && id >= CONTROL_TOKENS + BYTE_TOKENS) ||
           fail(error, _("not a tokenizer, or cut short, at token %zu"), id);
}

struct tokenizer *tokenizer_from_llama2c(struct slice file, struct error *error)
{
    cJSON *keys = cJSON_CreateObject();
    struct tokenizer *tokenizer =
        describe(keys, file, error) ? tokenizer_from_gguf(keys, error) : NULL;
    cJSON_Delete(keys);
    return tokenizer;
}
