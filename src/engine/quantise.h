/* Turns matrices of floats into Q8_0 as a model is loaded. */
#pragma once

#include "engine/loader.h"

/* After the config: if the spec asks for it, sets aside room in the model. */
bool loader_plan_quantising(struct loader *loader);
/*
 * If it was asked for and the rows are whole blocks of floats, points the matrix at a quantised
 * copy and returns true.
 */
bool loader_quantise(struct loader *loader, struct matrix *matrix);
