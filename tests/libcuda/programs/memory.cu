// nvcc: -lcuda
// Allocations, pointers' attributes, copies and memsets.
#include "show.cuh"

// Each attribute's status, then its value: as an offset if it is an address. Bytes that are not written stay 0x55.
void describe(const char *label, CUdeviceptr base) {
    for (int is_plural = 0; is_plural < 2; ++is_plural)
        ROW(label, for (int n : {0, 1, 2, 3, 4, 6, 8, 9, 11, 12, 13, 14, 16, 17, 22}) {
            unsigned long long value = 0x5555555555555555;
            auto attribute = (CUpointer_attribute)n;
            void *data = &value;
            CUresult status = is_plural ? cuPointerGetAttributes(1, &attribute, &data, base + 8) : cuPointerGetAttribute(data, attribute, base + 8);
            if (status) printf(" %d:error%d", n, status);
            else if (value == (size_t)current()) printf(" %d:context", n);
            else if (value - base < 64) printf(" %d:+%llu", n, value - base);
            else printf(" %d:%llx", n, value);
        });
}

alignas(4096) char pages[8192];

int main() {
    CUcontext context = start();
    CUdeviceptr a, b, base;
    size_t size, pitch;
    unsigned flags;
    void *host = pages;
    int values[16] = {1, 2, 3, 4, 5, 6, 7, 8}, back[16] = {};
    a = 7;
    SHOW(cuMemAlloc(&a, 0));
    VALUE(a);
    SHOW(cuMemAlloc(&a, 1ull << 50));
    VALUE(a);
    SHOW(cuMemAlloc(nullptr, 4));
    SHOW(cuMemAllocHost(&host, 0));
    VALUE(!host);
    SHOW(cuMemHostAlloc(&host, 0, 0));
    SHOW(cuMemHostAlloc(&host, 4, 8));
    SHOW(cuMemAllocPitch(&a, &pitch, 0, 4, 4));
    SHOW(cuMemAllocPitch(&a, &pitch, 4, 0, 4));
    SHOW(cuMemAllocPitch(&a, &pitch, 4, 4, 2));
    SHOW(cuMemAllocPitch(&a, nullptr, 4, 4, 4));
    SHOW(cuMemAllocPitch(&b, &pitch, 600, 4, 16));
    VALUE(pitch);
    SHOW(cuMemGetInfo(nullptr, &size));
    SHOW(cuMemGetInfo(nullptr, nullptr));
    SHOW(cuMemAlloc(&a, 1000));
    SHOW(cuMemGetAddressRange(&base, &size, a + 999));
    VALUE(base - a + size);
    SHOW(cuMemGetAddressRange(nullptr, nullptr, a));
    SHOW(cuMemGetAddressRange(&base, &size, (CUdeviceptr)values));
    SHOW(cuMemHostAlloc(&host, 256, CU_MEMHOSTALLOC_WRITECOMBINED));
    SHOW(cuMemHostGetFlags(&flags, host));
    VALUE(flags);
    SHOW(cuMemHostGetFlags(&flags, values));
    cuMemAllocHost(&host, 256);
    SHOW(cuMemHostGetDevicePointer(&base, host, 1));
    SHOW(cuMemHostGetDevicePointer(&base, values, 0));
    SHOW(cuMemHostGetDevicePointer(&base, host, 0));
    VALUE(base == (CUdeviceptr)host);
    SHOW(cuMemHostRegister(pages, 0, 0));
    SHOW(cuMemHostRegister(pages, 4096, 0));
    SHOW(cuMemHostRegister(pages, 4096, 0));
    describe("device", a);
    describe("page-locked", (CUdeviceptr)host);
    describe("registered", (CUdeviceptr)pages);
    describe("pageable", (CUdeviceptr)values);
    SHOW(cuPointerGetAttribute(nullptr, CU_POINTER_ATTRIBUTE_MEMORY_TYPE, a));
    SHOW(cuPointerGetAttribute(&flags, CU_POINTER_ATTRIBUTE_MEMORY_TYPE, 0));
    SHOW(cuPointerGetAttributes(0, nullptr, nullptr, a));
    flags = 1;
    SHOW(cuPointerSetAttribute(&flags, CU_POINTER_ATTRIBUTE_IS_MANAGED, a));
    SHOW(cuPointerSetAttribute(&flags, CU_POINTER_ATTRIBUTE_SYNC_MEMOPS, (CUdeviceptr)values));
    SHOW(cuPointerSetAttribute(&flags, CU_POINTER_ATTRIBUTE_SYNC_MEMOPS, b));
    flags = 0;
    cuPointerGetAttribute(&flags, CU_POINTER_ATTRIBUTE_SYNC_MEMOPS, b);
    VALUE(flags);
    SHOW(cuMemHostUnregister(pages + 8));
    SHOW(cuMemHostUnregister(host));
    SHOW(cuMemHostUnregister(pages));
    SHOW(cuMemHostUnregister(pages));
    SHOW(cuMemFree(a + 4));
    SHOW(cuMemFreeHost((void *)a));
    SHOW(cuMemFreeHost(values));
    SHOW(cuMemFreeHost(nullptr));

    SHOW(cuMemcpyHtoD(a, values, 64));
    SHOW(cuMemcpyHtoD(0, nullptr, 0));
    SHOW(cuMemcpyHtoD(a, nullptr, 4));
    SHOW(cuMemcpyHtoD(a + 990, values, 64));
    SHOW(cuMemcpyHtoD((CUdeviceptr)back, values, 4));
    SHOW(cuMemcpyHtoD((CUdeviceptr)host, values, 4));
    SHOW(cuMemcpyHtoD(b, (void *)a, 4));
    SHOW(cuMemcpyDtoH((void *)b, a, 4));
    SHOW(cuMemcpyDtoH(back, (CUdeviceptr)values, 4));
    SHOW(cuMemcpyDtoD(b, (CUdeviceptr)values, 4));
    SHOW(cuMemcpyDtoD(b, a + 4, 4));
    VALUE(fetch(b));
    SHOW(cuMemcpy((CUdeviceptr)back, (CUdeviceptr)values, 8));
    VALUE(back[1]);
    SHOW(cuMemcpyPeer(b, context, a + 8, context, 4));
    VALUE(fetch(b));
    SHOW(cuMemcpyPeer(b, nullptr, a, context, 4));
    SHOW(cuMemcpyPeer(b, nullptr, a, nullptr, 0));

    const CUDA_MEMCPY2D good = {4, 1, CU_MEMORYTYPE_HOST, values, 0, nullptr, 16, 0, 0, CU_MEMORYTYPE_DEVICE, nullptr, b, nullptr, pitch, 8, 2};
    CUDA_MEMCPY2D p;
    SHOW(cuMemcpy2D(nullptr));
    SHOW(cuMemcpy2D(&good));
    VALUE(fetch(b));
    SHOW((p = good, p.srcPitch = 8, cuMemcpy2D(&p)));
    SHOW((p = good, p.srcPitch = 4, cuMemcpy2D(&p)));
    SHOW((p = good, p.srcPitch = 0, cuMemcpy2D(&p)));
    SHOW((p = good, p.srcPitch = 4, p.Height = 1, p.srcY = 0, cuMemcpy2D(&p)));
    SHOW((p = good, p.dstPitch = 9, cuMemcpy2D(&p)));
    SHOW((p = good, p.dstPitch = 9, cuMemcpy2DUnaligned(&p)));
    SHOW((p = good, p.dstY = 3, cuMemcpy2DAsync(&p, 0)));
    SHOW((p = good, p.srcMemoryType = (CUmemorytype)0, cuMemcpy2D(&p)));
    SHOW((p = good, p.srcMemoryType = (CUmemorytype)0, p.Height = 0, cuMemcpy2D(&p)));
    SHOW((p = good, p.srcMemoryType = CU_MEMORYTYPE_ARRAY, cuMemcpy2D(&p)));
    SHOW((p = good, p.srcMemoryType = CU_MEMORYTYPE_UNIFIED, p.srcDevice = (CUdeviceptr)values, cuMemcpy2D(&p)));
    SHOW((p = good, p.srcMemoryType = CU_MEMORYTYPE_DEVICE, p.srcDevice = (CUdeviceptr)values, cuMemcpy2D(&p)));
    CUDA_MEMCPY3D box = {}, q;
    box.srcMemoryType = CU_MEMORYTYPE_DEVICE, box.srcDevice = a, box.srcPitch = 8, box.srcHeight = 2;
    box.dstMemoryType = CU_MEMORYTYPE_HOST, box.dstHost = back, box.dstPitch = 4, box.dstHeight = 2;
    box.WidthInBytes = 4, box.Height = 2, box.Depth = 2;
    SHOW(cuMemcpy3D(&box));
    VALUE(1000 * back[0] + 100 * back[1] + 10 * back[2] + back[3]);
    SHOW((q = box, q.srcHeight = 1, cuMemcpy3D(&q)));
    SHOW((q = box, q.srcHeight = 0, cuMemcpy3D(&q)));
    SHOW((q = box, q.srcHeight = 1, q.Depth = 1, cuMemcpy3D(&q)));
    SHOW((q = box, q.srcLOD = 1, cuMemcpy3D(&q)));
    SHOW((q = box, q.reserved0 = &q, cuMemcpy3D(&q)));
    SHOW((q = box, q.Depth = 0, cuMemcpy3DAsync(&q, 0)));

    CUstream stream;
    cuStreamCreate(&stream, 0);
    CUdeviceptr to[] = {b, b + 4}, from[] = {a + 12, a + 16};
    size_t sizes[] = {4, 4}, first = 0, failed = 7;
    CUmemcpyAttributes order = {CU_MEMCPY_SRC_ACCESS_ORDER_STREAM};
    SHOW(cuMemcpyBatchAsync(to, from, sizes, 2, &order, &first, 1, 0));
    SHOW(cuMemcpyBatchAsync(to, from, sizes, 2, &order, &first, 1, stream));
    VALUE(fetch(b + 4));
    auto older = OLD("cuMemcpyBatchAsync", void *, void *, void *, size_t, void *, void *, size_t, size_t *, CUstream);
    SHOW(older(to, from, sizes, 2, &order, &first, 1, &failed, stream));
    VALUE(failed);

    SHOW(cuMemsetD8(a, 1, 1000));
    SHOW(cuMemsetD8(a, 1, 1001));
    SHOW(cuMemsetD8(0, 1, 0));
    SHOW(cuMemsetD8((CUdeviceptr)back, 1, 4));
    SHOW(cuMemsetD16(a + 1, 1, 2));
    SHOW(cuMemsetD16Async(a + 2, 0x203, 1, stream));
    VALUE(fetch(a));
    SHOW(cuMemsetD32(a + 2, 1, 2));
    SHOW(cuMemsetD32((CUdeviceptr)host, 9, 2));
    VALUE(((int *)host)[1]);
    SHOW(cuMemsetD2D32(b, pitch, 77, 2, 4));
    VALUE(fetch(b + 3 * pitch + 4));
    SHOW(cuMemsetD2D32(b, 4, 77, 2, 4));
    SHOW(cuMemsetD2D32(b, 10, 77, 2, 4));
    SHOW(cuMemsetD2D16(b, 1, 77, 2, 1));
    SHOW(cuMemsetD2D8Async(b, pitch, 77, 2, 5, stream));
    SHOW(cuMemFree(a));
    SHOW(cuMemFree(a));
    SHOW(cuMemFree((CUdeviceptr)host));
    return 0;
}
