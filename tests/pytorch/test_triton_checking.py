import json
import os
import re
import runpy
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import torch
import triton
import triton.language as tl
from support import triton_language
from support.triton_kernels import multiply, multiply_by_descriptors

import fakecuda


def check(kernel, *sizes, grid=1, **constants):
    """Each finding's kind, and the text of its lines in the kernel."""
    with fakecuda.check() as findings:
        kernel[(grid,)](*(torch.ones(size, device="cuda") for size in sizes), **constants)
    return [
        (each.kind, *sorted(place.text.partition("# ")[2] for place in each.locations if "# " in place.text))
        for each in findings
    ]


@triton.jit
def row_sum(x, at):
    return tl.sum(tl.load(x + at))  # helper


@triton.jit
def overflow(x, out):
    at = tl.arange(0, 128)
    total = row_sum(x, at)  # call
    tl.store(out + at, total + at)  # store


def test_an_overflow_is_at_its_own_line():
    assert check(overflow, 128, 127) == [("out-of-bounds", "store")]
    assert check(overflow, 127, 128) == [("out-of-bounds", "call", "helper")]


def test_a_copy_of_a_kernel_is_not_blamed_on_the_original(tmp_path):
    for name in ("one.py", "other.py"):
        source = "import triton, triton.language as tl\n@triton.jit\ndef copy(x):\n    tl.store(x + 1, 0.0)\n"
        (tmp_path / name).write_text(source)
        with fakecuda.check() as findings:
            runpy.run_path(str(tmp_path / name))["copy"][(1,)](torch.ones(1, device="cuda"))
        assert [(each.locations[0].file, each.locations[0].line) for each in findings] == [(str(tmp_path / name), 4)]
        assert "mask=" in str(findings[0])


@triton.jit
def update(x, BLOCK: tl.constexpr, NORMALISES: tl.constexpr):
    values = tl.load(x + tl.arange(0, BLOCK))  # load
    tl.store(x + tl.arange(0, BLOCK), values / tl.sum(values) if NORMALISES else values + 1)  # store


@pytest.mark.parametrize(("block", "normalises"), [(1, False), (16, False), (16, True), (64, False)])
def test_a_small_block_that_every_warp_loads_races_only_between_programs(block, normalises):
    assert check(update, block, BLOCK=block, NORMALISES=normalises) == []
    assert ("global-race", "load", "store") in check(update, block, grid=2, BLOCK=block, NORMALISES=normalises)


@triton.jit
def take_ticket(counter, out, WAITS: tl.constexpr):
    ticket = tl.load(counter)  # load
    tl.store(out + tl.arange(0, 128), ticket)
    if WAITS:
        tl.debug_barrier()
    tl.store(counter, ticket + 1)  # store


def test_a_scalar_that_other_warps_use_does_race():
    assert check(take_ticket, 1, 128, WAITS=False) == [("global-race", "load", "store")]
    assert check(take_ticket, 1, 128, WAITS=True) == []


@triton.jit
def project(x, y, totals, rows, BLOCK: tl.constexpr):
    at, total = tl.arange(0, BLOCK), tl.zeros((BLOCK,), tl.float32)
    if tl.program_id(0) < rows:
        values = tl.load(x + at)
        total = values * tl.sum(values * tl.load(y + at))
        tl.store(x + at, total)
    tl.store(totals + at, total)


@pytest.mark.parametrize("block", [8, 128])
def test_a_sum_of_products_in_a_branch_has_no_finding(block):
    """Its lanes get different last bits, since the first addition is fused."""
    with fakecuda.check() as findings:
        project[(1,)](*(torch.randn(block, device="cuda") for _ in range(3)), 2, block)
    assert findings == []


@triton.jit
def square_some(x, out, n):
    at = tl.arange(0, 256)
    values = tl.load(x + at)
    tl.store(out + at, values * values, at < n)
    written = tl.where(at < n, values, 0.0)
    tl.store(out + 256, tl.sum(written * written))


@pytest.mark.parametrize(("stored", "kinds"), [(33, set()), (34, {"uninitialized-read"})])
def test_each_half_of_a_pair_is_written_or_not(stored, kinds):
    with fakecuda.check() as findings:
        x, out = (torch.empty(257, device="cuda", dtype=torch.bfloat16) for _ in range(2))
        x[:33] = 1
        square_some[(1,)](x, out, stored)
    assert {each.kind for each in findings} == kinds


def test_products_have_no_finding():
    with fakecuda.check() as findings:
        multiply(torch.float32, 16), multiply(torch.bfloat16, 64), multiply_by_descriptors()
    assert findings == []


@pytest.mark.parametrize("name", triton_language.CASES)
def test_the_language_has_an_h100s_bits_and_no_finding(name):
    recorded = json.loads(Path(triton_language.__file__).with_suffix(".json").read_text())[name]
    assert triton_language.digests(name) == recorded
    with fakecuda.check() as findings:
        assert triton_language.digests(name) == recorded
    assert findings == []


def test_the_profile_has_the_kernels_lines():
    with fakecuda.profile() as profile:
        overflow[(1,)](torch.ones(128, device="cuda"), torch.ones(128, device="cuda"))
    (launch,) = profile.launches
    lines = {line.text.partition("# ")[2]: line for line in launch.lines}
    assert lines["helper"].global_load_sectors == lines["store"].global_store_sectors == 16
    assert {line.file for line in launch.lines} == {__file__}


def test_the_example_passes_checked_with_every_configuration_and_is_covered(tmp_path):
    project = shutil.copytree(Path(__file__).parents[2] / "examples/triton_kernels", tmp_path / "project")
    options = "--fakecuda-autotune=all", "--fakecuda-coverage", "-k", "shape0 or refused"
    environment = {**os.environ, "FAKECUDA_DEVICE": "t4", "TRITON_CACHE_DIR": str(tmp_path / "gpu")}
    done = subprocess.run(
        [sys.executable, "-m", "pytest", *options], cwd=project, env=environment, capture_output=True, text=True
    )
    assert done.returncode == 0 and "3 passed" in done.stdout, done.stdout + done.stderr
    coverage = (project / "kernels.lcov").read_text()
    assert coverage.count("SF:") == 1 and "softmax.py" in coverage
    assert {10, 11, 12, 13} <= {int(line) for line in re.findall(r"(?m)^DA:(\d+),[1-9]", coverage)}
    assert not (tmp_path / "gpu").exists()
