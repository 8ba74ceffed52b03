// Arrays, mipmapped arrays, and the copies that reach them.
#include "show.cuh"

cudaChannelFormatDesc real = {32, 0, 0, 0, cudaChannelFormatKindFloat};

cudaError_t make(cudaExtent extent, unsigned flags = 0, cudaChannelFormatDesc texel = real) {
    cudaArray_t array;
    cudaError_t status = cudaMalloc3DArray(&array, &texel, extent, flags);
    if (!status) cudaFreeArray(array);
    return status;
}

cudaError_t make_levels(cudaExtent extent, unsigned levels, unsigned flags = 0) {
    cudaMipmappedArray_t array;
    cudaError_t status = cudaMallocMipmappedArray(&array, &real, extent, levels, flags);
    if (!status) cudaFreeMipmappedArray(array);
    return status;
}

int main() {
    static char host[4096];
    char *device;
    unsigned flags;
    cudaArray_t array, other, line, volume, bytes, level;
    cudaMipmappedArray_t pyramid;
    cudaChannelFormatDesc texel, byte = cudaCreateChannelDesc<char>();
    cudaExtent extent;
    cudaMalloc(&device, 4096);
    for (int kind = -1; kind < 4; ++kind) {
        printf("kind %d, ", kind);
        ROW("by bits and channels", for (int bits : {0, 8, 16, 24, 32, 64}) for (int count = 1; count < 5; ++count)
            CODE(make({4, 4}, 0, {bits, bits * (count > 1), bits * (count > 2), bits * (count > 3), (cudaChannelFormatKind)kind})));
    }
    SHOW(make({4, 4}, 0, {8, 16, 0, 0}));
    SHOW(make({4, 4}, 0, {8, 0, 8, 0}));
    SHOW(make({4, 4}, 0, {0, 8, 0, 0}));
    SHOW(make({4, 4}, 0, {8, 0, 0, 0, (cudaChannelFormatKind)99}));
    SHOW(make({4, 4}, 0, cudaCreateChannelDesc<cudaChannelFormatKindUnsignedNormalized8X4>()));
    SHOW(make({4, 4}, 0, cudaCreateChannelDesc<cudaChannelFormatKindUnsignedBlockCompressed1>()));
    for (cudaExtent each : {cudaExtent{0, 0, 0}, {4, 0, 0}, {4, 4, 0}, {4, 0, 6}, {4, 4, 1}, {4, 4, 6}, {4, 4, 12}, {0, 4, 4}}) {
        printf("%zu x %zu x %zu ", each.width, each.height, each.depth);
        ROW("by flags", for (int i = 0; i < 16; ++i) CODE(make(each, i)));
        ROW("  mipmapped", for (int i = 0; i < 16; ++i) CODE(make_levels(each, 2, i)));
    }
    ROW("cudaMallocArray by flags", for (size_t height : {0, 4}) for (int i = 0; i < 16; ++i) CODE(cudaMallocArray(&array, &real, 4, height, i)));
    SHOW(make({4, 4}, 0x10));
    SHOW(make({4, 4}, cudaArrayColorAttachment));
    SHOW(make({4, 4}, 0x100));
    for (int surface : {0, cudaArraySurfaceLoadStore}) {
        printf("flags %d\n", surface);
        auto sizes = {2046ul, 2048ul, 2049ul, 8192ul, 16384ul, 16385ul, 32768ul, 32769ul, 65536ul, 65537ul, 131072ul, 131073ul};
        ROW("  1D", for (size_t n : sizes) CODE(make({n}, surface)));
        ROW("  2D width", for (size_t n : sizes) CODE(make({n, 1}, surface)));
        ROW("  2D height", for (size_t n : sizes) CODE(make({1, n}, surface)));
        ROW("  3D width", for (size_t n : sizes) CODE(make({n, 1, 1}, surface)));
        ROW("  3D depth", for (size_t n : sizes) CODE(make({1, 1, n}, surface)));
        ROW("  1D layered", for (size_t n : sizes) CODE(make({n, 0, 1}, surface | cudaArrayLayered)));
        ROW("  2D layered", for (size_t n : sizes) CODE(make({1, n, 1}, surface | cudaArrayLayered)));
        ROW("  layers", for (size_t n : sizes) CODE(make({1, 1, n}, surface | cudaArrayLayered)));
        ROW("  cubemap layers", for (size_t n : {2046, 2052, 12276, 12282}) CODE(make({1, 1, n}, surface | 5)));
        ROW("  gather", for (size_t n : sizes) CODE(make({n, 1}, surface | cudaArrayTextureGather)));
        ROW("  mipmapped 1D", for (size_t n : sizes) CODE(make_levels({n}, 2, surface)));
        ROW("  mipmapped 2D", for (size_t n : sizes) CODE(make_levels({n, 1}, 2, surface)));
        ROW("  mipmapped 2D, one level", for (size_t n : sizes) CODE(make_levels({n, 1}, 1, surface)));
        ROW("  mipmapped 3D depth", for (size_t n : sizes) CODE(make_levels({1, 1, n}, 2, surface)));
    }
    SHOW(make({16384, 16384, 16384}));
    SHOW(make_levels({8, 8}, 0));
    SHOW(cudaMallocArray(nullptr, &real, 4, 4));
    SHOW(cudaMallocArray(&array, nullptr, 4, 4));
    SHOW(array = (cudaArray_t)host, cudaMallocArray(&array, &real, 0, 4));
    VALUE(array == nullptr);
    SHOW(cudaMalloc3DArray(nullptr, &real, {4, 4, 4}));
    SHOW(cudaMallocMipmappedArray(nullptr, &real, {4, 4}, 1));
    SHOW(cudaMallocMipmappedArray(&pyramid, nullptr, {4, 4}, 1));
    SHOW(cudaMallocMipmappedArray(&pyramid, &real, {9, 3, 5}, 9, cudaArrayLayered | cudaArraySurfaceLoadStore));
    for (int i = 0; i < 5 && !cudaGetMipmappedArrayLevel(&level, pyramid, i); ++i) {
        cudaArrayGetInfo(&texel, &extent, &flags, level);
        printf("  level %d: %zu x %zu x %zu, flags %u\n", i, extent.width, extent.height, extent.depth, flags);
    }
    cudaGetLastError();
    SHOW(cudaGetMipmappedArrayLevel(nullptr, pyramid, 0));
    SHOW(cudaGetMipmappedArrayLevel(&level, nullptr, 0));
    VALUE(cudaGetMipmappedArrayLevel(&level, pyramid, 1), cudaGetMipmappedArrayLevel(&other, pyramid, 1), level == other);
    SHOW(cudaFreeMipmappedArray(nullptr));
    cudaMallocArray(&array, &real, 4, 4), cudaMallocArray(&other, &real, 8, 2), cudaMallocArray(&line, &real, 16);
    cudaMalloc3DArray(&volume, &real, {4, 4, 4}), cudaMallocArray(&bytes, &byte, 16, 4);
    SHOW(cudaArrayGetInfo(nullptr, nullptr, nullptr, array));
    SHOW(cudaArrayGetInfo(&texel, &extent, &flags, nullptr));
    SHOW(cudaGetChannelDesc(nullptr, array));
    cudaArrayMemoryRequirements needs;
    cudaArraySparseProperties sparse;
    SHOW(cudaArrayGetPlane(&level, array, 0));
    SHOW(cudaArrayGetMemoryRequirements(&needs, array, 0));
    SHOW(cudaMipmappedArrayGetMemoryRequirements(&needs, pyramid, 0));
    SHOW(cudaArrayGetSparseProperties(&sparse, array));
    SHOW(cudaMipmappedArrayGetSparseProperties(&sparse, pyramid));

    ROW("to an array, by kind", for (char *from : {host, device}) for (int i = 0; i < 6; ++i)
        CODE(cudaMemcpy2DToArray(array, 0, 0, from, 16, 16, 4, (cudaMemcpyKind)i)));
    ROW("from an array", for (char *to : {host, device}) for (int i = 0; i < 6; ++i)
        CODE(cudaMemcpy2DFromArray(to, 16, array, 0, 0, 16, 4, (cudaMemcpyKind)i)));
    ROW("between arrays", for (int i = 0; i < 6; ++i) CODE(cudaMemcpy2DArrayToArray(other, 0, 0, array, 0, 0, 16, 2, (cudaMemcpyKind)i)));
    ROW("a run to an array", for (int i = 0; i < 6; ++i) CODE(cudaMemcpyToArray(array, 0, 0, host, 64, (cudaMemcpyKind)i)));
    ROW("a run between arrays", for (int i = 0; i < 6; ++i) CODE(cudaMemcpyArrayToArray(other, 0, 0, array, 0, 0, 64, (cudaMemcpyKind)i)));
    SHOW(cudaMemcpy2DToArray(nullptr, 0, 0, nullptr, 0, 0, 0, H2D));
    SHOW(cudaMemcpy2DToArray(array, 99, 99, host, 16, 0, 1, D2H));
    SHOW(cudaMemcpy2DToArray(array, 0, 0, nullptr, 16, 16, 1, H2D));
    SHOW(cudaMemcpy2DToArray(array, 1, 0, host, 16, 3, 2, H2D));
    SHOW(cudaMemcpy2DToArray(array, 1, 0, device, 16, 4, 2, D2D));
    SHOW(cudaMemcpy2DToArray(array, 0, 0, device, 16, 3, 2, D2D));
    SHOW(cudaMemcpy2DToArray(line, 0, 0, host, 64, 64, 1, H2D));
    SHOW(cudaMemcpy2DToArray(line, 0, 1, host, 64, 64, 1, H2D));
    SHOW(cudaMemcpy2DToArray(volume, 0, 0, host, 16, 16, 4, H2D));
    SHOW(cudaMemcpy2DToArray(volume, 0, 0, host, 16, 16, 5, H2D));
    SHOW(cudaMemcpy2DArrayToArray(bytes, 0, 0, array, 0, 0, 16, 4));
    SHOW(cudaMemcpy2DArrayToArray(other, 1, 0, array, 0, 0, 3, 2));
    SHOW(cudaMemcpy2DArrayToArray(other, 0, 0, array, 0, 0, 16, 3));
    SHOW(cudaMemcpy2DArrayToArray(other, 0, 0, nullptr, 0, 0, 16, 1));
    SHOW(cudaMemcpy2DArrayToArray(nullptr, 0, 0, nullptr, 0, 0, 0, 0, H2H));
    SHOW(cudaMemcpyToArray(nullptr, 0, 0, nullptr, 0, D2H));
    SHOW(cudaMemcpyToArray(nullptr, 0, 0, host, 4, H2D));
    SHOW(cudaMemcpyToArray(array, 16, 0, host, 4, H2D));
    SHOW(cudaMemcpyToArray(array, 20, 0, host, 4, H2D));
    SHOW(cudaMemcpyToArray(array, 4, 3, host, 12, H2D));
    SHOW(cudaMemcpyToArray(array, 4, 3, host, 13, H2D));
    SHOW(cudaMemcpyToArray(line, 4, 0, host, 60, H2D));
    SHOW(cudaMemcpyToArray(volume, 0, 0, host, 64, H2D));
    SHOW(cudaMemcpyToArray(volume, 0, 0, host, 256, H2D));
    SHOW(cudaMemcpyArrayToArray(bytes, 0, 0, array, 0, 0, 64));
    SHOW(cudaMemcpyArrayToArray(other, 0, 0, array, 0, 0, 68));
    cudaMemcpy3DParms good = {}, box;
    good.dstArray = volume, good.srcPtr = {host, 16, 4, 4}, good.extent = {4, 4, 4}, good.kind = H2D;
    auto copy = [&] { auto status = cudaMemcpy3D(&box); box = good; return status; };
    box = good;
    ROW("a box to an array, by kind", for (int i = 0; i < 6; ++i) CODE(box.kind = (cudaMemcpyKind)i, copy()));
    ROW("a box from an array", for (int i = 0; i < 6; ++i)
        CODE(box = {volume, {}, {}, nullptr, {}, good.srcPtr, good.extent, (cudaMemcpyKind)i}, copy()));
    ROW("a box between arrays", for (int i = 0; i < 6; ++i)
        CODE(box = {array, {}, {}, volume, {}, {}, {4, 4, 1}, (cudaMemcpyKind)i}, copy()));
    SHOW(box.srcPtr.pitch = 3, copy());
    SHOW(box.dstPtr.ptr = device, copy());
    SHOW(box.dstPos.x = 1, copy());
    SHOW(box.extent.width = 5, copy());
    SHOW(box.extent.depth = 5, copy());
    SHOW(box.srcPtr.pitch = 15, copy());
    SHOW(box.dstArray = array, copy());
    SHOW(box.dstArray = array, box.extent.depth = 1, copy());
    SHOW(box.dstArray = line, box.extent = {4, 1, 1}, copy());
    SHOW(box.srcArray = bytes, box.srcPtr = {}, box.extent.depth = 1, box.kind = D2D, copy());
    SHOW(cudaDeviceSynchronize());
}
