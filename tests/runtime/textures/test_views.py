import numpy as np
import pytest
from support.runtime_api import DEFAULT_KIND, Status, arguments, download, load, ok, upload

from fakecuda import cudart

pytestmark = pytest.mark.usefixtures("own_context")

Format = cudart.cudaResourceViewFormat
SIDE, LAYERS, LEVELS = 8, 4, 3
SOURCE = """
extern "C" __global__ void fetch(float *out, cudaTextureObject_t texture, int layer, float level) {
    *out = tex2DLayeredLod<float>(texture, 0.9f, 0.9f, layer, level);
}
"""


@pytest.fixture
def array():
    """Unsigned integers, with the bits of the float `10 * level + layer`."""
    texel = ok(cudart.cudaCreateChannelDesc(32, 0, 0, 0, cudart.cudaChannelFormatKind.cudaChannelFormatKindUnsigned))
    extent = cudart.make_cudaExtent(SIDE, SIDE, LAYERS)
    array = ok(cudart.cudaMallocMipmappedArray(texel, extent, LEVELS, cudart.cudaArrayLayered))
    for level in range(LEVELS):
        side = SIDE >> level
        values = np.repeat(10 * level + np.arange(LAYERS, dtype=np.float32), side * side)
        copy = cudart.cudaMemcpy3DParms(extent=cudart.make_cudaExtent(side, side, LAYERS), kind=DEFAULT_KIND)
        copy.srcPtr = cudart.make_cudaPitchedPtr(values, 4 * side, side, side)
        copy.dstArray = ok(cudart.cudaGetMipmappedArrayLevel(array, level))
        ok(cudart.cudaMemcpy3D(copy))
    return array


def create(array, **fields):
    resource = cudart.cudaResourceDesc(resType=cudart.cudaResourceType.cudaResourceTypeMipmappedArray)
    resource.res.mipmap.mipmap = array
    sampler = cudart.cudaTextureDesc(normalizedCoords=1, maxMipmapLevelClamp=LEVELS)
    whole = {"format": Format.cudaResViewFormatFloat1, "width": SIDE, "height": SIDE, "depth": LAYERS}
    return cudart.cudaCreateTextureObject(resource, sampler, cudart.cudaResourceViewDesc(**whole | fields))


def test_a_view_changes_the_format_and_narrows_levels_and_layers(array, total):
    texture = ok(create(array, firstMipmapLevel=1, lastMipmapLevel=2, firstLayer=1, lastLayer=2))
    kernel = ok(cudart.cudaLibraryGetKernel(load(SOURCE), b"fetch"))

    def fetch(layer, level):
        ok(cudart.cudaLaunchKernel(kernel, 1, 1, arguments(total, texture, np.int32(layer), np.float32(level)), 0, 0))
        return download(total, dtype=np.float32)[0]

    assert [fetch(0, 0), fetch(1, 0), fetch(0, 1), fetch(3, 2)] == [11, 12, 21, 22]
    assert ok(cudart.cudaGetTextureObjectResourceViewDesc(texture)).lastLayer == 2


@pytest.mark.parametrize(
    ("fields", "status"),
    [
        ({"width": SIDE + 1}, Status.cudaErrorInvalidValue),
        ({"firstLayer": 2, "lastLayer": 1}, Status.cudaErrorInvalidValue),
        ({"firstMipmapLevel": 1}, Status.cudaErrorInvalidValue),
        ({"format": Format.cudaResViewFormatFloat2}, Status.cudaErrorInvalidValue),
        ({"format": Format.cudaResViewFormatUnsignedBlockCompressed1}, Status.cudaErrorNotSupported),
    ],
)
def test_a_view_must_fit_its_array(array, fields, status):
    assert create(array, **fields) == (status, None)


@pytest.mark.parametrize("streams", [1, 50])
def test_queued_kernels_keep_their_destroyed_textures(configure, array, streams):
    configure(schedule="late")
    kernel, results = ok(cudart.cudaLibraryGetKernel(load(SOURCE), b"fetch")), upload(np.zeros(100, np.float32))
    queues = [ok(cudart.cudaStreamCreate()) for _ in range(streams)]
    for index in range(100):
        texture = ok(create(array, firstLayer=index % 3, lastLayer=2))
        values = arguments(results + 4 * index, texture, np.int32(0), np.float32(0))
        ok(cudart.cudaLaunchKernel(kernel, 1, 1, values, 0, queues[index % streams]))
        ok(cudart.cudaDestroyTextureObject(texture))
    assert download(results, 100, np.float32) == [index % 3 for index in range(100)]
