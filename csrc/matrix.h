/* The product of one mma instruction, in one warp. */
#pragma once

#include "registers.h"

/* In the order of MatrixElement in fakecuda/_ptx/ir/matrices.py. */
typedef enum { E_F16, E_BF16, E_TF32, E_E4M3, E_E5M2, E_F32, E_S8, E_U8, E_S4, E_U4, E_B1, E_S32, E_F64 } MatrixElement;

enum { SUM_WRAPPING, SUM_SATURATING, SUM_OF_XOR };

typedef struct {
    MatrixElement a_type, b_type;
    int a_count, b_count, c_count; /* registers */
    int mode;                      /* the accumulator's type for floats, how to sum for integers, or the host's rounding */
    int selector;                  /* of the lanes that hold the sparse metadata; negative if A is dense */
} MatrixProduct;

/* Each source is a warp's lanes of one register: those of A, of B, of C, then the metadata. D's rows follow each other. */
typedef void (*MultiplyMatrices)(const MatrixProduct *product, const void *const *sources, void *d);
