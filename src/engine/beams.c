#include "engine/beams.h"

#include "engine/calling.h"
#include "engine/sampler.h"
#include "engine/speech.h"

#include <math.h>
#include <stdlib.h>

struct beam {
    struct ids tokens; /* the prompt's too */
    float score;       /* the sum of the reply's log probabilities */
    size_t parent;     /* its place among the beams of the step before */
};

struct search {
    const struct model *model;
    struct session *session;
    const struct request *request;
    struct sampler *sampler;
    size_t width, prompt_length;

    struct beam *beams;
    size_t count;
    struct branch **branches; /* the cache as each beam of the step before left it */

    float *finished; /* the best `width` scores a token among replies that ended, best first */
    struct ids best;
};

/* A beam's tokens and one more. */
struct extension {
    float score;
    size_t beam;
    int32_t token;
};

static void to_log_probabilities(float *logits, size_t count)
{
    float highest = logits[0];
    double sum = 0;
    for (size_t i = 1; i < count; i++)
        highest = MAX(highest, logits[i]);
    for (size_t i = 0; i < count; i++)
        sum += expf(logits[i] - highest);
    float total = highest + (float)log(sum);
    for (size_t i = 0; i < count; i++)
        logits[i] -= total;
}

static int best_first(const void *a, const void *b)
{
    const struct extension *first = a, *second = b;
    if (first->score != second->score)
        return first->score < second->score ? 1 : -1;
    return first->beam != second->beam ? (first->beam > second->beam ? 1 : -1)
                                       : first->token - second->token;
}

static void free_branches(struct branch **branches, size_t count)
{
    for (size_t i = 0; i < count; i++)
        branch_free(branches[i]);
    free(branches);
}

/* Runs each beam and lists its likeliest extensions, best first. Zero if that fails. */
static size_t extend(struct search *search, size_t shared, struct extension **extensions,
                     const struct watcher *watcher, struct error *error)
{
    /* Enough that `width` remain if every way to stop is among them. */
    size_t wanted = 2 * search->width + search->model->stop_tokens.count, count = 0, b = 0;
    struct branch **branches = xcalloc(search->width, sizeof(struct branch *));
    for (; b < search->count; b++) {
        const struct beam *beam = &search->beams[b];
        if (search->branches[beam->parent])
            session_restore(search->session, search->branches[beam->parent]);
        float *scores = session_sync(search->session, &beam->tokens, watcher, error);
        if (!scores)
            break;
        branches[b] = session_save(search->session, shared);
        mask_answer(search->model, search->request, beam->tokens.count == search->prompt_length,
                    scores);
        to_log_probabilities(scores, search->model->shape.vocabulary);
        const struct candidate *best;
        size_t found = sampler_rank(search->sampler, scores, &beam->tokens, wanted, &best);
        for (size_t i = 0; i < MIN(found, wanted); i++)
            *PUSH(*extensions, count) =
                (struct extension){beam->score + best[i].score, b, best[i].id};
    }
    free_branches(search->branches, search->width);
    search->branches = branches;
    if (b < search->count || !*extensions)
        return 0;
    qsort(*extensions, count, sizeof **extensions, best_first);
    return count;
}

static bool has_ended(const struct search *search, const struct ids *tokens)
{
    static const struct watcher nobody;
    struct speech speech = speech_start(search->model, search->request, &nobody);
    bool ended = speech_is_stop(search->model, tokens->items[tokens->count - 1]);
    for (size_t i = search->prompt_length; !ended && i < tokens->count; i++)
        ended = !speech_add(&speech, tokens->items[i]);
    speech_end(&speech, true);
    return ended;
}

static void append(struct ids *ids, const struct ids *more, size_t from)
{
    for (size_t i = from; i < more->count; i++)
        ids_add(ids, more->items[i]);
}

static void note_finished(struct search *search, const struct ids *tokens, float score)
{
    if (score > search->finished[0] || !search->best.count) {
        search->best.count = 0;
        append(&search->best, tokens, search->prompt_length);
    }
    for (size_t i = 0; i < search->width; i++) {
        float lower = MIN(score, search->finished[i]);
        search->finished[i] = MAX(score, search->finished[i]);
        score = lower;
    }
}

static void replace_beams(struct search *search, struct beam *beams, size_t count)
{
    for (size_t i = 0; i < search->count; i++)
        ids_free(&search->beams[i].tokens);
    free(search->beams);
    search->beams = beams;
    search->count = count;
}

/* The best extensions that go on are the next beams. Only the first `width` may finish. */
static void advance(struct search *search, const struct extension *extensions, size_t count,
                    size_t length, bool last)
{
    struct beam *next = xcalloc(search->width, sizeof *next);
    size_t kept = 0;
    for (size_t i = 0; i < count && kept < search->width; i++) {
        struct beam beam = {.score = extensions[i].score, .parent = extensions[i].beam};
        append(&beam.tokens, &search->beams[beam.parent].tokens, 0);
        ids_add(&beam.tokens, extensions[i].token);
        if (!last && !has_ended(search, &beam.tokens)) {
            next[kept++] = beam;
            continue;
        }
        if (i < search->width)
            note_finished(search, &beam.tokens, beam.score / (float)length);
        ids_free(&beam.tokens);
    }
    replace_beams(search, next, kept);
}

bool beams_search(const struct model *model, struct session *session, const struct request *request,
                  const struct ids *prompt, size_t room, struct ids *reply,
                  const struct watcher *watcher, struct error *error)
{
    size_t width = (size_t)request->sampling.beams;
    struct search search = {model,
                            session,
                            request,
                            sampler_new(&request->sampling, model->shape.vocabulary),
                            width,
                            prompt->count,
                            .beams = xcalloc(1, sizeof(struct beam)),
                            .count = 1,
                            .branches = xcalloc(width, sizeof(struct branch *)),
                            .finished = xcalloc(width, sizeof(float))};
    append(&search.beams[0].tokens, prompt, 0);
    for (size_t i = 0; i < width; i++)
        search.finished[i] = -INFINITY;
    /* Once a window slides, the beams no longer have the prompt's part of the cache in common. */
    size_t shared = model->slides ? 0 : prompt->count;
    bool ok = true;
    for (size_t length = 1; ok; length++) {
        struct extension *extensions = NULL;
        size_t count = extend(&search, shared, &extensions, watcher, error);
        ok = count > 0;
        advance(&search, extensions, count, length, length == room);
        free(extensions);
        /* It gives up when even the best beam, ending now, would not be among the best. */
        if (!search.count || search.beams[0].score / (float)length <= search.finished[width - 1])
            break;
    }
    append(reply, &search.best, 0);
    replace_beams(&search, NULL, 0);
    free_branches(search.branches, width);
    free(search.finished);
    ids_free(&search.best);
    sampler_free(search.sampler);
    return ok;
}
