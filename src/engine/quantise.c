#include "engine/quantise.h"

#include "base/i18n.h"
#include "base/pool.h"

enum { TASK_WEIGHTS = 1 << 15 };

static bool can_quantise(enum dtype type, size_t columns)
{
    return type != DTYPE_UNKNOWN && !dtype_is_quantised(type) && columns % QUANT_GROUP == 0;
}

bool loader_plan_quantising(struct loader *loader)
{
    struct model *model = loader->model;
    if (!loader->spec->quantise)
        return true;
    /* Merging an adapter turns any matrix into floats. Room that is not used costs nothing. */
    model->quantised.size = 1;
    for (size_t i = 0; i < model->tensors.count; i++) {
        const struct tensor *tensor = &model->tensors.items[i];
        if (tensor->rank != 2 || tensor->type == DTYPE_UNKNOWN)
            continue;
        size_t bytes = dtype_bytes(DTYPE_Q8_0, tensor->shape[0] * tensor->shape[1]);
        model->quantised.size += bytes;
        if (can_quantise(tensor->type, tensor->shape[1]))
            model->quantised.saving += tensor_bytes(tensor) - bytes;
    }
    model->quantised.data = pages_new(model->quantised.size);
    if (!model->quantised.data)
        return fail(loader->error, _("%s: out of memory"), model->path);
    pages_prefer_huge(model->quantised.data, model->quantised.size);
    if (!loader->pool)
        loader->pool = pool_new(loader->spec->threads);
    return true;
}

struct job {
    const struct kernels *kernels;
    struct matrix from;
    uint8_t *out;
};

static void quantise_part(void *context, int task, int thread)
{
    (void)thread;
    const struct job *job = context;
    size_t first = (size_t)task * TASK_WEIGHTS, all = job->from.rows * job->from.columns;
    job->kernels->quantise(job->out + dtype_bytes(DTYPE_Q8_0, first), job->from.type,
                           (const char *)job->from.data + dtype_bytes(job->from.type, first),
                           MIN(TASK_WEIGHTS, all - first));
}

bool loader_quantise(struct loader *loader, struct matrix *matrix)
{
    struct model *model = loader->model;
    if (!model->quantised.data || !can_quantise(matrix->type, matrix->columns))
        return false;
    size_t weights = matrix->rows * matrix->columns;
    struct job job = {kernels_choose(), *matrix, model->quantised.data + model->quantised.used};
    pool_run(loader->pool, (int)((weights + TASK_WEIGHTS - 1) / TASK_WEIGHTS), quantise_part, &job);
    model->quantised.used += dtype_bytes(DTYPE_Q8_0, weights);
    matrix->type = DTYPE_Q8_0;
    matrix->data = job.out;
    return true;
}
