// Texture and surface references, where there is no host code.
// The compiler still turns variables of types with these attributes into PTX's .texref and .surfref.
#pragma once

template <class T, int Geometry = cudaTextureType1D, cudaTextureReadMode Mode = cudaReadModeElementType>
struct __attribute__((device_builtin_texture_type)) texture {
    cudaTextureObject_t __handle;
};

template <class T, int Geometry = cudaSurfaceType1D>
struct __attribute__((device_builtin_surface_type)) surface {
    cudaSurfaceObject_t __handle;
};

#include "reference_fetches.h"
