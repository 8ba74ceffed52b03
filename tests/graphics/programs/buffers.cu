// nvcc: -lcuda -lEGL -lOpenGL
__global__ void add(int *value, int amount) { *value += amount; }

const int numbers[64] = {5, 6, 7};
cudaGraphicsResource_t resource, other;
int *pointer, *earlier, devices[4];
size_t size;
unsigned count;
GLuint buffer;

cudaError_t map(cudaStream_t stream = 0) { return cudaGraphicsMapResources(1, &resource, stream); }
cudaError_t unmap(cudaStream_t stream = 0) { return cudaGraphicsUnmapResources(1, &resource, stream); }
cudaError_t locate() { return cudaGraphicsResourceGetMappedPointer((void **)&pointer, &size, resource); }
void begin(unsigned flags = 0) {
    new_context(), buffer = new_buffer(100, numbers), cudaGraphicsGLRegisterBuffer(&resource, buffer, flags);
}

void without_a_context() {
    SHOW(cudaGraphicsGLRegisterBuffer(&resource, 1, 0));
    SHOW(cudaGraphicsGLRegisterImage(&resource, 1, GL_TEXTURE_2D, 0));
    SHOW(cudaGLGetDevices(&count, devices, 4, cudaGLDeviceListAll));
    SHOW(cudaGLSetGLDevice(0));
    SHOW(cudaGLSetGLDevice(99));
    SHOW(cudaGLRegisterBufferObject(1));
    SHOW(cuGLInit());
    CUcontext made = nullptr;
    SHOW(cuGLCtxCreate(&made, 0, 0));
    if (made) cuCtxDestroy(made);
    SHOW(cuGraphicsGLRegisterBuffer((CUgraphicsResource *)&resource, 1, 0));
}

void registering() {
    new_context(), buffer = new_buffer(100, numbers), cudaFree(0);
    SHOW(cudaGLGetDevices(&count, devices, 4, cudaGLDeviceListAll)), VALUE(count), VALUE(devices[0]);
    SHOW(cudaGLGetDevices(&count, devices, 4, cudaGLDeviceListNextFrame)), VALUE(count);
    SHOW(cudaGLGetDevices(&count, nullptr, 0, cudaGLDeviceListAll)), VALUE(count);
    SHOW(cudaGLGetDevices(&count, devices, 4, cudaGLDeviceList(0)));
    SHOW(cudaGLSetGLDevice(0));
    SHOW(cudaGraphicsGLRegisterBuffer(&resource, 0, 0));
    SHOW(cudaGraphicsGLRegisterBuffer(&resource, 777, 0));
    SHOW(cudaGraphicsGLRegisterBuffer(&resource, new_buffer(0), 0));
    for (unsigned flags : {1, 2, 3, 4, 8, 16}) {
        resource = nullptr, VALUE(flags), SHOW(cudaGraphicsGLRegisterBuffer(&resource, buffer, flags));
        if (resource) cudaGraphicsUnregisterResource(resource);
    }
    SHOW(cudaGraphicsGLRegisterBuffer(&resource, buffer, 0));
    SHOW(cudaGraphicsGLRegisterBuffer(&other, buffer, 0));
    SHOW(cudaGraphicsUnregisterResource(nullptr));
    VALUE(glGetError());
}

void mapping() {
    begin();
    cudaArray_t array;
    cudaMipmappedArray_t levels;
    cudaPointerAttributes attributes;
    SHOW(locate());
    SHOW(unmap());
    SHOW(cudaGraphicsMapResources(0, &resource));
    SHOW(cudaGraphicsMapResources(1, nullptr));
    SHOW(cudaGraphicsResourceSetMapFlags(resource, 3));
    SHOW(map());
    SHOW(map());
    SHOW(locate()), VALUE(size), VALUE((size_t)pointer % 256), VALUE(fetch(pointer + 1));
    SHOW(cudaGraphicsResourceGetMappedPointer((void **)&pointer, nullptr, resource));
    SHOW(cudaGraphicsResourceGetMappedPointer(nullptr, &size, resource));
    SHOW(cudaPointerGetAttributes(&attributes, pointer)), VALUE(attributes.type);
    SHOW(cudaGraphicsSubResourceGetMappedArray(&array, resource, 0, 0));
    SHOW(cudaGraphicsResourceGetMappedMipmappedArray(&levels, resource));
    SHOW(cudaGraphicsResourceSetMapFlags(resource, 1));
    add<<<1, 1>>>(pointer, 10), earlier = pointer;
    SHOW(unmap()), VALUE(first_of(buffer));
    SHOW(unmap());
    glNamedBufferSubData(buffer, 0, 4, numbers + 2);
    map(), locate(), VALUE(pointer == earlier), VALUE(fetch(pointer)), unmap();
    for (unsigned flags : {1, 2}) {
        SHOW(cudaGraphicsResourceSetMapFlags(resource, flags));
        map(), locate(), VALUE(fetch(pointer)), add<<<1, 1>>>(pointer, 10), unmap(), VALUE(first_of(buffer));
    }
    cudaGraphicsResourceSetMapFlags(resource, 0), glNamedBufferData(buffer, 200, numbers, GL_DYNAMIC_DRAW);
    SHOW(map()), SHOW(locate()), VALUE(size), VALUE(fetch(pointer));
    add<<<1, 1>>>(pointer, 10);
    SHOW(cudaGraphicsUnregisterResource(resource)), cudaDeviceSynchronize(), VALUE(first_of(buffer));
}

