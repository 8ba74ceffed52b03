import gc
import weakref

import pycuda.driver as cuda
import pytest

from fakecuda import _runtime
from fakecuda._runtime import CudaError, by_handle
from fakecuda._runtime.textures import arrays
from fakecuda._runtime.textures import objects as textures

pytestmark = pytest.mark.usefixtures("fresh_context")
BYTE, FLOAT = arrays.TexelFormat(1, 1), arrays.TexelFormat(32, 1)

# The flags, of those in the test, with which a GPU of compute capability 9.0 creates each extent.
ACCEPTED_FLAGS = {
    (0, 0, 0): [],
    (4, 0, 0): [0, 2],
    (4, 4, 0): [0, 2, 8, 10],
    (4, 0, 4): [1, 3],
    (4, 4, 4): [0, 1, 2, 3],
    (4, 4, 6): [0, 1, 2, 3, 4, 5],
    (4, 4, 12): [0, 1, 2, 3, 5],
    (4, 5, 6): [0, 1, 2, 3],
    (131072, 0, 0): [0],
    (131073, 0, 0): [],
    (131072, 2, 0): [0, 2],
    (4, 65537, 0): [],
    (16385, 2, 2): [1, 3],
    (32768, 2, 2): [1, 3],
    (2, 2, 32768): [0],
    (2, 2, 2049): [0, 2],
    (32769, 2, 0): [0, 2],
    (32769, 0, 2): [],
}


def is_accepted(make, *arguments):
    try:
        make(_runtime.current_context(), *arguments)
    except CudaError as error:
        assert error.code is _runtime.Code.INVALID_VALUE and error.detail
        return False
    return True


@pytest.mark.parametrize("extent", ACCEPTED_FLAGS, ids=str)
def test_extents_and_flags_are_judged_as_on_a_gpu(extent):
    accepted = [
        flags for flags in (0, 1, 2, 3, 4, 5, 8, 9, 10, 16, 1024) if is_accepted(arrays.Array, BYTE, extent, flags)
    ]
    assert accepted == ACCEPTED_FLAGS[extent]


def test_memory_under_a_texture_is_judged_as_on_a_gpu():
    start = _runtime.allocate(_runtime.current_context(), 4096).address
    verdicts = {
        textures.LinearMemory(start + 512, FLOAT, 64): True,
        textures.LinearMemory(start + 256, FLOAT, 64): False,
        textures.LinearMemory(start, FLOAT, 1 << 24): True,
        textures.LinearMemory(start, FLOAT, 1 << 33): False,
        textures.LinearMemory(0, FLOAT, 64): False,
        textures.PitchedMemory(start, FLOAT, 4, 4, 32): True,
        textures.PitchedMemory(start, FLOAT, 4, 4, 16): False,
        textures.PitchedMemory(start + 32, FLOAT, 4, 4, 32): False,
        textures.PitchedMemory(start, FLOAT, 4, 70000, 32): False,
    }
    assert {memory: is_accepted(textures.Texture, memory, textures.Sampler()) for memory in verdicts} == verdicts


def test_levels_halve_all_but_the_layers_and_go_with_their_array():
    array = arrays.MipmappedArray(_runtime.current_context(), FLOAT, (9, 4, 3), 99, arrays.ArrayFlags.LAYERED)
    assert [level.extent for level in array.levels] == [(9, 4, 3), (4, 2, 3), (2, 1, 3), (1, 1, 3)]
    level = array.level(3)
    assert arrays.find_array(level.handle) is level
    array.free()
    for stale, find in ((array, arrays.find_mipmapped_array), (level, arrays.find_array)):
        with pytest.raises(CudaError, match="freed"):
            find(stale.handle)


def test_a_context_keeps_its_arrays_and_textures_until_it_is_destroyed():
    other = cuda.Device(0).make_context()
    context = _runtime.current_context()
    array = weakref.ref(arrays.Array(context, FLOAT, (4, 4, 0)))
    handle = textures.Texture(context, array(), textures.Sampler()).handle
    gc.collect()
    assert by_handle(textures.Texture, handle).resource is array()
    other.detach()
    gc.collect()
    assert array() is None
    with pytest.raises(CudaError, match="destroyed"):
        by_handle(textures.Texture, handle)


def test_handles_are_used_again():
    context = _runtime.current_context()
    array, handles = arrays.Array(context, FLOAT, (4, 4, 0)), set()
    textures.Surface(context, array).destroy()  # frees what earlier tests left to be freed with it
    for _ in range(100):
        surface = textures.Surface(context, array)
        handles.add(surface.handle)
        surface.destroy()
    assert len(handles) == 1
