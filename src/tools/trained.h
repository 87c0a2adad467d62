/* What a model that was trained on the tools may write as an argument. It copies badly unaided. */
#pragma once

#include "tools/tools.h"

/* Adds the candidates. Words of the message come with and without the space before them. */
void trained_values(const char *message, enum argument_kind kind, struct strings *values);
