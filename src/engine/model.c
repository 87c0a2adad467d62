/* Reads a model folder's configuration and puts the model together. */
#include "engine/model.h"

#include "base/i18n.h"
#include "base/json.h"
#include "base/text.h"
#include "engine/weights.h"

#include <stdlib.h>

enum { SIZE_LIMIT = 1 << 24, LAYER_LIMIT = 1 << 10, TEMPLATE_LIMIT = 1 << 20 };

struct loader {
    struct model *model;
    const char *folder;
    struct strings paths;
    cJSON *config;
    enum family family;
    struct error *error;
};

static const char *path_of(struct loader *loader, const char *name)
{
    strings_add(&loader->paths, xprintf("%s/%s", loader->folder, name));
    return loader->paths.items[loader->paths.count - 1];
}

/* A `fallback` of zero makes the key required. */
static bool read_size(const struct loader *loader, const char *key, size_t fallback, size_t *size)
{
    const cJSON *item = json_get(loader->config, key);
    int64_t value = (int64_t)fallback;
    if (!item && !fallback)
        return fail(loader->error, _("\"%s\" is missing"), key);
    int limit = size == &loader->model->shape.layers ? LAYER_LIMIT : SIZE_LIMIT;
    if (item && !json_integer(item, 1, limit, &value))
        return fail(loader->error, _("\"%s\" must be a whole number from 1 to %d"), key, limit);
    *size = (size_t)value;
    return true;
}

static bool read_positive(const struct loader *loader, const cJSON *object, const char *key,
                          float *value)
{
    if (json_get(object, key))
        *value = (float)json_number(object, key, 0);
    return *value > 0 || fail(loader->error, _("\"%s\" must be a number above zero"), key);
}

static bool read_llama_shape(const struct loader *loader, struct shape *shape)
{
    const cJSON *rope = json_get(loader->config, "rope_parameters");
    if (!rope)
        rope = json_get(loader->config, "rope_scaling");
    const char *scaling = json_string(rope, "rope_type", json_string(rope, "type", "default"));
    const char *activation = json_string(loader->config, "hidden_act", "silu");
    if (!same(scaling, "default") && !same(scaling, "linear"))
        return fail(loader->error, _("unsupported RoPE scaling \"%s\""), scaling);
    if (!same(activation, "silu"))
        return fail(loader->error, _("unsupported activation \"%s\""), activation);
    return read_size(loader, "num_key_value_heads", shape->heads, &shape->kv_heads) &&
           read_positive(loader, rope, "rope_theta", &shape->rope_theta) &&
           read_positive(loader, rope, "factor", &shape->rope_scale);
}

static bool read_shape(const struct loader *loader, struct shape *shape)
{
    const cJSON *config = loader->config;
    *shape = (struct shape){.norm_epsilon = 1e-6f, .rope_theta = 10000, .rope_scale = 1};
    if (!read_size(loader, "vocab_size", 0, &shape->vocabulary) ||
        !read_size(loader, "hidden_size", 0, &shape->width) ||
        !read_size(loader, "intermediate_size", 0, &shape->inner_width) ||
        !read_size(loader, "num_hidden_layers", 0, &shape->layers) ||
        !read_size(loader, "num_attention_heads", 0, &shape->heads) ||
        !read_size(loader, "head_dim", shape->width / shape->heads, &shape->head_width) ||
        !read_size(loader, "max_position_embeddings", 0, &shape->positions) ||
        !read_positive(loader, config, "rms_norm_eps", &shape->norm_epsilon) ||
        !read_positive(loader, config, "rope_theta", &shape->rope_theta))
        return false;
    shape->kv_heads = shape->heads;
    shape->rope_adjacent = loader->family == FAMILY_MOCHIVA;
    if (loader->family == FAMILY_MOCHIVA
            ? !read_positive(loader, config, "rope_scaling_factor", &shape->rope_scale)
            : !read_llama_shape(loader, shape))
        return false;
    if (shape->head_width % 2)
        return fail(loader->error, _("\"head_dim\" must be even"));
    if (shape->heads % shape->kv_heads)
        return fail(loader->error,
                    _("\"num_key_value_heads\" must divide \"num_attention_heads\""));
    return true;
}

