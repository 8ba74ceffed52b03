// The warp functions of CUDA 8, which act on whichever lanes are active.
// The macros only rename, since NVIDIA's headers go on to declare overloads and classes of these names.
#pragma once

#define __FAKECUDA_SHUFFLE(name)                                                                         \
    template <class T> __device__ __forceinline__ T __active_##name(T value, int lane, int width = 32) { \
        return __##name##_sync(__activemask(), value, lane, width);                                      \
    }
__FAKECUDA_SHUFFLE(shfl)
__FAKECUDA_SHUFFLE(shfl_up)
__FAKECUDA_SHUFFLE(shfl_down)
__FAKECUDA_SHUFFLE(shfl_xor)
#undef __FAKECUDA_SHUFFLE

__device__ __forceinline__ int __active_any(int vote) { return __any_sync(__activemask(), vote); }
__device__ __forceinline__ int __active_all(int vote) { return __all_sync(__activemask(), vote); }
__device__ __forceinline__ unsigned __active_ballot(int vote) { return __ballot_sync(__activemask(), vote); }

#define __shfl __active_shfl
#define __shfl_up __active_shfl_up
#define __shfl_down __active_shfl_down
#define __shfl_xor __active_shfl_xor
#define __any __active_any
#define __all __active_all
#define __ballot __active_ballot
