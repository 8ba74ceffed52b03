"""The solvers with iterative refinement. They reach the accuracy of their first type, so we factor in that."""

from __future__ import annotations

import functools

import numpy as np

from fakecuda._math import Failure, Operand
from fakecuda.cusolver._dense import Action, DenseCall, destroy, routine, work_size
from fakecuda.cusolver._library import Status

# What a GPU reports in `iter` when it gives up refining. It then factors A in place.
_SINGULAR_LU, _SINGULAR_QR, _NO_CONVERGENCE = -5, -3, -50
_STEPS_TO_DOUBLE = 2  # that a GPU takes from a lower precision, for a well-conditioned matrix
_OPTIONS = {"iterates": True, "work_in_bytes": True, "bad_argument": Status.CUSOLVER_STATUS_IRS_PARAMS_INVALID}


def _system(call: DenseCall, m: int, n: int) -> tuple[Operand, Operand, Operand, Operand]:
    nrhs = call.size("nrhs")
    a, b, x = call.matrix("A", m, n), call.matrix("B", m, nrhs), call.matrix("X", n, nrhs)
    if call.given.lwork < work_size(call.given):
        raise Failure(Status.CUSOLVER_STATUS_INVALID_WORKSPACE, f"lwork must be at least {work_size(call.given)}")
    # CuPy gives gels a second right side that it never writes.
    call.reads(b, may_be_unwritten=m > n)
    return call.updates(a), b, call.writes(x), call.result("iter", call.given.iter, np.int32, on_device=False)


def _steps(call: DenseCall, is_mixed: bool) -> int:
    return _STEPS_TO_DOUBLE if is_mixed and call.real == np.float64 else 0


def gesv(call: DenseCall, is_mixed: bool) -> Action:
    n = call.size("n")
    a, b, x, steps = _system(call, n, n)
    ipiv = call.writes(call.vector("ipiv", n, np.int32))

    def solve() -> None:
        factors, solution, pivots = np.array(a.view(), order="F"), np.array(b.view(), order="F"), np.empty(n, np.int32)
        is_singular = call.lapack("getrf", n, n, factors, pivots)
        call.lapack("getrs", "N", n, b.shape[1], factors, pivots, solution)
        x.store(solution)
        ipiv.store(pivots)
        steps.store(_SINGULAR_LU if is_singular else _steps(call, is_mixed))
        if is_singular:
            a.store(factors)

    return solve


def gels(call: DenseCall, is_mixed: bool) -> Action:
    m = call.size("m")
    n = call.size("n", 0, m)
    a, b, x, steps = _system(call, m, n)

    def solve() -> int:
        # LAPACK's gels would scale all the right sides by the largest, so that junk in one spoils the others.
        factors, solution, tau = np.array(a.view(), order="F"), np.array(b.view(), order="F"), np.empty(n, call.dtype)
        call.lapack("geqrf", m, n, factors, tau, call.work)
        call.lapack("ormqr", "L", "C" if call.is_complex else "T", m, b.shape[1], n, factors, tau, solution, call.work)
        is_singular = call.lapack("trtrs", "U", "N", "N", n, b.shape[1], factors, solution)
        x.store(0 if is_singular else solution[:n])
        # Refinement ends when the residual vanishes, which needs an exact solution.
        limit = np.finfo(call.real).eps * m * np.linalg.norm(b.view())
        converges = not is_singular and np.linalg.norm(solution[n:]) <= limit
        steps.store(_steps(call, is_mixed) if converges else _SINGULAR_QR if is_singular else _NO_CONVERGENCE)
        if not converges:
            destroy(a)
        return -Status.CUSOLVER_STATUS_IRS_MATRIX_SINGULAR if is_singular else 0

    return solve


for _solver in gesv, gels:
    for _factors in "{X}", "{S|C}", "{H|K}", "{B|E}", "{X|Y}":
        _serve = routine(f"{{X}}{_factors}{_solver.__name__}", **_OPTIONS)
        _serve(functools.partial(_solver, is_mixed=_factors != "{X}"))
