// One kernel fills a vertex buffer with a flower's outline, and another paints a texture. OpenGL draws the one with the
// other, and the pixels are checked. It needs no window:
//
//     fakecuda nvcc flower.cu -lEGL -lOpenGL -o flower && ./flower flower.ppm
#define GL_GLEXT_PROTOTYPES
#include <EGL/egl.h>
#include <EGL/eglext.h>
#include <GL/gl.h>
#include <cuda_gl_interop.h>

#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <vector>

constexpr int SIDE = 256, RIM = 512;
constexpr float TURN = 6.2831853f;
constexpr unsigned WHITE = 0xffffffff;

#define CHECK(call) \
    if (cudaError_t status = call) fprintf(stderr, "%s: %s\n", #call, cudaGetErrorString(status)), exit(1)

__host__ __device__ float radius(float angle) { return 0.7f + 0.25f * cosf(7 * angle); }

__host__ __device__ unsigned colour(int x, int y) {
    int dx = x - SIDE / 2, dy = y - SIDE / 2, ring = (dx * dx + dy * dy) / 1024 % 2;
    return 0xff000000 | (x / 2 + 100 * ring) << 16 | y * 3 / 4 << 8 | (230 - 150 * ring);
}

// A vertex is a position and its place in the texture. The first is the centre of a fan.
__global__ void outline(float4 *vertices) {
    int index = blockIdx.x * blockDim.x + threadIdx.x;
    if (index >= RIM + 2) return;
    float angle = TURN * index / RIM, length = index ? radius(angle) : 0;
    float x = length * cosf(angle), y = length * sinf(angle);
    vertices[index] = {x, y, (x + 1) / 2, (y + 1) / 2};
}

__global__ void paint(cudaSurfaceObject_t canvas) {
    surf2Dwrite(colour(threadIdx.x, blockIdx.x), canvas, 4 * threadIdx.x, blockIdx.x);
}

void start_opengl() {
    EGLDeviceEXT device;
    EGLint count;
    ((PFNEGLQUERYDEVICESEXTPROC)eglGetProcAddress("eglQueryDevicesEXT"))(1, &device, &count);
    EGLDisplay display = eglGetPlatformDisplay(EGL_PLATFORM_DEVICE_EXT, device, nullptr);
    eglInitialize(display, nullptr, nullptr);
    eglBindAPI(EGL_OPENGL_API);
    EGLContext context = eglCreateContext(display, EGL_NO_CONFIG_KHR, EGL_NO_CONTEXT, nullptr);
    eglMakeCurrent(display, EGL_NO_SURFACE, EGL_NO_SURFACE, context);

    GLuint frame, pixels;
    glGenRenderbuffers(1, &pixels);
    glBindRenderbuffer(GL_RENDERBUFFER, pixels);
    glRenderbufferStorage(GL_RENDERBUFFER, GL_RGBA8, SIDE, SIDE);
    glGenFramebuffers(1, &frame);
    glBindFramebuffer(GL_FRAMEBUFFER, frame);
    glFramebufferRenderbuffer(GL_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, GL_RENDERBUFFER, pixels);
    glViewport(0, 0, SIDE, SIDE);
}

void fill_with_cuda(GLuint buffer, GLuint image) {
    cudaGraphicsResource_t shared[2];
    CHECK(cudaGraphicsGLRegisterBuffer(&shared[0], buffer, cudaGraphicsRegisterFlagsWriteDiscard));
    CHECK(cudaGraphicsGLRegisterImage(&shared[1], image, GL_TEXTURE_2D, cudaGraphicsRegisterFlagsSurfaceLoadStore));
    CHECK(cudaGraphicsMapResources(2, shared));

    float4 *vertices;
    CHECK(cudaGraphicsResourceGetMappedPointer((void **)&vertices, nullptr, shared[0]));
    outline<<<RIM / 128 + 1, 128>>>(vertices);

    cudaResourceDesc description = {cudaResourceTypeArray};
    cudaSurfaceObject_t canvas;
    CHECK(cudaGraphicsSubResourceGetMappedArray(&description.res.array.array, shared[1], 0, 0));
    CHECK(cudaCreateSurfaceObject(&canvas, &description));
    paint<<<SIDE, SIDE>>>(canvas);

    CHECK(cudaGraphicsUnmapResources(2, shared));
    CHECK(cudaDestroySurfaceObject(canvas));
    for (auto resource : shared) CHECK(cudaGraphicsUnregisterResource(resource));
}

std::vector<unsigned> draw() {
    glClearColor(1, 1, 1, 1);
    glClear(GL_COLOR_BUFFER_BIT);
    glEnable(GL_TEXTURE_2D);
    glEnableClientState(GL_VERTEX_ARRAY);
    glEnableClientState(GL_TEXTURE_COORD_ARRAY);
    glVertexPointer(2, GL_FLOAT, sizeof(float4), nullptr);
    glTexCoordPointer(2, GL_FLOAT, sizeof(float4), (void *)sizeof(float2));
    glDrawArrays(GL_TRIANGLE_FAN, 0, RIM + 2);
    std::vector<unsigned> pixels(SIDE * SIDE);
    glReadPixels(0, 0, SIDE, SIDE, GL_RGBA, GL_UNSIGNED_BYTE, pixels.data());
    return pixels;
}

int count_wrong(const std::vector<unsigned> &pixels) {
    int wrong = 0;
    for (int y = 0; y < SIDE; ++y)
        for (int x = 0; x < SIDE; ++x) {
            float u = (2 * x + 1.f) / SIDE - 1, v = (2 * y + 1.f) / SIDE - 1;
            float outside = hypotf(u, v) - radius(atan2f(v, u));
            if (fabsf(outside) > 1.f / SIDE) wrong += pixels[y * SIDE + x] != (outside > 0 ? WHITE : colour(x, y));
        }
    return wrong;
}

int main(int count, char **arguments) {
    start_opengl();
    GLuint buffer, image;
    glGenBuffers(1, &buffer);
    glBindBuffer(GL_ARRAY_BUFFER, buffer);
    glBufferData(GL_ARRAY_BUFFER, (RIM + 2) * sizeof(float4), nullptr, GL_DYNAMIC_DRAW);
    glGenTextures(1, &image);
    glBindTexture(GL_TEXTURE_2D, image);
    glTexImage2D(GL_TEXTURE_2D, 0, GL_RGBA8, SIDE, SIDE, 0, GL_RGBA, GL_UNSIGNED_BYTE, nullptr);
    for (GLenum filter : {GL_TEXTURE_MIN_FILTER, GL_TEXTURE_MAG_FILTER})
        glTexParameteri(GL_TEXTURE_2D, filter, GL_NEAREST);

    fill_with_cuda(buffer, image);
    std::vector<unsigned> pixels = draw();

    if (FILE *file = count > 1 ? fopen(arguments[1], "wb") : nullptr) {
        fprintf(file, "P6 %d %d 255\n", SIDE, SIDE);
        for (unsigned pixel : pixels) fwrite(&pixel, 1, 3, file);
        fclose(file);
    }
    int wrong = count_wrong(pixels);
    printf("%d of %d pixels are wrong\n", wrong, SIDE * SIDE);
    return wrong != 0;
}
