// nvcc: -lcuda -lEGL -lOpenGL
__global__ void paint(cudaSurfaceObject_t surface) { surf2Dwrite(0x04030201, surface, 4, 1); }

cudaGraphicsResource_t resource;
cudaArray_t array, earlier;
cudaMipmappedArray_t levels;
unsigned texels[1024], seen[1024];

cudaError_t map() { return cudaGraphicsMapResources(1, &resource); }
cudaError_t unmap() { return cudaGraphicsUnmapResources(1, &resource); }
cudaError_t part(int index = 0, int level = 0) {
    return cudaGraphicsSubResourceGetMappedArray(&array, resource, index, level);
}

GLuint new_texture(GLenum target) {
    GLuint name;
    return glGenTextures(1, &name), glBindTexture(target, name), name;
}

GLuint new_image(GLenum internal = GL_RGBA8, GLenum format = GL_RGBA, GLenum type = GL_UNSIGNED_BYTE) {
    GLuint name = new_texture(GL_TEXTURE_2D);
    return glTexImage2D(GL_TEXTURE_2D, 0, internal, 4, 2, 0, format, type, texels), name;
}

void describe() {
    cudaChannelFormatDesc format = {};
    cudaExtent extent = {};
    unsigned flags = 0, first = 0;
    cudaArrayGetInfo(&format, &extent, &flags, array);
    cudaMemcpy3DParms copy = {array};
    copy.dstPtr = {seen, 64, 1, 1}, copy.extent = {1, 1, 1}, copy.kind = D2H, seen[0] = 0;
    if (!cudaMemcpy3D(&copy)) first = seen[0];
    printf("  bits %d %d %d %d, kind %d, extent %zu %zu %zu, flags %u, first %08x\n", format.x, format.y, format.z,
           format.w, format.f, extent.width, extent.height, extent.depth, flags, first);
}

void survey(const char *what, GLuint name, GLenum target, std::initializer_list<int2> parts = {{0, 0}}, int flags = 0) {
    cudaError_t status = cudaGraphicsGLRegisterImage(&resource, name, target, flags);
    show(what, status);
    if (status) return;
    if ((status = map())) return show("  map", status);
    for (int2 each : parts) (status = part(each.x, each.y)) ? show("  array", status) : describe();
    unmap(), cudaGraphicsUnregisterResource(resource);
}