void several() {
    begin(), cudaGraphicsGLRegisterBuffer(&other, new_buffer(8, numbers), 0);
    cudaGraphicsResource_t both[] = {other, resource};
    cudaStream_t stream;
    cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), map();
    SHOW(cudaGraphicsMapResources(2, both));
    SHOW(cudaGraphicsResourceGetMappedPointer((void **)&pointer, &size, other));
    SHOW(cudaGraphicsUnmapResources(2, both));
    SHOW(unmap());
    SHOW(cudaGraphicsMapResources(2, both, stream)), locate(), add<<<1, 1, 0, stream>>>(pointer, 1);
    SHOW(cudaGraphicsUnmapResources(2, both, stream)), VALUE(first_of(buffer));
    cudaGraph_t graph;
    cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
    SHOW(map(stream));
    SHOW(cudaStreamEndCapture(stream, &graph));
}

void other_contexts() {
    begin();
    EGLContext first = eglGetCurrentContext();
    use(EGL_NO_CONTEXT), SHOW(map());
    use(first), SHOW(map());
    use(EGL_NO_CONTEXT), SHOW(locate()), SHOW(unmap());
    use(first), SHOW(unmap());
    new_context(first), SHOW(map()), SHOW(unmap());
    new_context(), SHOW(map()), SHOW(unmap());
    use(EGL_NO_CONTEXT), SHOW(cudaGraphicsUnregisterResource(resource));
}

void deleted_buffer() {
    begin(), glDeleteBuffers(1, &buffer);
    SHOW(map());
    SHOW(unmap());
    SHOW(cudaGraphicsUnregisterResource(resource));
}

void by_name() {
    new_context(), buffer = new_buffer(100, numbers);
    SHOW(cudaGLMapBufferObject((void **)&pointer, buffer));
    SHOW(cudaGLUnmapBufferObject(buffer));
    SHOW(cudaGLSetBufferObjectMapFlags(buffer, 0));
    SHOW(cudaGLUnregisterBufferObject(buffer));
    SHOW(cudaGLRegisterBufferObject(777));
    SHOW(cudaGLRegisterBufferObject(buffer));
    SHOW(cudaGLUnmapBufferObject(buffer));
    SHOW(cudaGLSetBufferObjectMapFlags(buffer, 3));
    SHOW(cudaGLSetBufferObjectMapFlags(buffer, cudaGLMapFlagsNone));
    SHOW(cudaGLMapBufferObject((void **)&pointer, buffer)), add<<<1, 1>>>(pointer, 1);
    SHOW(cudaGLMapBufferObject((void **)&earlier, buffer));
    SHOW(cudaGLUnmapBufferObject(buffer)), VALUE(first_of(buffer));
    SHOW(cudaGLMapBufferObjectAsync((void **)&pointer, buffer, 0)), add<<<1, 1>>>(pointer, 1);
    SHOW(cudaGLUnmapBufferObjectAsync(buffer, 0)), VALUE(first_of(buffer));
    SHOW(cudaGLRegisterBufferObject(buffer));
    SHOW(cudaGLUnregisterBufferObject(buffer));
    SHOW(cudaGLUnregisterBufferObject(buffer));
}

void through_the_driver() {
    new_context(), buffer = new_buffer(100, numbers), cudaFree(0);
    CUgraphicsResource held;
    CUdeviceptr address;
    CUarray array;
    SHOW(cuGLInit());
    SHOW(cuGLGetDevices(&count, devices, 4, CU_GL_DEVICE_LIST_ALL)), VALUE(count);
    SHOW(cuGraphicsGLRegisterBuffer(&held, 777, 0));
    SHOW(cuGraphicsGLRegisterBuffer(&held, buffer, 0));
    SHOW(cuGraphicsResourceGetMappedPointer(&address, &size, held));
    SHOW(cuGraphicsResourceSetMapFlags(held, CU_GRAPHICS_MAP_RESOURCE_FLAGS_NONE));
    SHOW(cuGraphicsMapResources(1, &held, 0));
    SHOW(cuGraphicsMapResources(1, &held, 0));
    SHOW(cuGraphicsResourceGetMappedPointer(&address, &size, held)), VALUE(size), add<<<1, 1>>>((int *)address, 1);
    SHOW(cuGraphicsSubResourceGetMappedArray(&array, held, 0, 0));
    SHOW(cuGraphicsUnmapResources(1, &held, 0)), VALUE(first_of(buffer));
    SHOW(cuGraphicsUnregisterResource(held));
    SHOW(cuGLRegisterBufferObject(buffer));
    SHOW(cuGLSetBufferObjectMapFlags(buffer, CU_GL_MAP_RESOURCE_FLAGS_NONE));
    SHOW(cuGLMapBufferObject(&address, &size, buffer)), VALUE(size), add<<<1, 1>>>((int *)address, 1);
    SHOW(cuGLUnmapBufferObject(buffer)), VALUE(first_of(buffer));
    SHOW(cuGLMapBufferObjectAsync(&address, &size, buffer, 0));
    SHOW(cuGLUnmapBufferObjectAsync(buffer, 0));
    SHOW(cuGLUnregisterBufferObject(buffer));
    CUcontext made = nullptr;
    SHOW(cuGLCtxCreate(&made, 0, 0));
    if (made) cuCtxDestroy(made);
}

void freeing() {
    begin(), map(), locate();
    SHOW(cudaFree(pointer));
}

int main() {
    RUN_PARTS(without_a_context, registering, mapping, several, other_contexts, deleted_buffer, by_name,
              through_the_driver, freeing);
    return 0;
}
