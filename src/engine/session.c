/* The forward pass. */
#include "engine/session.h"

#include "base/i18n.h"
#include "base/pool.h"
#include "format/memory.h"

#include <math.h>
#include <stdlib.h>

enum { BATCH = 48, TASK_ROWS = 64, JOB_MATRICES = 3 };

struct session {
    const struct model *model;
    const struct shape *shape;
    const struct kernels *kernels;
    struct pool *pool;
    size_t context, work;
    struct ids cached;

    float *keys, *values;      /* one array: [2][layer][kv head][context][head width] */
    struct rounded *rounded;   /* the inputs of the product in hand */
    float *memory;             /* holds all that follows */
    float *x, *normed, *delta; /* [batch][width] */
    float *query, *mixed;      /* [batch][heads][head width] */
    float *key, *value;        /* [batch][kv heads][head width] */
    float *gate, *up;          /* [batch][inner width] */
    float *turns;              /* [batch][head width / 2][cosine, sine] */
    float *shares;             /* [thread][heads per kv head][context] */
    float *logits;             /* [vocabulary] */

    /* Where the pass is. */
    size_t layer, position, count;
};

/* Up to three matrices applied to the same inputs, as one job. */
struct products {
    const struct session *session;
    struct inputs in;
    const struct matrix *weights[JOB_MATRICES];
    float *out[JOB_MATRICES];
};

static size_t tasks_for(const struct matrix *weights)
{
    return weights ? (weights->rows + TASK_ROWS - 1) / TASK_ROWS : 0;
}

/* Returns the end of the rows done. */
static size_t multiply_rows(const struct products *job, size_t which, size_t first)
{
    const struct matrix *weights = job->weights[which];
    size_t end = MIN(first + TASK_ROWS, weights->rows);
    job->session->kernels->multiply(job->out[which], weights->rows, weights, first, end, &job->in);
    return end;
}

static void product_task(void *context, int task, int thread)
{
    (void)thread;
    const struct products *job = context;
    size_t which = 0, block = (size_t)task;
    while (block >= tasks_for(job->weights[which]))
        block -= tasks_for(job->weights[which++]);
    multiply_rows(job, which, block * TASK_ROWS);
}

/* Rounds the inputs, once for all rows, if any of the weights are quantised. */
static void prepare(struct products *job)
{
    const struct session *s = job->session;
    for (size_t i = 0; i < JOB_MATRICES && job->weights[i] && !job->in.rounded; i++) {
        if (dtype_is_quantised(job->weights[i]->type) && s->kernels->round) {
            s->kernels->round(s->rounded, job->in.values,
                              job->in.count * job->weights[i]->columns / QUANT_GROUP);
            job->in.rounded = s->rounded;
        }
    }
}

static void multiply(struct products job)
{
    prepare(&job);
    size_t tasks =
        tasks_for(job.weights[0]) + tasks_for(job.weights[1]) + tasks_for(job.weights[2]);
    pool_run(job.session->pool, (int)tasks, product_task, &job);
}

/* gate = silu(gate) * up, while both are still in cache. */
static void swiglu_task(void *context, int task, int thread)
{
    (void)thread;
    const struct products *job = context;
    size_t first = (size_t)task * TASK_ROWS, end = multiply_rows(job, 0, first);
    multiply_rows(job, 1, first);
    for (size_t t = 0; t < job->in.count; t++) {
        float *gate = job->out[0] + t * job->weights[0]->rows;
        const float *up = job->out[1] + t * job->weights[1]->rows;
        for (size_t i = first; i < end; i++)
            gate[i] = gate[i] / (1 + expf(-gate[i])) * up[i];
    }
}

