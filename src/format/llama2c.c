/* A llama2.c checkpoint: seven sizes, then F32 weights in a fixed order, with no names. */
#include "format/tensors.h"

#include "base/i18n.h"

#include <stdlib.h>

enum field { WIDTH, INNER_WIDTH, LAYERS, HEADS, KV_HEADS, VOCABULARY, POSITIONS, FIELD_COUNT };
enum { HEADER_SIZE = FIELD_COUNT * sizeof(int32_t), SIZE_LIMIT = 1 << 20, LAYER_LIMIT = 1 << 10 };

/* With no magic number, it is known by a header that makes sense. */
bool llama2c_recognise(const struct mapping *file)
{
    int32_t header[FIELD_COUNT];
    if (file->size < HEADER_SIZE)
        return false;
    memcpy(header, file->data, HEADER_SIZE);
    for (int i = 0; i < FIELD_COUNT; i++) {
        int64_t size = i == VOCABULARY ? llabs(header[i]) : header[i];
        if (size < 1 || size > (i == LAYERS ? LAYER_LIMIT : SIZE_LIMIT))
            return false;
    }
    return true;
}

static cJSON *describe(const int32_t *header)
{
    static const char *const keys[] = {
        "llama.embedding_length",     "llama.feed_forward_length",     "llama.block_count",
        "llama.attention.head_count", "llama.attention.head_count_kv", "llama.vocab_size",
        "llama.context_length"};
    cJSON *metadata = cJSON_CreateObject();
    cJSON_AddStringToObject(metadata, "general.architecture", "llama");
    cJSON_AddNumberToObject(metadata, "llama.attention.layer_norm_rms_epsilon", 1e-5);
    for (int i = 0; i < FIELD_COUNT; i++)
        cJSON_AddNumberToObject(metadata, keys[i], abs(header[i]));
    return metadata;
}

struct layout {
    struct tensors *tensors;
    const struct mapping *file;
    uint64_t at;
    struct error *error;
};

/* `rows` is zero for a vector. */
static bool add(struct layout *layout, char *name, size_t rows, size_t columns)
{
    struct tensor *tensor = tensor_new(layout->tensors, name);
    tensor->type = DTYPE_F32;
    if (rows)
        tensor->shape[tensor->rank++] = rows;
    tensor->shape[tensor->rank++] = columns;
    if (layout->at + tensor_bytes(tensor) > layout->file->size)
        return tensor_past_end(tensor, layout->error);
    tensor->data = layout->file->data + layout->at;
    layout->at += tensor_bytes(tensor);
    return true;
}

bool llama2c_read(struct tensors *tensors, const struct mapping *file, struct error *error)
{
    int32_t header[FIELD_COUNT];
    memcpy(header, file->data, HEADER_SIZE);
    tensors->metadata = describe(header);
    size_t width = (size_t)header[WIDTH], inner = (size_t)header[INNER_WIDTH];
    size_t head = width / (size_t)header[HEADS], keys = head * (size_t)header[KV_HEADS];
    size_t vocabulary = (size_t)abs(header[VOCABULARY]);
    const struct {
        const char *name;
        size_t rows, columns;
    } kinds[] = {
        {"attn_norm", 0, width},    {"attn_q", width, width},      {"attn_k", keys, width},
        {"attn_v", keys, width},    {"attn_output", width, width}, {"ffn_norm", 0, width},
        {"ffn_gate", inner, width}, {"ffn_down", width, inner},    {"ffn_up", inner, width}};

    struct layout layout = {tensors, file, HEADER_SIZE, error};
    bool ok = add(&layout, xstrdup("token_embd.weight"), vocabulary, width);
    for (size_t i = 0; i < COUNT(kinds); i++)
        for (int layer = 0; ok && layer < header[LAYERS]; layer++)
            ok = add(&layout, xprintf("blk.%d.%s.weight", layer, kinds[i].name), kinds[i].rows,
                     kinds[i].columns);
    ok = ok && add(&layout, xstrdup("output_norm.weight"), 0, width);
    layout.at += (uint64_t)header[POSITIONS] * head * sizeof(float); /* a table of RoPE's angles */
    /* A negative size of the vocabulary means that the head is not tied. */
    if (ok && header[VOCABULARY] < 0)
        ok = add(&layout, xstrdup("output.weight"), vocabulary, width);
    if (ok && layout.at > file->size)
        return fail(error, _("the file is cut short after its last tensor"));
    return ok &&
           (layout.at == file->size || fail(error, _("the file is longer than its header says")));
}
