from pathlib import Path

import numpy as np
import pycuda.driver as cuda
import pytest
from pycuda.compiler import SourceModule
from support.bare import Device, handwritten
from support.recordings import load_families
from support.register_kernels import columns, make_texture, run

from fakecuda import _ptx, _runtime
from fakecuda._runtime.textures import arrays
from fakecuda._runtime.textures import objects as textures

pytestmark = pytest.mark.usefixtures("fresh_context")
RECORDED = load_families(Path(__file__).parent / "recorded" / "textures.npz")
TEX_2D = "tex.2d.v4.f32.f32 {o0, o1, o2, o3}, [h, {i0, i1}]"
IMAGE = np.arange(1, 13, dtype=np.float32).reshape(1, 3, 4, 1)


def replay(case):
    texture = make_texture(case["levels"], **case["texture"])
    return run(case["body"], case["inputs"], case["outputs"].shape[1], texture.handle)


def first_channel(handle, x, y):
    return run(TEX_2D, columns(x, y), 4, handle)[:, 0].view(np.float32)


@pytest.mark.parametrize("family", sorted(RECORDED.keys() - {"gradients"}))
def test_fetches_have_the_bits_of_a_gpu(family):
    for case in RECORDED[family]:
        np.testing.assert_array_equal(replay(case), case["outputs"], f"{case['body']} {case['texture']}")


def test_gradients_choose_nearly_the_level_that_a_gpu_does():
    for case in RECORDED["gradients"]:
        if case["texture"]["linear_mipmap_filter"]:  # the last channel of level n holds n + 1
            steps = 256 * np.abs(replay(case).view(np.float32) - case["outputs"].view(np.float32))[:, 3]
            assert np.quantile(steps, 0.9 if "cube" in case["body"] else 1) <= 2, case["body"]


@pytest.mark.parametrize(("mode", "padding"), list(enumerate(["wrap", "edge", "symmetric", "constant"])))
def test_filtering_follows_the_programming_guide(mode, padding):
    rng = np.random.default_rng(mode)
    image = rng.integers(-999, 999, (8, 16)).astype(np.float32)
    x, y = rng.integers(-16 * 16, 32 * 16, (2, 512)) / 16  # sixteenths, whose products need no rounding
    texture = make_texture(
        [image[None, ..., None]], address_modes=(mode,) * 3, linear_filter=True, normalized_coordinates=True
    )
    padded = np.pad(image.astype(float), 32, padding)
    (i, alpha), (j, beta) = (np.divmod(coordinate + 31.5, 1) for coordinate in (x, y))
    rows = [
        padded[j.astype(int) + down, i.astype(int)] * (1 - alpha)
        + padded[j.astype(int) + down, i.astype(int) + 1] * alpha
        for down in (0, 1)
    ]
    np.testing.assert_array_equal(first_channel(texture.handle, x / 16, y / 8), rows[0] * (1 - beta) + rows[1] * beta)


@pytest.mark.parametrize("options", [[], ["-G"]])
def test_lanes_that_diverge_can_read_different_textures(options):
    source = """
    __global__ void run(const cudaTextureObject_t *textures, float *out) {
        if (threadIdx.x % 3) out[threadIdx.x] = tex2D<float>(textures[threadIdx.x % 5], 1.5f, 1.5f);
    }"""
    handles = np.array([make_texture([IMAGE * scale]).handle for scale in range(5)], np.uint64)
    out, threads = np.full(100, -1, np.float32), np.arange(100)
    SourceModule(source, options=options).get_function("run")(cuda.In(handles), cuda.InOut(out), block=(100, 1, 1))
    np.testing.assert_array_equal(out, np.where(threads % 3, 6 * (threads % 5), -1))


@pytest.mark.parametrize("handle", [0, 900_000])
def test_a_handle_that_was_never_made_reads_zeros(handle):
    assert not first_channel(handle, 0.5, 0.5).any()


def test_a_wild_handle_faults():
    with pytest.raises(cuda.LogicError, match="illegal memory access") as caught:
        first_channel(0xDEADBEEF, 0.5, 0.5)
    assert "wild texture handle" in caught.value.__notes__[0]


def test_a_texture_over_the_hosts_own_memory_faults():
    host = np.ones(1024, np.float32)
    memory = textures.PitchedMemory(-(-host.ctypes.data // 512) * 512, arrays.TexelFormat(32, 1), 4, 4, 32)
    texture = textures.Texture(_runtime.current_context(), memory, textures.Sampler())
    with pytest.raises(cuda.LogicError, match="illegal memory access"):
        first_channel(texture.handle, 0.5, 0.5)


def test_a_texture_of_another_context_faults():
    handle = make_texture([IMAGE]).handle
    other = cuda.Device(0).make_context()
    with pytest.raises(cuda.LogicError, match="illegal memory access"):
        first_channel(handle, 0.5, 0.5)
    other.detach()


def test_a_queued_kernel_keeps_a_destroyed_texture(any_schedule):
    source = "__global__ void run(cudaTextureObject_t image, float *out) { *out = tex2D<float>(image, 1.5f, 1.5f); }"
    texture, out = make_texture([IMAGE]), cuda.mem_alloc(4)
    SourceModule(source).get_function("run")(np.uint64(texture.handle), out, block=(1, 1, 1))
    texture.destroy()
    make_texture([-IMAGE])
    assert cuda.from_device(out, 1, np.float32) == 6


def test_anisotropic_filtering_is_refused_by_name():
    texture = make_texture([IMAGE, IMAGE[:, :1, :2]], "mip", max_anisotropy=8)
    with pytest.raises(cuda.LogicError) as caught:
        run(
            "tex.grad.2d.v4.f32.f32 {o0, o1, o2, o3}, [h, {i0, i0}], {i0, i0}, {i0, i0}",
            columns(0.5),
            4,
            texture.handle,
        )
    assert "anisotropic" in caught.value.__notes__[0]


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("tex.2dms.v4.f32.s32 {o0, o1, o2, o3}, [h, {i0, i0, i0, i0}]", "multi-sample"),
        ("tex.2d.v4.f32.f32 {o0, o1, o2, o3}, [h, h, {i0, i0}]", "samplers"),
        ("tex.2d.v4.f32.f32 {o0, o1, o2, o3}, [h, {i0}]", "ptxas"),
        ("tex.2d.v4.f32.f32 {o0, o1, o2, o3}, [h]", "ptxas"),
        ("txq.channel_order.b32 o0, [h]", "txq.channel_order"),
    ],
)
def test_what_cannot_run_is_refused_at_load(body, message):
    with pytest.raises(cuda.Error) as caught:
        run(body, columns(0), 4)
    assert message in f"{caught.value} {getattr(caught.value, '__notes__', '')}"


@pytest.mark.parametrize(("place", "message"), [("[%out, {%f0}]", "vector of 2"), ("[%out]", "coordinates")])
def test_the_decoder_does_not_rely_on_ptxas_to_count_coordinates(place, message):
    ptx = handwritten(f"tex.2d.v4.f32.f32 {{%f0, %f1, %f2, %f3}}, {place};")
    with pytest.raises(_ptx.PtxError, match=message):
        Device(ptx).launch()
