/* Where JSON goes wrong, in the words of a 422 body. cJSON is more lenient, and cannot say. */
#pragma once

#include <stddef.h>

/* Python's name for the first fault, with its position in characters; NULL if there is none. */
const char *json_fault(const char *text, size_t *position);
