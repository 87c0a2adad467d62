/* A loaded model: its shape, weights and tokenizer. Immutable, so threads may share it. */
#pragma once

#include "base/watcher.h"
#include "format/tensors.h"
#include "kernel/kernels.h"
#include "token/tokenizer.h"

struct shape {
    size_t vocabulary, width, inner_width, layers, heads, kv_heads, head_width, positions;
    float norm_epsilon, rope_theta, rope_scale;
    bool rope_adjacent; /* rotate pairs (2i, 2i + 1), not (i, i + half) */
};

struct layer {
    const float *attention_norm, *mlp_norm;
    struct matrix query, key, value, output, gate, up, down;
};

enum chat_format { CHAT_MOCHIVA, CHAT_CHATML, CHAT_UNKNOWN };
enum { NO_TOKEN = -1 };

struct model {
    struct shape shape;
    struct matrix embedding, head;
    struct layer *layers;
    const float *final_norm;

    struct tokenizer *tokenizer;
    enum chat_format chat_format;
    bool multi_turn; /* trained on history, not on single exchanges */
    int32_t bos;     /* starts every prompt, or NO_TOKEN */
    struct ids stop_tokens;

    struct tensors tensors;
    void **copies; /* of the weights that could not be used where they lie */
    size_t copy_count;
};

/* Loads a model folder. The watcher hears about tensors that the model has no use for. */
struct model *model_load(const char *folder, const struct watcher *watcher, struct error *error);
void model_free(struct model *model);
