// Texture and surface objects: which descriptions are accepted, and what comes back.
#include "show.cuh"

cudaChannelFormatDesc real = {32, 0, 0, 0, cudaChannelFormatKindFloat};
cudaResourceDesc resource;
cudaTextureDesc sampling;
cudaResourceViewDesc view;
cudaTextureObject_t texture;

cudaError_t create(cudaResourceViewDesc *with = nullptr) { return cudaCreateTextureObject(&texture, &resource, &sampling, with); }

// Without the border colour, for which NVIDIA's library returns junk.
void show_sampling() {
    cudaTextureDesc s = {};
    cudaGetTextureObjectTextureDesc(&s, texture);
    printf("  address %d %d %d, filter %d %d, read %d, sRGB %d, normalized %d, anisotropy %u, levels %g %g %g, %d %d\n",
           s.addressMode[0], s.addressMode[1], s.addressMode[2], s.filterMode, s.mipmapFilterMode, s.readMode, s.sRGB,
           s.normalizedCoords, s.maxAnisotropy, s.mipmapLevelBias, s.minMipmapLevelClamp,
           s.maxMipmapLevelClamp, s.disableTrilinearOptimization, s.seamlessCubemap);
}

void use(int type, cudaChannelFormatDesc texel) {
    static void *device;
    if (!device) cudaMalloc(&device, 4096);
    resource = {(cudaResourceType)type}, sampling = {};
    if (type == cudaResourceTypeArray) cudaMallocArray(&resource.res.array.array, &texel, 8, 8);
    if (type == cudaResourceTypeMipmappedArray) cudaMallocMipmappedArray(&resource.res.mipmap.mipmap, &texel, {8, 8}, 3);
    if (type == cudaResourceTypeLinear) resource.res.linear = {device, texel, 1024};
    if (type == cudaResourceTypePitch2D) resource.res.pitch2D = {device, texel, 8, 8, 128};
}

