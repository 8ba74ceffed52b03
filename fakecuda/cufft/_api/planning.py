"""Each way to describe a transform has four functions: Plan, MakePlan, Estimate and GetSize."""

from __future__ import annotations

import inspect
from collections.abc import Callable
from typing import Any

import numpy as np

from fakecuda._abi import Pointer
from fakecuda._math import DType, Failure, dtype_of
from fakecuda._runtime import CudaError, invalid_value
from fakecuda.cufft._library import Status, library, types
from fakecuda.cufft._plans import Plan, find_plan
from fakecuda.cufft._transforms import Layout, Transform

Describe = Callable[..., Transform]
_TYPES = {
    types.cufftType.CUFFT_C2C: (np.complex64, np.complex64),
    types.cufftType.CUFFT_R2C: (np.float32, np.complex64),
    types.cufftType.CUFFT_C2R: (np.complex64, np.float32),
    types.cufftType.CUFFT_Z2Z: (np.complex128, np.complex128),
    types.cufftType.CUFFT_D2Z: (np.float64, np.complex128),
    types.cufftType.CUFFT_Z2D: (np.complex128, np.float64),
}
_COMPLEX_OF = {0: 4, 1: 5, 2: 6, 14: 15}  # the cudaDataTypes float, double, half and bfloat16


def _plan(describe: Describe, *arguments: Any) -> int:
    plan = None
    try:
        transform, plan = describe(*arguments).checked(), Plan()
        plan.make(transform)
    except CudaError as error:
        if plan is not None:
            plan.destroy()
        error.outputs = (0,)
        raise
    return plan.number


def _make_plan(describe: Describe, plan: int, *arguments: Any) -> int:
    return find_plan(plan).make(describe(*arguments).checked())


def _estimate(describe: Describe, *arguments: Any) -> int:
    return describe(*arguments).checked().work_size


def _get_size(describe: Describe, plan: int, *arguments: Any) -> int:
    find_plan(plan)
    return _estimate(describe, *arguments)


_VERBS: dict[str, Callable[..., int]] = {
    "Plan": _plan,
    "MakePlan": _make_plan,
    "Estimate": _estimate,
    "GetSize": _get_size,
}


def _serves(*patterns: str) -> Callable[[Describe], Describe]:
    """Registers each function that the headers declare with a verb in the pattern."""

    def register(describe: Describe) -> Describe:
        for pattern in patterns:
            for verb, act in _VERBS.items():
                if (name := pattern.format(verb)) in types.header.functions:
                    library.forms(name)(_combined(act, describe))
        return describe

    return register


def _combined(act: Callable[..., int], describe: Describe) -> Callable[..., int]:
    def function(*arguments: Any) -> int:
        return act(describe, *arguments)

    _, *leading, _ = inspect.signature(act).parameters.values()
    parameters = [*leading, *inspect.signature(describe).parameters.values()]
    function.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    vars(function)["__signature__"] = inspect.Signature(parameters)
    return function


@_serves("cufft{}1d")
def _one_dimension(nx: int, typename: int, batch: int) -> Transform:
    return Transform((nx,), batch, *_dtypes(typename))


@_serves("cufft{}2d")
def _two_dimensions(nx: int, ny: int, typename: int) -> Transform:
    return Transform((nx, ny), 1, *_dtypes(typename))


@_serves("cufft{}3d")
def _three_dimensions(nx: int, ny: int, nz: int, typename: int) -> Transform:
    return Transform((nx, ny, nz), 1, *_dtypes(typename))


@_serves("cufft{}Many", "cufft{}Many64")
def _many(
    rank: int,
    n: Pointer,
    inembed: Pointer,
    istride: int,
    idist: int,
    onembed: Pointer,
    ostride: int,
    odist: int,
    typename: int,
    batch: int,
) -> Transform:
    sides = (inembed, istride, idist), (onembed, ostride, odist)
    return Transform(_lengths(rank, n), batch, *_dtypes(typename), _layouts(rank, *sides))


@_serves("cufftXt{}Many")
def _many_of_any_type(
    rank: int,
    n: Pointer,
    inembed: Pointer,
    istride: int,
    idist: int,
    inputtype: int,
    onembed: Pointer,
    ostride: int,
    odist: int,
    outputtype: int,
    batch: int,
    executiontype: int,
) -> Transform:
    lengths, given = _lengths(rank, n), (inputtype, outputtype, executiontype)
    if not any(set(given) <= set(pair) and pair[1] in given[:2] for pair in _COMPLEX_OF.items()):
        names = ", ".join(str(getattr(each, "name", each)) for each in given)
        raise Failure(Status.CUFFT_INVALID_TYPE, f"{names}: the types need one precision, and a side that is complex")
    sides = (inembed, istride, idist), (onembed, ostride, odist)
    return Transform(lengths, batch, dtype_of(inputtype), dtype_of(outputtype), _layouts(rank, *sides))


def _dtypes(typename: int) -> tuple[DType, DType]:
    if typename not in _TYPES:
        raise Failure(Status.CUFFT_INVALID_TYPE, f"{typename} is not a cufftType")
    source, target = _TYPES[typename]
    return np.dtype(source), np.dtype(target)


def _lengths(rank: int, n: Pointer) -> tuple[int, ...]:
    if rank not in (1, 2, 3) or not n:
        raise invalid_value(f"the rank is {rank}, and must be 1, 2 or 3" if n else "n is null")
    return tuple(n.read(rank))


def _layouts(rank: int, *sides: tuple[Pointer, int, int]) -> tuple[Layout, Layout] | None:
    layouts = [Layout(embed.read(rank), stride, distance) for embed, stride, distance in sides if embed]
    if len(layouts) == 1:
        raise invalid_value("one of inembed and onembed is null: give both, or neither")
    return (layouts[0], layouts[1]) if layouts else None
