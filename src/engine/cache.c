#include "engine/cache.h"

struct cache cache_plan(const struct model *model, size_t context)
{
    const struct shape *shape = &model->shape;
    /* Beside the error of quantised weights, that of F16 is lost. Other models stay exact. */
    enum dtype type = dtype_is_quantised(model->layers->down.type) ? DTYPE_F16 : DTYPE_F32;
    size_t position_bytes = dtype_bytes(type, padded_to_page(shape->head_width));
    return (struct cache){.type = type,
                          .kv_heads = shape->kv_heads,
                          .width = shape->head_width,
                          .lines = 2 * shape->layers * shape->kv_heads,
                          .page_bytes = PAGE * position_bytes,
                          .line_bytes = padded_to_page(context) * position_bytes};
}

size_t cache_bytes(const struct cache *cache)
{
    return cache->lines * cache->line_bytes;
}

/* The page of values is a line further on. */
static char *page_of_keys(const struct cache *cache, size_t layer, size_t kv_head, size_t position)
{
    return cache->data + 2 * (layer * cache->kv_heads + kv_head) * cache->line_bytes +
           position / PAGE * cache->page_bytes;
}

void cache_store(const struct cache *cache, const struct kernels *kernels, size_t layer,
                 size_t position, const float *keys, const float *values)
{
    size_t slot = position % PAGE;
    for (size_t head = 0; head < cache->kv_heads; head++) {
        char *page = page_of_keys(cache, layer, head, position);
        for (size_t first = 0; first < cache->width; first += PAGE) {
            size_t count = MIN(PAGE, cache->width - first), from = head * cache->width + first;
            void *key = page + dtype_bytes(cache->type, first * PAGE + slot);
            void *value =
                page + cache->line_bytes + dtype_bytes(cache->type, (first + slot) * PAGE);
            if (cache->type == DTYPE_F32) {
                for (size_t i = 0; i < count; i++)
                    ((float *)key)[i * PAGE] = keys[from + i];
                memcpy(value, values + from, count * sizeof *values);
            } else {
                uint16_t halves[PAGE];
                kernels->narrow(halves, keys + from, count);
                for (size_t i = 0; i < count; i++)
                    ((uint16_t *)key)[i * PAGE] = halves[i];
                kernels->narrow(value, values + from, count);
            }
        }
    }
}

struct span cache_span(const struct cache *cache, size_t layer, size_t kv_head, size_t first,
                       size_t end)
{
    const char *keys = page_of_keys(cache, layer, kv_head, first);
    return (struct span){cache->type, cache->width, end - first, .keys = keys,
                         .values = keys + cache->line_bytes};
}

static size_t bytes_between(const struct cache *cache, size_t first, size_t end)
{
    return end > first ? (padded_to_page(end) / PAGE - first / PAGE) * cache->page_bytes : 0;
}

static void copy_pages(const struct cache *cache, size_t first, size_t end, char *saved,
                       bool restoring)
{
    size_t bytes = bytes_between(cache, first, end);
    for (size_t line = 0; line < cache->lines; line++, saved += bytes) {
        char *live = page_of_keys(cache, 0, 0, first) + line * cache->line_bytes;
        memcpy(restoring ? live : saved, restoring ? saved : live, bytes);
    }
}

void *cache_save(const struct cache *cache, size_t first, size_t end)
{
    void *saved = xrealloc(NULL, cache->lines, bytes_between(cache, first, end));
    copy_pages(cache, first, end, saved, false);
    return saved;
}

void cache_restore(const struct cache *cache, size_t first, size_t end, void *saved)
{
    copy_pages(cache, first, end, saved, true);
}