int main() {
    cudaSurfaceObject_t surface;
    cudaResourceDesc found;
    for (int type = 0; type < 4; ++type) {
        printf("resource type %d\n", type);
        for (auto texel : {cudaCreateChannelDesc<char>(), cudaCreateChannelDesc<ushort2>(), cudaCreateChannelDesc<int>(), cudaCreateChannelDescHalf(), real}) {
            use(type, texel);
            printf("  %d bits of kind %d, ", texel.x, texel.f);
            ROW("by read mode, filter and mipmap filter", for (int i = 0; i < 8; ++i) {
                sampling.readMode = cudaTextureReadMode(i >> 2), sampling.filterMode = cudaTextureFilterMode(i >> 1 & 1);
                sampling.mipmapFilterMode = cudaTextureFilterMode(i & 1);
                CODE(create());
            });
        }
        SHOW(sampling = {}, create());
        show_sampling();
        SHOW(sampling = {{cudaAddressModeBorder, cudaAddressModeMirror, cudaAddressModeClamp}, cudaFilterModeLinear, cudaReadModeElementType, 1, {1, 2, 3, 4}, 7, 99, cudaFilterModeLinear, 0.3f, 2, 1, 5, 0}, create());
        show_sampling();
        SHOW(sampling = {}, sampling.seamlessCubemap = 1, create());
        SHOW(sampling = {}, sampling.addressMode[2] = (cudaTextureAddressMode)4, create());
        SHOW(sampling = {}, sampling.filterMode = (cudaTextureFilterMode)2, create());
        SHOW(sampling = {}, sampling.mipmapFilterMode = (cudaTextureFilterMode)2, create());
        SHOW(sampling = {}, sampling.readMode = (cudaTextureReadMode)2, create());
        SHOW(sampling = {}, resource.flags = 1, create());
        SHOW(resource.flags = 0, view = {cudaResViewFormatFloat1, 8, 8}, create(&view));
        SHOW(cudaCreateSurfaceObject(&surface, &resource));
        use(type, cudaCreateChannelDesc<uchar4>());
        SHOW(sampling.readMode = cudaReadModeNormalizedFloat, create());
        show_sampling();
        VALUE(cudaGetTextureObjectResourceDesc(&found, texture), found.resType);
    }
    use(cudaResourceTypeLinear, real);
    SHOW(resource.resType = (cudaResourceType)4, create());
    use(cudaResourceTypeLinear, real);
    SHOW(resource.res.linear.sizeInBytes = 1023, create());
    VALUE(cudaGetTextureObjectResourceDesc(&found, texture), found.res.linear.sizeInBytes);
    SHOW(resource.res.linear.sizeInBytes = 1 << 30, create());
    SHOW(resource.res.linear.sizeInBytes = (1 << 30) + 4, create());
    SHOW(resource.res.linear.sizeInBytes = 1ul << 32, create());
    SHOW(resource.res.linear.sizeInBytes = (1ul << 32) + 4, create());
    SHOW(resource.res.linear = {aligned_alloc(512, 512), real, 512}, create());
    use(cudaResourceTypePitch2D, real);
    auto &rows = resource.res.pitch2D;
    ROW("widths", for (size_t n : {0, 131072, 131073}) CODE(rows.width = n, create()));
    rows.width = 8;
    ROW("heights", for (size_t n : {0, 65000, 65001, 65536, 65537}) CODE(rows.height = n, create()));
    rows.height = 8;
    ROW("pitches", for (size_t n : {0, 32, 48, 2097120, 2097152}) CODE(rows.pitchInBytes = n, create()));
    use(cudaResourceTypeMipmappedArray, real);
    auto viewed = [](cudaResourceViewDesc description) { return create(&(view = description)); };
    ROW("formats of a view", for (int i = 0; i < 25; ++i) CODE(viewed({(cudaResourceViewFormat)i, 8, 8})));
    SHOW(viewed({(cudaResourceViewFormat)99, 8, 8}));
    SHOW(viewed({cudaResViewFormatFloat1, 4, 8}));
    SHOW(viewed({cudaResViewFormatFloat1, 8, 8, 1}));
    SHOW(viewed({cudaResViewFormatFloat1, 0, 0, 0}));
    SHOW(viewed({cudaResViewFormatFloat1, 8, 8, 0, 2, 1}));
    SHOW(viewed({cudaResViewFormatFloat1, 8, 8, 0, 0, 3}));
    SHOW(viewed({cudaResViewFormatFloat1, 8, 8, 0, 0, 0, 0, 1}));
    SHOW(viewed({cudaResViewFormatFloat1, 8, 8, 0, 1, 2}));
    SHOW(view = {}, cudaGetTextureObjectResourceViewDesc(&view, texture));
    VALUE(view.lastMipmapLevel);
    SHOW(cudaGetTextureObjectResourceViewDesc(nullptr, texture));
    SHOW(resource.res.mipmap.mipmap = nullptr, create());
    use(cudaResourceTypeArray, real);
    SHOW(cudaCreateTextureObject(nullptr, &resource, &sampling, nullptr));
    SHOW(cudaCreateTextureObject(&texture, nullptr, &sampling, nullptr));
    SHOW(cudaCreateTextureObject(&texture, &resource, nullptr, nullptr));
    SHOW(create(), cudaGetTextureObjectResourceViewDesc(&view, texture));
    VALUE(view.format + view.width + view.height);
    SHOW(cudaGetTextureObjectResourceDesc(nullptr, texture));
    SHOW(cudaGetTextureObjectTextureDesc(nullptr, texture));
    SHOW(cudaGetTextureObjectResourceDesc(&found, 0));
    SHOW(cudaGetTextureObjectTextureDesc(&sampling, 0));
    SHOW(cudaDestroyTextureObject(texture));
    SHOW(cudaDestroyTextureObject(texture));
    SHOW(cudaGetTextureObjectResourceDesc(&found, texture));
    SHOW(cudaCreateSurfaceObject(nullptr, &resource));
    SHOW(cudaCreateSurfaceObject(&surface, nullptr));
    SHOW(cudaCreateSurfaceObject(&surface, &resource), cudaGetSurfaceObjectResourceDesc(&found, surface));
    VALUE(found.res.array.array == resource.res.array.array);
    SHOW(cudaGetSurfaceObjectResourceDesc(nullptr, surface));
    SHOW(cudaGetSurfaceObjectResourceDesc(&found, 0));
    SHOW(cudaDestroySurfaceObject(surface));
    SHOW(cudaDestroySurfaceObject(surface));
    SHOW(resource.res.array.array = nullptr, cudaCreateSurfaceObject(&surface, &resource));
    for (cudaExtent extent : {cudaExtent{8}, {8, 8}, {8, 8, 8}}) {
        cudaMalloc3DArray(&resource.res.array.array, &real, extent);
        ROW("address modes by axis", for (int axis = 0; axis < 3; ++axis) for (int mode : {-1, 4, 9})
            CODE(sampling = {}, sampling.addressMode[axis] = (cudaTextureAddressMode)mode, create()));
    }
    cudaMalloc3DArray(&resource.res.array.array, &real, {8, 8, 6}, cudaArrayCubemap);
    ROW("seamless cubemaps", for (int mode = 0; mode < 4; ++mode) for (int filter : {0, 1}) {
        auto each = (cudaTextureAddressMode)mode;
        CODE(sampling = {{each, each, each}, (cudaTextureFilterMode)filter}, sampling.seamlessCubemap = 1, create());
    });
    cudaMalloc3DArray(&resource.res.array.array, &real, {8, 8, 4}, cudaArrayLayered), sampling = {};
    ROW("layers of a view", for (unsigned first : {0, 3, 4}) for (unsigned last : {0, 3, 4})
        CODE(viewed({cudaResViewFormatFloat1, 8, 8, 4, 0, 0, first, last})));
    SHOW(viewed({cudaResViewFormatFloat1, 8, 8, 4, 0, 1}));
    use(cudaResourceTypeMipmappedArray, real);
    ROW("levels of a view", for (unsigned first : {0, 2, 3}) for (unsigned last : {2, 3, 4, 20})
        CODE(viewed({cudaResViewFormatFloat1, 8, 8, 0, first, last})));
    use(cudaResourceTypeLinear, real);
    SHOW(viewed({cudaResViewFormatFloat4, 1, 1}));
}
