"""Eigenvalues. LAPACK is never given a NaN or an infinity, on which it may not end."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from fakecuda import _runtime as rt
from fakecuda._math import Failure, Operand, Values, dtype_of, host_array
from fakecuda._math.lapack import Work
from fakecuda.cusolver._api.cholesky import factor
from fakecuda.cusolver._dense import Action, DenseCall, destroy, mirrored, of_each, routine
from fakecuda.cusolver._jacobi import JacobiInfo, phases, unsort
from fakecuda.cusolver._library import Status, types

_Selection = Callable[[Values], slice]


class _Problem:
    """Hermitian matrices, which their eigenvectors replace."""

    def __init__(self, call: DenseCall, count: int = 1) -> None:
        self.call = call
        self.wants_vectors, self.uplo, self.n = call.wants_vectors(), call.uplo(), call.size("n")
        self.is_jacobi = call.is_typed and hasattr(call.given, "params")
        self.a = call.matrices("A", self.n, self.n, count)
        triangle = call.reads(self.a.triangle(self.uplo == "L"))
        # A GPU copies an upper triangle into the lower one first.
        keeps_other_triangle = self.uplo == "L" and not self.wants_vectors and not self.is_jacobi
        self.written = call.writes(triangle if keeps_other_triangle else self.a)
        self.w = call.writes(call.vector("W", self.n, call.real).batched(count, self.n))

    def load(self) -> Values:
        return mirrored(self.a.view(), self.uplo)

    def solve(self, batch: Values) -> tuple[Values, Values]:
        """Ascending values, and vectors unless none are wanted. A matrix that is not finite gives NaN."""
        call, is_finite = self.call, np.isfinite(batch).all((1, 2))
        batch[~is_finite] = 0
        if len(batch) > 1 and self.n and call.real == np.float32:
            values, vectors = of_each("heevd" if call.is_complex else "syevd", batch, lower=1)
        elif len(batch) != 1:
            values, vectors = np.linalg.eigh(batch)
        else:
            values, vectors = np.empty((1, self.n), call.real), np.asfortranarray(batch[0])[None]
            areas = [call.work, *[Work(call.real)] * call.is_complex, Work(np.int32)]
            call.lapack("syevd", "V" if self.wants_vectors else "N", "L", self.n, vectors[0], values[0], *areas)
        # A GPU's signs are not LAPACK's, so a test that compares them with NumPy's must not pass here.
        vectors *= phases(vectors) if self.is_jacobi else np.copysign(1, phases(vectors).real)
        values[~is_finite] = vectors[~is_finite] = np.nan
        return values, vectors

    def store(self, values: Values, vectors: Values, chosen: slice = slice(None)) -> None:
        values, vectors = values[:, chosen], vectors[..., chosen]
        count = values.shape[1]
        if count < self.n or not self.wants_vectors:
            destroy(self.written, self.w)
        self.w.view()[:, :count] = values
        if self.wants_vectors:
            self.a.view()[..., :count] = vectors


def _selection(call: DenseCall) -> tuple[_Selection, Operand | None]:
    """Which of the ascending values are wanted, and where their number goes."""
    given, ranges = call.given, types.cusolverEigRange_t
    if not hasattr(given, "range"):
        return lambda values: slice(None), None
    kind = call.choice("range", {int(each): each for each in ranges})
    found = call.result("meig", given.meig, call.index, on_device=False)
    if kind is ranges.CUSOLVER_EIG_RANGE_V:
        low, high = given.vl, given.vu
        if not call.is_typed:
            low, high = host_array("vl", low, call.real, 1)[0], host_array("vu", high, call.real, 1)[0]
        call.require("vu", low < high, "more than vl")
        return lambda values: slice(*np.searchsorted(values, [low, high], "right")), found
    if kind is ranges.CUSOLVER_EIG_RANGE_I:
        first = call.size("il", 1, max(1, given.n))
        last = call.size("iu", min(first, given.n), given.n)
        return lambda values: slice(first - 1, last), found
    return lambda values: slice(None), found


def _pencil(problem: _Problem) -> Callable[[], tuple[int, Values, Values]]:
    """Solves a generalized problem. It gives the order of B's first minor that is not positive, or else the results."""
    call, uplo, n = problem.call, problem.uplo, problem.n
    kind = call.size("itype", 1, 3)
    b = call.updates(call.matrix("B", n, n).triangle(uplo == "L"))

    def solve() -> tuple[int, Values, Values]:
        if minor := factor(call.lapack, uplo, b.view()):
            return minor, np.empty((1, 0)), np.empty((1, n, 0))
        lower = np.asfortranarray(np.tril(b.view() if uplo == "L" else b.view().conj().T))
        reduced = np.asfortranarray(problem.load()[0])
        call.lapack("sygst", kind, "L", n, reduced, lower)
        values, vectors = problem.solve(mirrored(reduced, "L")[None])
        if kind == 3:
            return 0, values, lower @ vectors
        call.lapack("trtrs", "L", "C", "N", n, n, lower, vectors[0])
        return 0, values, vectors

    return solve


