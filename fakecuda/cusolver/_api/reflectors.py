"""Householder reflectors: the QR, bidiagonal and tridiagonal forms, and the products of their reflectors."""

from __future__ import annotations

import numpy as np

from fakecuda._math import Failure, Operand
from fakecuda.cusolver._dense import Action, DenseCall, routine
from fakecuda.cusolver._library import Status


def _side(call: DenseCall) -> str:
    return call.choice("side", {0: "L", 1: "R"})


def _trans(call: DenseCall) -> str:
    return call.choice("trans", {0: "N", 2: "C"} if call.is_complex else {0: "N", 1: "T"})


def _copy(reflectors: Operand) -> object:
    """LAPACK changes their diagonal for a moment, and other streams may be reading it."""
    return np.array(reflectors.view(), order="F")


@routine("{X}geqrf", "Xgeqrf")
def geqrf(call: DenseCall) -> Action:
    m, n = call.size("m"), call.size("n")
    a, tau = call.updates(call.matrix("A", m, n)), call.writes(call.vector("tau", min(m, n)))
    return lambda: call.lapack("geqrf", m, n, a, tau, call.work)


@routine("{X}{or|un}gqr")
def orgqr(call: DenseCall) -> Action:
    m = call.size("m")
    n = call.size("n", 0, m)
    k = call.size("k", 0, n)
    a, tau = call.writes(call.matrix("A", m, n)), call.reads(call.vector("tau", k))
    call.reads(call.matrix("A", m, k).triangle(True, False))
    return lambda: call.lapack("orgqr", m, n, k, a, tau, call.work)


@routine("{X}{or|un}mqr")
def ormqr(call: DenseCall) -> Action:
    side, trans, m, n = _side(call), _trans(call), call.size("m"), call.size("n")
    order = m if side == "L" else n
    k = call.size("k", 0, order)
    a, tau = call.reads(call.matrix("A", order, k).triangle(True, False)), call.reads(call.vector("tau", k))
    c = call.updates(call.matrix("C", m, n))
    return lambda: call.lapack("ormqr", side, trans, m, n, k, _copy(a), tau, c, call.work)


@routine("{X}gebrd")
def gebrd(call: DenseCall) -> Action:
    m, n = call.size("m", 1), call.size("n", 1)
    if m < n:
        raise Failure(Status.CUSOLVER_STATUS_NOT_SUPPORTED, "m must be at least n, as on a GPU")
    a = call.updates(call.matrix("A", m, n))
    diagonals = [call.writes(call.vector(name, length, call.real)) for name, length in (("D", n), ("E", n - 1))]
    scales = [call.writes(call.vector(name, n)) for name in ("tauq", "taup")]
    return lambda: call.lapack("gebrd", m, n, a, *diagonals, *scales, call.work)


@routine("{X}{or|un}gbr")
def orgbr(call: DenseCall) -> Action:
    is_q, m, k = _side(call) == "L", call.size("m"), call.size("k")
    n = call.size("n", min(m, k), m) if is_q else call.size("n", m, m if k > m else None)
    a = call.writes(call.reads(call.matrix("A", m, n), may_be_unwritten=True))
    order = m if is_q else n
    tau = call.reads(call.vector("tau", k if k < order + is_q else order - 1))
    return lambda: call.lapack("orgbr", "Q" if is_q else "P", m, n, k, a, tau, call.work)


@routine("{X}{sy|he}trd")
def sytrd(call: DenseCall) -> Action:
    uplo, n = call.uplo(), call.size("n")
    a = call.updates(call.matrix("A", n, n).triangle(uplo == "L"))
    diagonals = [call.writes(call.vector(name, length, call.real)) for name, length in (("D", n), ("E", n - 1))]
    tau = call.writes(call.vector("tau", n - 1))
    return lambda: call.lapack("sytrd", uplo, n, a, *diagonals, tau, call.work)


@routine("{X}{or|un}gtr", iterates=True)
def orgtr(call: DenseCall) -> Action:
    uplo, n = call.uplo(), call.size("n")
    a, tau = call.writes(call.matrix("A", n, n)), call.reads(call.vector("tau", n - 1))
    call.reads(a.triangle(uplo == "L", False))
    call.spoil_padding(a, after_last=True)
    return lambda: call.lapack("orgtr", uplo, n, a, tau, call.work)


@routine("{X}{or|un}mtr")
def ormtr(call: DenseCall) -> Action:
    side, uplo, trans, m, n = _side(call), call.uplo(), _trans(call), call.size("m"), call.size("n")
    order = m if side == "L" else n
    a = call.reads(call.matrix("A", order, order).triangle(uplo == "L", False))
    tau, c = call.reads(call.vector("tau", order - 1)), call.updates(call.matrix("C", m, n))
    return lambda: call.lapack("ormtr", side, uplo, trans, m, n, _copy(a), tau, c, call.work)
