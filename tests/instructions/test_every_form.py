"""Every form that ptxas accepts gives a GPU's bits, whatever the CPU level and the host's mode."""

import ctypes
import platform
import re
import zlib

import numpy as np
import pycuda.driver as cuda
import pytest
from support import bare

from fakecuda import _executor

from . import all_constant, forms
from .cpu_levels import cpu_level
from .kernels import BLOCK, evaluate
from .operands import COUNT
from .recording import FAMILIES, recorded

X86_GLIBC = platform.machine() == "x86_64" and platform.libc_ver()[0] == "glibc"
MXCSR = 7  # its place among the words of glibc's fenv_t
ROUND_UP_AND_FLUSH = 0xC040
STATUS_FLAGS = 0x3F
# docs/compatibility.md lists these.
KNOWN_DIFFERENCES = {
    "fused once ptxas has unrolled the loop": r".* bra L$",
    "the sign and payload of a NaN beside a constant": r"mov.b64 %t, 0x7ff80+; (sub.f64|(add|mul|min|max)\S* %r, %t)"
    r"|mov.b64 %t, 0x8?0+; fma.rn.f64 %r, %a, %t, %b",
    "ptxas contradicts the manual": r"bfi.b32 %r, %a, %d, 31, (32|64)$|shr.[bu]16 %r, %a, 0x180000001",
}
KNOWN_ON_CONSTANTS = {
    "the sign and payload of a NaN from constants": r"(abs|neg)(\.ftz)?\.f32|(abs|neg)\.(f64|f16x2)"
    r"|(sub|mul)(\.r.)?\.f64|(fma\.r[nz]|mad\.rn)\.f64"
    r"|cvt\.(rn\.b?f16\.f64|(rn\.)?f(32|64)\.bf16|ftz\.f32\.f32|f64\.f16)",
    "an approximate division of subnormal constants": r"div\.(approx|full).*%b",
    "ptxas contradicts the manual": r"cvt\.r[mp]i(\.sat)?\.u32\.f64|slct\.s32\.s32",
}


def reason_to_differ(form, known):
    return next((reason for reason, pattern in known.items() if re.match(pattern, form.text)), None)


def expected_failures(known, families, prefix=""):
    return [
        pytest.param(
            form, checksum, id=form.text, marks=pytest.mark.xfail(reason=reason, raises=AssertionError, strict=True)
        )
        for family in families
        for form, checksum in recorded(family, prefix).items()
        if (reason := reason_to_differ(form, known))
    ]


def on_constants(chosen):
    return all_constant.evaluate(chosen, lambda text, results: bare.run(text, results, name="apply"))


def differing(results, expected):
    return [form.text for form in expected if not np.array_equal(results[form], expected[form])]


@pytest.mark.parametrize("family", FAMILIES)
def test_every_cpu_level_gives_the_bits_of_a_gpu(run_forms, family):
    checksums, results = recorded(family), {}
    for level in _executor.cpu_levels():
        with cpu_level(level):
            results[level] = run_forms(list(checksums))
        assert differing(results[level], next(iter(results.values()))) == [], level
    wrong = [form for form, bits in results["baseline"].items() if zlib.crc32(bits) != checksums[form]]
    assert [form.text for form in wrong if not reason_to_differ(form, KNOWN_DIFFERENCES)] == []


@pytest.mark.parametrize(("form", "checksum"), expected_failures(KNOWN_DIFFERENCES, FAMILIES))
def test_known_differences(run_forms, form, checksum):
    assert zlib.crc32(run_forms([form])[form]) == checksum


@pytest.mark.parametrize("family", all_constant.FAMILIES)
def test_constants_give_what_ptxas_works_out(family):
    checksums = recorded(family, "constant_")
    results = on_constants([form for form in checksums if not reason_to_differ(form, KNOWN_ON_CONSTANTS)])
    assert [form.text for form, bits in results.items() if zlib.crc32(bits) != checksums[form]] == []


@pytest.mark.parametrize(
    ("form", "checksum"), expected_failures(KNOWN_ON_CONSTANTS, all_constant.FAMILIES, "constant_")
)
def test_known_differences_on_constants(form, checksum):
    assert zlib.crc32(on_constants([form])[form]) == checksum


def launch_with_a_warp_for_each_column(text, results, operands):
    kernel = cuda.module_from_buffer(text.encode()).get_function("apply")
    repeated = np.zeros_like(results)
    for columns in np.arange(COUNT).reshape(32, -1):
        sources = np.ascontiguousarray(operands[:, columns.repeat(32)])
        kernel(cuda.InOut(repeated), cuda.In(sources), grid=(COUNT // BLOCK, 1), block=(BLOCK, 1, 1))
        results[:, columns] = repeated[:, 5::32]


@pytest.mark.parametrize("family", [forms.integer, forms.floating, forms.convert])
def test_a_lanes_result_does_not_depend_on_its_neighbours(run_forms, family):
    """These take a cheaper way in a warp whose operands are all ordinary."""
    chosen = [form for form in recorded(family) if re.match(r"(div|rem|min|max|cvt)\.(?!.*(sat|16|8))", form.text)]
    expected = run_forms(chosen)
    assert len(expected) > 10
    for level in _executor.cpu_levels():
        with cpu_level(level):
            assert differing(evaluate(chosen, launch_with_a_warp_for_each_column), expected) == [], level


@pytest.mark.skipif(not X86_GLIBC, reason="sets the mode through glibc's fenv_t for x86")
@pytest.mark.parametrize("threads", [1, 2])
@pytest.mark.parametrize("family", [forms.floating, forms.approximate, forms.convert])
def test_the_hosts_mode_is_neither_relied_on_nor_changed(run_forms, configure, family, threads):
    configure(threads=threads)
    expected = run_forms(list(recorded(family)))
    libm = ctypes.CDLL("libm.so.6")
    original, odd, after = ((ctypes.c_uint32 * 8)() for _ in range(3))
    libm.fegetenv(original)
    libm.fegetenv(odd)
    odd[MXCSR] |= ROUND_UP_AND_FLUSH
    libm.fesetenv(odd)
    try:
        results = run_forms(list(recorded(family)))
        libm.fegetenv(after)
    finally:
        libm.fesetenv(original)
    assert after[MXCSR] | STATUS_FLAGS == odd[MXCSR] | STATUS_FLAGS
    assert differing(results, expected) == []
