"""Our libnvrtc and libnvJitLink, called as a C program calls them."""

import ctypes
import os

from fakecuda._native.installation import library_path

CUBIN, PTX, LTO_IR, FATBIN, OBJECT, ARCHIVE, ANY = 1, 2, 3, 4, 5, 6, 10


def ours(soname):
    return ctypes.CDLL(os.path.join(os.path.dirname(library_path()), soname))


def strings(words):
    return (ctypes.c_char_p * len(words))(*(word.encode() for word in words))


class Handle:
    def get(self, output):
        size = ctypes.c_size_t()
        assert self.library[f"{self.prefix}Get{output}Size"](self.handle, ctypes.byref(size)) == 0
        buffer = ctypes.create_string_buffer(size.value)
        assert self.library[f"{self.prefix}Get{output}"](self.handle, buffer) == 0
        return buffer.raw


class Program(Handle):
    prefix = "nvrtc"

    def __init__(self, source, name=None, headers=None, library=None):
        self.library, self.handle, headers = library or ours("libnvrtc.so.13"), ctypes.c_void_p(), headers or {}
        texts = source.encode(), name and name.encode(), len(headers), strings(headers.values()), strings(headers)
        assert self.library.nvrtcCreateProgram(ctypes.byref(self.handle), *texts) == 0

    def compile(self, *options):
        return self.library.nvrtcCompileProgram(self.handle, len(options), strings(options))


def compiled(source, output, *options, **more):
    program = Program(source, **more)
    assert program.compile("-arch=sm_90", *options) == 0, program.get("ProgramLog")
    result = program.get(output)
    assert program.library.nvrtcDestroyProgram(ctypes.byref(program.handle)) == 0
    return result


class Link(Handle):
    prefix = "nvJitLink"

    def __init__(self, *options):
        self.library, self.handle = ours("libnvJitLink.so.13"), ctypes.c_void_p()
        self.status = self.library.nvJitLinkCreate(ctypes.byref(self.handle), len(options), strings(options))

    def add(self, kind, data):
        return self.library.nvJitLinkAddData(self.handle, kind, data, ctypes.c_size_t(len(data)), b"input")

    def complete(self):
        return self.library.nvJitLinkComplete(self.handle)


def linked(options, *inputs):
    link = Link("-arch=sm_90", *options)
    assert not any([link.status, *(link.add(*each) for each in inputs), link.complete()]), link.get("ErrorLog")
    return link.get("LinkedCubin")


def result_of(code, kernel="run"):
    """What the kernel leaves in an int that holds 20."""
    import numpy as np

    import fakecuda.autoinit  # noqa: F401
    from fakecuda import driver

    value = np.int32([20])
    driver.module_from_buffer(code).get_function(kernel)(driver.InOut(value), block=(1, 1, 1))
    return value[0]


def exports(path):
    import subprocess

    lines = subprocess.check_output(["nm", "-D", "--defined-only", path], text=True).splitlines()
    return {line.split()[-1] for line in lines if " T " in line}
