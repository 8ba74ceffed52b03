// nvcc: -lcuda
// Texture and surface references, and the calls that launched kernels before CUDA 4.
#include "show.cuh"

constexpr char CODE_WITH_REFERENCES[] = PTX_HEAD R"(
.visible .global .texref picture;
.visible .global .surfref canvas;
.visible .entry sample(.param .u64 to, .param .f32 x) {
    .reg .b64 p; .reg .f32 at, zero, r, g, b, a; .reg .b32 n;
    ld.param.u64 p, [to]; ld.param.f32 at, [x]; mov.f32 zero, 0.5;
    tex.2d.v4.f32.f32 {r, g, b, a}, [picture, {at, zero}]; cvt.rni.s32.f32 n, r; st.global.u32 [p], n; ret;
}
.visible .entry paint(.param .u32 bits) {
    .reg .b32 v, zero; ld.param.u32 v, [bits]; mov.u32 zero, 0; sust.b.2d.b32.trap [canvas, {zero, zero}], {v}; ret;
}
.visible .entry count(.param .u64 to, .param .u32 amount) {
    .reg .b64 p; .reg .b32 v; ld.param.u64 p, [to]; ld.param.u32 v, [amount]; red.global.add.u32 [p], v; ret;
}
)";
constexpr char CODE_WITH_GRID_BARRIER[] = PTX_HEAD R"(
.extern .func (.param .b64 handle) cudaCGGetIntrinsicHandle(.param .b32 scope);
.visible .entry meet(.param .u64 to) {
    .reg .b64 p, h; .param .b32 scope; .param .b64 handle;
    st.param.b32 [scope], 1; call.uni (handle), cudaCGGetIntrinsicHandle, (scope); ld.param.b64 h, [handle];
    ld.param.u64 p, [to]; st.global.u64 [p], h; ret;
}
)";

