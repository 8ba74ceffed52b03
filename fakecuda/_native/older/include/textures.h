// texture<> and surface<> in a .cu file. The compiler still makes PTX's .texref and .surfref of variables whose types
// have these attributes, and registers them with the runtime.
#pragma once

#include "../fakecuda_references.h"

template <class T, int Geometry = cudaTextureType1D, cudaTextureReadMode Mode = cudaReadModeElementType>
struct __device_builtin_texture_type__ texture : textureReference {
    __host__ texture(int is_normalized = 0, cudaTextureFilterMode filter = cudaFilterModePoint,
                     cudaTextureAddressMode address = cudaAddressModeClamp,
                     cudaChannelFormatDesc format = cudaCreateChannelDesc<T>()) {
        normalized = is_normalized, filterMode = filter, channelDesc = format, sRGB = 0;
        addressMode[0] = addressMode[1] = addressMode[2] = address;
    }
};

template <class T, int Geometry = cudaSurfaceType1D>
struct __device_builtin_surface_type__ surface : surfaceReference {
    __host__ surface(cudaChannelFormatDesc format = cudaCreateChannelDesc<T>()) { channelDesc = format; }
};

#include "reference_fetches.h"

inline cudaError_t cudaBindTexture(size_t *offset, const textureReference &reference, const void *memory,
                                   const cudaChannelFormatDesc &format, size_t size = ~0u) {
    return cudaBindTexture(offset, &reference, memory, &format, size);
}
inline cudaError_t cudaBindTexture(size_t *offset, const textureReference &reference, const void *memory,
                                   size_t size = ~0u) {
    return cudaBindTexture(offset, &reference, memory, &reference.channelDesc, size);
}
inline cudaError_t cudaBindTexture2D(size_t *offset, const textureReference &reference, const void *memory,
                                     const cudaChannelFormatDesc &format, size_t width, size_t height, size_t pitch) {
    return cudaBindTexture2D(offset, &reference, memory, &format, width, height, pitch);
}
inline cudaError_t cudaBindTexture2D(size_t *offset, const textureReference &reference, const void *memory,
                                     size_t width, size_t height, size_t pitch) {
    return cudaBindTexture2D(offset, &reference, memory, &reference.channelDesc, width, height, pitch);
}
inline cudaError_t cudaUnbindTexture(const textureReference &reference) { return cudaUnbindTexture(&reference); }
inline cudaError_t cudaGetTextureAlignmentOffset(size_t *offset, const textureReference &reference) {
    return cudaGetTextureAlignmentOffset(offset, &reference);
}

#define __FAKECUDA_BIND(name, Reference, Array)                                                             \
    inline cudaError_t name(const Reference &reference, Array array, const cudaChannelFormatDesc &format) { \
        return name(&reference, array, &format);                                                            \
    }                                                                                                       \
    inline cudaError_t name(const Reference &reference, Array array) {                                      \
        cudaChannelFormatDesc format;                                                                       \
        cudaError_t status = __fakecuda::format_of(&format, array);                                         \
        return status == cudaSuccess ? name(&reference, array, &format) : status;                           \
    }

namespace __fakecuda {
inline cudaError_t format_of(cudaChannelFormatDesc *format, cudaArray_const_t array) {
    return cudaGetChannelDesc(format, array);
}
inline cudaError_t format_of(cudaChannelFormatDesc *format, cudaMipmappedArray_const_t array) {
    cudaArray_t first;
    cudaError_t status = cudaGetMipmappedArrayLevel(&first, array, 0);
    return status == cudaSuccess ? cudaGetChannelDesc(format, first) : status;
}
}  // namespace __fakecuda

__FAKECUDA_BIND(cudaBindTextureToArray, textureReference, cudaArray_const_t)
__FAKECUDA_BIND(cudaBindTextureToMipmappedArray, textureReference, cudaMipmappedArray_const_t)
__FAKECUDA_BIND(cudaBindSurfaceToArray, surfaceReference, cudaArray_const_t)
#undef __FAKECUDA_BIND
