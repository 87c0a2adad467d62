/* What our own small models need beside the sampler's repetition penalty. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/*
 * The penalty scales scores. A chat model's lie far above zero, where it forbids the very words of
 * the message that our adapters have learnt to pick up. This moves them all to where it is gentle.
 */
void lower_scores(float *logits, size_t vocabulary);

/* So gentle a penalty breaks no loop. This rules out any token that would repeat a run of four. */
void forbid_echoes(float *logits, const int32_t *said, size_t count);
