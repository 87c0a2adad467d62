#include "serve/fingerprint.h"

#include <nettle/nettle-meta.h>
#include <nettle/sha2.h>

/* Its tokens show how a tokenizer normalises and splits, which the vocabulary does not. */
#define SAMPLE " It's 12345 o'Clock,\tCafe\xCC\x81 \xEF\xAC\x81n  \r\n\n大福 🍡!! "

enum { TRIAL_TOKENS = 8 };

static void add(struct sha256_ctx *hash, const void *bytes, size_t length)
{
    sha256_update(hash, sizeof length, (const uint8_t *)&length);
    sha256_update(hash, length, bytes);
}

/* Real scores cover the rest: the model's settings, the compiler and the maths library. */
static bool add_model(struct sha256_ctx *hash, const struct model *model, struct session *session,
                      struct error *error)
{
    const char *kernels = kernels_choose()->name;
    add(hash, kernels, strlen(kernels));
    for (size_t i = 0; i < model->tensors.file_count; i++)
        add(hash, model->tensors.files[i].data, model->tensors.files[i].size);
    add(hash, model->rope_rates, model->shape.head_width / 2 * sizeof *model->rope_rates);
    struct ids trial = {0};
    for (size_t i = 0; i < TRIAL_TOKENS; i++)
        ids_add(&trial, (int32_t)(i * model->shape.vocabulary / TRIAL_TOKENS));
    const float *scores = session_sync(session, &trial, &(struct watcher){0}, error);
    if (scores)
        add(hash, scores, model->shape.vocabulary * sizeof *scores);
    ids_free(&trial);
    return scores != NULL;
}

char *fingerprint(const struct tokenizer *tokenizer, const struct model *model,
                  struct session *session, struct error *error)
{
    struct sha256_ctx hash;
    sha256_init(&hash);
    if (model && !add_model(&hash, model, session, error))
        return NULL;
    struct buf text = {0};
    struct ids sample = {0};
    tokenizer_describe(tokenizer, &text);
    tokenizer_encode(tokenizer, SAMPLE, &sample);
    for (size_t i = 0; i < sample.count; i++)
        buf_printf(&text, " %d", sample.items[i]);
    add(&hash, buf_text(&text), text.length);
    ids_free(&sample);

    uint8_t digest[SHA256_DIGEST_SIZE];
    nettle_sha256.digest(&hash, sizeof digest, digest);
    buf_truncate(&text, 0);
    buf_puts(&text, PACKAGE ":");
    for (size_t i = 0; i < sizeof digest; i++)
        buf_printf(&text, "%02x", digest[i]);
    return buf_take(&text);
}
