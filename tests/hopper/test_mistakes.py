"""Kernels whose results a GPU leaves open, so that no recording can have them."""

import contextlib

import numpy as np
import pytest
from pycuda.compiler import SourceModule

import fakecuda
from fakecuda import _runtime
from fakecuda import libcuda as cu
from hopper import small_kernels
from hopper.driver import Dice, DriverError
from hopper.products import COMMIT, FENCE, WAIT, Product, loop
from hopper.small_kernels import ACQUIRE, MOVE, RELEASE, START, Kernel, load
from hopper.tensor_copies import TILE_BYTES, Copy, Map, im2col, interleaved, tiles


def kinds_found(driver, case):
    with fakecuda.check() as findings:
        case.run(driver)
    return [finding.kind for finding in findings]


def nans(driver, product):
    """Of D, in the first block."""
    fragments = np.isnan(product.run(driver)[:128].view(np.float32)).reshape(4, 8, 4, -1, 2, 2)
    return fragments.transpose(0, 4, 1, 3, 2, 5).reshape(64, -1)


@pytest.mark.parametrize("transposed", [0, 1])
@pytest.mark.parametrize(("descriptor", "axis"), [("left", 1), ("right", 0)])
def test_only_the_sums_of_a_changed_line_are_spoiled(driver, descriptor, axis, transposed):
    """The element is two bytes into the fourth chunk of the second core matrix."""
    address = f"cvt.u32.u64 u, {descriptor}; and.b32 u, u, 0x3FFF; shl.b32 u, u, 4;"
    change = f"{address} setp.eq.u32 p, t, 0; @p st.shared.u16 [u + {512 + 3 * 16 + 2}], 7;"
    body = f"{FENCE} PRODUCT {COMMIT} bar.sync 0; {change} bar.sync 0; {WAIT}"
    product = Product(a_is_shared=True, transposes=(transposed,) * 2, swizzles=(0,), body=body)
    spoiled = nans(driver, product)
    assert np.flatnonzero(spoiled.any(axis)).tolist() == np.flatnonzero(spoiled.all(axis)).tolist()
    assert np.flatnonzero(spoiled.any(axis)).tolist() == [9 if transposed else 11]
    assert kinds_found(driver, product) == ["missing-wait"]


@pytest.mark.parametrize("body", [loop(""), loop("xor.b32 a0, a0, 0x80008000;") + WAIT])
def test_registers_that_ptxas_does_not_protect_are_spoiled(driver, body):
    product = Product(swizzles=(128,), body=body)
    assert nans(driver, product).all()
    assert set(kinds_found(driver, product)) == {"missing-wait"}


@pytest.mark.xfail(strict=True, reason="a compiler may move such a write past the wait, so it is not followed")
def test_registers_of_a_that_are_written_just_before_the_wait_are_spoiled(driver):
    body = loop("xor.b32 a0, a0, 0x80008000; wgmma.wait_group.sync.aligned 0;")
    assert nans(driver, Product(swizzles=(128,), body=body)).all()


def test_a_loop_may_keep_its_registers_of_a(driver):
    product = Product(swizzles=(128,), body=loop("") + WAIT)
    assert not nans(driver, product).any()
    assert kinds_found(driver, product) == []


@pytest.mark.parametrize(("fences", "kinds"), [(RELEASE, ["missing-proxy-fence"]), (RELEASE + ACQUIRE, [])])
def test_the_checker_names_a_stale_map(driver, fences, kinds):
    assert kinds_found(driver, Kernel(START + load(0) + MOVE + fences + load(1))) == kinds


def test_the_checker_passes_a_multicast_and_a_map_that_a_kernel_builds(driver):
    assert kinds_found(driver, next(small_kernels.multicasts())) == []
    assert kinds_found(driver, Copy(Map(), (4, 1), edits=(("global_address", "word"), ("box_dim", 0, 8)))) == []


