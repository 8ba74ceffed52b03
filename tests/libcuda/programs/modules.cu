// nvcc: -lcuda
// Modules, libraries and the linker.
#include "show.cuh"

constexpr char BAD[] = PTX_HEAD ".visible .entry k() { nonsense; }";
constexpr char CALLER[] = PTX_HEAD R"(
.extern .func (.param .u32 r) seven();
.visible .entry call(.param .u64 to) {
    .reg .b64 a; .reg .b32 v; .param .u32 r;
    call (r), seven, (); ld.param.u32 v, [r]; ld.param.u64 a, [to]; st.global.u32 [a], v; ret;
})";
constexpr char CALLEE[] = PTX_HEAD ".visible .func (.param .u32 r) seven() { st.param.u32 [r], 7; ret; }";

CUresult add(CUlinkState linker, const char *text, CUjitInputType type = CU_JIT_INPUT_PTX) {
    return cuLinkAddData(linker, type, (void *)text, strlen(text) + 1, nullptr, 0, nullptr, nullptr);
}

struct Logs {
    char info[999] = "x", errors[999] = "x";
    CUjit_option keys[5] = {CU_JIT_INFO_LOG_BUFFER, CU_JIT_INFO_LOG_BUFFER_SIZE_BYTES, CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES, CU_JIT_WALL_TIME};
    void *values[5] = {info, (void *)999, errors, (void *)999, (void *)-1};
    void describe(const char *label) {
        auto size = [](void *value, const char *log) { return (size_t)value == 999 ? "untouched" : (size_t)value == strlen(log) ? "length" : (size_t)value == strlen(log) + 1 ? "length+1" : "other"; };
        auto text = [](const char *log) { return !*log ? "empty" : log[1] ? "text" : "untouched"; };
        printf("  %s: info %s %s, errors %s %s, time %d\n", label, text(info), size(values[1], info), text(errors), size(values[3], errors), *(float *)&values[4] >= 0);
    }
};

