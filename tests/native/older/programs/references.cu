texture<float> linear;
texture<float, 2> plane;
static texture<unsigned char, 1, cudaReadModeNormalizedFloat> bytes;
texture<unsigned char, 2> raw_bytes;
texture<int2, 1> pairs;
texture<float, 3> volume(1, cudaFilterModeLinear, cudaAddressModeWrap);
texture<float, cudaTextureType2DLayered> layers;
texture<float, 2> levels;
texture<float> unused;
texture<float, 1, cudaReadModeNormalizedFloat> normalized_floats;
texture<int, 2> integers;
surface<void, 2> canvas;
textureReference stranger;
__device__ int variable;

__device__ float through_parameter(texture<float> from, int index) { return tex1Dfetch(from, index); }
__global__ void from_linear(float *out, int index) { *out = through_parameter(linear, index); }
__global__ void from_line(float *out, float x) { *out = tex1D(linear, x); }
__global__ void from_plane(float *out, float x, float y) { *out = tex2D(plane, x, y); }
__global__ void from_bytes(float *out, int index) { *out = tex1Dfetch(bytes, index); }
__global__ void from_raw_bytes(float *out) { *out = tex2D(raw_bytes, 1, 0); }
__global__ void from_pairs(float *out) { *out = tex1Dfetch(pairs, 1).y >> 20; }
__global__ void from_volume(float *out) { *out = tex3D(volume, 1.25f, .5f, .75f); }
__global__ void from_layers(float *out) { *out = tex2DLayered(layers, 1, 1, 1); }
__global__ void from_levels(float *out, float level) { *out = tex2DLod(levels, .25f, .25f, level); }
__global__ void from_integers(float *out) { *out = tex2D(integers, 1, 0) >> 20; }
__global__ void paint(float value) { surf2Dwrite(value, canvas, 4, 1); }
__global__ void look(float *out) { surf2Dread(out, canvas, 4, 1); }

float *out, *memory, host[1024];
size_t offset;
const cudaChannelFormatDesc FLOAT = {32, 0, 0, 0, cudaChannelFormatKindFloat},
                            INT = {32, 0, 0, 0, cudaChannelFormatKindSigned},
                            BYTE = {8, 0, 0, 0, cudaChannelFormatKindUnsigned};

#define READ(...) (cudaMemset(out, 0xff, 4), (__VA_ARGS__), show_read(#__VA_ARGS__))
void show_read(const char *launch) {
    cudaError_t status = cudaGetLastError();
    float value = 0;
    cudaMemcpy(&value, out, 4, D2H);
    status ? printf("  %s: %s\n", launch, cudaGetErrorName(status)) : printf("  %s = %.3f\n", launch, value);
}

cudaArray_t array_of(cudaChannelFormatDesc format, cudaExtent extent, int flags = 0) {
    cudaMemcpy3DParms copy = {};
    cudaMalloc3DArray(&copy.dstArray, &format, extent, flags);
    copy.extent = {extent.width, extent.height ?: 1, extent.depth ?: 1}, copy.kind = H2D;
    copy.srcPtr = {host, extent.width * format.x / 8, extent.width, copy.extent.height};
    return cudaMemcpy3D(&copy), copy.dstArray;
}