static void rms_norm(const struct session *s, float *out, const float *in, const float *scale,
                     size_t width, size_t count)
{
    for (; count--; in += width, out += width) {
        float squares;
        s->kernels->multiply(&squares, 1, &(struct matrix){DTYPE_F32, 1, width, in}, 0, 1,
                             &(struct inputs){in, 1});
        float factor = 1 / sqrtf(squares / (float)width + s->shape->norm_epsilon);
        for (size_t i = 0; i < width; i++)
            out[i] = in[i] * factor * scale[i];
    }
}

static void add_bias(const struct session *s, float *vectors, const float *bias, size_t width)
{
    for (size_t t = 0; bias && t < s->count; t++)
        for (size_t i = 0; i < width; i++)
            vectors[t * width + i] += bias[i];
}

static void compute_turns(struct session *s)
{
    size_t half = s->shape->head_width / 2;
    for (size_t i = 0; i < half; i++) {
        for (size_t t = 0; t < s->count; t++) {
            float angle = (float)(s->position + t) * s->model->rope_rates[i];
            s->turns[2 * (t * half + i)] = cosf(angle);
            s->turns[2 * (t * half + i) + 1] = sinf(angle);
        }
    }
}

static void rotate(const struct session *s, float *vectors, size_t heads)
{
    size_t width = s->shape->head_width, half = width / 2;
    size_t step = s->shape->rope_adjacent ? 2 : 1, partner = s->shape->rope_adjacent ? 1 : half;
    for (size_t v = 0; v < s->count * heads; v++) {
        const float *turn = s->turns + v / heads * width;
        for (size_t i = 0; i < half; i++, turn += 2) {
            float *pair = vectors + v * width + i * step, a = pair[0], b = pair[partner];
            pair[0] = a * turn[0] - b * turn[1];
            pair[partner] = a * turn[1] + b * turn[0];
        }
    }
}

/* Turns projections into queries or keys. The bias and the norm may be NULL. */
static void place(const struct session *s, float *vectors, size_t heads, const float *bias,
                  const float *norm)
{
    add_bias(s, vectors, bias, heads * s->shape->head_width);
    if (norm)
        rms_norm(s, vectors, vectors, norm, s->shape->head_width, s->count * heads);
    rotate(s, vectors, heads);
}

static float *cache_of(const struct session *s, float *cache, size_t kv_head)
{
    return cache + (s->layer * s->shape->kv_heads + kv_head) * s->context * s->shape->head_width;
}

static void remember(const struct session *s, float *cache, const float *vectors)
{
    size_t width = s->shape->head_width;
    for (size_t t = 0; t < s->count; t++)
        for (size_t head = 0; head < s->shape->kv_heads; head++, vectors += width)
            memcpy(cache_of(s, cache, head) + (s->position + t) * width, vectors,
                   width * sizeof *cache);
}

static void softmax(float *scores, size_t count, float scale)
{
    float highest = scores[0], sum = 0;
    for (size_t i = 1; i < count; i++)
        highest = MAX(highest, scores[i]);
    for (size_t i = 0; i < count; i++)
        sum += scores[i] = expf((scores[i] - highest) * scale);
    for (size_t i = 0; i < count; i++)
        scores[i] *= 1 / sum;
}

/* One token's attention through one KV head, for all the query heads that share it. */
static void attention_task(void *context, int task, int thread)
{
    const struct session *s = context;
    size_t width = s->shape->head_width, group = s->shape->heads / s->shape->kv_heads;
    size_t head = (size_t)task % s->shape->kv_heads, at = (size_t)task * group * width;
    size_t seen = s->position + (size_t)task / s->shape->kv_heads + 1;
    struct matrix keys = {DTYPE_F32, seen, width, cache_of(s, s->keys, head)};
    struct matrix values = {DTYPE_F32, seen, width, cache_of(s, s->values, head)};
    float *shares = s->shares + (size_t)thread * group * s->context;
    s->kernels->multiply(shares, seen, &keys, 0, seen, &(struct inputs){s->query + at, group});
    for (size_t i = 0; i < group; i++) {
        softmax(shares + i * seen, seen, 1 / sqrtf((float)width));
        s->kernels->blend(s->mixed + at + i * width, &values, shares + i * seen);
    }
}

