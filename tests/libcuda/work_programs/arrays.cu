// nvcc: -lcuda
#include "show.cuh"

int main() {
    start();
    CUarray array, row, made;
    CUmipmappedArray mipmap;
    CUDA_ARRAY_DESCRIPTOR plain = {4, 4, CU_AD_FORMAT_UNSIGNED_INT8, 1}, bad;
    CUDA_ARRAY3D_DESCRIPTOR box = {8, 4, 2, CU_AD_FORMAT_FLOAT, 2, 0};
    unsigned char bytes[64], back[64] = {};
    for (int i = 0; i < 64; i++) bytes[i] = 10 * i;
    ROW("channels", for (int n : {0, 3, 4}) bad = plain, bad.NumChannels = n, CODE(cuArrayCreate(&made, &bad)));
    ROW("format", for (int n : {0, 4}) bad = plain, bad.Format = (CUarray_format)n, CODE(cuArrayCreate(&made, &bad)));
    ROW("width", for (int n : {0, 1 << 30}) bad = plain, bad.Width = n, CODE(cuArrayCreate(&made, &bad)));
    SHOW(cuArrayCreate(&array, &plain));
    SHOW(cuArray3DCreate(&made, &box));
    SHOW(cuArrayGetDescriptor(&bad, made));
    SHOW(cuMipmappedArrayCreate(&mipmap, &box, 3));
    SHOW(cuMipmappedArrayGetLevel(&made, mipmap, 3));
    SHOW(cuMipmappedArrayGetLevel(&made, mipmap, 1));
    SHOW(cuArray3DGetDescriptor(&box, made));
    VALUE(box.Width), VALUE(box.Depth), VALUE(box.Format), VALUE(box.NumChannels);
    SHOW(cuMipmappedArrayDestroy(mipmap));
    SHOW(cuMipmappedArrayDestroy(nullptr));
    SHOW(cuArrayDestroy(nullptr));
    SHOW(cuArrayGetPlane(&made, array, 0));
    bad = {8, 0, CU_AD_FORMAT_FLOAT, 1}, cuArrayCreate(&row, &bad);
    SHOW(cuMemcpyHtoA(row, 0, bytes, 32));
    SHOW(cuMemcpyHtoA(row, 4, bytes, 32));
    SHOW(cuMemcpyHtoA(row, 0, bytes, 0));
    SHOW(cuMemcpyAtoH(back, row, 1, 4));
    SHOW(cuMemcpyAtoH(back, row, 4, 3));
    SHOW(cuMemcpyAtoD(words, row, 4, 4));
    SHOW(cuMemcpyDtoA(row, 8, words, 4));
    SHOW(cuMemcpyAtoA(row, 12, row, 8, 4));
    SHOW(cuMemcpyAtoHAsync(back, row, 12, 4, 0));
    VALUE(fetch(words)), VALUE(back[0]);
    SHOW(cuMemcpyHtoA(array, 0, bytes, 16));
    CUDA_MEMCPY2D copy = {};
    copy.srcMemoryType = CU_MEMORYTYPE_HOST, copy.srcHost = bytes, copy.dstMemoryType = CU_MEMORYTYPE_ARRAY;
    copy.dstArray = array, copy.WidthInBytes = copy.Height = copy.srcPitch = 4;
    SHOW(cuMemcpy2D(&copy));
    CUDA_RESOURCE_DESC resource = {CU_RESOURCE_TYPE_ARRAY}, found;
    CUDA_TEXTURE_DESC sampler = {};
    CUDA_RESOURCE_VIEW_DESC view;
    CUtexObject texture;
    CUsurfObject surface;
    resource.res.array.hArray = array;
    for (int filter : {0, 1, 2})
        for (int flags : {0, 1, 2, 4, 0x10, 0x20, 0x40, 0x80}) {
            sampler.filterMode = (CUfilter_mode)filter, sampler.flags = flags;
            CUresult status = cuTexObjectCreate(&texture, &resource, &sampler, nullptr);
            printf("filter %d, flags %#x: %d", filter, flags, status);
            if (!status) cuTexObjectGetTextureDesc(&sampler, texture), CODE(sampler.flags);
            if (!status && flags < 2 && !(filter && flags)) launch(sample, words, texture), CODE(fetch(words));
            puts("");
        }
    sampler = {};
    SHOW(cuTexObjectCreate(&texture, &resource, nullptr, nullptr));
    SHOW(cuTexObjectCreate(&texture, &resource, &sampler, nullptr));
    SHOW(cuTexObjectGetResourceViewDesc(&view, texture));
    SHOW(cuTexObjectGetResourceDesc(&found, texture));
    VALUE(found.res.array.hArray == array);
    SHOW(cuTexObjectDestroy(texture));
    SHOW(cuTexObjectDestroy(0));
    SHOW(cuSurfObjectCreate(&surface, &resource));
    SHOW(cuSurfObjectGetResourceDesc(&found, surface));
    SHOW(cuSurfObjectDestroy(surface));
    SHOW((resource.flags = 1, cuTexObjectCreate(&texture, &resource, &sampler, nullptr)));
    resource = {CU_RESOURCE_TYPE_LINEAR}, resource.res.linear = {words, CU_AD_FORMAT_FLOAT, 1, 64};
    SHOW(cuSurfObjectCreate(&surface, &resource));
    ROW("floats", for (int flags : {0, 1}) { sampler.flags = flags; CODE(cuTexObjectCreate(&texture, &resource, &sampler, nullptr)); cuTexObjectGetTextureDesc(&sampler, texture); CODE(sampler.flags); });
    SHOW(cuArrayDestroy(array));
    return 0;
}
