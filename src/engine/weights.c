#include "engine/weights.h"

#include "base/i18n.h"
#include "base/map.h"
#include "base/text.h"

#include <stdlib.h>

enum role {
    EMBEDDING,
    FINAL_NORM,
    HEAD,
    ATTENTION_NORM,
    MLP_NORM,
    QUERY,
    KEY,
    VALUE,
    OUTPUT,
    GATE,
    UP,
    DOWN
};

/* By role, then family. From ATTENTION_NORM on, the layer's prefix goes first. */
static const char *const names[][2] = {
    [EMBEDDING] = {"embed_tokens.weight", "model.embed_tokens.weight"},
    [FINAL_NORM] = {"norm.scale", "model.norm.weight"},
    [HEAD] = {"", "lm_head.weight"},
    [ATTENTION_NORM] = {"attn_norm.scale", "input_layernorm.weight"},
    [MLP_NORM] = {"mlp_norm.scale", "post_attention_layernorm.weight"},
    [QUERY] = {"attn.q_proj.weight", "self_attn.q_proj.weight"},
    [KEY] = {"attn.k_proj.weight", "self_attn.k_proj.weight"},
    [VALUE] = {"attn.v_proj.weight", "self_attn.v_proj.weight"},
    [OUTPUT] = {"attn.o_proj.weight", "self_attn.o_proj.weight"},
    [GATE] = {"mlp.gate_proj.weight", "mlp.gate_proj.weight"},
    [UP] = {"mlp.up_proj.weight", "mlp.up_proj.weight"},
    [DOWN] = {"mlp.down_proj.weight", "mlp.down_proj.weight"},
};
static const char *const layer_prefixes[] = {"layers", "model.layers"};

struct binder {
    struct model *model;
    enum family family;
    size_t layer;
    struct map index;
    bool *used;
    struct error *error;
};

/* Mochiva files may use Flax's names: layer_0/attn/q_proj/kernel. */
static char *torch_name(const char *name)
{
    static const char *const respellings[][2] = {{"/", "."},
                                                 {"embed_tokens.embedding", "embed_tokens.weight"},
                                                 {"layer_", "layers."},
                                                 {".kernel", ".weight"}};
    char *text = xstrdup(name);
    for (size_t i = 0; i < COUNT(respellings); i++) {
        struct buf next = {0};
        put_replaced(&next, text, respellings[i][0], respellings[i][1]);
        free(text);
        text = buf_take(&next);
    }
    return text;
}

enum family weights_family(const struct tensors *tensors)
{
    for (size_t i = 0; i < tensors->count; i++)
        if (starts_with(tensors->items[i].name, layer_prefixes[FAMILY_LLAMA]))
            return FAMILY_LLAMA;
    return FAMILY_MOCHIVA;
}

static bool check(const struct tensor *tensor, size_t first, size_t second, struct error *error)
{
    if (tensor->type == DTYPE_UNKNOWN)
        return fail(error, _("tensor %s is not F32, F16 or BF16"), tensor->name);
    if (tensor->rank == (second ? 2 : 1) && tensor->shape[0] == first && tensor->shape[1] == second)
        return true;
    return fail(error, _("tensor %s is %zu x %zu, but config.json calls for %zu x %zu"),
                tensor->name, tensor->shape[0], MAX(tensor->shape[1], 1), first, MAX(second, 1));
}

/* The tensor for a role, of the shape given; `second` is zero for a vector. */
static const struct tensor *find(struct binder *binder, enum role role, size_t first, size_t second)
{
    const char *tail = names[role][binder->family];
    char *name = role < ATTENTION_NORM
                     ? xstrdup(tail)
                     : xprintf("%s.%zu.%s", layer_prefixes[binder->family], binder->layer, tail);
    int32_t at = map_get(&binder->index, name, strlen(name));
    if (at == MAP_MISSING)
        fail(binder->error, _("tensor %s is missing"), name);
    free(name);
    if (at == MAP_MISSING ||
        !check(&binder->model->tensors.items[at], first, second, binder->error))
        return NULL;
    binder->used[at] = true;
    return &binder->model->tensors.items[at];
}

static void *new_copy(struct model *model, size_t count, size_t size)
{
    return *PUSH(model->copies, model->copy_count) = xcalloc(count, size);
}

static bool bind_vector(struct binder *binder, enum role role, const float **vector)
{
    size_t width = binder->model->shape.width;
    const struct tensor *tensor = find(binder, role, width, 0);
    if (!tensor)
        return false;
    float *values = new_copy(binder->model, width, sizeof *values);
    for (size_t i = 0; i < width; i++)
        values[i] = dtype_read(tensor->type, tensor->data, i);
    *vector = values;
    return true;
}