static void add_projection(struct session *s, const struct matrix *weights, const float *in)
{
    multiply((struct products){s, {in, s->count}, {weights}, {s->delta}});
    for (size_t i = 0; i < s->count * s->shape->width; i++)
        s->x[i] += s->delta[i];
}

/* Runs `count` tokens through every layer. Their final states are left in x. */
static void forward(struct session *s, const int32_t *tokens, size_t count)
{
    const struct shape *shape = s->shape;
    const struct matrix *embedding = &s->model->embedding;
    s->position = s->cached.count;
    s->count = count;
    compute_turns(s);
    for (size_t t = 0; t < count; t++) {
        dtype_widen(embedding->type, embedding->data, (size_t)tokens[t] * shape->width,
                    shape->width, s->x + t * shape->width);
        ids_add(&s->cached, tokens[t]);
    }
    for (s->layer = 0; s->layer < shape->layers; s->layer++) {
        const struct layer *layer = &s->model->layers[s->layer];

        rms_norm(s, s->normed, s->x, layer->attention_norm, shape->width, count);
        multiply((struct products){s,
                                   {s->normed, count},
                                   {&layer->query, &layer->key, &layer->value},
                                   {s->query, s->key, s->value}});
        place(s, s->query, shape->heads, layer->query_bias, layer->query_norm);
        place(s, s->key, shape->kv_heads, layer->key_bias, layer->key_norm);
        add_bias(s, s->value, layer->value_bias, layer->value.rows);
        remember(s, s->keys, s->key);
        remember(s, s->values, s->value);
        pool_run(s->pool, (int)(count * shape->kv_heads), attention_task, s);
        add_projection(s, &layer->output, s->mixed);
        add_bias(s, s->x, layer->output_bias, shape->width);

        rms_norm(s, s->normed, s->x, layer->mlp_norm, shape->width, count);
        struct products mlp = {s, {s->normed, count}, {&layer->gate, &layer->up}, {s->gate, s->up}};
        prepare(&mlp);
        pool_run(s->pool, (int)tasks_for(&layer->gate), swiglu_task, &mlp);
        add_projection(s, &layer->down, s->gate);
    }
    s->work += count;
}

static float *score_last(const struct session *s, struct error *error)
{
    size_t width = s->shape->width;
    rms_norm(s, s->normed, s->x + (s->count - 1) * width, s->model->final_norm, width, 1);
    multiply((struct products){s, {s->normed, 1}, {&s->model->head}, {s->logits}});
    for (size_t id = 0; id < s->shape->vocabulary; id++) {
        if (!isfinite(s->logits[id])) {
            fail(error, _("%s: the weights are damaged: they give scores that are not numbers"),
                 s->model->path);
            return NULL;
        }
    }
    return s->logits;
}

float *session_sync(struct session *s, const struct ids *tokens, const struct watcher *watcher,
                    struct error *error)
{
    size_t count = MIN(tokens->count, s->context);
    const int32_t *window = tokens->items + tokens->count - count;
    /* The last token always runs again: its final state is not kept. */
    size_t kept = 0, limit = MIN(s->cached.count, count - 1);
    while (kept < limit && s->cached.items[kept] == window[kept])
        kept++;
    s->cached.count = kept;
    while (s->cached.count < count) {
        if (!watcher_go_on(watcher, error))
            return NULL;
        forward(s, window + s->cached.count, MIN(BATCH, count - s->cached.count));
    }
    return score_last(s, error);
}

size_t session_work(const struct session *s)
{
    return s->work;
}

struct branch {
    size_t shared;
    struct ids tokens;
    float *cache; /* as the session's, with `tokens.count` for the context */
};

/* How many heads' worth of keys and values the cache holds for each token. */
static size_t cache_lines(const struct shape *shape)
{
    return 2 * shape->layers * shape->kv_heads;
}

