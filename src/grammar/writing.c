/* What a model may write for a node: whether anything, the shortest text, and what else it fits. */
#include "base/i18n.h"
#include "grammar/node.h"

#include <stdlib.h>
#include <string.h>

bool is_shorter(const char *text, const char *other)
{
    size_t length = strlen(text), other_length = strlen(other);
    return length != other_length ? length < other_length : strcmp(text, other) < 0;
}

void put_object_end(struct buf *out, const struct node *node, size_t next, bool comma)
{
    for (size_t i = next; i < node->property_count; i++) {
        if (!node->properties[i].required)
            continue;
        if (comma)
            buf_putc(out, ',');
        buf_puts(out, node->properties[i].key);
        buf_puts(out, node->properties[i].node->shortest);
        comma = true;
    }
    buf_putc(out, '}');
}

void put_array_end(struct buf *out, const struct node *node, size_t count)
{
    for (; count < node->min_items; count++) {
        if (count)
            buf_putc(out, ',');
        buf_puts(out, node->items->shortest);
    }
    buf_putc(out, ']');
}

static void offer(struct node *node, const char *text)
{
    if (!text || (node->shortest && !is_shorter(text, node->shortest)))
        return;
    free((void *)node->shortest);
    node->shortest = xstrdup(text);
}

static bool fail_too_long(struct error *error)
{
    return fail(error, _("its shortest value is longer than %d bytes"), SCHEMA_SHORTEST_LIMIT);
}

static bool plan_types(struct node *node, struct error *error)
{
    node->written_types &= node->types;
    size_t item_length = node->items->shortest ? strlen(node->items->shortest) : 0;
    if (node->min_items > node->max_items || (node->min_items && !item_length))
        node->written_types &= ~TYPE_ARRAY;
    for (size_t i = 0; i < node->property_count; i++)
        if (node->properties[i].required && !node->properties[i].node->shortest)
            node->written_types &= ~TYPE_OBJECT;
    unsigned types = node->written_types;
    if (types & TYPE_ARRAY && (uint64_t)node->min_items * item_length > SCHEMA_SHORTEST_LIMIT)
        return fail_too_long(error);

    offer(node, types & TYPE_NULL ? "null" : NULL);
    offer(node, types & TYPE_BOOLEAN ? "true" : NULL);
    offer(node, types & TYPE_NUMBER ? "0" : NULL);
    offer(node, types & TYPE_STRING ? "\"\"" : NULL);
    struct buf array = {0}, object = {0};
    if (types & TYPE_ARRAY) {
        buf_putc(&array, '[');
        put_array_end(&array, node, 0);
    }
    if (types & TYPE_OBJECT) {
        buf_putc(&object, '{');
        put_object_end(&object, node, 0, false);
    }
    offer(node, array.data);
    offer(node, object.data);
    buf_free(&array);
    buf_free(&object);
    return true;
}

bool node_plan_writing(struct node *node, struct error *error)
{
    if (node->kind == NODE_TYPED && !plan_types(node, error))
        return false;
    for (size_t i = 0; i < node->literal_count; i++)
        offer(node, node->literals[i].text);
    for (size_t i = 0; i < node->branch_count; i++)
        offer(node, node->branches[i]->shortest);
    return !node->shortest || strlen(node->shortest) <= SCHEMA_SHORTEST_LIMIT ||
           fail_too_long(error);
}

static bool array_may_fit(const struct node *written, const struct node *other)
{
    uint32_t fewest = MAX(written->min_items, other->min_items);
    return fewest <= MIN(written->max_items, other->max_items) &&
           (!fewest || node_may_fit(written->items, other->items));
}

static bool object_may_fit(const struct node *written, const struct node *other)
{
    for (size_t i = 0; i < written->property_count; i++) {
        const struct property *ours = &written->properties[i];
        const struct property *theirs = node_property(other, ours->name);
        if ((ours->required || (theirs && theirs->required)) &&
            !node_may_fit(ours->node, theirs ? theirs->node : other->additional))
            return false;
    }
    for (size_t i = 0; i < other->property_count; i++) {
        const struct property *theirs = &other->properties[i];
        if (theirs->required && !node_property(written, theirs->name) &&
            !(written->free_keys && node_may_fit(written->additional, theirs->node)))
            return false;
    }
    return true;
}

static bool some_literal_fits(const struct node *listing, const struct node *node)
{
    for (size_t i = 0; i < listing->literal_count; i++)
        if (node_fits(node, listing->literals[i].value))
            return true;
    return false;
}

bool node_may_fit(const struct node *written, const struct node *other)
{
    if (written->kind == NODE_LITERALS)
        return some_literal_fits(written, other);
    if (other->kind == NODE_LITERALS)
        return some_literal_fits(other, written);
    if (written->kind == NODE_BRANCHES || other->kind == NODE_BRANCHES) {
        bool ours = written->kind == NODE_BRANCHES;
        for (size_t i = 0; i < (ours ? written : other)->branch_count; i++)
            if (ours ? node_may_fit(written->branches[i], other)
                     : node_may_fit(written, other->branches[i]))
                return true;
        return false;
    }
    unsigned shared = written->written_types & other->types;
    return shared & ~(TYPE_ARRAY | TYPE_OBJECT) ||
           (shared & TYPE_ARRAY && array_may_fit(written, other)) ||
           (shared & TYPE_OBJECT && object_may_fit(written, other));
}
