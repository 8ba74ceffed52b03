"""cuBLASLt's functions, but for those of descriptors. It has one algorithm, which serves every problem."""

from __future__ import annotations

import ctypes

import numpy as np

from fakecuda import _runtime as rt
from fakecuda._math import Address, Call, LibraryHandle, Operand, dtype_of, find_stream, host_array, vector
from fakecuda._runtime.errors import not_supported
from fakecuda.cublas._api import handles
from fakecuda.cublas._library import Handle
from fakecuda.cublas._operands import applied, mode
from fakecuda.cublas.lt._descriptors import ALGORITHM, LAYOUT, PREFERENCE, TRANSFORM
from fakecuda.cublas.lt._library import LightHandle, api, forms, types
from fakecuda.cublas.lt._matmul import Matmul, arithmetic_of, batch_of, saturated, shape_after

forms("cublasLtGetStatusName")(handles.cublasGetStatusName)
forms("cublasLtGetStatusString")(handles.cublasGetStatusString)
forms("cublasLtGetProperty")(handles.cublasGetProperty)
forms("cublasLtGetCudartVersion")(handles.cublasGetCudartVersion)


def _find(handle: int) -> LibraryHandle:
    """A handle of cuBLAS serves too."""
    return rt.handles.get(Handle, handle) or rt.by_handle(LightHandle, handle)


@api
def cublasLtCreate() -> int:
    return LightHandle().handle


@api
def cublasLtDestroy(lightHandle: int) -> None:
    rt.by_handle(LightHandle, lightHandle).destroy()


@api
def cublasLtGetVersion() -> int:
    return handles.cublasGetVersion(0)


def _write_result(address: int, has_algorithm: bool) -> None:
    size = ctypes.sizeof(types.cublasLtMatmulHeuristicResult_t)
    host_array("the result", address, np.uint8, size)[ALGORITHM.size :] = 0
    types.cublasLtMatmulHeuristicResult_t(address).wavesCount = 1
    if has_algorithm:
        ALGORITHM.initialize(address, ALGORITHM.size)


def _require_room(count: int) -> None:
    if count <= 0:
        raise rt.invalid_value(f"requestedAlgoCount is {count}")


@api
def cublasLtMatmulAlgoGetHeuristic(
    lightHandle: int, operationDesc: Address, Adesc: Address, Bdesc: Address, Cdesc: Address, Ddesc: Address,
    preference: Address, requestedAlgoCount: int, heuristicResultsArray: Address,
) -> int:  # fmt: skip
    _require_room(requestedAlgoCount)
    PREFERENCE.record(preference)
    try:
        Matmul(_find(lightHandle).device, operationDesc, Adesc, Bdesc, Cdesc, Ddesc)
    except rt.CudaError as error:
        error.outputs = (0,)
        raise
    _write_result(heuristicResultsArray, has_algorithm=True)
    return 1


@api
def cublasLtMatmulAlgoCheck(
    lightHandle: int, operationDesc: Address, Adesc: Address, Bdesc: Address, Cdesc: Address, Ddesc: Address,
    algo: Address, result: Address,
) -> None:  # fmt: skip
    ALGORITHM.record(algo)
    Matmul(_find(lightHandle).device, operationDesc, Adesc, Bdesc, Cdesc, Ddesc)
    _write_result(result, has_algorithm=False)


@api
def cublasLtMatmulAlgoGetIds(
    lightHandle: int, computeType: int, scaleType: int, Atype: int, Btype: int, Ctype: int, Dtype: int,
    requestedAlgoCount: int, algoIdsArray: Address,
) -> int:  # fmt: skip
    _require_room(requestedAlgoCount)
    arithmetic_of(_find(lightHandle).device, computeType, scaleType, *map(dtype_of, (Atype, Btype, Ctype, Dtype)))
    host_array("algoIdsArray", algoIdsArray, np.int32, 1)[0] = 0
    return 1


@api
def cublasLtMatmulAlgoInit(
    lightHandle: int, computeType: int, scaleType: int, Atype: int, Btype: int, Ctype: int, Dtype: int,
    algoId: int, algo: Address,
) -> None:  # fmt: skip
    arithmetic_of(_find(lightHandle).device, computeType, scaleType, *map(dtype_of, (Atype, Btype, Ctype, Dtype)))
    ALGORITHM.initialize(algo, ALGORITHM.size, id=algoId)


@api
def cublasLtMatmul(
    lightHandle: int, computeDesc: Address, alpha: Address, A: Address, Adesc: Address, B: Address, Bdesc: Address,
    beta: Address, C: Address, Cdesc: Address, D: Address, Ddesc: Address, algo: Address,
    workspace: Address, workspaceSizeInBytes: int, stream: int,
) -> None:  # fmt: skip
    handle = _find(lightHandle)
    matmul = Matmul(handle.device, computeDesc, Adesc, Bdesc, Cdesc or Ddesc, Ddesc)
    if algo:
        ALGORITHM.record(algo)
    call = Call(handle, find_stream(stream))
    call.writes(vector("workspace", workspace, np.uint8, workspaceSizeInBytes))  # a GPU's algorithm may use all of it
    matmul.submit(call, alpha, beta, A, B, C, D)


@api
def cublasLtMatrixTransform(
    lightHandle: int, transformDesc: Address, alpha: Address, A: Address, Adesc: Address,
    beta: Address, B: Address, Bdesc: Address, C: Address, Cdesc: Address, stream: int,
) -> None:  # fmt: skip
    call, transform = Call(_find(lightHandle), find_stream(stream)), TRANSFORM.read(transformDesc)
    target, terms = _strided("C", C, Cdesc), []
    for name, address, layout, operation, scale_name, scale_address in (
        ("A", A, Adesc, mode("transa", transform.transa), "alpha", alpha),
        ("B", B, Bdesc, mode("transb", transform.transb), "beta", beta),
    ):
        if address and layout:
            source = _strided(name, address, layout)
            if shape_after(operation, source) != target.shape:
                raise rt.invalid_value(f"{name} and C have different dimensions")
            if source.dtype != target.dtype and "i" in (source.dtype.kind, target.dtype.kind):
                raise not_supported("a transform cannot convert to or from an integer type")
            scale = call.scalar(scale_name, scale_address, dtype_of(transform.scale_type), bool(transform.pointer_mode))
            if transform.pointer_mode or scale():
                terms.append((scale, operation, call.reads(source)))
    call.writes(target)
    for _, operation, source in terms:
        call.require_apart(target, source, may_coincide=operation == "N")

    def compute() -> None:
        values = sum(scale() * applied(operation, source.load()) for scale, operation, source in terms if scale())
        target.store(saturated(np.trunc(values), target.dtype) if target.dtype.kind == "i" else values)

    call.submit(compute)


def _strided(name: str, address: int, layout: int) -> Operand:
    batch = batch_of(name, address, LAYOUT.read(layout))
    if not isinstance(batch, Operand):
        raise not_supported("a transform cannot take an array of pointers")
    return batch