#define FORMAT(internal, ...) survey(#internal, new_image(internal, __VA_ARGS__), GL_TEXTURE_2D)
#define FAMILY(base, format, integers, F, I)                                                                  \
    FORMAT(base##8, format, GL_UNSIGNED_BYTE), FORMAT(base##16, format, GL_UNSIGNED_SHORT),                   \
        FORMAT(base##16##F, format, GL_HALF_FLOAT), FORMAT(base##32##F, format, GL_FLOAT),                    \
        FORMAT(base##8U##I, integers, GL_UNSIGNED_BYTE), FORMAT(base##16U##I, integers, GL_UNSIGNED_SHORT),   \
        FORMAT(base##32U##I, integers, GL_UNSIGNED_INT), FORMAT(base##8##I, integers, GL_BYTE),               \
        FORMAT(base##16##I, integers, GL_SHORT), FORMAT(base##32##I, integers, GL_INT)

void formats() {
    new_context();
    FAMILY(GL_R, GL_RED, GL_RED_INTEGER, F, I), FAMILY(GL_RG, GL_RG, GL_RG_INTEGER, F, I);
    FAMILY(GL_RGBA, GL_RGBA, GL_RGBA_INTEGER, F, I), FAMILY(GL_RGB, GL_RGB, GL_RGB_INTEGER, F, I);
    FAMILY(GL_LUMINANCE, GL_LUMINANCE, GL_LUMINANCE_INTEGER_EXT, F_ARB, I_EXT);
    FAMILY(GL_ALPHA, GL_ALPHA, GL_ALPHA_INTEGER, F_ARB, I_EXT);
    FAMILY(GL_INTENSITY, GL_RED, GL_RED_INTEGER, F_ARB, I_EXT);
    FORMAT(GL_LUMINANCE8_ALPHA8, GL_LUMINANCE_ALPHA), FORMAT(GL_LUMINANCE_ALPHA, GL_LUMINANCE_ALPHA);
    FORMAT(GL_LUMINANCE_ALPHA32F_ARB, GL_LUMINANCE_ALPHA, GL_FLOAT);
    FORMAT(GL_LUMINANCE_ALPHA16UI_EXT, GL_LUMINANCE_ALPHA_INTEGER_EXT, GL_UNSIGNED_SHORT);
    FORMAT(GL_RED, GL_RED), FORMAT(GL_RG, GL_RG), FORMAT(GL_RGB, GL_RGB), FORMAT(GL_RGBA, GL_RGBA), FORMAT(4, GL_RGBA);
    FORMAT(GL_RGBA, GL_BGRA), FORMAT(GL_RGBA, GL_RGBA, GL_FLOAT);
    FORMAT(GL_LUMINANCE, GL_LUMINANCE), FORMAT(GL_ALPHA, GL_ALPHA), FORMAT(GL_INTENSITY, GL_RED);
    FORMAT(GL_SRGB8_ALPHA8, GL_RGBA), FORMAT(GL_RGBA8_SNORM, GL_RGBA, GL_BYTE), FORMAT(GL_R16_SNORM, GL_RED, GL_SHORT);
    FORMAT(GL_RGB10_A2, GL_RGBA), FORMAT(GL_RGBA4, GL_RGBA), FORMAT(GL_R11F_G11F_B10F, GL_RGB);
    FORMAT(GL_DEPTH_COMPONENT24, GL_DEPTH_COMPONENT), FORMAT(GL_DEPTH_COMPONENT32F, GL_DEPTH_COMPONENT, GL_FLOAT);
}

GLuint new_volume(GLenum target, int count, int depth) {
    GLuint name = new_texture(target);
    glTexStorage3D(target, count, GL_RGBA8, 4, 4, depth);
    for (int level = 0; level < count; ++level)
        glTexSubImage3D(target, level, 0, 0, 0, 4 >> level, 4 >> level,
                        target == GL_TEXTURE_3D ? depth >> level : depth, GL_RGBA, GL_UNSIGNED_BYTE,
                        texels + 100 * level);
    return name;
}

void show_levels(GLuint name, GLenum target) {
    if (cudaGraphicsGLRegisterImage(&resource, name, target, 0) || map()) return;
    SHOW(cudaGraphicsResourceGetMappedMipmappedArray(&levels, resource));
    for (int level = 0; !cudaGetMipmappedArrayLevel(&array, levels, level) && level < 5; ++level) describe();
    cudaGetLastError(), unmap(), cudaGraphicsUnregisterResource(resource);
}

void targets() {
    new_context();
    GLuint name = new_image();
    survey("one level", name, GL_TEXTURE_2D, {{0, 0}, {0, 1}, {1, 0}}), show_levels(name, GL_TEXTURE_2D);
    for (int flags : {1, 2, 3, 4, 6, 8, 12, 16}) VALUE(flags), survey("flags", name, GL_TEXTURE_2D, {{0, 0}}, flags);
    survey("no such name", 777, GL_TEXTURE_2D), survey("name 0", 0, GL_TEXTURE_2D);
    survey("no target", name, GL_ARRAY_BUFFER), resource = nullptr, survey("another target", name, GL_TEXTURE_3D);
    if (!resource) puts("  no array");
    survey("not a renderbuffer", 777, GL_RENDERBUFFER);
    survey("no storage", new_texture(GL_TEXTURE_2D), GL_TEXTURE_2D);
    name = new_image();
    glTexImage2D(GL_TEXTURE_2D, 1, GL_RGBA8, 2, 1, 0, GL_RGBA, GL_UNSIGNED_BYTE, texels + 100);
    glTexImage2D(GL_TEXTURE_2D, 2, GL_RGBA8, 1, 1, 0, GL_RGBA, GL_UNSIGNED_BYTE, texels + 200);
    survey("levels", name, GL_TEXTURE_2D, {{0, 0}, {0, 1}, {0, 2}, {0, 3}}), show_levels(name, GL_TEXTURE_2D);
    name = new_texture(GL_TEXTURE_RECTANGLE);
    glTexImage2D(GL_TEXTURE_RECTANGLE, 0, GL_RGBA8, 3, 5, 0, GL_RGBA, GL_UNSIGNED_BYTE, texels);
    survey("rectangle", name, GL_TEXTURE_RECTANGLE);
    name = new_volume(GL_TEXTURE_3D, 2, 4);
    survey("3D", name, GL_TEXTURE_3D, {{0, 0}, {0, 1}, {1, 0}}), show_levels(name, GL_TEXTURE_3D);
    name = new_volume(GL_TEXTURE_2D_ARRAY, 2, 3);
    survey("layers", name, GL_TEXTURE_2D_ARRAY, {{0, 0}, {2, 1}, {3, 0}}), show_levels(name, GL_TEXTURE_2D_ARRAY);
    name = new_texture(GL_TEXTURE_CUBE_MAP);
    for (int face = 0; face < 6; ++face)
        glTexImage2D(GL_TEXTURE_CUBE_MAP_POSITIVE_X + face, 0, GL_RGBA8, 2, 2, 0, GL_RGBA, GL_UNSIGNED_BYTE,
                     texels + face);
    survey("cube", name, GL_TEXTURE_CUBE_MAP, {{0, 0}, {5, 0}, {6, 0}}), show_levels(name, GL_TEXTURE_CUBE_MAP);
    name = new_texture(GL_TEXTURE_1D);
    glTexImage1D(GL_TEXTURE_1D, 0, GL_RGBA8, 4, 0, GL_RGBA, GL_UNSIGNED_BYTE, texels);
    survey("1D", name, GL_TEXTURE_1D);
    name = new_texture(GL_TEXTURE_2D_MULTISAMPLE);
    glTexImage2DMultisample(GL_TEXTURE_2D_MULTISAMPLE, 4, GL_RGBA8, 4, 4, true);
    survey("multisample", name, GL_TEXTURE_2D_MULTISAMPLE, {});
    glGenRenderbuffers(1, &name), glBindRenderbuffer(GL_RENDERBUFFER, name);
    glRenderbufferStorageMultisample(GL_RENDERBUFFER, 4, GL_RGBA8, 4, 4);
    survey("multisample renderbuffer", name, GL_RENDERBUFFER, {});
}

cudaSurfaceObject_t surface_of_array() {
    cudaResourceDesc description = {cudaResourceTypeArray, {array}};
    cudaSurfaceObject_t surface = 0;
    return SHOW(cudaCreateSurfaceObject(&surface, &description)), surface;
}

void writing() {
    new_context();
    GLuint name = new_image();
    void *pointer;
    size_t size;
    cudaGraphicsGLRegisterImage(&resource, name, GL_TEXTURE_2D, cudaGraphicsRegisterFlagsSurfaceLoadStore);
    SHOW(part());
    SHOW(cudaGraphicsResourceGetMappedMipmappedArray(&levels, resource));
    map(), part(), earlier = array;
    SHOW(cudaGraphicsResourceGetMappedPointer(&pointer, &size, resource));
    cudaSurfaceObject_t surface = surface_of_array();
    paint<<<1, 1>>>(surface), SHOW(unmap());
    glGetTextureImage(name, 0, GL_RGBA, GL_UNSIGNED_BYTE, sizeof seen, seen), VALUE(seen[4]), VALUE(seen[5]);
    glTexSubImage2D(GL_TEXTURE_2D, 0, 0, 0, 4, 2, GL_RGBA, GL_UNSIGNED_BYTE, texels + 9);
    map(), part(), VALUE(array == earlier), describe(), paint<<<1, 1>>>(surface), unmap();
    glGetTextureImage(name, 0, GL_RGBA, GL_UNSIGNED_BYTE, sizeof seen, seen), VALUE(seen[4]), VALUE(seen[5]);
    glTexImage2D(GL_TEXTURE_2D, 0, GL_RGBA8, 8, 8, 0, GL_RGBA, GL_UNSIGNED_BYTE, texels);
    SHOW(map()), SHOW(part()), describe();
    SHOW(cudaFreeArray(array));
}

void renderbuffers() {
    new_context();
    GLuint name, frame;
    glGenRenderbuffers(1, &name), glBindRenderbuffer(GL_RENDERBUFFER, name);
    glRenderbufferStorage(GL_RENDERBUFFER, GL_RGBA8, 4, 2);
    glGenFramebuffers(1, &frame), glBindFramebuffer(GL_FRAMEBUFFER, frame);
    glFramebufferRenderbuffer(GL_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, GL_RENDERBUFFER, name);
    glClearColor(1, 0, 0, 1), glClear(GL_COLOR_BUFFER_BIT);
    SHOW(cudaGraphicsGLRegisterImage(&resource, name, GL_RENDERBUFFER, cudaGraphicsRegisterFlagsSurfaceLoadStore));
    map(), part(), describe(), paint<<<1, 1>>>(surface_of_array()), SHOW(unmap());
    glReadPixels(0, 0, 4, 2, GL_RGBA, GL_UNSIGNED_BYTE, seen), VALUE(seen[4]), VALUE(seen[5]), VALUE(glGetError());
}

void through_the_driver() {
    new_context(), cudaFree(0);
    CUgraphicsResource held;
    SHOW(cuGraphicsGLRegisterImage(&held, new_image(), GL_TEXTURE_2D, 0));
    SHOW(cuGraphicsMapResources(1, &held, 0));
    SHOW(cuGraphicsSubResourceGetMappedArray((CUarray *)&array, held, 0, 0)), describe(), surface_of_array();
    SHOW(cuGraphicsResourceGetMappedMipmappedArray((CUmipmappedArray *)&levels, held));
    SHOW(cuGraphicsUnmapResources(1, &held, 0));
    SHOW(cuGraphicsUnregisterResource(held));
}

int main() {
    for (int i = 0; i < 1024; ++i) texels[i] = 0x3c213b00 + i;
    RUN_PARTS(formats, targets, writing, renderbuffers, through_the_driver);
    return 0;
}