int main() {
    start();
    CUmodule module, other;
    CUfunction function, again, all[3] = {};
    CUdeviceptr pointer;
    size_t size, offset;
    unsigned count;
    int value;
    const char *name;
    SHOW(cuModuleLoadData(&module, nullptr));
    SHOW(cuModuleLoadData(nullptr, PTX));
    SHOW(cuModuleLoadData(&module, ""));
    SHOW(cuModuleLoadData(&module, BAD));
    SHOW(cuModuleLoadData(&module, CALLER));
    SHOW(cuModuleLoadFatBinary(&module, PTX));
    SHOW(cuModuleLoad(&module, "no such file"));
    SHOW(cuModuleLoad(&module, nullptr));
    Logs good, bad;
    SHOW(cuModuleLoadDataEx(&module, BAD, 5, bad.keys, bad.values));
    bad.describe("bad");
    SHOW(cuModuleLoadDataEx(&module, PTX, 1, nullptr, nullptr));
    auto unknown = (CUjit_option)99;
    SHOW(cuModuleLoadDataEx(&module, PTX, 1, &unknown, good.values));
    SHOW(cuModuleLoadDataEx(&module, PTX, 5, good.keys, good.values));
    good.describe("good");
    SHOW(cuModuleGetFunction(&function, nullptr, "store"));
    SHOW(cuModuleGetFunction(&function, module, nullptr));
    SHOW(cuModuleGetFunction(&function, module, ""));
    SHOW(cuModuleGetFunction(&function, module, "counter"));
    SHOW(cuModuleGetFunction(&function, module, "store"));
    SHOW(cuModuleGetFunctionCount(&count, module));
    VALUE(count);
    SHOW(cuModuleEnumerateFunctions(all, 3, module));
    VALUE((all[0] == function) + (all[1] == function) + 10 * !all[2]);
    SHOW(cuModuleEnumerateFunctions(all, 1, module));
    SHOW(cuModuleGetGlobal(nullptr, nullptr, module, "counter"));
    SHOW(cuModuleGetGlobal(&pointer, &size, module, "store"));
    SHOW(cuModuleGetGlobal(&pointer, &size, module, ""));
    SHOW(cuModuleGetGlobal(nullptr, &size, module, "table"));
    VALUE(size);
    SHOW(cuModuleGetGlobal(&pointer, nullptr, module, "counter"));
    VALUE(fetch(pointer));
    SHOW(cuMemFree(pointer));
    SHOW(cuFuncGetModule(&other, function));
    VALUE(other == module);
    SHOW(cuFuncGetName(&name, function));
    puts(name);
    SHOW(cuFuncGetParamInfo(function, 1, &offset, &size));
    VALUE(100 * offset + size);
    SHOW(cuFuncGetParamInfo(function, 2, &offset, &size));
    SHOW(cuFuncIsLoaded((CUfunctionLoadingState *)&value, function));
    VALUE(value);
    SHOW(cuFuncLoad(function));
    ROW("attributes", for (int n = 0; n < 17; ++n) { value = -7; cuFuncGetAttribute(&value, (CUfunction_attribute)n, function); CODE(value); });
    ROW("settable", for (int n = 0; n < 11; ++n) CODE(cuFuncSetAttribute(function, (CUfunction_attribute)n, 1)));
    SHOW(cuFuncGetAttribute(&value, CU_FUNC_ATTRIBUTE_NUM_REGS, nullptr));
    SHOW(cuFuncSetCacheConfig(function, (CUfunc_cache)4));
    SHOW(cuModuleUnload(nullptr));
    SHOW(cuModuleUnload(module));

    CUlibrary library, owner;
    CUkernel kernel, kernels[2];
    SHOW(cuLibraryLoadData(&library, nullptr, nullptr, nullptr, 0, nullptr, nullptr, 0));
    SHOW(cuLibraryLoadFromFile(&library, "no such file", nullptr, nullptr, 0, nullptr, nullptr, 0));
    SHOW(cuLibraryLoadData(&library, PTX, nullptr, nullptr, 0, nullptr, nullptr, 0));
    SHOW(cuLibraryGetKernel(&kernel, nullptr, "store"));
    SHOW(cuLibraryGetKernel(&kernel, library, "store"));
    SHOW(cuLibraryGetKernelCount(&count, library));
    VALUE(count);
    SHOW(cuLibraryEnumerateKernels(kernels, 2, library));
    VALUE(kernels[0] == kernel || kernels[1] == kernel);
    SHOW(cuKernelGetLibrary(&owner, kernel));
    VALUE(owner == library);
    SHOW(cuKernelGetName(&name, kernel));
    puts(name);
    SHOW(cuKernelGetFunction(&function, nullptr));
    SHOW(cuKernelGetFunction(&function, kernel));
    SHOW(cuLibraryGetModule(&module, library));
    cuModuleGetFunction(&again, module, "store");
    VALUE(again == function);
    SHOW(cuModuleUnload(module));
    SHOW(cuLibraryGetGlobal(&pointer, &size, library, "missing"));
    SHOW(cuLibraryGetManaged(&pointer, &size, library, "counter"));
    SHOW(cuLibraryGetGlobal(&pointer, &size, library, "counter"));
    SHOW(cuKernelGetAttribute(&value, CU_FUNC_ATTRIBUTE_NUM_REGS, kernel, 77));
    SHOW(cuFuncGetAttribute(&value, CU_FUNC_ATTRIBUTE_NUM_REGS, (CUfunction)kernel));
    SHOW(cuFuncSetAttribute((CUfunction)kernel, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, 100));
    SHOW(cuFuncGetName(&name, (CUfunction)kernel));
    SHOW(cuFuncGetParamInfo((CUfunction)kernel, 0, &offset, &size));
    SHOW(cuOccupancyMaxActiveBlocksPerMultiprocessor(&value, (CUfunction)kernel, 64, 0));
    SHOW(cuKernelSetCacheConfig(kernel, CU_FUNC_CACHE_PREFER_L1, 0));
    SHOW(cuLibraryUnload(nullptr));
    SHOW(cuLibraryUnload(library));

    CUlinkState linker;
    void *image;
    Logs logs;
    SHOW(cuLinkCreate(5, logs.keys, logs.values, &linker));
    SHOW(add(nullptr, CALLER));
    SHOW(add(linker, CALLER, (CUjitInputType)9));
    SHOW(cuLinkAddData(linker, CU_JIT_INPUT_PTX, (void *)CALLER, 0, "", 0, nullptr, nullptr));
    SHOW(cuLinkAddFile(linker, CU_JIT_INPUT_PTX, "no such file", 0, nullptr, nullptr));
    SHOW(add(linker, CALLER));
    SHOW(cuLinkComplete(linker, &image, &size));
    logs.describe("missing symbol");
    SHOW(cuLinkDestroy(linker));
    cuLinkCreate(0, nullptr, nullptr, &linker);
    SHOW(add(linker, BAD));
    SHOW(cuLinkDestroy(linker));
    cuLinkCreate(0, nullptr, nullptr, &linker);
    SHOW(add(linker, CALLER));
    SHOW(cuLinkAddData(linker, CU_JIT_INPUT_PTX, (void *)CALLEE, strlen(CALLEE), "no zero", 0, nullptr, nullptr));
    SHOW(cuLinkComplete(linker, &image, nullptr));
    VALUE(!memcmp(image, "\177ELF", 4));
    SHOW(cuModuleLoadData(&module, image));
    SHOW(cuLinkDestroy(linker));
    SHOW(cuLinkDestroy(nullptr));
    cuModuleGetFunction(&function, module, "call");
    cuMemAlloc(&pointer, 4);
    void *arguments[] = {&pointer};
    SHOW(cuLaunchKernel(function, 1, 1, 1, 1, 1, 1, 0, 0, arguments, nullptr));
    VALUE(fetch(pointer));
    return 0;
}
