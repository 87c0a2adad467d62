#include "kernel/kernels.h"

#include "base/mem.h"

#include <stdlib.h>

#ifdef HAVE_AVX2
#include <cpuid.h>

/* The builtin also asks whether the system saves the wide registers. */
static bool has_avx2(void)
{
    unsigned a, b, c, d;
    return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
           __get_cpuid(1, &a, &b, &c, &d) && (c & bit_F16C);
}
#endif

#ifdef HAVE_AVX512
static bool has_avx512(void)
{
    return has_avx2() && __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512bw");
}

static bool has_vnni(void)
{
    return has_avx512() && __builtin_cpu_supports("avx512vnni");
}
#endif

#ifdef HAVE_NEON_DOT
#ifdef __linux__
#include <sys/auxv.h>
#endif

static bool has_dot_product(void)
{
#if defined __ARM_FEATURE_DOTPROD
    return true;
#elif defined HWCAP_ASIMDDP
    return getauxval(AT_HWCAP) & HWCAP_ASIMDDP;
#else
    return false;
#endif
}
#endif

static const struct {
    const struct kernels *kernels;
    bool (*is_supported)(void); /* NULL if always */
} tables[] = {
#ifdef HAVE_AVX512
    {&kernels_avx512_vnni, has_vnni},
    {&kernels_avx512, has_avx512},
#endif
#ifdef HAVE_AVX2
    {&kernels_avx2, has_avx2},
#endif
#ifdef HAVE_NEON_DOT
    {&kernels_neon_dot, has_dot_product},
#endif
#ifdef HAVE_NEON
    {&kernels_neon},
#endif
    {&kernels_portable},
};

const struct kernels *kernels_supported(size_t rank)
{
    for (size_t i = 0; i < COUNT(tables); i++)
        if ((!tables[i].is_supported || tables[i].is_supported()) && rank-- == 0)
            return tables[i].kernels;
    return NULL;
}

const struct kernels *kernels_choose(void)
{
    const char *name = getenv("MOCHI_KERNELS");
    const struct kernels *kernels;
    for (size_t rank = 0; name && (kernels = kernels_supported(rank)); rank++)
        if (strcmp(name, kernels->name) == 0)
            return kernels;
    return kernels_supported(0);
}
