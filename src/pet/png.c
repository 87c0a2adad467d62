/* Finds the card that a PNG carries, as base64 in a tEXt chunk. */
#include "base/i18n.h"
#include "pet/card.h"

#include <nettle/base64.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define SIGNATURE "\x89PNG\r\n\x1A\n"

enum { SIGNATURE_SIZE = 8, CHUNK_FRAME = 12 };

bool is_png(const struct buf *bytes)
{
    return bytes->length >= SIGNATURE_SIZE && memcmp(bytes->data, SIGNATURE, SIGNATURE_SIZE) == 0;
}

static cJSON *decode(const char *text, size_t length, struct error *error)
{
    struct base64_decode_ctx base64;
    size_t size = BASE64_DECODE_LENGTH(length);
    uint8_t *bytes = xcalloc(size, 1);
    base64_decode_init(&base64);
    cJSON *card = NULL;
    if (base64_decode_update(&base64, &size, bytes, length, text))
        card = json_parse((const char *)bytes, size, error);
    else
        fail(error, _("the card in this picture is not valid base64"));
    free(bytes);
    return card;
}

cJSON *card_from_png(const struct buf *bytes, struct error *error)
{
    const char *found = NULL, *found_end = NULL;
    size_t at = SIGNATURE_SIZE;
    while (bytes->length - at >= CHUNK_FRAME) {
        const unsigned char *chunk = (const unsigned char *)bytes->data + at;
        size_t length =
            (size_t)chunk[0] << 24 | (size_t)chunk[1] << 16 | (size_t)chunk[2] << 8 | chunk[3];
        if (length > bytes->length - at - CHUNK_FRAME)
            break;
        const char *keyword = (const char *)chunk + 8;
        if (memcmp(chunk + 4, "tEXt", 4) == 0 && memchr(keyword, 0, length) &&
            (strcasecmp(keyword, "ccv3") == 0 || (!found && strcasecmp(keyword, "chara") == 0))) {
            found = keyword + strlen(keyword) + 1;
            found_end = keyword + length;
        }
        at += CHUNK_FRAME + length;
    }
    if (found)
        return decode(found, (size_t)(found_end - found), error);
    fail(error, at == bytes->length ? _("this picture holds no character card")
                                    : _("this picture is cut short before any character card"));
    return NULL;
}
