"""Singular value decompositions. LAPACK is never given a NaN or an infinity, on which it may not end."""

from __future__ import annotations

import numpy as np

from fakecuda import _runtime as rt
from fakecuda._math import Operand, Values, host_array, vector
from fakecuda.cusolver._dense import Action, DenseCall, destroy, of_each, routine
from fakecuda.cusolver._jacobi import JacobiInfo, phases, unsort

_LARGEST_IN_BATCH = 32
_JOBS = {ord(job): job for job in "ASON"}


def _real_work(call: DenseCall, length: int) -> list[Values]:
    return [np.empty(length + 1, call.real)] if call.is_complex else []


@routine("{X}gesvd", "Xgesvd", iterates=True)
def gesvd(call: DenseCall) -> Action:
    jobu, jobvt = call.choice("jobu", _JOBS), call.choice("jobvt", _JOBS)
    call.require("jobvt", not jobu == jobvt == "O", "another job than jobu, since only one of U and VT fits in A")
    m, n = call.size("m"), call.size("n")
    if 0 < m < n:
        raise rt.invalid_value(f"A has {m} rows and {n} columns, and must not be wide, as on a GPU: transpose it")
    n = min(m, n)
    a, s = call.updates(call.matrix("A", m, n)), call.writes(call.vector("S", n, call.real))
    u = call.writes(call.matrix("U", *{"A": (m, m), "S": (m, n)}.get(jobu, (0, 0))))
    vt = call.writes(call.matrix("VT", *((n, n) if jobvt in "AS" else (0, 0))))

    def decompose() -> int:
        if not np.isfinite(a.view()).all():
            destroy(a, s, u, vt)
            return n
        info = call.lapack("gesvd", jobu, jobvt, m, n, a, s, u, vt, call.work, *_real_work(call, 5 * n))
        if jobu != "O":
            a.view()[n if jobvt == "O" else 0 :] = np.nan
        return info

    return decompose


def _decomposed(call: DenseCall, batch: Values, is_full: bool, wants_vectors: bool) -> tuple[Values, Values, Values]:
    """U, S and V of finite matrices. Without vectors, U and V may be only a NaN."""
    (count, m, n), k = batch.shape, min(batch.shape[1:])
    if count > 1 and call.real == np.float32:
        u, s, vt = of_each("gesdd", batch, full_matrices=is_full)
    elif count > 1:
        if not wants_vectors:
            return np.array(np.nan), np.linalg.svd(batch, compute_uv=False), np.array(np.nan)
        u, s, vt = np.linalg.svd(batch, is_full)
    else:
        job, rows, columns = ("N", 0, 0) if not wants_vectors else ("A", m, n) if is_full else ("S", k, k)
        u, vt = np.empty((m, rows), call.dtype, "F"), np.empty((columns, n), call.dtype, "F")
        s, integers = np.empty(k, call.real), np.empty(8 * k, np.int32)
        real_work = _real_work(call, k * (max(5 * k + 7, 2 * (m + n) + 1) if wants_vectors else 7))
        call.lapack("gesdd", job, m, n, np.array(batch[0], order="F"), s, u, vt, call.work, *real_work, integers)
        if not wants_vectors:
            return np.array(np.nan), s[None], np.array(np.nan)
        u, s, vt = u[None], s[None], vt[None]
    v = vt.conj().swapaxes(1, 2)
    factors = phases(v[..., :k] if m >= n else u)
    u[..., :k] *= factors
    v[..., :k] *= factors
    return u, s, v


def _with_v(call: DenseCall, m: int, n: int, count: int, is_full: bool, sorts: bool = True) -> Action:
    """The routines that give V itself. The action says which matrices were finite.

    A GPU uses the larger of U and V as a work area even if no vectors are wanted.
    """
    wants_vectors, k = call.wants_vectors(), min(m, n)
    a, s = call.matrices("A", m, n, count), call.vector("S", k, call.real).batched(count, k)
    u, v = (call.matrices(name, rows, rows if is_full else k, count) for name, rows in (("U", m), ("V", n)))
    if not k * count:
        return lambda: np.ones(count, bool)
    call.updates(a)
    is_used = wants_vectors or m > n, True, wants_vectors or m < n
    outputs = [call.writes(each) if used else None for each, used in zip((u, s, v), is_used, strict=True)]

    def decompose() -> Values:
        is_finite = np.asarray(np.isfinite(a.view()).all((1, 2)))
        batch = np.where(is_finite[:, None, None], a.view(), 0)
        results = _decomposed(call, batch, is_full, wants_vectors or not sorts)
        if not sorts:
            unsort(results[1], *(results[::-2] if m >= n else results[::2]))
        for output, result in zip(outputs, results, strict=True):
            if output:
                output.store(result if wants_vectors or output is s else np.nan)
                output.view()[~is_finite] = np.nan
        destroy(a)
        return is_finite

    return decompose


