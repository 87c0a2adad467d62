#include "engine/products.h"

#include "base/mem.h"

#include <stdlib.h>

enum { TASK_ROWS = BEST_ROWS, TASK_VECTORS = 8 };

struct multiplier multiplier_new(int threads, size_t widest)
{
    return (struct multiplier){
        kernels_choose(), pool_new(threads),
        xcalloc(widest / QUANT_GROUP * MOST_INPUTS, sizeof(struct rounded_group)),
        xcalloc(widest / K_BLOCK * MOST_INPUTS, sizeof(struct rounded_block))};
}

void multiplier_free(struct multiplier *multiplier)
{
    pool_free(multiplier->pool);
    free(multiplier->groups);
    free(multiplier->blocks);
}

struct vector_job {
    size_t count;
    vector_task *each;
    void *context;
};

static void run_vectors(void *context, int task, int thread)
{
    (void)thread;
    const struct vector_job *job = context;
    size_t first = (size_t)task * TASK_VECTORS;
    for (size_t i = first; i < MIN(first + TASK_VECTORS, job->count); i++)
        job->each(job->context, i);
}

void for_each_vector(const struct multiplier *multiplier, size_t count, vector_task *each,
                     void *context)
{
    pool_run(multiplier->pool, (int)((count + TASK_VECTORS - 1) / TASK_VECTORS), run_vectors,
             &(struct vector_job){count, each, context});
}

struct job {
    const struct kernels *kernels;
    struct inputs in;
    const struct product *products;
};

static size_t tasks_for(const struct product *product)
{
    return (product->weights->rows + TASK_ROWS - 1) / TASK_ROWS;
}

static void multiply_rows(const struct job *job, float *out, size_t stride,
                          const struct matrix *weights, size_t first, size_t rows)
{
    struct matrix part = *weights;
    part.rows = rows;
    part.data = (const char *)part.data + dtype_bytes(part.type, first * part.columns);
    job->kernels->multiply(out, stride, &part, &job->in);
}

/* What follows a product is done here, while its results are in the nearest cache. */
static void product_task(void *context, int task, int thread)
{
    (void)thread;
    const struct job *job = context;
    const struct product *product = job->products;
    size_t index = (size_t)task;
    while (index >= tasks_for(product))
        index -= tasks_for(product++);
    size_t stride = product->weights->rows, first = index * TASK_ROWS;
    size_t rows = MIN(TASK_ROWS, stride - first);
    _Alignas(CACHE_LINE) float tile[MOST_INPUTS * TASK_ROWS], gates[MOST_INPUTS * TASK_ROWS];
    float *results = tile;
    multiply_rows(job, tile, rows, product->weights, first, rows);
    if (product->gate) {
        multiply_rows(job, gates, rows, product->gate, first, rows);
        job->kernels->swiglu(gates, tile, job->in.count * rows);
        results = gates;
    }
    for (size_t i = 0; i < job->in.count; i++, results += rows) {
        float *out = product->out + i * stride + first;
        if (product->bias)
            job->kernels->add(results, product->bias + first, 1, rows);
        if (product->adds)
            job->kernels->add(out, results, 1, rows);
        else
            memcpy(out, results, rows * sizeof *out);
    }
}

static void round_vector(void *context, size_t vector)
{
    const struct job *job = context;
    job->kernels->round(&job->in, vector, job->products->weights->columns);
}

static void want_rounded(struct inputs *in, const struct multiplier *multiplier,
                         const struct matrix *weights)
{
    size_t block = weights ? dtype_layout(weights->type)->weights : 1;
    if (block == QUANT_GROUP)
        in->groups = multiplier->groups;
    if (block == K_BLOCK)
        in->blocks = multiplier->blocks;
}

void multiply(const struct multiplier *multiplier, const float *in, size_t vectors,
              const struct product *products, size_t count)
{
    struct job job = {multiplier->kernels, {in, vectors}, products};
    size_t tasks = 0;
    for (size_t i = 0; i < count; i++) {
        want_rounded(&job.in, multiplier, products[i].weights);
        want_rounded(&job.in, multiplier, products[i].gate);
        tasks += tasks_for(&products[i]);
    }
    if (job.kernels->round && (job.in.groups || job.in.blocks))
        for_each_vector(multiplier, vectors, round_vector, &job);
    pool_run(multiplier->pool, (int)tasks, product_task, &job);
}