void over_linear_memory() {
    SHOW(cudaGetTextureAlignmentOffset(&offset, linear));
    SHOW(cudaUnbindTexture(linear));
    SHOW(cudaBindTexture(0, linear, memory, 64));
    READ(from_linear<<<1, 1>>>(out, 3));
    READ(from_linear<<<1, 1>>>(out, 16));
    READ(from_linear<<<1, 1>>>(out, -1));
    SHOW(cudaBindTexture(0, linear, memory + 128));
    READ(from_linear<<<1, 1>>>(out, 895));
    READ(from_linear<<<1, 1>>>(out, 896));
    SHOW(cudaBindTexture(0, linear, memory + 3, 64));
    READ(from_linear<<<1, 1>>>(out, 3));
    SHOW(cudaBindTexture(&offset, linear, memory + 3, 64)), VALUE(offset);
    READ(from_linear<<<1, 1>>>(out, 18));
    READ(from_linear<<<1, 1>>>(out, 19));
    offset = 0, SHOW(cudaGetTextureAlignmentOffset(&offset, linear)), VALUE(offset);
    SHOW(cudaGetTextureAlignmentOffset(0, linear));
    SHOW(cudaBindTexture(0, linear, memory, 1 << 20));
    READ(from_linear<<<1, 1>>>(out, 1024));
    SHOW(cudaBindTexture(0, linear, memory, size_t(0)));
    SHOW(cudaBindTexture(0, linear, nullptr, 64));
    SHOW(cudaBindTexture(&offset, linear, host, 64));
    SHOW(cudaBindTexture(0, linear, memory, INT, 64));
    SHOW(cudaBindTexture(0, linear, memory, BYTE, 64));
    SHOW(cudaBindTexture(0, linear, memory, cudaCreateChannelDesc<float4>(), 64));
    SHOW(cudaBindTexture(0, linear, memory, cudaCreateChannelDescHalf(), 64));
    READ(from_linear<<<1, 1>>>(out, 3));
    SHOW(cudaBindTexture(0, &stranger, memory, &FLOAT, 64));
    SHOW(cudaBindTexture(0, nullptr, memory, &FLOAT, 64));
    SHOW(cudaUnbindTexture(&stranger));
    SHOW(cudaBindTexture(0, unused, memory, 64));
    SHOW(cudaBindTexture(0, normalized_floats, memory, 64));
    SHOW(cudaBindTexture(0, plane, memory, 64));
    SHOW(cudaBindTexture(0, bytes, memory, 64));
    READ(from_bytes<<<1, 1>>>(out, 6));
    SHOW(cudaBindTexture(0, pairs, memory, 64));
    READ(from_pairs<<<1, 1>>>(out));
    SHOW(cudaUnbindTexture(plane)), SHOW(cudaUnbindTexture(normalized_floats));
    // Each launch has the binding of its moment.
    cudaBindTexture(0, linear, memory, 64), from_linear<<<1, 1>>>(out + 1, 1);
    cudaBindTexture(0, linear, memory + 128, 64), from_linear<<<1, 1>>>(out + 2, 1);
    SHOW(cudaUnbindTexture(linear));
    READ(cudaMemcpy(out, out + 1, 4, cudaMemcpyDeviceToDevice));
    SHOW(cudaGetTextureAlignmentOffset(&offset, linear));
}

void over_pitched_memory() {
    SHOW(cudaBindTexture2D(0, plane, memory, FLOAT, 10, 4, 64));
    READ(from_plane<<<1, 1>>>(out, 2, 1));
    READ(from_plane<<<1, 1>>>(out, 20, 9));
    SHOW(cudaBindTexture2D(0, plane, memory, 10, 4, 40));
    SHOW(cudaBindTexture2D(0, plane, memory, 10, 1, 40));
    SHOW(cudaBindTexture2D(0, plane, memory, 0, 4, 64));
    SHOW(cudaBindTexture2D(0, plane, memory, 10, 0, 64));
    SHOW(cudaBindTexture2D(0, plane, memory, 20, 4, 64));
    SHOW(cudaBindTexture2D(0, plane, memory, INT, 10, 4, 64));
    SHOW(cudaBindTexture2D(0, plane, memory + 2, 10, 4, 64));
    SHOW(cudaBindTexture2D(&offset, plane, memory + 2, 10, 4, 64)), VALUE(offset);
    READ(from_plane<<<1, 1>>>(out, 20, 1));
    SHOW(cudaBindTexture2D(&offset, plane, host, 10, 4, 64));
    SHOW(cudaUnbindTexture(plane));
}

