// Code that is loaded while the program runs.
#include "show.cuh"

const char *ptx = ".version 8.0\n.target sm_75\n.address_size 64\n.visible .global .u32 g = 3;\n.visible .const .u32 c[2];\n"
                  ".global .u32 hidden;\n.visible .func f() { ret; }\n.visible .entry k() { ret; }\n.visible .entry j(.param .u32 n) { ret; }\n";

int main() {
    cudaLibrary_t library, other;
    cudaKernel_t kernel, again, kernels[4] = {};
    cudaFuncAttributes attributes;
    void *p;
    size_t size;
    unsigned count;
    const char *name;
    auto load = [&](const char *code) { return cudaLibraryLoadData(&other, code, 0, 0, 0, 0, 0, 0); };
    auto use = [&](const char *code) { auto status = load(code); return status ? status : cudaLibraryGetKernel(&kernel, other, "k"); };
    cudaFree(nullptr);
    SHOW(cudaLibraryLoadData(nullptr, ptx, 0, 0, 0, 0, 0, 0));
    SHOW(load(nullptr));
    SHOW(use(""));
    SHOW(use("nonsense"));
    SHOW(use(".version 8.0\n.target sm_75\n.address_size 64\n.entry k() { nonsense; }"));
    SHOW(use(".version 99.0\n.target sm_75\n.address_size 64\n.entry k() { ret; }"));
    SHOW(use(".version 8.7\n.target sm_120\n.address_size 64\n.entry k() { ret; }"));
    SHOW(cudaLibraryLoadData(&other, ptx, nullptr, nullptr, 1, 0, 0, 0));
    cudaJitOption option = (cudaJitOption)999;
    cudaLibraryOption library_option = (cudaLibraryOption)999;
    void *value = nullptr;
    SHOW(cudaLibraryLoadData(&other, ptx, &option, &value, 1, 0, 0, 0));
    SHOW(cudaLibraryLoadData(&other, ptx, 0, 0, 0, &library_option, &value, 1));
    SHOW(option = cudaJitOptimizationLevel, cudaLibraryLoadData(&other, ptx, &option, &value, 1, 0, 0, 0));
    SHOW(cudaLibraryLoadFromFile(&other, nullptr, 0, 0, 0, 0, 0, 0));
    SHOW(cudaLibraryLoadFromFile(nullptr, "/no/such/file", 0, 0, 0, 0, 0, 0));
    SHOW(cudaLibraryLoadData(&library, ptx, 0, 0, 0, 0, 0, 0));
    SHOW(cudaLibraryGetKernel(nullptr, library, "k"));
    SHOW(cudaLibraryGetKernel(&kernel, nullptr, "k"));
    SHOW(cudaLibraryGetKernel(&kernel, library, nullptr));
    SHOW(cudaLibraryGetKernel(&kernel, library, ""));
    SHOW(cudaLibraryGetKernel(&kernel, library, "f"));
    SHOW(cudaLibraryGetKernel(&kernel, library, "g"));
    VALUE(cudaLibraryGetKernel(&kernel, library, "k"), cudaLibraryGetKernel(&again, library, "k"), kernel == again);
    SHOW(cudaFuncGetAttributes(&attributes, (void *)kernel));
    VALUE(attributes.ptxVersion);
    VALUE(attributes.binaryVersion);
    VALUE(attributes.constSizeBytes);
    VALUE(cudaFuncGetName(&name, (void *)kernel), name[0]);
    SHOW(cudaLibraryGetKernelCount(nullptr, library));
    SHOW(cudaLibraryGetKernelCount(&count, nullptr));
    VALUE(cudaLibraryGetKernelCount(&count, library), count);
    SHOW(cudaLibraryEnumerateKernels(nullptr, 2, library));
    SHOW(cudaLibraryEnumerateKernels(kernels, 0, library));
    SHOW(cudaLibraryEnumerateKernels(kernels, 1, library));
    SHOW(cudaLibraryEnumerateKernels(kernels, 4, library));
    VALUE(!!kernels[0] + !!kernels[1] + !!kernels[2]);
    SHOW(cudaLibraryEnumerateKernels(kernels, 4, nullptr));
    SHOW(cudaLibraryGetGlobal(nullptr, nullptr, library, "g"));
    SHOW(cudaLibraryGetGlobal(nullptr, &size, library, "c"));
    VALUE(size);
    SHOW(cudaLibraryGetGlobal(&p, &size, library, "hidden"));
    SHOW(cudaLibraryGetGlobal(&p, &size, library, "k"));
    SHOW(cudaLibraryGetGlobal(&p, &size, library, nullptr));
    SHOW(cudaLibraryGetGlobal(&p, &size, nullptr, "g"));
    SHOW(cudaLibraryGetManaged(&p, &size, library, "g"));
    SHOW(cudaLibraryGetManaged(nullptr, nullptr, library, "g"));
    SHOW(cudaLibraryGetUnifiedFunction(&p, library, "f"));
    SHOW(cudaLibraryUnload(nullptr));
    int five = 5;
    SHOW(cudaLibraryGetGlobal(&p, &size, library, "g"), cudaMemcpy(p, &five, 4, H2D));
    SHOW(cudaDeviceReset());
    SHOW(cudaLaunchKernel((void *)kernel, 1, 1, nullptr));
    VALUE(cudaLibraryGetGlobal(&p, &size, library, "g"), fetch((int *)p));
    SHOW(cudaLibraryUnload(library));
}
