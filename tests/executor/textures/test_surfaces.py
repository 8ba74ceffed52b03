from pathlib import Path

import numpy as np
import pycuda.driver as cuda
import pytest
from support.recordings import load_families
from support.register_kernels import columns, contents, make_surface, run

pytestmark = pytest.mark.usefixtures("fresh_context")
RECORDED = load_families(Path(__file__).parent / "recorded" / "surfaces.npz")
LOAD = "suld.b.2d.b32.trap {o0}, [h, {i0, i1}]"


@pytest.mark.parametrize("family", sorted(RECORDED))
def test_accesses_do_what_they_do_on_a_gpu(family):
    for case in RECORDED[family]:
        surface = make_surface(case["texels"], **case["surface"])
        outputs = run(case["body"], case["inputs"], case["outputs"].shape[1], surface.handle)
        np.testing.assert_array_equal(outputs, case["outputs"], case["body"])
        np.testing.assert_array_equal(contents(surface.resource), case["texels_after"], case["body"])


@pytest.mark.parametrize(
    ("x", "y", "message"),
    [
        (20, 0, "illegal memory access"),
        (-4, 0, "illegal memory access"),
        (0, 3, "illegal memory"),
        (2, 0, "misaligned"),
    ],
)
def test_a_bad_place_faults_and_is_named(x, y, message):
    with pytest.raises(cuda.LogicError, match=message) as caught:
        run(LOAD, columns(x, y), 1, make_surface(np.zeros((1, 3, 5, 1), np.uint32)).handle)
    assert f"byte {x}, row {y}" in caught.value.__notes__[0]


def test_handles_that_stand_for_nothing():
    assert not run(LOAD, columns(0, 0), 1, 0).any()
    with pytest.raises(cuda.LogicError, match="illegal memory access"):
        run(LOAD, columns(0, 0), 1, 0xDEADBEEF)


def test_wide_accesses_to_rows_of_an_odd_length():
    texels = np.arange(35, dtype=np.uint8).reshape(1, 5, 7, 1)
    surface = make_surface(texels)
    run(f"{LOAD}; not.b32 o0, o0; sust.b.2d.b32.trap [h, {{i0, i1}}], {{o0}}", columns(0, range(5)), 1, surface.handle)
    texels[:, :, :4] = ~texels[:, :, :4]
    np.testing.assert_array_equal(contents(surface.resource), texels.ravel())


def test_reductions_from_many_blocks_lose_nothing():
    surface, cells = make_surface(np.zeros((1, 1, 7, 1), np.uint32)), np.random.default_rng(0).integers(0, 7, 4096)
    run("sured.b.add.2d.u32.trap [h, {i0, i1}], 1", columns(4 * cells, 0), 1, surface.handle)
    np.testing.assert_array_equal(contents(surface.resource, np.uint32), np.bincount(cells))