void over_arrays() {
    cudaArray_t square = array_of(FLOAT, {4, 4, 0}), whole = array_of(INT, {4, 4, 0});
    SHOW(cudaBindTextureToArray(plane, square));
    READ(from_plane<<<1, 1>>>(out, 2, 1));
    plane.filterMode = cudaFilterModeLinear;
    READ(from_plane<<<1, 1>>>(out, 2, 1));
    plane.normalized = 1, plane.addressMode[0] = cudaAddressModeWrap, plane.addressMode[1] = cudaAddressModeBorder;
    READ(from_plane<<<1, 1>>>(out, 1.5f, 1));
    SHOW(cudaGetTextureAlignmentOffset(&offset, plane)), VALUE(offset);
    SHOW(cudaBindTextureToArray(plane, square, INT));
    SHOW(cudaBindTextureToArray(plane, whole));
    SHOW(cudaBindTextureToArray(plane, whole, FLOAT));
    SHOW(cudaBindTextureToArray(&plane, nullptr, &FLOAT));
    SHOW(cudaBindTextureToArray(linear, array_of(FLOAT, {8, 0, 0})));
    READ(from_line<<<1, 1>>>(out, 5.5f));
    SHOW(cudaBindTextureToArray(raw_bytes, array_of(BYTE, {4, 4, 0})));
    READ(from_raw_bytes<<<1, 1>>>(out));
    SHOW(cudaBindTextureToArray(volume, array_of(FLOAT, {4, 4, 4})));
    READ(from_volume<<<1, 1>>>(out));
    SHOW(cudaBindTextureToArray(layers, array_of(FLOAT, {4, 4, 2}, cudaArrayLayered)));
    READ(from_layers<<<1, 1>>>(out));
    SHOW(cudaBindTextureToArray(integers, whole));
    READ(from_integers<<<1, 1>>>(out));
    integers.filterMode = cudaFilterModeLinear;
    READ(from_integers<<<1, 1>>>(out));
    SHOW(cudaBindTextureToArray(integers, whole));
    SHOW(cudaUnbindTexture(integers));

    cudaMipmappedArray_t pyramid;
    cudaMallocMipmappedArray(&pyramid, &FLOAT, {4, 4, 0}, 3);
    for (int level = 0; level < 3; ++level) {
        cudaGetMipmappedArrayLevel(&square, pyramid, level);
        cudaMemcpy2DToArray(square, 0, 0, host + 100 * level, 16, 16 >> level, 4 >> level, H2D);
    }
    levels.normalized = 1, levels.maxMipmapLevelClamp = 2, levels.mipmapFilterMode = cudaFilterModeLinear;
    SHOW(cudaBindTextureToMipmappedArray(levels, pyramid));
    READ(from_levels<<<1, 1>>>(out, 1.5f));
}

void surfaces_and_lookups() {
    cudaArray_t array = array_of(FLOAT, {4, 4, 0}, cudaArraySurfaceLoadStore);
    SHOW(cudaBindSurfaceToArray(canvas, array_of(FLOAT, {4, 4, 0})));
    SHOW(cudaBindSurfaceToArray(canvas, array, INT));
    SHOW(cudaBindSurfaceToArray(canvas, array));
    READ(look<<<1, 1>>>(out));
    READ(paint<<<1, 1>>>(-7), look<<<1, 1>>>(out));
    SHOW(cudaBindSurfaceToArray((surfaceReference *)&stranger, array, &FLOAT));
    const textureReference *texture_found = nullptr;
    const surfaceReference *surface_found = nullptr;
    SHOW(cudaGetTextureReference(&texture_found, &plane)), VALUE(texture_found == &plane);
    SHOW(cudaGetTextureReference(&texture_found, "plane"));
    SHOW(cudaGetTextureReference(&texture_found, &variable));
    SHOW(cudaGetSurfaceReference(&surface_found, &canvas)), VALUE(surface_found == &canvas);
    SHOW(cudaGetSurfaceReference(&surface_found, &plane));
    SHOW(cudaGetSymbolSize(&offset, (const void *)&plane));
    SHOW(cudaUnbindTexture(linear));
    READ(from_linear<<<1, 1>>>(out, 3));
    SHOW(cudaDeviceSynchronize());
}

int main() {
    setvbuf(stdout, nullptr, _IOLBF, 0);
    for (int i = 0; i < 1024; ++i) host[i] = i + .3f;
    cudaMalloc(&out, 16), cudaMalloc(&memory, sizeof host), cudaMemcpy(memory, host, sizeof host, H2D);
    for (auto part : {over_linear_memory, over_pitched_memory, over_arrays, surfaces_and_lookups}) puts("--"), part();
    return 0;
}
