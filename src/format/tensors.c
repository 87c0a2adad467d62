#include "format/tensors.h"

#include "base/i18n.h"

#include <stdlib.h>

const char *const tensor_format_names[] = {"safetensors", "npz", "GGUF", "llama2.c"};

static bool has_magic(const struct mapping *file, const char *magic)
{
    return file->size >= strlen(magic) && memcmp(file->data, magic, strlen(magic)) == 0;
}

static bool read_file(struct tensors *tensors, const struct mapping *file, struct error *error)
{
    static tensors_reader *const readers[] = {safetensors_read, npz_read, gguf_read, llama2c_read};
    if (has_magic(file, "version https://git-lfs"))
        return fail(error, _("this is a Git LFS pointer, not the weights; run `git lfs pull`"));
    if (has_magic(file, "24ka"))
        return fail(error, _("a llama2.c checkpoint of version 1 or 2; export it as version 0"));
    enum tensor_format format = has_magic(file, "PK\3\4") ? FORMAT_NPZ
                                : has_magic(file, "GGUF") ? FORMAT_GGUF
                                : llama2c_recognise(file) ? FORMAT_LLAMA2C
                                                          : FORMAT_SAFETENSORS;
    if (tensors->file_count > 1 && (format != FORMAT_SAFETENSORS || format != tensors->format))
        return fail(error, _("the shards of a model must all be safetensors files"));
    tensors->format = format;
    return readers[format](tensors, file, error);
}

bool tensors_add(struct tensors *tensors, const char *path, struct error *error)
{
    struct mapping *file = PUSH(tensors->files, tensors->file_count);
    if (!file_map(path, file, error))
        return false;
    strings_add(&tensors->paths, xstrdup(path));
    tensors->file_bytes += file->size;
    return read_file(tensors, file, error) || fail_in(error, path);
}

void tensors_close(struct tensors *tensors)
{
    for (size_t i = 0; i < tensors->count; i++) {
        free(tensors->items[i].name);
        free(tensors->items[i].inflated);
    }
    for (size_t i = 0; i < tensors->file_count; i++)
        file_unmap(&tensors->files[i]);
    free(tensors->items);
    free(tensors->files);
    strings_free(&tensors->paths);
    cJSON_Delete(tensors->metadata);
    *tensors = (struct tensors){0};
}

uint64_t tensors_memory(const struct tensors *tensors)
{
    return MAX(tensors->file_bytes, tensors->inflated_bytes);
}

void tensor_release(struct tensor *tensor)
{
    if (!tensor->inflated)
        mapping_release(tensor->data, tensor_bytes(tensor));
    free(tensor->inflated);
    tensor->data = tensor->inflated = NULL;
}

struct tensor *tensor_new(struct tensors *tensors, char *name)
{
    struct tensor *tensor = PUSH(tensors->items, tensors->count);
    tensor->name = name;
    tensor->path = tensors->paths.items[tensors->paths.count - 1];
    return tensor;
}

uint64_t tensor_bytes(const struct tensor *tensor)
{
    const struct dtype_layout *layout = dtype_layout(tensor->type);
    uint64_t bytes = layout->bytes;
    for (size_t i = 0; i < tensor->rank; i++)
        if (__builtin_mul_overflow(bytes, tensor->shape[i], &bytes))
            return UINT64_MAX;
    return bytes / layout->weights;
}

bool tensor_check_size(const struct tensor *tensor, uint64_t bytes, struct error *error)
{
    return tensor->type == DTYPE_UNKNOWN || tensor_bytes(tensor) == bytes ||
           fail(error, _("the size of tensor %s does not match its shape"), tensor->name);
}

bool tensor_past_end(const struct tensor *tensor, struct error *error)
{
    return fail(error, _("the file is cut short: tensor %s lies past its end"), tensor->name);
}

uint64_t read_little_endian(const unsigned char *bytes, size_t count)
{
    uint64_t value = 0;
    while (count--)
        value = value << 8 | bytes[count];
    return value;
}
