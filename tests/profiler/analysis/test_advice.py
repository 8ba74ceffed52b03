import re

import pytest


def messages(launch):
    return [re.sub(r"^line \d+ ", "", advice.message) for advice in launch.advice]


@pytest.mark.parametrize(
    ("kernel", "number", "expected"),
    [
        ("strided", 32, "uses 12% of the bytes it moves in global loads: .* 128 bytes apart; let threadIdx.x .*"),
        ("repeated", 100, "uses 12% .* keep reading the same address; load a tile into shared memory first"),
        ("columns", 32, "has 32-way bank conflicts in shared .* 128 bytes apart; pad each row by one element"),
        ("columns", 2, "has 2-way bank conflicts in shared .* 8 bytes apart; give .*"),
        ("uneven", 4, r"splits the warp at 100% of its branches: on average \d+\.\d of 32 lanes work; give .*"),
        ("indexed", 5, "uses local memory.*"),
    ],
)
def test_a_slow_line_is_explained(kernels, kernel, number, expected):
    launch = kernels.counted(kernel, number)
    assert any(re.fullmatch(expected, message) for message in messages(launch)), launch.advice
    assert {(advice.file, advice.line) for advice in launch.advice} <= {(line.file, line.line) for line in launch.lines}


@pytest.mark.parametrize(
    ("kernel", "number", "threads"),
    [("strided", 1, 256), ("strided", 0, 256), ("strided", 1, 1), ("columns", 33, 32), ("doubles", 500, 256)],
)
def test_a_good_kernel_gets_none(kernels, kernel, number, threads):
    assert messages(kernels.counted(kernel, number, threads=threads)) == []


def test_a_block_that_does_not_fill_its_warps(kernels):
    assert messages(kernels.counted("strided", 1, threads=40)) == [
        "blocks of 40 threads leave 24 lanes of a warp idle: use a multiple of 32"
    ]


def test_low_occupancy_matters_only_to_a_large_grid(kernels):
    options = {"threads": 128, "shared": 48 << 10}
    assert messages(kernels.counted("strided", 1, blocks=2, **options)) == []
    assert messages(kernels.counted("strided", 1, blocks=50, **options)) == [
        "occupancy is 25%: each block needs 49152 bytes of shared memory; try smaller tiles"
    ]


def test_doubles_on_a_card_that_is_slow_at_them(kernels_on):
    small_grid, doubles = messages(kernels_on("rtx4090").counted("doubles", 500, threads=256))
    assert small_grid.startswith("a grid of 1 block is too small for the 128 multiprocessors")
    assert doubles.startswith("100% of the flops are in double precision, which is 64 times slower on this card; use")
