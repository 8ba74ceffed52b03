from __future__ import annotations

from fakecuda import _runtime as rt
from fakecuda._math import find_stream
from fakecuda._math.descriptors import Descriptor
from fakecuda._runtime.errors import member
from fakecuda.cusolver._jacobi import DEFAULT_SWEEPS, JacobiInfo, finished_info
from fakecuda.cusolver._library import DenseHandle, SparseHandle, api, forms, types

_Kind = type[DenseHandle] | type[SparseHandle]


class Params(Descriptor):
    """It chooses among a GPU's algorithms."""

    noun = "a cusolverDnParams_t"


@api
def cusolverGetVersion() -> int:
    return int(types.CUSOLVER_VERSION)


@api
def cusolverGetProperty(typename: int) -> int:
    return int(getattr(types, f"CUSOLVER_VER_{member(types.libraryPropertyType, typename).name.partition('_')[0]}"))


@forms("cusolverDnCreate", kind=DenseHandle)
@forms("cusolverSpCreate", kind=SparseHandle)
def create(*, kind: _Kind) -> int:
    return kind().handle


@forms("cusolverDnDestroy", kind=DenseHandle)
@forms("cusolverSpDestroy", kind=SparseHandle)
def destroy(handle: int, *, kind: _Kind) -> None:
    rt.by_handle(kind, handle).destroy()


@forms("cusolverDnSetStream", kind=DenseHandle)
@forms("cusolverSpSetStream", kind=SparseHandle)
def set_stream(handle: int, streamId: int, *, kind: _Kind) -> None:
    found = rt.by_handle(kind, handle)
    find_stream(streamId)
    found.stream_handle = streamId


@forms("cusolverDnGetStream", kind=DenseHandle)
@forms("cusolverSpGetStream", kind=SparseHandle)
def get_stream(handle: int, *, kind: _Kind) -> int:
    return rt.by_handle(kind, handle).stream_handle


@api
def cusolverDnSetDeterministicMode(handle: int, mode: int) -> None:
    rt.by_handle(DenseHandle, handle).deterministic_mode = member(types.cusolverDeterministicMode_t, mode)


@api
def cusolverDnSetMathMode(handle: int, mode: int) -> None:
    rt.by_handle(DenseHandle, handle).math_mode = member(types.cusolverMathMode_t, mode)


@api
def cusolverDnSetEmulationStrategy(handle: int, strategy: int) -> None:
    rt.by_handle(DenseHandle, handle).emulation_strategy = member(types.cudaEmulationStrategy, strategy)


@forms("cusolverDnGetDeterministicMode", setting="deterministic_mode")
@forms("cusolverDnGetMathMode", setting="math_mode")
@forms("cusolverDnGetEmulationStrategy", setting="emulation_strategy")
def get_setting(handle: int, *, setting: str) -> int:
    return int(getattr(rt.by_handle(DenseHandle, handle), setting))


@api
def cusolverDnCreateParams() -> int:
    return Params().register()


@api
def cusolverDnDestroyParams(params: int) -> None:
    Params.destroy(params)


@api
def cusolverDnSetAdvOptions(params: int, function: int, algo: int) -> None:
    rt.by_handle(Params, params)
    member(types.cusolverDnFunction_t, function)
    member(types.cusolverAlgMode_t, algo)


@forms("cusolverDnCreateSyevjInfo", "cusolverDnCreateGesvdjInfo")
def create_jacobi_info() -> int:
    return JacobiInfo().register()


@forms("cusolverDnDestroySyevjInfo", "cusolverDnDestroyGesvdjInfo")
def destroy_jacobi_info(info: int) -> None:
    JacobiInfo.destroy(info)


@forms("cusolverDnXsyevjSetTolerance", "cusolverDnXgesvdjSetTolerance")
def set_tolerance(info: int, tolerance: float) -> None:
    """LAPACK's results meet every tolerance."""
    rt.by_handle(JacobiInfo, info)


@forms("cusolverDnXsyevjSetMaxSweeps", "cusolverDnXgesvdjSetMaxSweeps")
def set_max_sweeps(info: int, max_sweeps: int) -> None:
    rt.by_handle(JacobiInfo, info).max_sweeps = max_sweeps if max_sweeps > 0 else DEFAULT_SWEEPS


@forms("cusolverDnXsyevjSetSortEig", "cusolverDnXgesvdjSetSortEig")
def set_sort(info: int, sort: int) -> None:
    rt.by_handle(JacobiInfo, info).sorts = bool(sort)


@forms("cusolverDnXsyevjGetSweeps", "cusolverDnXgesvdjGetSweeps")
def get_sweeps(handle: int, info: int) -> int:
    rt.by_handle(DenseHandle, handle)
    return finished_info(info).sweeps


@forms("cusolverDnXsyevjGetResidual", "cusolverDnXgesvdjGetResidual")
def get_residual(handle: int, info: int) -> float:
    """It is the norm of what is left off the diagonal, and LAPACK leaves nothing."""
    rt.by_handle(DenseHandle, handle)
    finished_info(info)
    return 0.0