int main() {
    CUcontext context = start();
    CUmodule module, other;
    CUfunction sample, paint, count;
    CUtexref picture, spare;
    CUsurfref canvas;
    CUarray array, plain, found;
    CUdeviceptr out, linear, address;
    CUaddress_mode mode;
    CUfilter_mode filter;
    CUarray_format format;
    float texels[] = {10, 20, 30, 40}, color[4] = {1, 2, 3, 4}, least = -1, most = -1;
    unsigned flags;
    size_t offset;
    int number;
    cuModuleLoadData(&module, CODE_WITH_REFERENCES), cuMemAlloc(&out, 8), cuMemAlloc(&linear, 4096);
    cuModuleGetFunction(&sample, module, "sample"), cuModuleGetFunction(&paint, module, "paint");
    cuModuleGetFunction(&count, module, "count"), cuMemcpyHtoD(linear, texels, sizeof texels);
    auto at = [&](float x) {
        void *arguments[] = {&out, &x};
        cuLaunchKernel(sample, 1, 1, 1, 1, 1, 1, 0, 0, arguments, nullptr);
        return fetch(out);
    };
    SHOW(cuModuleGetTexRef(&picture, module, "canvas"));
    SHOW(cuModuleGetSurfRef(&canvas, module, "absent"));
    SHOW(cuModuleGetTexRef(&picture, module, "picture"));
    SHOW(cuModuleGetSurfRef(&canvas, module, "canvas"));
    SHOW(cuTexRefSetFlags(nullptr, 0));
    cuTexRefGetAddressMode(&mode, picture, 0), cuTexRefGetFilterMode(&filter, picture), cuTexRefGetFlags(&flags, picture);
    VALUE(mode), VALUE(filter), VALUE(flags);
    SHOW(cuTexRefGetArray(&found, picture));
    SHOW(cuTexRefGetAddress(&address, picture));
    SHOW(cuSurfRefGetArray(&found, canvas));
    CUDA_ARRAY3D_DESCRIPTOR shape = {4, 1, 0, CU_AD_FORMAT_FLOAT, 1, 0};
    cuArray3DCreate(&plain, &shape), shape.Flags = CUDA_ARRAY3D_SURFACE_LDST, cuArray3DCreate(&array, &shape);
    cuMemcpyHtoA(array, 0, texels, sizeof texels);
    SHOW(cuTexRefSetArray(picture, array, CU_TRSA_OVERRIDE_FORMAT));
    cuTexRefGetArray(&found, picture), cuTexRefGetFormat(&format, &number, picture);
    VALUE(found == array), VALUE(format), VALUE(number), VALUE(at(1.75f)), VALUE(at(9));
    ROW("filters", for (int n : {2, 1}) CODE(cuTexRefSetFilterMode(picture, (CUfilter_mode)n)));
    VALUE(at(2));
    ROW("axes", for (int n : {-1, 3, 0}) CODE(cuTexRefSetAddressMode(picture, n, CU_TR_ADDRESS_MODE_BORDER)));
    SHOW(cuTexRefSetBorderColor(picture, color));
    color[0] = color[3] = 0, cuTexRefGetBorderColor(color, picture);
    VALUE(color[0]), VALUE(color[3]), VALUE(at(9));
    SHOW(cuTexRefSetFlags(picture, CU_TRSF_NORMALIZED_COORDINATES));
    VALUE(at(0.75f));
    cuTexRefSetFlags(picture, 0);
    SHOW(cuTexRefSetMaxAnisotropy(picture, 4));
    SHOW(cuTexRefSetMipmapFilterMode(picture, CU_TR_FILTER_MODE_LINEAR));
    SHOW(cuTexRefSetMipmapLevelBias(picture, 2));
    SHOW(cuTexRefSetMipmapLevelClamp(picture, 1, 3));
    cuTexRefGetMaxAnisotropy(&number, picture), cuTexRefGetMipmapFilterMode(&filter, picture);
    cuTexRefGetMipmapLevelBias(color, picture), cuTexRefGetMipmapLevelClamp(&least, &most, picture);
    VALUE(number), VALUE(filter), VALUE(color[0]), VALUE(least), VALUE(most);
    SHOW(cuSurfRefSetArray(canvas, plain, 0));
    SHOW(cuSurfRefSetArray(canvas, array, 0));
    float fifty = 50;
    void *arguments[] = {&fifty};
    cuLaunchKernel(paint, 1, 1, 1, 1, 1, 1, 0, 0, arguments, nullptr), cuSurfRefGetArray(&found, canvas);
    VALUE(found == array), VALUE(at(0.5f));
    CUDA_ARRAY_DESCRIPTOR rows = {4, 1, CU_AD_FORMAT_FLOAT, 1};
    SHOW(cuTexRefSetAddress2D(picture, &rows, linear + 4, 512));
    SHOW(cuTexRefSetAddress2D(picture, &rows, linear, 512));
    cuTexRefGetAddress(&address, picture);
    VALUE(address == linear), VALUE(at(0.5f));
    SHOW(cuTexRefSetFormat(picture, CU_AD_FORMAT_FLOAT, 3));
    SHOW(cuTexRefSetAddress(&offset, picture, linear + 16, 64));
    VALUE(offset);
    SHOW(cuTexRefSetAddress(nullptr, picture, linear, 64));
    SHOW(cuTexRefCreate(&spare));
    SHOW(cuTexRefDestroy(spare));

    cuMemsetD32(out, 0, 1);
    SHOW(cuParamSetv(count, 0, &out, 8));
    SHOW(cuParamSeti(count, 8, 3));
    SHOW(cuParamSetSize(count, 12));
    SHOW(cuLaunch(count));
    VALUE(fetch(out));
    SHOW(cuFuncSetBlockShape(count, 2000, 1, 1));
    SHOW(cuFuncSetBlockShape(count, 2, 5, 1));
    SHOW(cuFuncSetSharedSize(count, 64));
    SHOW(cuParamSetTexRef(count, CU_PARAM_TR_DEFAULT, picture));
    SHOW(cuLaunch(count));
    SHOW(cuLaunchGrid(count, 0, 1));
    SHOW(cuLaunchGrid(count, 5, 2));
    SHOW(cuParamSetf(count, 8, 1.4e-45f));
    SHOW(cuLaunchGridAsync(count, 1, 1, 0));
    VALUE(fetch(out));
    SHOW(cuParamSeti(count, 1 << 20, 3));
    SHOW(cuParamSetSize(count, 1 << 20));

    CUevent event;
    CUstream busy, idle;
    cuEventCreate(&event, 0), cuStreamCreate(&busy, CU_STREAM_NON_BLOCKING), cuStreamCreate(&idle, CU_STREAM_NON_BLOCKING);
    cuMemsetD32Async(out, 77, 1, busy);
    SHOW(cuCtxRecordEvent(context, event));
    SHOW(cuCtxWaitEvent(context, event));
    cuMemcpyDtoHAsync(&number, out, 4, idle), cuStreamSynchronize(idle);
    VALUE(number);
    SHOW(cuCtxRecordEvent(nullptr, event));
    SHOW(cuCtxWaitEvent(context, nullptr));
    cuStreamBeginCapture(busy, CU_STREAM_CAPTURE_MODE_RELAXED);
    SHOW(cuCtxRecordEvent(context, event));
    SHOW(cuCtxWaitEvent(context, event));
    CUgraph graph;
    SHOW(cuStreamEndCapture(busy, &graph));

    CUlinkState linker;
    void *cubin;
    SHOW(cuModuleLoadData(&other, CODE_WITH_GRID_BARRIER));
    cuLinkCreate(0, nullptr, nullptr, &linker);
    SHOW(cuLinkAddData(linker, CU_JIT_INPUT_PTX, (void *)CODE_WITH_GRID_BARRIER, sizeof CODE_WITH_GRID_BARRIER, "", 0, nullptr, nullptr));
    SHOW(cuLinkComplete(linker, &cubin, &offset));
    return 0;
}
