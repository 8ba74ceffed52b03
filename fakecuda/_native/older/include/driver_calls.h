// The end of cuda.h. A macro chooses the prototype, since an overload would make `decltype(cuCtxCreate)` ambiguous.
#pragma once
#pragma GCC system_header

#include "switches.h"

#if __FAKECUDA_HAS_OLDER_CALLS && !defined __CUDA_API_VERSION_INTERNAL
__FAKECUDA_REMOVED("the prototype with a CUctxCreateParams")
static __inline__ CUresult __older_cuCtxCreate(CUcontext *context, unsigned int flags, CUdevice device) {
    return cuCtxCreate(context, 0, flags, device);
}
#define cuCtxCreate_v4(...) __FAKECUDA_IF_3(__older_cuCtxCreate, cuCtxCreate_v4, __VA_ARGS__)(__VA_ARGS__)
#endif