@routine("{X}{sy|he}evd", "{X}{sy|he}evdx", "Xsyevd", "Xsyevdx", iterates=True, counts_types=True)
@routine("{X}{sy|he}gvd", "{X}{sy|he}gvdx", iterates=True)
def syevd(call: DenseCall) -> Action:
    problem = _Problem(call)
    solve = _pencil(problem) if hasattr(call.given, "itype") else lambda: (0, *problem.solve(problem.load()))
    select, found = _selection(call)

    def compute() -> int:
        minor, values, vectors = solve()
        chosen = select(values[0])
        if found:
            found.store(len(values[0, chosen]))
        if minor:
            return problem.n + minor
        problem.store(values, vectors, chosen)
        return int(np.isnan(values).any())

    return compute


@routine("XsyevBatched", counts_types=True)
def syev_batched(call: DenseCall) -> Action:
    problem = _Problem(call, call.batch(1))

    def compute() -> Values:
        values, vectors = problem.solve(problem.load())
        problem.store(values, vectors)
        return np.asarray(np.isnan(values).any(1))

    return compute


@routine("{X}{sy|he}evj", iterates=True, needs_info=True)
@routine("{X}{sy|he}evjBatched")
def syevj(call: DenseCall) -> Action:
    is_batched = hasattr(call.given, "batchSize")
    problem, settings = _Problem(call, call.batch() if is_batched else 1), rt.by_handle(JacobiInfo, call.given.params)
    settings.start(problem.n, is_batched)
    sorts = settings.sorts or not is_batched

    def compute() -> int:
        values, vectors = problem.solve(problem.load())
        if not sorts:
            unsort(values, vectors)
        problem.store(values, vectors)
        return problem.n + 1 if np.isnan(values).any() and not is_batched else 0

    return compute


@routine("{X}{sy|he}gvj", iterates=True)
def sygvj(call: DenseCall) -> Action:
    problem = _Problem(call)
    solve = _pencil(problem)
    rt.by_handle(JacobiInfo, call.given.params).start(problem.n, False)

    def compute() -> int:
        minor, values, vectors = solve()
        if minor:
            return minor
        problem.store(values, vectors)
        return problem.n + 1 if np.isnan(values).any() else 0

    return compute


@routine("Xgeev", iterates=True, blame=lambda position: None)
def geev(call: DenseCall) -> Action:
    given = call.given
    if given.jobvl:
        raise Failure(Status.CUSOLVER_STATUS_INTERNAL_ERROR, "a GPU does not compute left eigenvectors either")
    n, job = call.size("n", 1), "V" if given.jobvr else "N"
    call.size("ldvl", 1)
    a, vr = call.updates(call.matrix("A", n, n)), call.writes(call.matrix("VR", *((n, n) if given.jobvr else (0, 0))))
    is_split = not call.is_complex and dtype_of(given.dataTypeW) == call.dtype  # the real parts, then the imaginary
    w = call.writes(call.vector("W", 2 * n) if is_split else call.vector("W", n, np.dtype(call.dtype.char.upper())))

    def compute() -> int:
        if not np.isfinite(a.view()).all():
            destroy(a, w, vr)
            return n
        parts, no_left = np.empty((2 - call.is_complex, n), call.dtype), np.empty((1, 1), call.dtype)
        real_work = [np.empty(2 * n, call.real)] * call.is_complex
        info = call.lapack("geev", "N", job, n, a, *parts, no_left, vr, call.work, *real_work)
        w.store(parts.ravel() if is_split or call.is_complex else parts[0] + 1j * parts[1])
        destroy(a)
        return info

    return compute
