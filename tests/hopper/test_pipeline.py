"""A whole matrix product, and what each missing step does to it."""

import contextlib
from pathlib import Path

import numpy as np
import pytest
from pycuda.compiler import SourceModule

import fakecuda
from fakecuda import _runtime
from hopper.driver import DriverError
from hopper.tensor_copies import F16, F32, Map

SOURCE = Path(__file__).with_name("pipeline.cu").read_text()
M, N, K = 200, 28, 392  # no tile divides them
# What is replaced, by what, and the finding.
BUGS = {
    "no wait for the tiles": ("wait(full + stage, step / STAGES);", "", "missing-wait"),
    "a tile is given up too soon": ("wait_for_products<1>();", "wait_for_products<2>();", "missing-wait"),
    "no wait for the products": ("wait_for_products<1>();", "", "missing-wait"),
    "no wait after the loop": ("    wait_for_products<0>();", "", "missing-wait"),
    "the result is overwritten": (
        "        wait_for_store();",
        "c_tile[0][0] = 0.5f; wait_for_store();",
        "missing-wait",
    ),
}


def is_right(driver, source=SOURCE):
    rng = np.random.default_rng(0)
    a, b = (rng.integers(-4, 5, (rows, K)).astype(np.float16) for rows in (M, N))
    c = np.zeros((M, N), np.float32)
    addresses = [driver.upload(array) for array in (a, b, c)]
    maps = [
        Map(F16, (K, M), (2 * K,), (64, 128), swizzle=3),
        Map(F16, (K, N), (2 * K,), (64, 16), swizzle=3),
        Map(F32, (N, M), (4 * N,), (16, 128)),
    ]
    arguments = [shape.encode(driver, address) for shape, address in zip(maps, addresses, strict=True)]
    kernel = SourceModule(source, arch="sm_90a", no_extern_c=True).get_function("k")
    kernel(*arguments, np.int32(-(-K // 64)), block=(384, 1, 1), grid=(2, 2))
    is_equal = np.array_equal(driver.download(addresses[2], c), a.astype(np.float32) @ b.T.astype(np.float32))
    driver.free_all()
    return is_equal


def test_the_product_is_right_under_any_schedule(driver, any_schedule):
    assert is_right(driver)


def test_the_product_is_right_in_lockstep(driver, in_lockstep):
    assert is_right(driver)


def test_the_checker_finds_nothing(driver):
    with fakecuda.check() as findings:
        assert is_right(driver)
    assert not findings, "\n".join(map(str, findings))


@pytest.mark.parametrize("bug", BUGS)
def test_a_missing_wait_gives_a_wrong_result_and_is_named(driver, bug):
    old, new, kind = BUGS[bug]
    assert SOURCE.count(old) == 1
    with contextlib.suppress(DriverError):  # a producer that runs ahead overruns its mbarrier
        assert not is_right(driver, SOURCE.replace(old, new))
    _runtime.state.clear_faults()
    with fakecuda.check() as findings, contextlib.suppress(DriverError):
        is_right(driver, SOURCE.replace(old, new))
    assert kind in {finding.kind for finding in findings}


@pytest.mark.parametrize(
    ("step", "kind"), [("    fence_proxy();", "missing-proxy-fence"), ("        wait_for_store();", "block-lifetime")]
)
def test_the_checker_names_what_a_gpu_forgives(driver, step, kind):
    with fakecuda.check() as findings:
        is_right(driver, SOURCE.replace(step, ""))
    assert {finding.kind for finding in findings} == {kind}


def test_more_registers_than_the_block_has_are_a_deadlock(driver):
    with pytest.raises(DriverError, match="702"):
        is_right(driver, SOURCE.replace("u32 40", "u32 48"))


def test_the_profile_counts_the_products_and_the_copies(driver):
    with fakecuda.profile() as profile:
        assert is_right(driver)
    assert profile.total.tensor_flops == 2 * 256 * 32 * 448
    assert profile.total.bulk_bytes == 2 * (M + N) * K * 2 + M * N * 4
    assert profile.total.barriers == 4 * (12 + 8)
