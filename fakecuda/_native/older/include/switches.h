// `fakecuda nvcc` turns the older names on once they are missed, and gives the warning itself. Host code always has
// them: under nvcc a use is an error until then, and with the host's compiler alone each use warns.
#pragma once
#pragma GCC system_header

// The last step of a .cu file's build reads the types again, as host code.
#if !defined __CUDACC__ && !defined __CUDA_INTERNAL_COMPILATION__
#define __FAKECUDA_HAS_OLDER_CALLS 1
#if defined __FAKECUDA_OLDER_CALLS
#define __FAKECUDA_REMOVED(replacement)
#elif defined __NVCC__ && (__GNUC__ >= 12 || defined __clang__)
#define __FAKECUDA_REMOVED(replacement) __attribute__((unavailable("CUDA 13 has removed it: use " replacement)))
#else
#define __FAKECUDA_REMOVED(replacement) __attribute__((deprecated("CUDA 13 has removed it: use " replacement)))
#endif
#elif defined __FAKECUDA_OLDER_CALLS || !defined __CUDACC__
#define __FAKECUDA_HAS_OLDER_CALLS 1
#define __FAKECUDA_REMOVED(replacement)
#else
#define __FAKECUDA_HAS_OLDER_CALLS 0
#define __FAKECUDA_REMOVED(replacement)
#endif

// `older` for a call with that many arguments, and `newer` for one with more.
#define __FAKECUDA_IF_3(older, newer, ...) \
    __FAKECUDA_TENTH(__VA_ARGS__, newer, newer, newer, newer, newer, newer, older, , , )
#define __FAKECUDA_IF_4(older, newer, ...) \
    __FAKECUDA_TENTH(__VA_ARGS__, newer, newer, newer, newer, newer, older, , , , )
#define __FAKECUDA_IF_5(older, newer, ...) \
    __FAKECUDA_TENTH(__VA_ARGS__, newer, newer, newer, newer, older, , , , , )
#define __FAKECUDA_IF_6(older, newer, ...) \
    __FAKECUDA_TENTH(__VA_ARGS__, newer, newer, newer, older, , , , , , )
#define __FAKECUDA_TENTH(a1, a2, a3, a4, a5, a6, a7, a8, a9, a10, ...) a10
