"""cuFFT against NumPy at real sizes, and what only fakecuda does: the checker, bad pointers and refusals."""

import numpy as np
import pytest
from support.api_fixtures import own_context  # noqa: F401
from support.math_headers import assert_agrees_with_nvidias, assert_functions_fit_prototypes
from support.runtime_api import download, ok, upload

import fakecuda
from fakecuda import cudart, cufft
from fakecuda.cufft._library import library

pytest.importorskip("scipy")
pytestmark = pytest.mark.usefixtures("own_context")
Status, Type = cufft.cufftResult, cufft.cufftType
LONG = 1 << 15  # it needs a work area


def answer(result):
    status, *values = result
    assert status is Status.CUFFT_SUCCESS
    return values[0] if values else None


def test_declarations():
    assert_functions_fit_prototypes(library)
    assert_agrees_with_nvidias(library, ["cufft.h", "cufftXt.h", "cudalibxt.h"])


@pytest.mark.parametrize("shape", [(1, 1 << 20), (3, 100003), (1001, 600), (2, 600, 500), (1, 64, 96, 81)])
@pytest.mark.parametrize(("real", "tolerance"), [("f4", 1e-6), ("f8", 1e-14)])
def test_large_transforms(shape, real, tolerance):
    batch, *lengths = shape
    values = np.random.default_rng(0).normal(size=shape).astype(real)
    spectrum = np.fft.rfftn(values.astype("f8"), axes=range(1, len(shape)))
    stored = spectrum.astype(np.result_type(real, "c8"))
    source, target = upload(values), upload(np.zeros_like(stored))
    kinds = (Type.CUFFT_R2C, Type.CUFFT_C2R) if real == "f4" else (Type.CUFFT_D2Z, Type.CUFFT_Z2D)
    forward, back = (
        answer(cufft.cufftPlanMany(len(lengths), lengths, None, 1, 0, None, 1, 0, kind, batch)) for kind in kinds
    )
    answer(cufft.cufftXtExec(forward, source, target, cufft.CUFFT_FORWARD))
    error = download(target, stored.size, stored.dtype) - spectrum.ravel()
    assert np.linalg.norm(error) < tolerance * np.linalg.norm(spectrum)
    answer(cufft.cufftXtExec(back, target, source, cufft.CUFFT_INVERSE))
    error = np.divide(download(source, values.size, real), np.prod(lengths)) - values.ravel()
    assert np.linalg.norm(error) < 2 * tolerance * np.linalg.norm(values)


def test_a_transform_in_place_needs_rows_that_start_together(capfd):
    data = upload(np.zeros(256, np.float32))
    unpadded, padded = (
        answer(cufft.cufftPlanMany(1, [16], [16], 1, step, [9], 1, 9, Type.CUFFT_R2C, 4)) for step in (16, 18)
    )
    assert cufft.cufftExecR2C(unpadded, data, data)[0] is Status.CUFFT_INVALID_VALUE
    assert cufft.cufftExecR2C(padded, data, data + 8)[0] is Status.CUFFT_INVALID_VALUE
    assert "odata overlaps idata" in capfd.readouterr().err
    answer(cufft.cufftExecR2C(padded, data, data))


def test_a_plan_owns_its_work_area_until_it_is_destroyed():
    before = cudart.cudaMemGetInfo()[1]
    plan = answer(cufft.cufftPlan1d(LONG, Type.CUFFT_C2C, 64))
    assert before - cudart.cudaMemGetInfo()[1] >= answer(cufft.cufftGetSize(plan)) == LONG * 64 * 8
    answer(cufft.cufftDestroy(plan))
    assert cudart.cudaMemGetInfo()[1] == before


def test_nothing_survives_in_the_programs_work_area():
    plan = answer(cufft.cufftPlan1d(LONG, Type.CUFFT_C2C, 1))
    values, area = (upload(np.ones(LONG, np.complex64)) for _ in range(2))
    answer(cufft.cufftSetWorkArea(plan, area))
    answer(cufft.cufftExecC2C(plan, values, values, 1))
    assert np.isnan(download(area, LONG, np.complex64)).all() and download(values, 1, np.complex64)[0] == LONG


def test_bad_pointers_get_a_status():
    plan, values = answer(cufft.cufftPlan1d(8, Type.CUFFT_C2C, 1)), np.ones(8, np.complex64)
    good = upload(values)
    for bad in (None, values, upload(values[:7])):
        assert cufft.cufftExecC2C(plan, bad, good, 1) == cufft.cufftExecC2C(plan, good, bad, 1) == (4,)


def test_the_checker_reports_at_the_callers_line():
    with fakecuda.check() as findings:
        real, long = answer(cufft.cufftPlan1d(8, Type.CUFFT_R2C, 2)), answer(cufft.cufftPlan1d(LONG, Type.CUFFT_C2C, 1))
        unpadded, blank, spectrum = upload(np.ones(16, "f4")), ok(cudart.cudaMalloc(64)), ok(cudart.cudaMalloc(80))
        cufft.cufftExecR2C(real, unpadded, spectrum)
        cufft.cufftExecR2C(real, unpadded, unpadded)
        cufft.cufftExecR2C(real, blank, spectrum)
        ok(cudart.cudaDeviceSynchronize())
        for values in [upload(np.ones(LONG, "c8")) for _ in range(2)]:  # two streams share the plan's work area
            cufft.cufftSetStream(long, ok(cudart.cudaStreamCreate()))
            cufft.cufftExecC2C(long, values, values, 1)
    assert [finding.kind for finding in findings] == ["out-of-bounds", "uninitialized-read", "stream-race"]
    assert all("cufftExec" in finding.locations[0].text for finding in findings)


def test_callbacks_and_several_gpus_are_refused_by_name(capfd):
    plan = answer(cufft.cufftCreate())
    assert cufft.cufftXtSetGPUs(plan, 2, np.arange(2, dtype=np.int32))[0] is Status.CUFFT_NOT_SUPPORTED
    assert cufft.cufftXtSetCallback()[0] is Status.CUFFT_NOT_SUPPORTED
    said = capfd.readouterr().err
    assert "several GPUs" in said and "cufftXtSetCallback" in said
