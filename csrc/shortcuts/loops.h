/* Array loops for what NumPy cannot do in one pass, or not with a GPU's bits. */
#pragma once
#include <stddef.h>
#include <stdint.h> /* also defines __GLIBC__ */

/* Operands are dense, and the last is the result. It may be one of the inputs. */
typedef void array_loop(size_t count, void *const *operands);

typedef struct {
    const char *name;
    char result; /* NumPy's letter for its type */
    array_loop *run;
} named_loop;

/* Each ends with a null name. */
extern const named_loop float_loops[], double_loops[], comparison_loops[], cast_loops[];

#if defined(__x86_64__) && defined(__GLIBC__)
#define CLONED_FOR(feature) __attribute__((target_clones(feature, "default")))
#else
#define CLONED_FOR(feature)
#endif
#define LOOP_WITH(feature, name) CLONED_FOR(feature) static void name(size_t count, void *const *operands)

/* Operands that overlap in part are left to the kernel, so the order of elements is free. */
#define EACH(i, count) _Pragma("GCC ivdep") for (size_t i = 0; i < (count); i++)
