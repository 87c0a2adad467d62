#include "engine/repetition.h"

#include "base/mem.h"

#include <math.h>
#include <string.h>

void lower_scores(float *logits, size_t vocabulary)
{
    const float best_after = 4;
    float best = -INFINITY;
    for (size_t id = 0; id < vocabulary; id++)
        best = MAX(best, logits[id]);
    for (size_t id = 0; id < vocabulary; id++)
        logits[id] += best_after - best;
}

void forbid_echoes(float *logits, const int32_t *said, size_t count)
{
    const size_t lead = 3;
    for (size_t i = 0; i + lead < count; i++)
        if (!memcmp(said + i, said + count - lead, lead * sizeof *said))
            logits[said[i + lead]] = -INFINITY;
}
