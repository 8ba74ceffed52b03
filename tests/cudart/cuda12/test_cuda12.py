"""libcudart.so.12, against the interface of NVIDIA's, and the answers that it gave on an H100."""

import ctypes
import json
import re
import runpy
import shutil
import struct
import subprocess
import sys
from ctypes import byref, c_size_t, c_void_p
from pathlib import Path

import pytest
from support.runtime_api import Status, kernel, ok

from fakecuda import cudart
from fakecuda.cudart._library import library

HERE = Path(__file__).parent
INTERFACE = json.loads((HERE / "interface.json").read_text())
DESCRIBE = runpy.run_path(str(HERE / "describe.py"))
PATH = Path(cudart.library_path()).with_name("libcudart.so.12")
GUARD = b"\x55"


class Dim3(ctypes.Structure):
    _fields_ = tuple((axis, ctypes.c_uint) for axis in "xyz")


@pytest.fixture(scope="module")
def twelve():
    return ctypes.CDLL(str(PATH))


def guarded(size):
    return ctypes.create_string_buffer(GUARD * (size + 256), size + 256)


@pytest.mark.skipif(not shutil.which("nm"), reason="needs binutils")
def test_has_every_symbol_and_none_of_cuda_13s():
    ours = DESCRIBE["exports"](PATH)
    assert INTERFACE["symbols"].keys() <= ours
    extra = ours - INTERFACE["symbols"].keys()
    assert {name for name in extra if not re.search("Texture|Surface|fakecuda|__cudaGetProcAddress", name)} == set()


def test_a_function_is_shared_only_if_all_its_types_are_the_same():
    renamed = runpy.run_path(str(HERE.parents[2] / "csrc/cudart12/library.py"))["symbols"]
    tables = vars(library.types.header)
    shared = {renamed.get(name, name): name for name in library.implementations}
    theirs = {symbol: INTERFACE["symbols"][symbol] for symbol in shared if INTERFACE["symbols"].get(symbol)}
    assert len(theirs) > 250
    assert {symbol: DESCRIBE["digest"](tables, shared[symbol]) for symbol in theirs} == theirs


@pytest.mark.parametrize(("symbol", "size"), [("cudaGetDeviceProperties_v2", 780), ("cudaGetDeviceProperties", 728)])
def test_every_property_is_at_its_older_offset(twelve, symbol, size):
    older, newer = guarded(1032), ok(cudart.cudaGetDeviceProperties(0))
    assert twelve[symbol](older, 0) == 0 and set(older.raw[size:]) == set(GUARD)
    removed = {}
    for name, offset in INTERFACE["cudaDeviceProp"].items():
        if offset < size and name in newer.field_names:
            field = getattr(type(newer), f"_{name}")
            assert older.raw[offset:][: field.size] == bytes(newer)[field.offset :][: field.size], name
        elif offset < size:
            (removed[name],) = struct.unpack_from("i", older, offset)
    assert list(removed.values()) == [1980000, 1, 0, 0, 268435456, 2619000, 2, 1]
    assert twelve[symbol](None, 0) == twelve.cudaGetLastError() == Status.cudaErrorInvalidValue


def test_smaller_structs_are_not_overrun(twelve):
    memory, attributes = ok(cudart.cudaMalloc(512)), guarded(24)
    assert twelve.cudaPointerGetAttributes(attributes, c_void_p(memory)) == 0
    assert attributes.raw == struct.pack("iiQQ", 2, 0, memory, 0) + GUARD * 256
    linear = struct.pack("qQ5iQ16x", 2, memory, 32, 0, 0, 0, 2, 512)
    texture, sampler, described = ctypes.c_uint64(), cudart.cudaTextureDesc(), guarded(64)
    assert twelve.cudaCreateTextureObject(byref(texture), linear + GUARD * 256, byref(sampler), None) == 0
    assert twelve.cudaGetTextureObjectResourceDesc(described, texture) == 0
    assert described.raw == linear + GUARD * 256


def test_older_prototypes(twelve):
    graph = ok(cudart.cudaGraphCreate(0))
    first, second = (c_void_p(ok(cudart.cudaGraphAddEmptyNode(graph, [], 0))) for _ in range(2))
    found, count = c_void_p(), c_size_t(1)
    assert twelve.cudaGraphAddDependencies(c_void_p(graph), byref(first), byref(second), c_size_t(1)) == 0
    assert twelve.cudaGraphNodeGetDependencies(second, byref(found), byref(count)) == 0 and found.value == first.value
    assert twelve.cudaGraphRemoveDependencies(c_void_p(graph), byref(first), byref(second), c_size_t(1)) == 0
    assert twelve.cudaGraphGetEdges(c_void_p(graph), None, None, byref(count)) == 0 and count.value == 0

    managed, size, place = c_void_p(ok(cudart.cudaMallocManaged(4096, 1))), c_size_t(4096), ctypes.c_int()
    for device in (0, -1):
        assert twelve.cudaMemAdvise(managed, size, 3, device) == 0
        assert twelve.cudaMemPrefetchAsync(managed, size, device, None) == twelve.cudaThreadSynchronize() == 0
        for attribute in (2, 4):  # the preferred location, and that of the last prefetch
            assert twelve.cudaMemRangeGetAttribute(byref(place), c_size_t(4), attribute, managed, size) == 0
            assert place.value == device


def test_its_own_version_and_status_for_a_bad_shape(twelve):
    version, add = ctypes.c_int(), c_void_p(kernel("add"))
    assert twelve.cudaRuntimeGetVersion(byref(version)) == 0 and version.value == 12090
    for grid, block in [((0, 1, 1), (1, 1, 1)), ((1, 65536, 1), (1, 1, 1)), ((1, 1, 1), (5, 5, 41))]:
        status = twelve.cudaLaunchKernel(add, Dim3(*grid), Dim3(*block), None, c_size_t(0), None)
        assert status == twelve.cudaGetLastError() == Status.cudaErrorInvalidConfiguration
    assert ok(cudart.cudaRuntimeGetVersion()) == 13000


@pytest.mark.skipif(not shutil.which("gcc"), reason="needs gcc")
def test_loading_it_first_wins_over_an_extensions_rpath(tmp_path):
    def build(name, source, *options):
        command = ["gcc", "-shared", "-fPIC", "-x", "c", "-", "-o", tmp_path / name, *options]
        subprocess.run(command, input=source, text=True, check=True)

    build(PATH.name, "int cudaThreadSynchronize() { return 35; }", f"-Wl,-soname,{PATH.name}")
    source = "int cudaThreadSynchronize(); int status() { return cudaThreadSynchronize(); }"
    build("extension.so", source, f"-L{tmp_path}", f"-l:{PATH.name}", "-Wl,--disable-new-dtags,-rpath,$ORIGIN")
    script = f"import ctypes, fakecuda; fakecuda.install(); ctypes.CDLL({PATH.name!r}); "
    script += "raise SystemExit(ctypes.CDLL('./extension.so').status())"
    assert subprocess.run([sys.executable, "-c", script], cwd=tmp_path).returncode == 0
