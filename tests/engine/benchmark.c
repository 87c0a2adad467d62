/*
 * Measurements that are too slow or too noisy to be tests:
 *
 *     benchmark tokenizer FILE          time to load it, and to encode texts of growing length
 *     benchmark perplexity MODEL TEXT   by the method of llama-perplexity with a context of 512
 *     benchmark memory FILE THREADS     the GB a second at which a large file in memory is read
 */
#include "base/pool.h"
#include "base/text.h"
#include "engine/prompt.h"
#include "engine/session.h"
#include "engine/timing.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { SHORTEST = 1 << 14, LONGEST = 1 << 22, GROWTH = 4, REPEATS = 3, CHUNK = 512 };

static const struct watcher quiet;

/* Processor time, which other programs on the machine disturb less. */
static double seconds(void)
{
    return (double)clock() / CLOCKS_PER_SEC;
}

static double time_encoding(const struct tokenizer *tokenizer, const char *alphabet, size_t length)
{
    char *text = xcalloc(length + 1, 1);
    unsigned seed = 1;
    for (size_t i = 0; i < length; i++)
        text[i] = alphabet[(size_t)rand_r(&seed) % strlen(alphabet)];
    double best = INFINITY;
    for (int repeat = 0; repeat < REPEATS; repeat++) {
        struct ids ids = {0};
        double start = seconds();
        tokenizer_encode(tokenizer, text, &ids);
        best = fmin(best, seconds() - start);
        ids_free(&ids);
    }
    free(text);
    return best;
}

static bool measure_tokenizer(const char *path, struct error *error)
{
    static const char *const texts[][2] = {{"words", "etaoinshrdlu   ,1"},
                                           {"one word", "etaoinshrdlu"},
                                           {"one letter", "a"},
                                           {"spaces", " "}};
    double start = steady_seconds();
    struct tokenizer *tokenizer = tokenizer_load(path, error);
    if (!tokenizer)
        return false;
    printf("%zu tokens loaded in %.2f s\n%-12s", tokenizer_size(tokenizer),
           steady_seconds() - start, "ns a byte");
    for (size_t length = SHORTEST; length <= LONGEST; length *= GROWTH)
        printf("%6zu KiB", length >> 10);
    for (size_t i = 0; i < COUNT(texts); i++) {
        printf("\n%-12s", texts[i][0]);
        for (size_t length = SHORTEST; length <= LONGEST; length *= GROWTH)
            printf("%10.0f", time_encoding(tokenizer, texts[i][1], length) * 1e9 / (double)length);
    }
    putchar('\n');
    tokenizer_free(tokenizer);
    return true;
}

static double surprise(const float *logits, size_t count, int32_t token)
{
    double sum = 0;
    for (size_t id = 0; id < count; id++)
        sum += exp((double)logits[id] - logits[token]);
    return log(sum);
}

/* Each whole chunk starts afresh, and only its second half is scored. */
static bool score_chunks(const struct model *model, struct session *session, struct ids *tokens,
                         struct error *error)
{
    double total = 0;
    size_t scored = 0;
    for (size_t first = 0; first + CHUNK <= tokens->count; first += CHUNK) {
        struct ids seen = {tokens->items + first, CHUNK / 2 + 1};
        if (model->raw_bos && model->bos != NO_TOKEN)
            seen.items[0] = model->bos;
        for (; seen.count < CHUNK; seen.count++, scored++) {
            const float *logits = session_sync(session, &seen, &quiet, error);
            if (!logits)
                return false;
            total += surprise(logits, model->shape.vocabulary, seen.items[seen.count]);
        }
        printf("%zu tokens: perplexity %.4f\n", first + CHUNK, exp(total / (double)scored));
    }
    return scored || fail(error, "the text is shorter than %d tokens", CHUNK);
}

static bool measure_perplexity(const char *path, const char *text_path, struct error *error)
{
    char *text = file_read_text(text_path, SIZE_MAX, error);
    struct model *model = text ? model_load(&(struct model_spec){path}, &quiet, error) : NULL;
    struct session *session = model ? session_new(model, CHUNK, 1, error) : NULL;
    struct ids tokens = {0};
    if (session)
        prompt_encode(model, text, true, &tokens);
    bool ok = session && score_chunks(model, session, &tokens, error);
    ids_free(&tokens);
    session_free(session);
    model_free(model);
    free(text);
    return ok;
}

struct reading {
    const unsigned char *data;
    size_t share, streams;
};

/* A byte from each cache line is enough to fetch it. */
static void read_share(void *context, int task, int thread)
{
    (void)thread;
    const struct reading *reading = context;
    const volatile unsigned char *share = reading->data + (size_t)task * reading->share;
    /* An odd number of lines, so that the streams do not fight for the same places in the cache. */
    size_t length = ((reading->share / reading->streams / CACHE_LINE - 1) | 1) * CACHE_LINE;
    for (size_t at = 0; at < length; at += CACHE_LINE)
        for (size_t stream = 0; stream < reading->streams; stream++)
            (void)share[stream * length + at];
}

/* Each thread reads along 1, 2, 4 or 8 streams, and the number with the best median counts. */
static bool measure_memory(const char *path, int threads, struct error *error)
{
    enum { MOST_STREAMS = 8, LEAST_BYTES = 64 << 20 };
    struct mapping file;
    if (!file_map(path, &file, error))
        return false;
    struct pool *pool = pool_new(threads);
    size_t share = file.size / (size_t)pool_threads(pool);
    double best = 0;
    for (size_t streams = 1; file.size >= LEAST_BYTES && streams <= MOST_STREAMS; streams *= 2) {
        double rates[5];
        for (size_t i = 0; i < COUNT(rates); i++) {
            double start = steady_seconds();
            pool_run(pool, pool_threads(pool), read_share,
                     &(struct reading){file.data, share, streams});
            rates[i] = (double)file.size / (steady_seconds() - start);
        }
        best = fmax(best, median_of(rates, COUNT(rates)));
    }
    pool_free(pool);
    file_unmap(&file);
    if (best > 0)
        printf("%.1f\n", best / 1e9);
    return best > 0 || fail(error, "%s would fit in the processor's cache", path);
}

int main(int argc, char **argv)
{
    struct error error = {
        .message = "usage: benchmark tokenizer FILE | perplexity MODEL TEXT | memory FILE THREADS"};
    if ((argc == 3 && same(argv[1], "tokenizer") && measure_tokenizer(argv[2], &error)) ||
        (argc == 4 && same(argv[1], "perplexity") &&
         measure_perplexity(argv[2], argv[3], &error)) ||
        (argc == 4 && same(argv[1], "memory") &&
         measure_memory(argv[2], (int)strtol(argv[3], NULL, 10), &error)))
        return EXIT_SUCCESS;
    fprintf(stderr, "%s\n", error.message);
    return EXIT_FAILURE;
}
