// Scales each row of a matrix to unit length, as the operator torch.ops.example.normalize.
// Narrow headers keep the build short: <torch/extension.h> takes several times as long.
#include <ATen/Dispatch.h>
#include <ATen/core/Tensor.h>
#include <c10/cuda/CUDAException.h>
#include <c10/cuda/CUDAGuard.h>
#include <torch/library.h>

template <class T> __global__ void normalize_rows(const T *in, T *out, int64_t width) {
    in += blockIdx.x * width, out += blockIdx.x * width;
    float sum = 0;
    for (int64_t j = threadIdx.x; j < width; j += warpSize) sum += float(in[j]) * float(in[j]);
    for (int step = warpSize / 2; step; step /= 2) sum += __shfl_xor_sync(~0u, sum, step);
    float scale = rsqrtf(fmaxf(sum, 1e-24f));
    for (int64_t j = threadIdx.x; j < width; j += warpSize) out[j] = T(float(in[j]) * scale);
}

at::Tensor normalize(const at::Tensor &matrix) {
    TORCH_CHECK(matrix.dim() == 2, "the input must be a matrix");
    c10::cuda::CUDAGuard guard(matrix.device());
    at::Tensor in = matrix.contiguous(), out = in.new_empty(in.sizes());
    if (!in.numel()) return out;
    AT_DISPATCH_FLOATING_TYPES_AND2(at::kHalf, at::kBFloat16, in.scalar_type(), "normalize", [&] {
        normalize_rows<<<in.size(0), 32, 0, c10::cuda::getCurrentCUDAStream()>>>(
            in.const_data_ptr<scalar_t>(), out.mutable_data_ptr<scalar_t>(), in.size(1));
    });
    C10_CUDA_KERNEL_LAUNCH_CHECK();
    return out;
}

TORCH_LIBRARY(example, library) { library.def("normalize(Tensor matrix) -> Tensor"); }
TORCH_LIBRARY_IMPL(example, CUDA, library) { library.impl("normalize", &normalize); }
