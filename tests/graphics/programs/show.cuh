// The .txt beside each program is what it printed on an H100 with CUDA 13.0 and NVIDIA's OpenGL.
#pragma once
#define GL_GLEXT_PROTOTYPES
#define EGL_NO_X11
#include <EGL/egl.h>
#include <EGL/eglext.h>
#include <GL/gl.h>
#include <GL/glext.h>
#include <cudaGL.h>
#include <cuda_gl_interop.h>

#include "../../cudart/programs/show.cuh"

inline void show(const char *call, CUresult status) {
    const char *name = "?";
    cuGetErrorName(status, &name), printf("%s: %s\n", call, name);
}

inline EGLDisplay display() {
    EGLDeviceEXT device;
    EGLint count;
    ((PFNEGLQUERYDEVICESEXTPROC)eglGetProcAddress("eglQueryDevicesEXT"))(1, &device, &count);
    return eglGetPlatformDisplay(EGL_PLATFORM_DEVICE_EXT, device, nullptr);
}

inline EGLContext use(EGLContext context) {
    return eglMakeCurrent(display(), EGL_NO_SURFACE, EGL_NO_SURFACE, context), context;
}

inline EGLContext new_context(EGLContext sharing = EGL_NO_CONTEXT) {
    eglInitialize(display(), nullptr, nullptr), eglBindAPI(EGL_OPENGL_API);
    return use(eglCreateContext(display(), EGL_NO_CONFIG_KHR, sharing, nullptr));
}

inline GLuint new_buffer(size_t size, const void *data = nullptr) {
    GLuint buffer;
    glGenBuffers(1, &buffer), glBindBuffer(GL_ARRAY_BUFFER, buffer);
    return glBufferData(GL_ARRAY_BUFFER, size, data, GL_DYNAMIC_DRAW), buffer;
}

inline int first_of(GLuint buffer) {
    int value = -1;
    return glGetNamedBufferSubData(buffer, 0, 4, &value), value;
}

// On the GPU each part had a process of its own.
#define RUN_PARTS(...) for (auto part : {__VA_ARGS__}) puts("--"), part(), cudaDeviceReset(), use(EGL_NO_CONTEXT)