@routine("{X}gesvdj", iterates=True)
def gesvdj(call: DenseCall) -> Action:
    m, n = call.size("m"), call.size("n")
    decompose = _with_v(call, m, n, 1, not call.given.econ)
    rt.by_handle(JacobiInfo, call.given.params).start(min(m, n), False)
    return lambda: 0 if decompose().all() else min(m, n) + 1


@routine("{X}gesvdjBatched", checks_lwork=True)
def gesvdj_batched(call: DenseCall) -> Action:
    m, n = call.size("m", 0, _LARGEST_IN_BATCH), call.size("n", 0, _LARGEST_IN_BATCH)
    settings = rt.by_handle(JacobiInfo, call.given.params)
    decompose = _with_v(call, m, n, call.batch(), True, settings.sorts)
    settings.start(min(m, n), True)
    if m < n:
        call.spoil_padding(call.matrices("A", m, n, call.batch()))
    return lambda: np.zeros_like(decompose(), int)


@routine("Xgesvdp", iterates=True)
def gesvdp(call: DenseCall) -> Action:
    m, n = call.size("m"), call.size("n")
    decompose = _with_v(call, m, n, 1, not call.given.econ)
    for name, rows in ("U", m), ("V", n):  # it uses both as work areas
        vectors = call.matrix(name, rows, min(m, n))
        call.scratch.append(call.writes(vectors))
        call.spoil_padding(vectors)
    host_array("h_err_sigma", call.given.h_err_sigma, np.float64, 1)[0] = 0  # A is never perturbed
    return lambda: 0 if decompose().all() else 1


@routine("{X}gesvdaStridedBatched", iterates=True, checks_lwork=True)
def gesvda(call: DenseCall) -> Action:
    """It goes through the eigenvalues of A's Gram matrix, as a GPU does, so small singular values are as inexact."""
    given, wants_vectors = call.given, call.wants_vectors()
    rank = call.size("rank", 0, given.n)
    m, n, count = call.size("m", given.n), given.n, call.batch()

    def strided(first: Operand) -> Operand:
        return first.batched(count, call.size(f"stride{first.name}", first.strides[-1] * first.shape[-1]))

    a, s = call.reads(strided(call.matrix("A", m, n))), call.writes(strided(call.vector("S", rank, call.real)))
    u, v = (call.writes(strided(call.matrix(name, rows, rank))) for name, rows in (("U", m), ("V", n)))
    norms = vector("h_R_nrmF", 0, np.float64, 0)
    if given.h_R_nrmF:
        norms = call.result("h_R_nrmF", given.h_R_nrmF, np.float64, count, on_device=False)

    def decompose() -> Values:
        batch = a.view().astype(np.promote_types(call.dtype, np.float64))
        gram = batch.conj().swapaxes(1, 2) @ batch
        is_finite = np.isfinite(gram).all((1, 2))
        squares, vectors = np.linalg.eigh(np.where(is_finite[:, None, None], gram, 0))
        values = np.where(is_finite[:, None], np.sqrt(abs(squares[:, ::-1][:, :rank])), np.nan)
        right = vectors[..., ::-1][..., :rank]
        right *= phases(right)
        left = batch @ right / values[:, None]
        s.store(values)
        u.store(left if wants_vectors else np.nan)
        v.store(right if wants_vectors else np.nan)
        if given.h_R_nrmF:
            residuals = np.linalg.norm(np.nan_to_num(left) * values[:, None] - batch @ right, axis=(1, 2))
            norms.store(residuals if wants_vectors else np.nan)
        return np.where((values == 0).any(1), rank, 0)

    return decompose
