// Device, page-locked and registered memory, and what a pointer is.
#include "show.cuh"

__device__ int variable[4];
__constant__ int constant;
__global__ void kernel() {}

void describe(const char *what, const void *pointer) {
    cudaPointerAttributes found = {};
    cudaError_t status = cudaPointerGetAttributes(&found, pointer);
    auto relation = [&](void *other) { return !other ? "null" : other == pointer ? "same" : "other"; };
    printf("%s: %d, type %d, device %d, device pointer %s, host pointer %s\n", what, status, found.type, found.device,
           relation(found.devicePointer), relation(found.hostPointer));
    cudaGetLastError();
}

int main() {
    char *device, *pinned, *page = (char *)aligned_alloc(4096, 8 * 4096);
    void *p;
    size_t pitch, size;
    unsigned flags;
    cudaPitchedPtr volume;
    memset(page, 0, 8 * 4096), cudaMalloc(&device, 1000), cudaMallocHost(&pinned, 1000);
    SHOW(cudaMalloc(nullptr, 0));
    SHOW(cudaMallocHost(nullptr, 4));
    SHOW(cudaMallocHost(nullptr, 0));
    SHOW(cudaHostAlloc(nullptr, 4, 0));
    SHOW(cudaHostAlloc(&p, 0, 0x80));
    SHOW(p = page, cudaHostAlloc(&p, 4, 0x80));
    VALUE(p == nullptr);
    SHOW(p = page, cudaMallocHost(&p, ~0ul));
    VALUE(p == nullptr);
    ROW("flags of page-locked memory", for (int i = 0; i < 10; ++i)
        if (CODE(cudaHostAlloc(&p, 4, i))) printf("/%u", (cudaHostGetFlags(&flags, p), flags)));
    ROW("of a large allocation", for (int i = 0; i < 8; ++i)
        if (CODE(cudaHostAlloc(&p, 4 << 20, i))) printf("/%u", (cudaHostGetFlags(&flags, p), flags)));
    ROW("widths", for (int bits : {31, 32, 36, 40, 50, 63}) CODE(cudaMallocPitch(&p, &pitch, 1ul << bits, 128)));
    SHOW(cudaMallocPitch(nullptr, &pitch, 4, 4));
    SHOW(cudaMallocPitch(&p, nullptr, 4, 4));
    SHOW(cudaMallocPitch(nullptr, nullptr, 0, 0));
    SHOW(cudaMallocPitch(&p, &pitch, ~0ul, 1));
    SHOW(cudaMallocPitch(&p, &pitch, 1ul << 40, 1ul << 40));
    SHOW(cudaMallocPitch(&p, &pitch, 1, ~0ul));
    SHOW(cudaMalloc3D(nullptr, make_cudaExtent(1, 1, 1)));
    SHOW(cudaMalloc3D(&volume, make_cudaExtent(1 << 20, 1 << 20, 1 << 20)));
    SHOW(cudaMalloc3D(&volume, make_cudaExtent(0, 3, 2)));
    VALUE(volume.ysize);
    SHOW(cudaMemGetInfo(&size, nullptr));
    SHOW(cudaHostGetFlags(nullptr, pinned));
    SHOW(cudaHostGetFlags(&flags, nullptr));
    SHOW(cudaHostGetFlags(&flags, pinned + 999));
    SHOW(cudaHostGetFlags(&flags, pinned + 1000));
    SHOW(cudaHostGetDevicePointer(nullptr, pinned, 0));
    SHOW(cudaHostGetDevicePointer(&p, nullptr, 0));
    SHOW(p = page, cudaHostGetDevicePointer(&p, page, 0));
    VALUE(p == nullptr);
    SHOW(cudaPointerGetAttributes(nullptr, device));
    describe("null", nullptr);
    describe("device", device);
    describe("its last byte", device + 999);
    describe("past its end", device + 1000);
    describe("page-locked", pinned + 4);
    describe("past its end", pinned + 1000);
    describe("the host's name of a variable", variable);
    describe("a variable", (cudaGetSymbolAddress(&p, variable), p));
    describe("a constant", (cudaGetSymbolAddress(&p, constant), p));
    describe("a kernel", (void *)kernel);
    describe("freed", (cudaMalloc(&p, 4), cudaFree(p), p));
    SHOW(cudaFree(p));
    SHOW(cudaMallocHost(&p, 4), cudaFreeHost(p), cudaFreeHost(p));

    for (int set : {0, 1, 2, 3, 8, 10, 16}) {
        cudaError_t status = cudaHostRegister(page, 4096, set);
        printf("registering with %d: %s, flags %u\n", set, cudaGetErrorName(status), (flags = 0, cudaHostGetFlags(&flags, page), flags));
        cudaHostUnregister(page), cudaGetLastError();
    }
    SHOW(cudaHostRegister(device, 4, 0));
    SHOW(cudaHostRegister(page + 100, 100, 0));
    describe("registered", page + 100);
    describe("before it", page + 99);
    describe("after it", page + 200);
    SHOW(cudaHostGetDevicePointer(&p, page + 150, 0));
    VALUE(p == page + 150);
    SHOW(cudaHostRegister(page + 200, 100, 0));
    SHOW(cudaHostRegister(page + 50, 51, 0));
    SHOW(cudaHostRegister(page, 8192, 0));
    SHOW(cudaMemcpy(device, page + 100, 100, H2D));
    SHOW(cudaMemcpy(device, page + 150, 500, H2D));
    SHOW(cudaMemcpy(device, page + 100, 200, H2D));
    SHOW(cudaMemcpy(device, page, 500, H2D));
    SHOW(cudaMemcpy(page, device, 500, D2H));
    SHOW(cudaMemset(page + 100, 0, 100));
    SHOW(cudaMemset(page + 100, 0, 101));
    SHOW(cudaFree(page + 100));
    SHOW(cudaHostUnregister(page));
    SHOW(cudaHostUnregister(page + 100));
    SHOW(cudaHostUnregister(device));
    SHOW(cudaHostRegister(page + 8192, 4096, cudaHostRegisterReadOnly));
    SHOW(cudaMemcpy(device, page + 8192, 4, H2D));
    SHOW(cudaMemcpy(page + 8192, device, 4, D2H));
    SHOW(cudaMemset(page + 8192, 0, 4));
    SHOW(cudaDeviceSynchronize());
}
