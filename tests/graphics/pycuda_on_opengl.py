"""Uses pycuda.gl in a context of EGL's or of GLX's, which its argument chooses. Fails by an assertion."""

import contextlib
import ctypes
import sys
import warnings
from ctypes import byref, c_int, c_ssize_t, c_void_p
from pathlib import Path

import numpy as np
import pycuda.driver as cuda
import pycuda.gl
import pytest
from pycuda.compiler import SourceModule

import fakecuda

ARRAY_BUFFER, COPY_READ, UNPACK_BUFFER, TEXTURE_2D = 0x8892, 0x8F36, 0x88EC, 0x0DE1
RED, R8, UNSIGNED_BYTE, PACK_ALIGNMENT, UNPACK_ROW_LENGTH = 0x1903, 0x8229, 0x1401, 0x0D05, 0x0CF2
RED_SCALE, READ_WRITE = 0x0D14, 0x88BA


def pointer(function, *arguments):
    function.restype = c_void_p
    return c_void_p(function(*arguments))


def start_egl():
    egl, device = ctypes.CDLL("libEGL.so.1"), c_void_p()
    query = ctypes.CFUNCTYPE(c_int)(pointer(egl.eglGetProcAddress, b"eglQueryDevicesEXT").value)
    query(1, byref(device), byref(c_int()))
    display = pointer(egl.eglGetPlatformDisplay, 0x313F, device, None)
    assert egl.eglInitialize(display, None, None) and egl.eglBindAPI(0x30A2)
    core_profile = (c_int * 7)(0x3098, 3, 0x30FB, 3, 0x30FD, 1, 0x3038)
    assert egl.eglMakeCurrent(display, None, None, pointer(egl.eglCreateContext, display, None, None, core_profile))
    return ctypes.CDLL("libOpenGL.so.0")


def start_glx():
    x11, glx = ctypes.CDLL("libX11.so.6"), ctypes.CDLL("libGL.so.1")
    display = pointer(x11.XOpenDisplay, None)
    visual = pointer(glx.glXChooseVisual, display, 0, (c_int * 3)(4, 5, 0))
    context = pointer(glx.glXCreateContext, display, visual, None, 1)
    assert glx.glXMakeCurrent(display, pointer(x11.XDefaultRootWindow, display), context)
    return glx


def integer(function, *arguments):
    function(*arguments, byref(value := c_int()))
    return value.value


def new_buffer(values):
    gl.glBindBuffer(ARRAY_BUFFER, name := integer(gl.glGenBuffers, 1))
    gl.glBufferStorage(ARRAY_BUFFER, c_ssize_t(values.nbytes), values.tobytes(), 0)  # which cannot be mapped or updated
    return name


def contents(count):
    values = np.empty(count, np.int32)
    gl.glGetBufferSubData(ARRAY_BUFFER, c_ssize_t(0), c_ssize_t(values.nbytes), c_void_p(values.ctypes.data))
    return values


