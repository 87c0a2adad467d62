/* Arithmetic as people type it: "(2 + 3) x 4", "15% of 1,200", "add twenty one and a hundred". */
#pragma once

#include "base/error.h"

enum { CALC_DEPTH_LIMIT = 32 };

/* The value as a new string. The error is for a model to read, and so is not translated. */
char *calculate(const char *expression, struct error *error);