static void copy_matrix(void *out, const struct matrix *to, const struct tensor *from,
                        bool transposed)
{
    enum { STRIP = 16 }; /* columns at a time, so that a transposed source stays in cache */
    size_t row_step = transposed ? 1 : to->columns, column_step = transposed ? to->rows : 1;
    for (size_t strip = 0; strip < to->columns; strip += STRIP) {
        for (size_t row = 0; row < to->rows; row++) {
            for (size_t column = strip; column < MIN(strip + STRIP, to->columns); column++) {
                size_t source = row * row_step + column * column_step,
                       at = row * to->columns + column;
                if (to->type == DTYPE_F32)
                    ((float *)out)[at] = dtype_read(from->type, from->data, source);
                else
                    memcpy((uint16_t *)out + at, (const char *)from->data + 2 * source, 2);
            }
        }
    }
}

static bool bind_matrix(struct binder *binder, enum role role, struct matrix *matrix, size_t rows,
                        size_t columns)
{
    /* Mochiva stores its projections inputs by outputs. */
    bool flipped = binder->family == FAMILY_MOCHIVA && role != EMBEDDING;
    const struct tensor *tensor =
        flipped ? find(binder, role, columns, rows) : find(binder, role, rows, columns);
    if (!tensor)
        return false;
    enum dtype type = tensor->type == DTYPE_F64 ? DTYPE_F32 : tensor->type;
    *matrix = (struct matrix){type, rows, columns, tensor->data};
    bool transposed = flipped != tensor->column_major;
    if (transposed || type != tensor->type || (uintptr_t)tensor->data % dtype_size(type)) {
        void *copy = new_copy(binder->model, rows * columns, dtype_size(type));
        copy_matrix(copy, matrix, tensor, transposed);
        matrix->data = copy;
    }
    return true;
}

static bool bind_layer(struct binder *binder, struct layer *layer)
{
    const struct shape *shape = &binder->model->shape;
    size_t width = shape->width, inner = shape->inner_width;
    size_t queries = shape->heads * shape->head_width, keys = shape->kv_heads * shape->head_width;
    return bind_vector(binder, ATTENTION_NORM, &layer->attention_norm) &&
           bind_vector(binder, MLP_NORM, &layer->mlp_norm) &&
           bind_matrix(binder, QUERY, &layer->query, queries, width) &&
           bind_matrix(binder, KEY, &layer->key, keys, width) &&
           bind_matrix(binder, VALUE, &layer->value, keys, width) &&
           bind_matrix(binder, OUTPUT, &layer->output, width, queries) &&
           bind_matrix(binder, GATE, &layer->gate, inner, width) &&
           bind_matrix(binder, UP, &layer->up, inner, width) &&
           bind_matrix(binder, DOWN, &layer->down, width, inner);
}

static bool bind_all(struct binder *binder, bool tied)
{
    struct model *model = binder->model;
    const struct shape *shape = &model->shape;
    if (!bind_matrix(binder, EMBEDDING, &model->embedding, shape->vocabulary, shape->width))
        return false;
    model->head = model->embedding;
    model->layers = xcalloc(shape->layers, sizeof *model->layers);
    for (binder->layer = 0; binder->layer < shape->layers; binder->layer++)
        if (!bind_layer(binder, &model->layers[binder->layer]))
            return false;
    return bind_vector(binder, FINAL_NORM, &model->final_norm) &&
           (tied || bind_matrix(binder, HEAD, &model->head, shape->vocabulary, shape->width));
}

/* The Space ignores spare tensors. In any other model, one would change the result. */
static bool report_unused(const struct binder *binder, const struct watcher *watcher)
{
    const struct tensors *tensors = &binder->model->tensors;
    for (size_t i = 0; i < tensors->count; i++) {
        const char *name = tensors->items[i].name;
        if (binder->used[i])
            continue;
        if (binder->family == FAMILY_MOCHIVA)
            watcher_notice(watcher, _("ignoring tensor %s, which the model does not use"), name);
        else if (!same(name, names[HEAD][FAMILY_LLAMA]) && !ends_with(name, "rotary_emb.inv_freq"))
            return fail(binder->error, _("tensor %s is not part of a plain Llama model"), name);
    }
    return true;
}

bool weights_bind(struct model *model, enum family family, bool tied, const struct watcher *watcher,
                  struct error *error)
{
    struct binder binder = {.model = model, .family = family, .error = error};
    binder.used = xcalloc(model->tensors.count, sizeof *binder.used);
    for (size_t i = 0; i < model->tensors.count; i++) {
        char *name = torch_name(model->tensors.items[i].name);
        map_put(&binder.index, name, strlen(name), (int32_t)i);
        free(name);
    }
    bool ok = bind_all(&binder, tied) && report_unused(&binder, watcher);
    map_free(&binder.index);
    free(binder.used);
    return ok;
}
