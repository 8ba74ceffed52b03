// The end of cuda_runtime.h: what device code for an older CUDA may miss. `fakecuda nvcc` defines these macros.
#pragma once

#ifdef __CUDACC__
#ifdef __FAKECUDA_OLDER_TEXTURES
#include "textures.h"
#endif

#ifdef __FAKECUDA_OLDER_WARP
#include "legacy_warp.h"
#endif

#ifdef __FAKECUDA_OLDER_FUNCTION_OBJECTS
#include "function_objects.h"
#endif
#endif
