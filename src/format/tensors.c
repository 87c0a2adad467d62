#include "format/tensors.h"

#include "base/i18n.h"

#include <stdlib.h>

static bool has_magic(const struct mapping *file, const char *magic)
{
    return file->size >= strlen(magic) && memcmp(file->data, magic, strlen(magic)) == 0;
}

bool tensors_open(struct tensors *tensors, const char *path, struct error *error)
{
    *tensors = (struct tensors){0};
    if (!file_map(path, &tensors->file, error))
        return false;
    bool ok;
    if (has_magic(&tensors->file, "version https://git-lfs"))
        ok = fail(error, _("this is a Git LFS pointer, not the weights; run `git lfs pull`"));
    else if (has_magic(&tensors->file, "PK\3\4"))
        ok = npz_read(tensors, error);
    else
        ok = safetensors_read(tensors, error);
    return ok || fail_in(error, path);
}

void tensors_close(struct tensors *tensors)
{
    for (size_t i = 0; i < tensors->count; i++) {
        free(tensors->items[i].name);
        free(tensors->items[i].inflated);
    }
    free(tensors->items);
    file_unmap(&tensors->file);
    *tensors = (struct tensors){0};
}

bool tensor_check_size(const struct tensor *tensor, uint64_t bytes, struct error *error)
{
    uint64_t needed = dtype_size(tensor->type);
    bool overflow = false;
    for (size_t i = 0; i < tensor->rank; i++)
        overflow |= __builtin_mul_overflow(needed, tensor->shape[i], &needed);
    if (tensor->type != DTYPE_UNKNOWN && (overflow || needed != bytes))
        return fail(error, _("the size of tensor %s does not match its shape"), tensor->name);
    return true;
}

uint64_t read_little_endian(const unsigned char *bytes, size_t count)
{
    uint64_t value = 0;
    while (count--)
        value = value << 8 | bytes[count];
    return value;
}
