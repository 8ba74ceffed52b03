// The device functions of texture<> and surface<>, over those for objects.
#pragma once

namespace __fakecuda {

// On the device a reference is a handle, whatever its size on the host. The compiler can read neither its members nor
// its address, so the handle is taken by a cast.
template <int Size> struct __attribute__((packed)) bits { unsigned long long handle; char rest[Size - 8]; };
template <> struct bits<8> { unsigned long long handle; };

template <unsigned Channels> struct floats;
template <> struct floats<1> { typedef float1 type; };
template <> struct floats<2> { typedef float2 type; };
template <> struct floats<4> { typedef float4 type; };

// Declared only, for their types: a vector's channel, what a normalised read gives, and four of a channel.
template <class T> __device__ auto channel_of(T texel, int) -> decltype(texel.x);
template <class T> __device__ T channel_of(T texel, long);
template <class T> __device__ auto normalized(T texel, int) -> typename floats<sizeof texel / sizeof texel.x>::type;
template <class T> __device__ float normalized(T texel, long);
__device__ char4 four_of(char), four_of(signed char);
__device__ uchar4 four_of(unsigned char);
__device__ short4 four_of(short);
__device__ ushort4 four_of(unsigned short);
__device__ int4 four_of(int);
__device__ uint4 four_of(unsigned);
__device__ float4 four_of(float);

template <class T, cudaTextureReadMode> struct texel { typedef T type; };
template <class T> struct texel<T, cudaReadModeNormalizedFloat> { typedef decltype(normalized(T(), 0)) type; };

template <class T, cudaTextureReadMode Mode> struct gathered {
    typedef decltype(four_of(channel_of(typename texel<T, Mode>::type(), 0))) type;
};

}  // namespace __fakecuda

#define __FAKECUDA_HANDLE(reference) __builtin_bit_cast(__fakecuda::bits<sizeof reference>, reference).handle

#define __FAKECUDA_FETCH(name, geometry, result)                                                               \
    template <class T, cudaTextureReadMode Mode, class... Where>                                               \
    __device__ __forceinline__ typename __fakecuda::result<T, Mode>::type name(                                \
        texture<T, geometry, Mode> reference, Where... where) {                                                \
        typedef typename __fakecuda::result<T, Mode>::type Result;                                             \
        return name<Result>(__FAKECUDA_HANDLE(reference), where...);                                            \
    }

#define __FAKECUDA_SURFACE(shape)                                                                              \
    template <class T, class... Where>                                                                         \
    __device__ __forceinline__ T surf##shape##read(surface<void, cudaSurfaceType##shape> from, Where... where) { \
        return surf##shape##read<T>(__FAKECUDA_HANDLE(from), where...);                                         \
    }                                                                                                          \
    template <class T, class... Where>                                                                         \
    __device__ __forceinline__ void surf##shape##read(                                                         \
        T *value, surface<void, cudaSurfaceType##shape> from, Where... where) {                                \
        *value = surf##shape##read<T>(from, where...);                                                         \
    }                                                                                                          \
    template <class T, class... Where>                                                                         \
    __device__ __forceinline__ void surf##shape##write(                                                        \
        T value, surface<void, cudaSurfaceType##shape> to, Where... where) {                                   \
        surf##shape##write(value, __FAKECUDA_HANDLE(to), where...);                                             \
    }

#define __FAKECUDA_GEOMETRY(shape)                                      \
    __FAKECUDA_FETCH(tex##shape, cudaTextureType##shape, texel)         \
    __FAKECUDA_FETCH(tex##shape##Lod, cudaTextureType##shape, texel)    \
    __FAKECUDA_FETCH(tex##shape##Grad, cudaTextureType##shape, texel)   \
    __FAKECUDA_SURFACE(shape)

__FAKECUDA_FETCH(tex1Dfetch, cudaTextureType1D, texel)
__FAKECUDA_FETCH(tex2Dgather, cudaTextureType2D, gathered)
__FAKECUDA_GEOMETRY(1D)
__FAKECUDA_GEOMETRY(2D)
__FAKECUDA_GEOMETRY(3D)
__FAKECUDA_GEOMETRY(1DLayered)
__FAKECUDA_GEOMETRY(2DLayered)
__FAKECUDA_GEOMETRY(Cubemap)
__FAKECUDA_GEOMETRY(CubemapLayered)

#undef __FAKECUDA_HANDLE
#undef __FAKECUDA_FETCH
#undef __FAKECUDA_SURFACE
#undef __FAKECUDA_GEOMETRY
