"""What the dense routines share: their arguments, their work areas and `info`.

One Python function serves a routine in all four types, and its 64-bit form that takes the types as arguments. It
declares the operands, and returns the action. That returns the value for `info`, or one for each matrix of a batch.
"""

from __future__ import annotations

import functools
from collections.abc import Callable, Mapping
from typing import Any, TypeVar

import numpy as np

from fakecuda import _runtime as rt
from fakecuda._math import Call, DType, Failure, Operand, Values, dtype_of, matrix, real_dtype, scipy, vector
from fakecuda._math.arguments import Arguments, by_name
from fakecuda._math.lapack import Lapack, Work
from fakecuda._math.library import BadArgument
from fakecuda.cusolver._library import DenseHandle, Status, library

Action = Callable[[], Any]
Routine = TypeVar("Routine", bound=Callable[..., Action])
_Choice = TypeVar("_Choice")

_LEAST_WORK = 64  # elements
_LARGEST_ELEMENT = 16
_JUNK = 0xFF  # NaN in every type


def destroy(*operands: Operand) -> None:
    """A GPU leaves intermediate results there."""
    for operand in operands:
        operand.store(np.nan)


def mirrored(triangle: Values, uplo: str) -> Values:
    """The Hermitian matrices of which these are one triangle."""
    part = np.tril(triangle, -1) if uplo == "L" else np.triu(triangle, 1)
    whole: Values = part + part.conj().swapaxes(-1, -2)
    diagonal = np.arange(whole.shape[-1])
    whole[..., diagonal, diagonal] = triangle[..., diagonal, diagonal].real
    return whole


def of_each(name: str, batch: Values, **options: int) -> list[Values]:
    """The results of a routine of SciPy's LAPACK. NumPy's loops are faster, but compute floats in double precision."""
    function = scipy("linalg.lapack").get_lapack_funcs(name, (batch,))
    return [np.array(results) for results in zip(*(function(each, **options)[:-1] for each in batch), strict=True)]


class DenseCall(Call):
    def __init__(self, given: Arguments) -> None:
        super().__init__(rt.by_handle(DenseHandle, given.handle))
        self.given = given
        self.is_typed = hasattr(given, "dtype")  # or else it is a 64-bit form
        self.dtype: DType = given.dtype if self.is_typed else dtype_of(given.dataTypeA)
        if self.dtype.char not in "fdFD":
            raise rt.invalid_value("dataTypeA must be CUDA_R_32F, CUDA_R_64F, CUDA_C_32F or CUDA_C_64F")
        self.real = real_dtype(self.dtype)
        self.is_complex = self.dtype.kind == "c"
        self.index = np.int32 if self.is_typed else np.int64
        self.lapack, self.work = Lapack(self.dtype), Work(self.dtype)
        self.info_count = 1
        self.scratch: list[Operand] = []  # destroyed before the action runs

    def require(self, name: str, holds: bool, rule: str) -> None:
        if not holds:
            raise BadArgument(name, f"{name} is {getattr(self.given, name)}, and must be {rule}")

    def size(self, name: str, least: int = 0, most: int | None = None) -> int:
        value: int = getattr(self.given, name)
        self.require(name, value >= least, f"at least {least}")
        self.require(name, most is None or value <= most, f"at most {most}")
        return value

    def choice(self, name: str, meanings: Mapping[int, _Choice]) -> _Choice:
        self.require(name, getattr(self.given, name) in meanings, f"one of {list(meanings)}")
        return meanings[getattr(self.given, name)]

    def uplo(self) -> str:
        return self.choice("uplo", {0: "L", 1: "U"})

    def wants_vectors(self, name: str = "jobz") -> bool:
        return self.choice(name, {0: False, 1: True})

    def batch(self, least: int = 0) -> int:
        """Each matrix has its own `info`."""
        self.info_count = self.size("batchSize", least)
        return self.info_count

    def matrix(self, name: str, rows: int, columns: int) -> Operand:
        ld = self.size(f"ld{name.lower()}", max(1, rows))
        return matrix(name, getattr(self.given, name), self._type_of(name, self.dtype), rows, columns, ld)

    def matrices(self, name: str, rows: int, columns: int, count: int) -> Operand:
        """One after the other."""
        first = self.matrix(name, rows, columns)
        return first.batched(count, first.strides[1] * columns)

    def spoil_padding(self, a: Operand, after_last: bool = False) -> None:
        """A few routines of a GPU write between the columns, so they cannot work on part of a larger matrix."""
        *batches, rows, columns = a.shape
        shape = (*batches, a.strides[-1] - rows, max(0, columns - (not after_last)))
        self.scratch.append(self.writes(a._replace(address=a.address + rows * a.dtype.itemsize, shape=shape)))

    def vector(self, name: str, length: int, dtype: Any = None) -> Operand:
        return vector(name, getattr(self.given, name), self._type_of(name, dtype or self.dtype), max(0, length))

    def _type_of(self, name: str, dtype: Any) -> Any:
        for parameter, expected in (f"dataType{name[0].upper()}{name[1:]}", dtype), ("computeType", self.dtype):
            if (code := getattr(self.given, parameter, None)) is not None and dtype_of(code) != expected:
                raise rt.invalid_value(f"{parameter} is {dtype_of(code)}, and must be {np.dtype(expected)}")
        return dtype


