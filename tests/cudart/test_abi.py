import ctypes
import inspect
import subprocess
from pathlib import Path

import numpy as np
import pytest
from support.runtime_api import DEFAULT_KIND, Status, kernel, ok

from fakecuda import _compile, cudart
from fakecuda._abi.functions import Function
from fakecuda._native.installation import header_folder
from fakecuda.cudart._library import library

HEADER = library.types.header


def test_layouts_and_values_are_the_c_compilers(tmp_path):
    claims = [f"{name} == {value}" for members in HEADER.enums.values() for name, value in members.items()]
    claims += [f"(long)({name}) == {value}" for name, value in HEADER.constants.items() if "Stream" not in name]
    for name in (name for name in HEADER.records if "." not in name):
        struct = getattr(cudart, name)
        claims.append(f"sizeof({name}) == {ctypes.sizeof(struct)}")
        fields = [field for field, _ in struct._fields_ if field[1:] in struct.field_names]
        claims += [f"offsetof({name}, {field[1:]}) == {getattr(struct, field).offset}" for field in fields]
    assert len(claims) > 1000
    source = "#include <cuda_runtime.h>\n#include <cuda_gl_interop.h>\n#include <fakecuda_references.h>\n"
    source += "".join(f"static_assert({claim});\n" for claim in claims)
    includes = [f"-I{folder}/include" for folder in _compile.wheel_folders()] + [f"-I{header_folder()}"]
    includes.append(f"-I{Path(__file__).parents[2]}/csrc/cudart")  # for GL/gl.h
    command = ["g++", "-std=c++17", "-w", "-fsyntax-only", *includes, "-x", "c++", "-"]
    checked = subprocess.run(command, input=source, capture_output=True, text=True)
    assert checked.returncode == 0, checked.stderr


def test_every_implementation_fits_its_prototype():
    for name, implementation in library.implementations.items():
        function = Function(library, name)
        taken = [parameter.name for parameter in function.inputs] + ["wanted"] * function.takes_wanted
        assert taken == list(inspect.signature(implementation).parameters)
        for (_, _, pointers, _), parameter in zip(HEADER.functions[name][1], function.parameters, strict=True):
            assert parameter.annotation or pointers, f"{name} ignores {parameter.name}"


def test_results_follow_nvidias_bindings():
    assert cudart.cudaDeviceSynchronize() == (Status.cudaSuccess,)
    assert cudart.cudaGetErrorName(Status.cudaErrorInvalidValue) == (Status.cudaSuccess, b"cudaErrorInvalidValue")
    assert cudart.cudaMalloc(size=1 << 60) == (Status.cudaErrorMemoryAllocation, None)
    assert cudart.cudaGetLastError() == (Status.cudaErrorMemoryAllocation,)
    assert cudart.cudaGetLastError() == (Status.cudaSuccess,)
    assert ok(cudart.cudaFuncGetName(kernel("add"))) == b"add"
    stream = ok(cudart.cudaStreamCreate())
    assert isinstance(stream, cudart.cudaStream_t)
    assert ctypes.c_uint64.from_address(stream.getPtr()).value == int(stream)
    assert ok(cudart.cudaStreamIsCapturing(stream)) is cudart.cudaStreamCaptureStatus.cudaStreamCaptureStatusNone


def test_struct_fields_convert_both_ways():
    description = cudart.cudaTextureDesc()
    description.addressMode = [cudart.cudaTextureAddressMode.cudaAddressModeClamp] * 3
    assert [mode.name for mode in description.addressMode] == ["cudaAddressModeClamp"] * 3
    node = cudart.cudaGraphNodeParams()
    node.kernel.gridDim.y = 7
    assert (node.kernel.gridDim.x, node.kernel.gridDim.y, cudart.dim3().z) == (0, 7, 1)
    properties = ok(cudart.cudaGetDeviceProperties(0))
    assert (properties.name, properties.maxThreadsDim) == (b"fakecuda", [1024, 1024, 64])


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: cudart.cudaMalloc(-1), OverflowError, "cudaMalloc, argument size"),
        (lambda: cudart.cudaMalloc("1"), TypeError, "cudaMalloc, argument size"),
        (lambda: cudart.cudaMalloc(), TypeError, "size"),
        (lambda: cudart.cudaFree("pointer"), TypeError, "expected an address or a buffer, got str"),
        (lambda: cudart.cudaMemcpy3D(cudart.cudaExtent()), TypeError, "expected cudaMemcpy3DParms"),
        (lambda: cudart.cudaMemcpy(np.zeros(8)[::2], 0, 4, DEFAULT_KIND), ValueError, "not contiguous"),
        (lambda: cudart.cudaGraphAddEmptyNode(cudart.cudaGraphCreate(0)[1], [], 3), ValueError, "has 0 items, not 3"),
        (lambda: cudart.cudaNoSuchCall, AttributeError, "cudaNoSuchCall"),
    ],
)
def test_bad_python_arguments_raise(call, error, message):
    with pytest.raises(error, match=message):
        call()


def test_a_struct_can_view_another_and_refuses_a_misspelt_field():
    extent = cudart.make_cudaExtent(1, 2, 3)
    cudart.cudaExtent(_ptr=extent.getPtr()).height = 7
    assert (extent.height, cudart.sizeof(cudart.cudaExtent), cudart.sizeof(cudart.cudaStream_t)) == (7, 24, 8)
    with pytest.raises(AttributeError, match="cudaExtent has no field 'hieght'"):
        extent.hieght = 1


def test_a_copy_never_overruns_a_python_buffer(total):
    assert cudart.cudaMemcpy(bytearray(2), total, 4, DEFAULT_KIND) == (Status.cudaErrorInvalidValue,)
    assert cudart.cudaMemcpy(b"four", total, 4, DEFAULT_KIND) == (Status.cudaErrorInvalidValue,)


def test_a_missing_function_says_its_name_once(total, capsys):
    for _ in range(2):
        assert cudart.cudaDestroyExternalMemory(total) == (Status.cudaErrorNotSupported,)
    assert capsys.readouterr().err.count("cudaDestroyExternalMemory") == 1


def test_a_refused_library_is_explained_in_the_callers_log():
    log, option = bytearray(b"x" * 200), cudart.cudaJitOption
    options = [option.cudaJitErrorLogBuffer, option.cudaJitErrorLogBufferSizeBytes]
    ptx = b".version 8.7\n.target sm_120\n.address_size 64\n"
    assert cudart.cudaLibraryLoadData(ptx, options, [log, len(log)], 2, None, None, 0)[0] is Status.cudaErrorInvalidPtx
    assert b"sm_120" in log[: log.index(0)]


def test_every_public_name_exists():
    assert all(getattr(cudart, name) is not None for name in cudart.__all__)
