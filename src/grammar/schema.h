/* A compiled JSON Schema, of the subset in docs/schemas.md. Immutable, so threads may share it. */
#pragma once

#include "base/json.h"

enum {
    SCHEMA_TEXT_LIMIT = 1 << 20,
    SCHEMA_DEPTH_LIMIT = 32,
    SCHEMA_PART_LIMIT = 2048,         /* schemas within it, and required names */
    SCHEMA_VALUE_LIMIT = 16384,       /* in all its enums together */
    SCHEMA_SHORTEST_LIMIT = 16 << 10, /* bytes of the shortest value that fits */
};

struct schema;

/* Fails with ERROR_USAGE, and names the keyword at fault and its place. */
struct schema *schema_parse(const char *text, struct error *error);
void schema_free(struct schema *schema);

/* Whether the value fits. If not, the error says where and why. */
bool schema_check(const struct schema *schema, const cJSON *value, struct error *error);