static void copy_branch(const struct session *s, const struct branch *branch, bool restoring)
{
    size_t width = s->shape->head_width, count = branch->tokens.count * width;
    for (size_t line = 0; line < cache_lines(s->shape); line++) {
        float *live = s->keys + (line * s->context + branch->shared) * width;
        float *saved = branch->cache + line * count;
        memcpy(restoring ? live : saved, restoring ? saved : live, count * sizeof *live);
    }
}

struct branch *session_save(const struct session *s, size_t shared)
{
    struct branch *branch = xcalloc(1, sizeof *branch);
    branch->shared = shared;
    for (size_t i = shared; i < s->cached.count; i++)
        ids_add(&branch->tokens, s->cached.items[i]);
    branch->cache =
        xcalloc(cache_lines(s->shape) * branch->tokens.count, s->shape->head_width * sizeof(float));
    copy_branch(s, branch, false);
    return branch;
}

void session_restore(struct session *s, const struct branch *branch)
{
    s->cached.count = branch->shared;
    for (size_t i = 0; i < branch->tokens.count; i++)
        ids_add(&s->cached, branch->tokens.items[i]);
    copy_branch(s, branch, true);
}

void branch_free(struct branch *branch)
{
    if (!branch)
        return;
    ids_free(&branch->tokens);
    free(branch->cache);
    free(branch);
}

static void allocate_scratch(struct session *s)
{
    enum { LINE = 16 }; /* floats in a cache line */
    const struct shape *shape = s->shape;
    size_t width = BATCH * shape->width, inner = BATCH * shape->inner_width;
    size_t head = BATCH * shape->head_width, group = shape->heads / shape->kv_heads;
    const struct {
        float **array;
        size_t count;
    } parts[] = {
        {&s->x, width},
        {&s->normed, width},
        {&s->delta, width},
        {&s->query, shape->heads * head},
        {&s->mixed, shape->heads * head},
        {&s->key, shape->kv_heads * head},
        {&s->value, shape->kv_heads * head},
        {&s->gate, inner},
        {&s->up, inner},
        {&s->turns, head},
        {&s->shares, (size_t)pool_threads(s->pool) * group * s->context},
        {&s->logits, shape->vocabulary},
    };
    size_t widest = MAX(MAX(width, inner), shape->heads * head), total = 0;
    s->rounded = xcalloc(widest / QUANT_GROUP, sizeof *s->rounded);
    for (size_t i = 0; i < COUNT(parts); i++)
        total += parts[i].count + LINE;
    float *next = s->memory = xcalloc(total, sizeof *next);
    for (size_t i = 0; i < COUNT(parts); i++) {
        *parts[i].array = next + -((uintptr_t)next / sizeof *next) % LINE;
        next = *parts[i].array + parts[i].count;
    }
}

struct session *session_new(const struct model *model, size_t context, int threads,
                            struct error *error)
{
    const struct shape *shape = &model->shape;
    size_t floats = cache_lines(shape) * context * shape->head_width;
    /* Pages of the cache cost nothing until the conversation reaches them. */
    float *cache = NULL;
    if (!memory_check(tensors_memory(&model->tensors) + floats * sizeof *cache, error) ||
        !((cache = calloc(floats, sizeof *cache)) || fail(error, _("out of memory")))) {
        fail(error, _("%s with a context of %zu tokens: %s; lower --context"), model->path, context,
             error->message);
        return NULL;
    }
    struct session *s = xcalloc(1, sizeof *s);
    *s = (struct session){model,
                          shape,
                          kernels_choose(),
                          pool_new(threads),
                          .context = context,
                          .keys = cache,
                          .values = cache + floats / 2};
    allocate_scratch(s);
    return s;
}

void session_free(struct session *s)
{
    if (!s)
        return;
    pool_free(s->pool);
    ids_free(&s->cached);
    free(s->keys);
    free(s->rounded);
    free(s->memory);
    free(s);
}
