/* masking MODEL [THREADS]: the share of generation time that holding replies to a schema takes. */
#include "backend/local.h"
#include "engine/constraint.h"
#include "engine/prompt.h"
#include "engine/session.h"

#include <stdio.h>
#include <stdlib.h>

enum { CONTEXT = 512, TOKENS = 96, BUDGET = 48, CHOICES = 2000 };

static const struct watcher quiet;

struct bench {
    struct model *model;
    struct lexicon *lexicon;
    struct session *session;
    struct prompt prompt;
};

struct times {
    size_t tokens;
    double model, schema;
};

static void lap(double *start, double *total)
{
    double now = steady_seconds();
    *total += now - *start;
    *start = now;
}

/* Compiling the schema and sampling count as the schema's time. Reading the prompt is left out. */
static bool time_reply(struct bench *bench, const char *schema, struct sampling *sampling,
                       struct times *times, struct error *error)
{
    struct ids *tokens = &bench->prompt.tokens;
    size_t prompt_length = tokens->count;
    double start = steady_seconds();
    struct constraint *constraint =
        constraint_new(bench->model, bench->lexicon, schema, BUDGET, error);
    bool ok = constraint != NULL;
    for (bool more = ok; more; times->tokens++) {
        lap(&start, &times->schema);
        float *logits = session_sync(bench->session, tokens, &quiet, error);
        if (!(ok = logits != NULL))
            break;
        lap(&start, &times->model);
        int32_t token = constraint_pick(constraint, sampling, logits, tokens);
        ids_add(tokens, token);
        more = constraint_add(constraint, token, &quiet);
    }
    constraint_free(constraint);
    lap(&start, &times->schema);
    tokens->count = prompt_length;
    return ok;
}

static bool measure(struct bench *bench, const char *name, const char *schema, struct error *error)
{
    struct sampling sampling = {0.8, 0.9, 1.1, .top_k = 50, .seed = 1};
    struct times times = {0};
    bool ok = true;
    while (ok && times.tokens < TOKENS)
        ok = time_reply(bench, schema, &sampling, &times, error);
    double each = 1e3 / (double)times.tokens;
    if (ok)
        printf("%-14s %6zu %8.3f %8.3f %6.1f%%\n", name, times.tokens, times.model * each,
               times.schema * each, 100 * times.schema / (times.model + times.schema));
    return ok;
}

/* A call whose argument is one of many phrases, made of the model's own words. */
static char *call_with_choices(const struct lexicon *lexicon)
{
    struct buf text = {0};
    buf_puts(&text, "{\"required\":[\"tool\",\"value\"],\"properties\":{\"tool\":{\"const\":"
                    "\"remember\"},\"value\":{\"enum\":[\"");
    unsigned seed = 1;
    for (int choice = 0; choice < CHOICES; choice++) {
        for (int words = 1 + choice % 12; words;) {
            int32_t id = rand_r(&seed) % (int32_t)lexicon->size;
            if (lexicon->plain_lengths[id]) {
                buf_puts(&text, lexicon_bytes(lexicon, id));
                words--;
            }
        }
        buf_puts(&text, choice + 1 < CHOICES ? "\",\"" : "\"]}}}");
    }
    return buf_take(&text);
}

static bool measure_all(struct bench *bench, struct error *error)
{
    double start = steady_seconds();
    bench->lexicon = lexicon_new(bench->model);
    printf("%zu tokens indexed in %.1f ms, once a model\n%-14s %6s %8s %8s %7s\n",
           bench->lexicon->size, 1e3 * (steady_seconds() - start), "ms a token", "tokens", "model",
           "schema", "share");
    char *call = call_with_choices(bench->lexicon);
    bool ok = measure(bench, "record",
                      "{\"properties\":{\"name\":{\"type\":\"string\",\"maxLength\":20},\"age\":{"
                      "\"type\":\"integer\"},\"likes\":{\"items\":{\"type\":\"string\"}}},"
                      "\"required\":[\"name\",\"age\",\"likes\"]}",
                      error) &&
              measure(bench, "any object", "{\"type\":\"object\"}", error) &&
              measure(bench, "2,000 choices", call, error);
    free(call);
    return ok;
}

int main(int argc, char **argv)
{
    struct error error = {.message = "usage: masking MODEL [THREADS]"};
    struct request request = {"vanilla",
                              "calm",
                              .mood = {.time_of_day = "night", .tone = "friendly"},
                              .message = "Describe a cat in JSON: its name, age and likes.",
                              .verbatim = true,
                              .sampling.max_tokens = BUDGET};
    struct bench bench = {0};
    if (argc == 2 || argc == 3)
        bench.model = local_load(&(struct backend_spec){argv[1]}, &quiet, &error);
    if (bench.model)
        bench.session = session_new(bench.model, CONTEXT,
                                    argc == 3 ? (int)strtol(argv[2], NULL, 10) : 0, &error);
    bool ok = bench.session &&
              prompt_build(&bench.prompt, bench.model, &request, CONTEXT, &error) &&
              session_sync(bench.session, &bench.prompt.tokens, &quiet, &error) &&
              measure_all(&bench, &error);
    if (!ok)
        fprintf(stderr, "%s\n", error.message);
    prompt_free(&bench.prompt);
    session_free(bench.session);
    lexicon_free(bench.lexicon);
    model_free(bench.model);
    return ok ? EXIT_SUCCESS : EXIT_FAILURE;
}