static bool load_weights(struct loader *loader, const struct watcher *watcher)
{
    struct model *model = loader->model;
    const char *config = path_of(loader, "config.json"),
               *path = path_of(loader, "model.safetensors");
    loader->config = json_load(config, loader->error);
    if (!loader->config)
        return false;
    if (!file_exists(path))
        path = path_of(loader, "model_weights.npz");
    if (!file_exists(path))
        return fail(loader->error, _("%s has neither model.safetensors nor model_weights.npz"),
                    loader->folder);
    if (!tensors_open(&model->tensors, path, loader->error))
        return false;
    loader->family = weights_family(&model->tensors);
    bool mochiva = loader->family == FAMILY_MOCHIVA;
    const char *type = json_string(loader->config, "model_type", "llama");
    if (!same(type, "llama") && !(mochiva && json_get(loader->config, "hidden_size")))
        return fail(loader->error, _("%s: unsupported architecture \"%s\""), config, type);
    if (!read_shape(loader, &model->shape))
        return fail_in(loader->error, config);
    bool tied = mochiva || json_bool(loader->config, "tie_word_embeddings", false);
    return weights_bind(model, loader->family, tied, watcher, loader->error) ||
           fail_in(loader->error, path);
}

static void add_stop_tokens(struct model *model, const cJSON *config)
{
    const cJSON *ends = json_get(config, "eos_token_id"), *item;
    int64_t id;
    if (json_integer(ends, 0, INT32_MAX, &id))
        ids_add(&model->stop_tokens, (int32_t)id);
    cJSON_ArrayForEach (item, ends)
        if (json_integer(item, 0, INT32_MAX, &id))
            ids_add(&model->stop_tokens, (int32_t)id);
}

static bool load_optional(struct loader *loader, const char *name, cJSON **json)
{
    const char *path = path_of(loader, name);
    return !file_exists(path) || (*json = json_load(path, loader->error));
}

static bool read_llama_chat(struct loader *loader)
{
    struct model *model = loader->model;
    cJSON *settings = NULL, *generation = NULL;
    bool ok = load_optional(loader, "tokenizer_config.json", &settings) &&
              load_optional(loader, "generation_config.json", &generation);
    char *file =
        file_read_text(path_of(loader, "chat_template.jinja"), TEMPLATE_LIMIT, &(struct error){0});
    const char *template = file ? file : json_string(settings, "chat_template", NULL);
    int32_t end = tokenizer_id(model->tokenizer, "<|im_end|>", NO_TOKEN);
    bool chatml = template ? strstr(template, "<|im_start|>") != NULL : end != NO_TOKEN;
    model->chat_format = chatml ? CHAT_CHATML : CHAT_UNKNOWN;
    model->multi_turn = true;
    int64_t bos = NO_TOKEN;
    if (template ? strstr(template, "bos_token") != NULL : !chatml)
        json_integer(json_get(loader->config, "bos_token_id"), 0, INT32_MAX, &bos);
    model->bos = (int32_t)bos;
    ids_add(&model->stop_tokens, end);
    add_stop_tokens(model, loader->config);
    add_stop_tokens(model, generation);
    free(file);
    cJSON_Delete(settings);
    cJSON_Delete(generation);
    return ok;
}

static void read_mochiva_chat(const struct loader *loader)
{
    struct model *model = loader->model;
    model->chat_format = CHAT_MOCHIVA;
    model->multi_turn = json_bool(loader->config, "multi_turn", false);
    model->bos = tokenizer_id(model->tokenizer, "<bos>", 1);
    ids_add(&model->stop_tokens, tokenizer_id(model->tokenizer, "<eos>", 2));
    ids_add(&model->stop_tokens, tokenizer_id(model->tokenizer, "</mochi>", NO_TOKEN));
}

static bool load_tokenizer(struct loader *loader)
{
    struct model *model = loader->model;
    const char *path = path_of(loader, "tokenizer.json");
    model->tokenizer = tokenizer_load(path, loader->error);
    if (!model->tokenizer)
        return false;
    if (loader->family == FAMILY_MOCHIVA)
        read_mochiva_chat(loader);
    else if (!read_llama_chat(loader))
        return false;
    size_t size = MAX(tokenizer_size(model->tokenizer), (size_t)model->bos + 1);
    if (size > model->shape.vocabulary)
        return fail(loader->error, _("%s has %zu tokens, but the model has only %zu"), path, size,
                    model->shape.vocabulary);
    return true;
}

struct model *model_load(const char *folder, const struct watcher *watcher, struct error *error)
{
    struct model *model = xcalloc(1, sizeof *model);
    struct loader loader = {.model = model, .folder = folder, .error = error};
    bool ok = load_weights(&loader, watcher) && load_tokenizer(&loader);
    cJSON_Delete(loader.config);
    strings_free(&loader.paths);
    if (ok)
        return model;
    model_free(model);
    return NULL;
}

void model_free(struct model *model)
{
    if (!model)
        return;
    for (size_t i = 0; i < model->copy_count; i++)
        free(model->copies[i]);
    free(model->copies);
    free(model->layers);
    ids_free(&model->stop_tokens);
    tokenizer_free(model->tokenizer);
    tensors_close(&model->tensors);
    free(model);
}
