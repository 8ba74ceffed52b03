// The calls that nvcc makes out of kernel<<<...>>>(...).
#include <cuda_runtime_api.h>

#include "bridge.h"

struct configuration {
    dim3 grid, block;
    size_t shared_bytes;
    cudaStream_t stream;
};

// A stack, since evaluating a launch's arguments may launch other kernels.
enum { MAX_NESTED_LAUNCHES = 64 };
static _Thread_local struct configuration pending[MAX_NESTED_LAUNCHES];
static _Thread_local unsigned pending_count;

cudaError_t cudaLaunchKernel_ptsz(const void *, dim3, dim3, void **, size_t, cudaStream_t);

EXPORT unsigned __cudaPushCallConfiguration(dim3 grid, dim3 block, size_t shared_bytes, cudaStream_t stream) {
    // The caller skips the launch; this one fails too, and leaves the error that a program looks for.
    if (pending_count == MAX_NESTED_LAUNCHES) return cudaLaunchKernel(NULL, grid, block, NULL, shared_bytes, stream);
    pending[pending_count++] = (struct configuration){grid, block, shared_bytes, stream};
    return cudaSuccess;
}

EXPORT cudaError_t __cudaPopCallConfiguration(dim3 *grid, dim3 *block, size_t *shared_bytes, cudaStream_t *stream) {
    if (!pending_count) return cudaErrorMissingConfiguration;
    struct configuration configuration = pending[--pending_count];
    *grid = configuration.grid;
    *block = configuration.block;
    *shared_bytes = configuration.shared_bytes;
    *stream = configuration.stream;
    return cudaSuccess;
}

// The address of a kernel's host stub serves as its handle.
EXPORT cudaError_t __cudaGetKernel(cudaKernel_t *kernel, const void *stub) {
    *kernel = (cudaKernel_t)stub;
    return cudaSuccess;
}

EXPORT cudaError_t __cudaLaunchKernel(cudaKernel_t kernel, dim3 grid, dim3 block, void **arguments,
                                      size_t shared_bytes, cudaStream_t stream) {
    return cudaLaunchKernel(kernel, grid, block, arguments, shared_bytes, stream);
}

EXPORT cudaError_t __cudaLaunchKernel_ptsz(cudaKernel_t kernel, dim3 grid, dim3 block, void **arguments,
                                           size_t shared_bytes, cudaStream_t stream) {
    return cudaLaunchKernel_ptsz(kernel, grid, block, arguments, shared_bytes, stream);
}
