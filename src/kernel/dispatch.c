#include "kernel/kernels.h"

#include "base/text.h"

#ifdef HAVE_AVX2
#include <cpuid.h>

static bool has_avx2(void)
{
    /* The builtin also asks whether the system saves the wide registers. */
    unsigned a, b, c, d;
    return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
           __get_cpuid(1, &a, &b, &c, &d) && (c & bit_F16C);
}
#endif

const struct kernels *kernels_choose(void)
{
    if (same(env_value("MOCHI_KERNELS"), kernels_portable.name))
        return &kernels_portable;
#ifdef HAVE_AVX2
    if (has_avx2())
        return &kernels_avx2;
#endif
    return &kernels_portable;
}