def test_the_checker_names_a_tensor_that_is_larger_than_its_allocation(driver):
    with fakecuda.check() as findings, contextlib.suppress(DriverError):
        Copy(Map(strides=(2**16 - 1024,), sizes=(40, 5)), (0, 1)).run(driver)
        Copy(Map(strides=(2**16,), sizes=(40, 5)), (0, 1)).run(driver)
    assert {finding.kind for finding in findings} == {"out-of-bounds"}


@pytest.mark.parametrize(
    ("product", "status"),
    [
        (Product(threads=96), 715),
        (Product(body=f"add.u64 right, right, 0x2000; {FENCE} PRODUCT {WAIT}"), 700),
    ],
)
def test_a_part_of_a_warpgroup_or_a_stray_descriptor_faults(driver, product, status):
    with pytest.raises(DriverError, match=str(status)):
        product.run(driver)


def test_a_map_of_junk_gives_a_result_or_a_fault(driver):
    dice, statuses = Dice("junk"), set()
    cases = [*list(tiles())[:140:14], *list(im2col())[:70:14], *list(interleaved())[36::12]]
    image, memory = (driver.upload(np.zeros(size, np.uint8)) for size in (TILE_BYTES, 1 << 18))
    for case in cases * 25:
        with contextlib.suppress(DriverError):
            encoded = case.map.encode(driver, memory)
            count = dice.choice((1, 1, 2, 4, 128))
            encoded[8 + dice.words(count) % 92] = dice.words(count) % dice.choice((4, 256))
            settings = np.zeros(16, np.int32)
            settings[: len(case.start)], settings[8] = case.start, case.place
            try:
                driver.launch(
                    case.text().replace("2000", "2"), [encoded, image, driver.upload(settings), 0], 1, 128, TILE_BYTES
                )
                statuses.add(0)
            except DriverError as error:
                statuses.add(error.args[0])
            _runtime.state.clear_faults()
    assert {0, 700, 715} <= statuses <= {0, 700, 715, 716}


MAPS = r"""
struct alignas(64) Map { char opaque[128]; };
__constant__ Map constant_map;
__device__ void stamp(const Map *map) {
    __shared__ alignas(128) int box[32];
    for (int i = 0; i < 32; i++) box[i] = i + 1;
    asm volatile("fence.proxy.async; cp.async.bulk.tensor.2d.global.shared::cta.bulk_group [%0, {%1, %1}], [%2];"
                 "cp.async.bulk.commit_group; cp.async.bulk.wait_group 0;"
                 :: "l"(map), "r"(0), "l"(__cvta_generic_to_shared(box)) : "memory");
}
extern "C" __global__ void from_constant() { stamp(&constant_map); }
extern "C" __global__ void from_copy(Map map) { stamp(&map); }
"""


def test_a_constant_map_takes_a_new_address_and_a_local_copy_is_refused(driver):
    tensor = np.zeros((10, 40), np.int32)
    module, address = SourceModule(MAPS, no_extern_c=True), driver.upload(tensor)
    status, encoded = cu.cuTensorMapEncodeTiled(3, 2, 4096, [40, 10], [160], [8, 4], [1, 1], 0, 0, 0, 0)
    assert not status and not cu.cuTensorMapReplaceAddress(encoded, address)[0]
    assert [int(cu.cuTensorMapReplaceAddress(encoded, bad)[0]) for bad in (0, address + 8, 2**57)] == [1, 1, 1]
    fakecuda.driver.memcpy_htod(module.get_global("constant_map")[0], bytes(encoded))
    module.get_function("from_constant")(block=(1, 1, 1))
    assert driver.download(address, tensor)[:4, :8].ravel().tolist() == list(range(1, 33))
    module.get_function("from_copy")(np.frombuffer(encoded, np.uint8), block=(1, 1, 1))
    with pytest.raises(fakecuda.driver.LogicError, match="__grid_constant__"):
        fakecuda.driver.Context.synchronize()
