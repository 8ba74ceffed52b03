// std::numeric_limits. Without --expt-relaxed-constexpr, nvcc lets kernels use its functions only in constants.
#pragma once
#include <cuda/std/limits>

#ifdef __CUDACC_RELAXED_CONSTEXPR__
namespace std { using ::cuda::std::numeric_limits; }
#else
extern "C" __device__ void __fakecuda_numeric_limits_at_run_time();  // never defined, so ptxas refuses a call

#define __FAKECUDA_CONSTANT(__name) \
    __device__ static constexpr _Type __name() noexcept { \
        if (!__builtin_is_constant_evaluated()) __fakecuda_numeric_limits_at_run_time(); \
        return ::cuda::std::numeric_limits<_Type>::__name(); \
    }

namespace std {
template <class _Type> struct numeric_limits : ::cuda::std::numeric_limits<_Type> {
    __FAKECUDA_CONSTANT(min) __FAKECUDA_CONSTANT(max) __FAKECUDA_CONSTANT(lowest) __FAKECUDA_CONSTANT(epsilon)
    __FAKECUDA_CONSTANT(infinity) __FAKECUDA_CONSTANT(quiet_NaN) __FAKECUDA_CONSTANT(denorm_min)
};
}
#endif