def twice(address, count, stream=None):
    module.get_function("twice")(np.uintp(address), block=(256, 1, 1), grid=(count // 256, 1), stream=stream)


def without_a_context():
    cuda.init()
    with pytest.raises(cuda.LogicError, match="cuGLCtxCreate failed: invalid OpenGL or DirectX context"):
        pycuda.gl.make_context(cuda.Device(0))
    loaded = Path("/proc/self/maps").read_text()
    assert cuda.have_gl_ext() and "/libGL" not in loaded and "/libEGL" not in loaded


def buffers():
    values, stream = np.arange(1 << 20, dtype=np.int32), cuda.Stream(1)
    registered = pycuda.gl.RegisteredBuffer(name := new_buffer(values), pycuda.gl.graphics_map_flags.NONE)
    gl.glBindBuffer(COPY_READ, name)
    mapping = registered.map(stream)
    address, size = mapping.device_ptr_and_size()
    twice(address, values.size, stream)
    mapping.unmap()
    assert (registered.gl_handle(), size) == (name, values.nbytes) and (contents(values.size) == 2 * values).all()
    with pytest.raises(cuda.LogicError, match="resource not mapped"):
        mapping.device_ptr_and_size()
    mapping = registered.map()
    twice(address, values.size)
    del mapping
    assert (contents(values.size) == 4 * values).all() and integer(gl.glGetIntegerv, COPY_READ) == name
    registered.unregister()
    with pytest.raises(cuda.LogicError, match="invalid resource handle"):
        registered.map()

    with pytest.warns(DeprecationWarning):
        mapping = pycuda.gl.BufferObject(name).map()
    twice(mapping.device_ptr(), mapping.size() // 4)
    mapping.unmap()
    assert (contents(values.size) == 8 * values).all()


def images_whatever_the_programs_pixel_modes():
    gl.glBindTexture(TEXTURE_2D, name := integer(gl.glGenTextures, 1))
    gl.glTexStorage2D(TEXTURE_2D, 1, R8, 3, 2)
    gl.glBindBuffer(UNPACK_BUFFER, unrelated := new_buffer(np.zeros(64)))
    gl.glPixelStorei(UNPACK_ROW_LENGTH, 9)
    mapping = pycuda.gl.RegisteredImage(name, TEXTURE_2D, pycuda.gl.graphics_map_flags.WRITE_DISCARD).map()
    copy = cuda.Memcpy2D()
    copy.set_src_host(source := np.arange(1, 7, dtype=np.uint8))
    copy.set_dst_array(mapping.array(0, 0))
    copy.width_in_bytes, copy.src_pitch, copy.height = 3, 3, 2
    copy(aligned=False)
    if is_compatibility := sys.argv[1] == "glx":
        gl.glPixelTransferi(RED_SCALE, 2)
    mapping.unmap()
    if is_compatibility:
        assert integer(gl.glGetIntegerv, RED_SCALE) == 2
        gl.glPixelTransferi(RED_SCALE, 1)
    assert [integer(gl.glGetIntegerv, key) for key in (0x88EF, UNPACK_ROW_LENGTH, PACK_ALIGNMENT)] == [unrelated, 9, 4]
    gl.glGetTexImage(TEXTURE_2D, 0, RED, UNSIGNED_BYTE, rows := ctypes.create_string_buffer(8))
    assert rows.raw[:3] + rows.raw[4:7] == source.tobytes()

    with fakecuda.check() as findings:
        registered = pycuda.gl.RegisteredImage(name, TEXTURE_2D)
        for _ in range(2):
            mapping = registered.map()
            copy.set_dst_array(mapping.array(0, 0))
            copy(aligned=False)
            mapping.unmap()
        copy(aligned=False)
    (finding,) = findings
    assert finding.count == 1 and "6-byte OpenGL image that has been unmapped" in finding.message


def a_buffer_that_opengl_has_mapped():
    gl.glBindBuffer(ARRAY_BUFFER, name := integer(gl.glGenBuffers, 1))
    gl.glBufferData(ARRAY_BUFFER, c_ssize_t(4), b"\7\0\0\0", 0x88E8)
    registered = pycuda.gl.RegisteredBuffer(name)
    gl.glMapBuffer(ARRAY_BUFFER, READ_WRITE)
    with pytest.raises(cuda.Error, match="glUnmapBuffer"):
        registered.map()
    gl.glUnmapBuffer(ARRAY_BUFFER)
    mapping = registered.map()
    assert cuda.from_device(mapping.device_ptr_and_size()[0], 1, np.int32) == 7


def mistakes():
    with fakecuda.check() as findings:
        registered = pycuda.gl.RegisteredBuffer(new_buffer(np.ones(256, np.int32)))
        for stream in (cuda.Stream(), cuda.Stream(1)):
            mapping = registered.map()
            twice(address := mapping.device_ptr_and_size()[0], 256, stream)
            stream.synchronize()
            mapping.unmap()
    assert not findings and (contents(256) == 4).all()
    with fakecuda.check() as findings:
        mapping = registered.map()
        twice(address, 256, cuda.Stream(1))
        mapping.unmap()
    assert {finding.kind for finding in findings} == {"stream-race"}, findings
    for misuse in (lambda: cuda.memset_d8(address, 0, 4), lambda: twice(address, 256)):
        with fakecuda.check() as findings, contextlib.suppress(cuda.LogicError):
            registered.map().unmap()
            misuse()
        (finding,) = findings
        assert finding.kind == "use-after-free" and "1024-byte OpenGL buffer that has been unmapped" in finding.message


warnings.simplefilter("error", DeprecationWarning)
without_a_context()
gl = {"egl": start_egl, "glx": start_glx}[sys.argv[1]]()
import pycuda.gl.autoinit  # noqa: E402

module = SourceModule("__global__ void twice(int *values) { values[blockIdx.x * 256 + threadIdx.x] *= 2; }")
buffers()
images_whatever_the_programs_pixel_modes()
a_buffer_that_opengl_has_mapped()
mistakes()
assert not gl.glGetError()