def work_size(given: Arguments) -> int:
    """In the unit of `lwork`. SciPy needs none, but a program must be seen to allocate what it is told to."""
    sizes = (max(0, getattr(given, name, 0)) for name in ("m", "n", "batchSize"))
    return (_LEAST_WORK + sum(sizes)) * (1 if hasattr(given, "dtype") else _LARGEST_ELEMENT)


def _query(given: Arguments) -> Any:
    rt.by_handle(DenseHandle, given.handle)
    return work_size(given) if hasattr(given, "dtype") else (work_size(given), 0)


class _Server:
    """
    iterates: the host steers its kernels, so it cannot be captured.
    checks_lwork: most routines of a GPU take the work area's length on trust.
    counts_types: in `info`, positions include `params` and the data types, and are not those of the typed form.
    blame: the value of `info` for the bad argument at a position, or None.
    """

    def __init__(
        self,
        declare: Callable[[DenseCall], Action],
        *,
        iterates: bool = False,
        checks_lwork: bool = False,
        counts_types: bool = False,
        needs_info: bool = False,
        work_in_bytes: bool = False,
        blame: Callable[[int], int | None] = lambda position: -position,
        bad_argument: int = Status.CUSOLVER_STATUS_INVALID_VALUE,
    ) -> None:
        self._declare, self._iterates, self._checks_lwork = declare, iterates, checks_lwork
        self._counts_types, self._needs_info, self._work_in_bytes = counts_types, needs_info, work_in_bytes
        self._blame, self._bad_argument = blame, bad_argument

    def __call__(self, given: Arguments) -> None:
        call = DenseCall(given)
        try:
            action = self._declare(call)
            work = self._work_area(call)
        except BadArgument as error:
            self._report(given, error.parameter)
            raise Failure(self._bad_argument, error.detail) from None
        address = getattr(given, "info", 0)
        info = call.writes(vector("info", address, np.int32, call.info_count if address or self._needs_info else 0))
        if self._iterates:
            call.stream.refuse_capture()

        def compute() -> None:
            work.view().fill(_JUNK)
            destroy(*call.scratch)
            outcome = action()
            if address:
                info.store(0 if outcome is None else outcome)

        call.submit(compute)

    def _work_area(self, call: DenseCall) -> Operand:
        given = call.given
        is_empty = 0 in (getattr(given, name, 1) for name in ("m", "n", "batchSize"))
        if is_empty or not hasattr(given, "work"):
            return vector("work", 0, np.uint8, 0)
        if self._checks_lwork:
            call.size("lwork", work_size(given))
        unit = call.dtype.itemsize if call.is_typed and not self._work_in_bytes else 1
        return call.writes(vector("work", given.work, np.uint8, work_size(given) * unit))

    def _report(self, given: Arguments, culprit: str) -> None:
        skipped: tuple[str, ...] = ("dtype", "handle")
        if not (self._counts_types or hasattr(given, "dtype")):
            skipped += ("params", "dataType")
        position = [name for name in vars(given) if not name.startswith(skipped)].index(culprit) + 1
        if getattr(given, "info", 0) and (value := self._blame(position)) is not None:
            call = DenseCall(given)
            info = call.writes(vector("info", given.info, np.int32, 1))
            call.submit(functools.partial(info.store, value))


def routine(*names: str, **options: Any) -> Callable[[Routine], Routine]:
    """Serves these functions, named without `cusolverDn`, and their `_bufferSize`. `_Server` has the options."""

    def register(declare: Routine) -> Routine:
        for name in names:
            by_name(library, f"cusolverDn{name}", _Server(declare, **options))
            if (query := f"cusolverDn{name}_bufferSize") in library.types.header.forms:
                by_name(library, query, _query, ("lwork", "workspaceInBytesOnHost"))
        return declare

    return register
