// What nvcc gives every source without an include, and NVRTC does not.
// Nothing more belongs here: sources define `uint64_t` or `FLT_MAX` themselves, since nvcc does not give those.
// Every name that is not public is reserved, because a -D option may define any other.
#pragma once

// respelling.py puts these in place of the host compiler's macros.
#define __FAKECUDA_GNUC__ 12
#define __FAKECUDA_GNUC_MINOR__ 0
#define __FAKECUDA_GNUG__ 12
#define __FAKECUDA_GLIBC__ 2
#define __FAKECUDA_CUDART_VERSION__ 13000
#define __FAKECUDA_amd64__ 1
#define __FAKECUDA_x86_64__ 1
#define __FAKECUDA_SIZEOF_INT128__ 16

#define linux 1
#define unix 1
#define __gnu_linux__ 1
#define __linux 1
#define __unix 1
#define _LP64 1
#define __linux__ 1
#define __unix__ 1
#define __WORDSIZE 64
#define __SIZEOF_INT__ 4
#define __SIZEOF_LONG__ 8
#define __SIZEOF_POINTER__ 8
#define __ORDER_LITTLE_ENDIAN__ 1234
#define __ORDER_BIG_ENDIAN__ 4321
#define __BYTE_ORDER__ __ORDER_LITTLE_ENDIAN__
#define __LITTLE_ENDIAN 1234
#define __BIG_ENDIAN 4321
#define __BYTE_ORDER __LITTLE_ENDIAN
#define LITTLE_ENDIAN __LITTLE_ENDIAN
#define BIG_ENDIAN __BIG_ENDIAN
#define BYTE_ORDER __BYTE_ORDER

#define EXIT_SUCCESS 0
#define EXIT_FAILURE 1
#define RAND_MAX 2147483647
#define CLOCKS_PER_SEC ((clock_t)1000000)
#define EOF (-1)
#define offsetof(type, member) ((::size_t)__INTADDR__(&((type*)0)->member))

#define __always_inline __inline__ __attribute__((always_inline))

// nvcc only warns about this keyword, which C++17 removed.
#define register

typedef signed char int8_t;
typedef short int16_t;
typedef int int32_t;
typedef long int64_t;
typedef long ssize_t, off_t;
typedef long long time_t;  // as libcu++ has it under NVRTC
typedef signed char __int8_t;
typedef short __int16_t;
typedef int __int32_t;
typedef long __int64_t;
typedef unsigned char u_char, u_int8_t, __uint8_t;
typedef unsigned short ushort, u_short, u_int16_t, __uint16_t;
typedef unsigned int uint, u_int, u_int32_t, __uint32_t;
typedef unsigned long ulong, u_long, u_int64_t, __uint64_t;
typedef float float_t;
typedef double double_t;

__device__ __forceinline__ void* __fakecuda_alloca(size_t __size) {
    void* __local;
    asm volatile("alloca.u64 %0, %1, 16;\n\tcvta.local.u64 %0, %0;" : "=l"(__local) : "l"(__size));
    return __local;
}
#define alloca(size) __fakecuda_alloca(size)

namespace std {
using ::free;
using ::malloc;
using ::memcpy;
using ::memset;
using ::printf;
using ::ptrdiff_t;
using ::size_t;
#if __cplusplus >= 201103L
typedef decltype(nullptr) nullptr_t;
#endif
}

#include <fakecuda/limits.h>
#include <fakecuda/math.h>
