// A library in the shapes of NVIDIA's: renamed symbols, a per-thread variant, and an over-aligned struct.
#pragma once

#include <stddef.h>
#include <stdint.h>

#define TOY_VERSION (1000 * 2 + 10)
#ifdef CUDA_API_PER_THREAD_DEFAULT_STREAM
#define toyWeigh toyWeigh_v2_ptsz
#else
#define toyWeigh toyWeigh_v2
#endif

typedef enum { TOY_OK, TOY_BAD_VALUE = 7, TOY_MISSING, TOY_BROKEN } toyStatus_t;
typedef struct toyPlan_st *toyPlan;
typedef struct {
    char unit;
    _Alignas(16) float factor;
} toyScale;

toyStatus_t toyDivide(int a, int b, int *quotient);
toyStatus_t toyWeigh(int16_t count, const double values[], toyScale scale, float lambda, double *result, int *perThread);
toyStatus_t toyMakePlan(toyPlan *plan);
size_t toyGetVersion(void);
