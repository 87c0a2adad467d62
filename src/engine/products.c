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

/*
 * The rows of a task: `bands` runs of `rows`, each run starting one row after the last.
 *
 * With one input, the wait is for memory, and a processor fetches far faster along several streams
 * than along one. So the matrix is cut into a strip for each row of a band, and bands move down
 * all the strips at once. Otherwise, and for the rows left over, there is one run of neighbours.
 */
struct part {
    size_t first, bands, rows, spacing;
};

static struct part part_for(const struct job *job, size_t all_rows, size_t task)
{
    size_t band = job->kernels->band, first = task * TASK_ROWS;
    if (job->in.count > 1 || band == 1 || first + TASK_ROWS > all_rows)
        return (struct part){first, 1, MIN(TASK_ROWS, all_rows - first), 1};
    return (struct part){first / band, TASK_ROWS / band, band,
                         (all_rows - all_rows % TASK_ROWS) / band};
}

/* `out` is [band][input][row]. */
static void multiply_part(const struct job *job, float *out, const struct matrix *weights,
                          const struct part *part)
{
    size_t row_bytes = matrix_stride(weights);
    for (size_t band = 0; band < part->bands; band++) {
        const char *data = (const char *)weights->data + (part->first + band) * row_bytes;
        job->kernels->multiply(
            out + band * part->rows, part->rows,
            &(struct matrix){weights->type, part->rows, weights->columns, data, part->spacing - 1},
            &job->in);
    }
}

static void deliver_strips(const struct product *product, const struct part *part,
                           const float *results)
{
    for (size_t band = 0; band < part->bands; band++) {
        for (size_t i = 0, row = part->first + band; i < part->rows; i++, row += part->spacing) {
            float result = *results++;
            if (product->bias)
                result += product->bias[row];
            product->out[row] = product->adds ? product->out[row] + result : result;
        }
    }
}

static void deliver_run(const struct job *job, const struct product *product,
                        const struct part *part, float *results)
{
    for (size_t i = 0; i < job->in.count; i++, results += part->rows) {
        float *out = product->out + i * product->weights->rows + part->first;
        if (product->bias)
            job->kernels->add(results, product->bias + part->first, 1, part->rows);
        if (product->adds)
            job->kernels->add(out, results, 1, part->rows);
        else
            memcpy(out, results, part->rows * sizeof *out);
    }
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
    struct part part = part_for(job, product->weights->rows, index);
    _Alignas(CACHE_LINE) float tile[MOST_INPUTS * TASK_ROWS], gates[MOST_INPUTS * TASK_ROWS];
    multiply_part(job, tile, product->weights, &part);
    if (product->gate) {
        multiply_part(job, gates, product->gate, &part);
        job->kernels->swiglu(gates, tile, job->in.count * part.bands * part.rows);
    }
    if (part.bands > 1)
        deliver_strips(product, &part, product->gate ? gates : tile);
    else
        deliver_run(job, product, &part, product->gate ? gates : tile);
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
