/* Attention over one span. Scores and mixed values are both sums of the cache's lines. */
#pragma once

#include "kernel/simd/elementwise.h"

enum { LINE_VECTORS = PAGE / LANES, QUERY_TILE = 3 };

/* For each query, adds up `count` lines of PAGE numbers, each times its factor. */
SPECIALISED void sum_lines(enum dtype type, size_t queries, bool onto, float *out,
                           size_t out_stride, const char *lines, size_t count, const float *factors,
                           size_t factor_stride)
{
    enum { AHEAD = 4096 };
    floats sums[QUERY_TILE][LINE_VECTORS];
    EACH (q, queries) {
        EACH (v, LINE_VECTORS)
            sums[q][v] = onto ? load(out + q * out_stride + v * LANES) : (floats){0};
    }
    for (size_t i = 0; i < count; i++, lines += dtype_bytes(type, PAGE)) {
        prefetch(lines, AHEAD, dtype_bytes(type, PAGE));
        EACH (v, LINE_VECTORS) {
            floats line = load_as(type, lines, v * LANES);
            EACH (q, queries)
                sums[q][v] = fused(spread(factors[q * factor_stride + i]), line, sums[q][v]);
        }
    }
    EACH (q, queries) {
        EACH (v, LINE_VECTORS)
            store(out + q * out_stride + v * LANES, sums[q][v]);
    }
}

/* Turns scores into exp(score * scale - highest). Those past `count` may hold anything. */
static struct softmax exponentiate(float *scores, size_t count, float scale)
{
    size_t whole = count - count % LANES;
    floats most = spread(scores[0]), totals = {0};
    for (size_t at = 0; at < whole; at += LANES)
        most = larger(most, load(scores + at));
    float highest = scores[0];
    for (size_t lane = 0; lane < LANES; lane++)
        highest = MAX(highest, most[lane]);
    for (size_t at = whole; at < count; at++)
        highest = MAX(highest, scores[at]);
    highest *= scale;
    for (size_t at = 0; at < count; at += LANES)
        store(scores + at, exponential(load(scores + at) * scale - highest));
    for (size_t at = 0; at < whole; at += LANES)
        totals += load(scores + at);
    float total = sum_lanes(totals);
    for (size_t at = whole; at < count; at++)
        total += scores[at];
    return (struct softmax){highest, total};
}

SPECIALISED void attend_tile(enum dtype type, size_t queries, size_t first, float *mixed,
                             struct softmax *softmaxes, const struct span *span)
{
    size_t width = span->width, padded = padded_to_page(width), positions = span->positions;
    const char *keys = span->keys, *values = span->values;
    _Alignas(floats) float scores[QUERY_TILE * SPAN];
    for (size_t at = 0; at < positions; at += PAGE)
        sum_lines(type, queries, false, scores + at, SPAN, keys + dtype_bytes(type, at * padded),
                  width, span->queries + first * width, width);
    for (size_t q = 0; q < queries; q++)
        softmaxes[first + q] = exponentiate(scores + q * SPAN, positions, 1 / sqrtf((float)width));
    mixed += first * padded;
    memset(mixed, 0, queries * padded * sizeof *mixed);
    for (size_t at = 0; at < positions; at += PAGE)
        for (size_t column = 0; column < padded; column += PAGE)
            sum_lines(type, queries, true, mixed + column, padded,
                      values + dtype_bytes(type, at * padded + column * PAGE),
                      MIN(PAGE, positions - at), scores + at, SPAN);
}

SPECIALISED void attend_as(enum dtype type, float *mixed, struct softmax *softmaxes,
                           const struct span *span)
{
    for (size_t first = 0, left; (left = span->query_count - first);) {
        /* Two and two keep more sums in flight than three and one. */
        size_t queries = left == 4 ? 2 : MIN(left, QUERY_TILE);
        if (queries == QUERY_TILE)
            attend_tile(type, QUERY_TILE, first, mixed, softmaxes, span);
        else if (queries == 2)
            attend_tile(type, 2, first, mixed, softmaxes, span);
        else
            attend_tile(type, 1, first, mixed, softmaxes, span);
        first += queries;
    }
}

static void attend(float *mixed, struct softmax *softmaxes, const struct span *span)
{
    if (span->type == DTYPE_F32)
        attend_as(DTYPE_F32, mixed, softmaxes, span);
    else
        attend_as(DTYPE_F16, mixed, softmaxes, span);
}
