// Compiles a kernel while it runs, and launches it through the driver API.   fakecuda run runtime_compilation.cu
#include <cuda.h>
#include <nvrtc.h>

#include <cstdio>
#include <cstdlib>
#include <string>
#include <vector>

const char *source = R"(
extern "C" __global__ void square(float *values, int count) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < count) values[i] *= values[i];
})";

#define CHECK(call) \
    if (int status = (call)) fprintf(stderr, "%s failed with %d\n", #call, status), exit(1)

std::vector<char> compile_for(CUdevice device) {
    int major, minor;
    CHECK(cuDeviceGetAttribute(&major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, device));
    CHECK(cuDeviceGetAttribute(&minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, device));
    std::string architecture = "-arch=sm_" + std::to_string(10 * major + minor);
    const char *options[] = {architecture.c_str()};

    nvrtcProgram program;
    size_t size;
    CHECK(nvrtcCreateProgram(&program, source, "square.cu", 0, nullptr, nullptr));
    CHECK(nvrtcCompileProgram(program, 1, options));
    CHECK(nvrtcGetCUBINSize(program, &size));
    std::vector<char> cubin(size);
    CHECK(nvrtcGetCUBIN(program, cubin.data()));
    CHECK(nvrtcDestroyProgram(&program));
    return cubin;
}

int main() {
    CUdevice device;
    CUcontext context;
    CHECK(cuInit(0));
    CHECK(cuDeviceGet(&device, 0));
    CHECK(cuDevicePrimaryCtxRetain(&context, device));
    CHECK(cuCtxSetCurrent(context));

    CUmodule module;
    CUfunction square;
    CHECK(cuModuleLoadData(&module, compile_for(device).data()));
    CHECK(cuModuleGetFunction(&square, module, "square"));

    int count = 1000, threads = 256;
    std::vector<float> host(count);
    for (int i = 0; i < count; ++i) host[i] = i;
    CUdeviceptr values;
    CHECK(cuMemAlloc(&values, count * sizeof(float)));
    CHECK(cuMemcpyHtoD(values, host.data(), count * sizeof(float)));
    void *arguments[] = {&values, &count};
    CHECK(cuLaunchKernel(square, (count + threads - 1) / threads, 1, 1, threads, 1, 1, 0, nullptr, arguments, nullptr));
    CHECK(cuMemcpyDtoH(host.data(), values, count * sizeof(float)));
    CHECK(cuMemFree(values));

    int wrong = 0;
    for (int i = 0; i < count; ++i) wrong += host[i] != i * i;
    printf("%d of %d wrong\n", wrong, count);
    return wrong != 0;
}
