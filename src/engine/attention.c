/*
 * A row's positions are cut into spans at fixed places, and the spans are joined in order. So one
 * row can be shared among threads, or many taken whole, with the same result.
 */
#include "engine/attention.h"

#include <math.h>
#include <stdlib.h>

/* The partial results are [slot][span][query]. A task, or a KV head of a lone row, has a slot. */
struct job {
    struct attention of;
    size_t group, padded_width, most_spans;
};

static size_t spans_of(const struct row *row)
{
    return row->position / SPAN + 1;
}

/* A unit is one row's KV head, with the queries that share it. */
static const struct row *row_of(const struct job *job, size_t unit)
{
    return &job->of.rows[unit % job->of.count];
}

static size_t offset_of(const struct job *job, size_t unit)
{
    const struct shape *shape = job->of.shape;
    return (unit % job->of.count * shape->heads + unit / job->of.count * job->group) *
           shape->head_width;
}

static void attend_span(const struct job *job, size_t unit, size_t index, size_t slot)
{
    const struct row *row = row_of(job, unit);
    struct span span = cache_span(row->cache, job->of.layer, unit / job->of.count, index * SPAN,
                                  MIN((index + 1) * SPAN, row->position + 1));
    span.queries = job->of.queries + offset_of(job, unit);
    span.query_count = job->group;
    size_t at = (slot * job->most_spans + index) * job->group;
    job->of.multiplier->kernels->attend(job->of.partials->mixed + at * job->padded_width,
                                        job->of.partials->softmaxes + at, &span);
}

static void join_spans(const struct job *job, size_t unit, size_t slot)
{
    size_t width = job->of.shape->head_width, group = job->group;
    struct softmax *softmaxes = job->of.partials->softmaxes;
    float *out = job->of.out + offset_of(job, unit);
    memset(out, 0, group * width * sizeof *out);
    for (size_t query = 0; query < group; query++, out += width) {
        size_t first = slot * job->most_spans * group + query;
        size_t end = first + spans_of(row_of(job, unit)) * group;
        float highest = softmaxes[first].highest, total = 0;
        for (size_t at = first; at < end; at += group)
            highest = MAX(highest, softmaxes[at].highest);
        for (size_t at = first; at < end; at += group)
            total += softmaxes[at].total * expf(softmaxes[at].highest - highest);
        for (size_t at = first; at < end; at += group)
            job->of.multiplier->kernels->add(out, job->of.partials->mixed + at * job->padded_width,
                                             expf(softmaxes[at].highest - highest) / total, width);
    }
}

static void span_task(void *context, int task, int thread)
{
    (void)thread;
    const struct job *job = context;
    size_t unit = (size_t)task / job->most_spans;
    attend_span(job, unit, (size_t)task % job->most_spans, unit);
}

static void unit_task(void *context, int task, int thread)
{
    const struct job *job = context;
    for (size_t span = 0; span < spans_of(row_of(job, (size_t)task)); span++)
        attend_span(job, (size_t)task, span, (size_t)thread);
    join_spans(job, (size_t)task, (size_t)thread);
}

void partials_free(struct partials *partials)
{
    free(partials->mixed);
    free(partials->softmaxes);
}

static void reserve(struct partials *partials, size_t queries, size_t padded_width)
{
    if (queries <= partials->capacity)
        return;
    partials_free(partials);
    *partials = (struct partials){queries, xcalloc_aligned(queries * padded_width, sizeof(float)),
                                  xcalloc(queries, sizeof(struct softmax))};
}

void attend(struct attention attention)
{
    const struct shape *shape = attention.shape;
    struct pool *pool = attention.multiplier->pool;
    struct job job = {attention, shape->heads / shape->kv_heads, padded_to_page(shape->head_width)};
    for (size_t i = 0; i < attention.count; i++)
        job.most_spans = MAX(job.most_spans, spans_of(&attention.rows[i]));
    size_t slots = MAX(shape->kv_heads, (size_t)pool_threads(pool));
    reserve(attention.partials, slots * job.most_spans * job.group, job.padded_width);
    if (attention.count > 1) {
        pool_run(pool, (int)(attention.count * shape->kv_heads), unit_task, &job);
        return;
    }
    pool_run(pool, (int)(shape->kv_heads * job.most_spans), span_task, &job);
    for (size_t head = 0; head < shape->kv_heads; head++)
        join_spans(&job, head, head);
}
