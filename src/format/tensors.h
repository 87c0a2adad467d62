/* The named arrays of a weights file, whatever its format. */
#pragma once

#include "base/dtype.h"
#include "base/file.h"

enum { TENSOR_MAX_RANK = 4 };

struct tensor {
    char *name;
    enum dtype type; /* DTYPE_UNKNOWN only matters if the model needs the tensor */
    size_t rank, shape[TENSOR_MAX_RANK];
    bool column_major;
    const void *data; /* may be unaligned; its size has been checked against the shape */
    void *inflated;   /* owns `data` if that is not part of the mapping */
};

struct tensors {
    struct mapping file;
    struct tensor *items;
    size_t count;
};

/* Recognises the format by content. Call tensors_close() even after a failure. */
bool tensors_open(struct tensors *tensors, const char *path, struct error *error);
void tensors_close(struct tensors *tensors);

/* For the readers of each format. */
bool safetensors_read(struct tensors *tensors, struct error *error);
bool npz_read(struct tensors *tensors, struct error *error);
bool tensor_check_size(const struct tensor *tensor, uint64_t bytes, struct error *error);
uint64_t read_little_endian(const unsigned char *bytes, size_t count);
