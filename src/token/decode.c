/* Decoders, reduced to what they do to one token, so that text can be streamed. */
#include "base/i18n.h"
#include "base/text.h"
#include "token/parts.h"

#include <stdlib.h>
#include <string.h>

static void add_replacement(struct decoding *decoding, const char *old, const char *replacement)
{
    strings_add(&decoding->replacements, xstrdup(old));
    strings_add(&decoding->replacements, xstrdup(replacement));
}

bool decoder_read(struct tokenizer *tokenizer, const cJSON *json, struct error *error)
{
    struct decoding *decoding = &tokenizer->decoding;
    const char *type = json_string(json, "type", "");
    const char *literal = json_string(json_get(json, "pattern"), "String", NULL);
    if (same(type, "ByteLevel")) {
        decoding->byte_level = true;
    } else if (same(type, "ByteFallback")) {
        decoding->byte_fallback = true;
    } else if (same(type, "Metaspace")) {
        add_replacement(decoding, json_string(json, "replacement", "▁"), " ");
        decoding->strip_first = json_bool(json, "add_prefix_space", true) &&
                                !same(json_string(json, "prepend_scheme", ""), "never");
    } else if (same(type, "Replace") && literal) {
        add_replacement(decoding, literal, json_string(json, "content", ""));
    } else if (same(type, "BPEDecoder")) {
        add_replacement(decoding, json_string(json, "suffix", "</w>"), " ");
    } else if (same(type, "Strip") && same(json_string(json, "content", ""), " ")) {
        decoding->strip_first = json_number(json, "start", 0) > 0;
    } else if (!same(type, "Fuse")) {
        return fail(error, _("unsupported decoder \"%s\""), type);
    }
    return true;
}

/* A token with a character that spells no byte, such as an added one, stands for itself. */
static void put_spelt_bytes(struct buf *out, const char *token)
{
    for (const char *at = token; *at;) {
        int byte = symbol_to_byte(utf8_next(&at));
        if (byte < 0) {
            buf_truncate(out, 0);
            buf_puts(out, token);
            return;
        }
        buf_putc(out, byte);
    }
}

struct buf tokenizer_bytes(const struct tokenizer *tokenizer, int32_t id)
{
    const struct decoding *decoding = &tokenizer->decoding;
    const char *token = tokenizer->tokens[id].text;
    struct buf bytes = {0};
    if (decoding->byte_fallback && starts_with(token, "<0x") &&
        strspn(token + 3, "0123456789ABCDEF") == 2 && same(token + 5, ">")) {
        buf_putc(&bytes, (int)strtol(token + 3, NULL, 16));
        return bytes;
    }
    if (decoding->byte_level)
        put_spelt_bytes(&bytes, token);
    else
        buf_puts(&bytes, token);
    for (size_t i = 0; i < decoding->replacements.count; i += 2) {
        char *before = buf_take(&bytes);
        put_replaced(&bytes, before, decoding->replacements.items[i],
                     decoding->replacements.items[i + 1]);
        free(before);
    }
    return bytes;
}

void detokenizer_feed(struct detokenizer *detokenizer, int32_t id, struct buf *out)
{
    const struct tokenizer *tokenizer = detokenizer->tokenizer;
    const struct decoding *decoding = &tokenizer->decoding;
    if ((size_t)id >= tokenizer->token_count || !tokenizer->tokens[id].text ||
        (tokenizer->tokens[id].special && !detokenizer->spells_special))
        return;
    if (decoding->spaces_between && detokenizer->continuing)
        buf_putc(out, ' ');
    struct buf bytes = tokenizer_bytes(tokenizer, id);
    const char *text = buf_text(&bytes);
    size_t skipped = decoding->strip_first && !detokenizer->continuing && text[0] == ' ';
    detokenizer->continuing = true;
    detokenizer->utf8.replace_each_byte = decoding->byte_fallback;
    utf8_stream_feed(&detokenizer->utf8, text + skipped, bytes.length - skipped, out);
    buf_free(&bytes);
}

void detokenizer_end(struct detokenizer *detokenizer, struct buf *out)
{
    utf8_stream_end(&detokenizer->utf8, out);
}

char *detokenize(struct detokenizer detokenizer, const int32_t *ids, size_t count)
{
    struct buf text = {0};
    for (size_t i = 0; i < count; i++)
        detokenizer_feed(&detokenizer, ids[i], &text);
    detokenizer_end(&detokenizer, &text);
    return buf_take(&text);
}
