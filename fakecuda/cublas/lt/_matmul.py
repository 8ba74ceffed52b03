"""D = epilogue(alpha * A @ B + beta * C), as descriptors give it."""

from __future__ import annotations

from typing import Any

import numpy as np

from fakecuda._math import BFLOAT16, Call, DType, Failure, Operand, Scalar, Values, dtype_of, matrix, vector
from fakecuda._math.batches import PointerArray, parts, pointer_array
from fakecuda._math.elements import E4M3, E5M2, FLOAT8_TYPES
from fakecuda._runtime import Device, invalid_value
from fakecuda._runtime.errors import not_supported, unsupported
from fakecuda.cublas._accumulation import Batch, declare
from fakecuda.cublas._arithmetic import FLOAT, HALF, INT8, INT32, Arithmetic, arithmetic_for, compute_name
from fakecuda.cublas._library import Status
from fakecuda.cublas._operands import applied, mode
from fakecuda.cublas.lt._descriptors import LAYOUT, MATMUL
from fakecuda.cublas.lt._epilogues import Epilogue
from fakecuda.cublas.lt._float8 import narrow_product

_ROW_MAJOR, _LAST_ORDER, _FULL = 1, 4, 2
_HOST, _DEVICE, _VECTOR_AND_HOST = 0, 1, 4  # pointer modes
_OUTER_VECTORS = 3  # a scale mode
_FLOAT8_ALIGNMENT = 16  # bytes


def batch_of(name: str, address: int, layout: Any) -> Batch:
    if not 0 <= layout.order <= _LAST_ORDER:
        raise not_supported(f"{layout.order} is not an order")
    if layout.order > _ROW_MAJOR or layout.plane_offset:
        raise unsupported("tiled orders such as COL32, or planar complex matrices")
    start, ld = 0 if layout.batch_mode else address, layout.ld
    item = matrix(name, start, dtype_of(layout.type), layout.rows, layout.cols, ld, layout.order == _ROW_MAJOR)
    if layout.batch_mode:
        return pointer_array(address, layout.batch_count, item)
    return item.batched(layout.batch_count, layout.strided_batch_offset)


def shape_after(operation: str, batch: Batch) -> tuple[int, ...]:
    count, rows, columns = batch.shape
    return (count, rows, columns) if operation == "N" else (count, columns, rows)


def saturated(values: Values, dtype: DType) -> Any:
    """As a float is converted to an integer type."""
    if dtype.kind != "i" or values.dtype.kind == "i":
        return values
    return np.clip(np.rint(values.astype(np.float64)), np.iinfo(dtype).min, np.iinfo(dtype).max)


def arithmetic_of(device: Device, compute: int, scale_type: int, a: DType, b: DType, c: DType, d: DType) -> Arithmetic:
    if a in FLOAT8_TYPES and b in FLOAT8_TYPES:
        arithmetic = Arithmetic(FLOAT)
        results = (c, *([E4M3] + [E5M2] * (E5M2 in (a, b)) if c != FLOAT else []))
        if a == b == E5M2 or c not in (FLOAT, HALF, BFLOAT16) or d not in results or compute_name(compute) != "32F":
            raise not_supported("there is no product of 8-bit floats with these types")
        if device.profile.compute_capability < (8, 9):
            raise not_supported("8-bit floats need compute capability 8.9")
    elif a != b or c != d:
        raise invalid_value("A and B must have one type, and so must C and D")
    elif a == c == INT8 and compute_name(compute).startswith("32F"):
        raise invalid_value("a D of 8-bit integers needs CUBLAS_COMPUTE_32I")
    elif a == c == INT8 and compute_name(compute).startswith("32I"):
        arithmetic = Arithmetic(FLOAT)
    else:
        arithmetic = arithmetic_for(device, compute, a, b, c)
    if dtype_of(scale_type) != arithmetic.scale:
        raise invalid_value(f"the scale type must be {arithmetic.scale} for these types")
    return arithmetic


class Matmul:
    """Making one checks all that the heuristics can. It keeps a copy of each descriptor."""

    def __init__(self, device: Device, descriptor: int, *layouts: int) -> None:
        self._operation = operation = MATMUL.read(descriptor)
        self._layouts = a, b, c, d = [LAYOUT.read(layout) for layout in layouts]
        self._dtypes = dtypes = [dtype_of(layout.type) for layout in self._layouts]
        self._arithmetic = arithmetic_of(device, operation.compute_type, operation.scale_type, *dtypes)
        self._transposes = mode("transa", operation.transa), mode("transb", operation.transb)
        if operation.transc or operation.fill_mode != _FULL:
            raise not_supported("C cannot be transposed, or be a triangle")
        shapes = list(map(shape_after, (*self._transposes, "N", "N"), self._batches(0, 0, 0, 0)))
        (count, m, k), n = shapes[0], shapes[1][2]
        if shapes[1:] != [(count, k, n), (count, m, n), (count, m, n)] or c.order != d.order:
            raise invalid_value(f"the batch counts and dimensions {shapes} do not agree, or the orders of C and D")
        self._shape = shapes[3]
        if not _HOST <= operation.pointer_mode <= _VECTOR_AND_HOST:
            raise invalid_value(f"{operation.pointer_mode} is not a pointer mode")
        if operation.pointer_mode > _DEVICE and (operation.pointer_mode != _VECTOR_AND_HOST or dtypes[3] != INT8):
            raise not_supported("alpha can be a vector only if D is of 8-bit integers, and beta is the host's")
        if dtypes[0] == INT8 and dtypes[3] in (INT8, INT32) and (a.ld | b.ld) % 4:
            raise not_supported("an integer product needs lda and ldb to be multiples of 4")
        self._check_float8(k)
        self._has_narrow_sums = dtypes[0] in FLOAT8_TYPES and device.profile.compute_capability < (10, 0)
        self._epilogue = Epilogue(operation, self._shape, dtypes[0], dtypes[3], d.order == _ROW_MAJOR)
        if self._epilogue.steps and any(layout.batch_mode for layout in self._layouts):
            raise not_supported("an array of pointers cannot have an epilogue")

    def _batches(self, *addresses: int) -> list[Batch]:
        return list(map(batch_of, "ABCD", addresses, self._layouts))

    def _check_float8(self, k: int) -> None:
        operation = self._operation
        if self._dtypes[0] not in FLOAT8_TYPES:
            if any(getattr(operation, f"{name}_pointer") for name in ("a_scale", "b_scale", "c_scale", "d_scale")):
                raise invalid_value("only 8-bit floats have scales")
            return
        if {operation.a_scale_mode, operation.b_scale_mode} not in ({0}, {_OUTER_VECTORS}) or operation.d_scale_mode:
            raise unsupported("scales for blocks of a matrix")
        if any(layout.batch_mode for layout in self._layouts):
            raise unsupported("arrays of pointers to 8-bit floats")
        sizes = [layout.ld * dtype.itemsize for layout, dtype in zip(self._layouts, self._dtypes, strict=True)]
        sizes += [k, self._shape[1] * self._dtypes[3].itemsize]
        if self._transposes != ("T", "N") or any(size % _FLOAT8_ALIGNMENT for size in sizes):
            raise not_supported("8-bit floats need A transposed and B not, and columns that are multiples of 16 bytes")

    def _scalars(self, call: Call, alpha: int, beta: int) -> tuple[Scalar, Scalar]:
        pointer_mode, dtype, (count, m, _) = self._operation.pointer_mode, self._arithmetic.scale, self._shape
        if pointer_mode <= _DEVICE:
            return call.scalar("alpha", alpha, dtype, pointer_mode), call.scalar("beta", beta, dtype, pointer_mode)
        rows = call.reads(vector("alpha", alpha, dtype, m).batched(count, self._operation.alpha_vector_batch_stride))
        return lambda: rows.load()[..., None], call.scalar("beta", beta, dtype, on_device=False)

    def _float8_scales(self, call: Call) -> dict[str, Operand]:
        """Each in a shape that suits a product with D."""
        (_, m, n), scales = self._shape, {}
        shapes = {"a": (m, 1), "b": (1, n)} if self._operation.a_scale_mode == _OUTER_VECTORS else {}
        for name in "abcd" if self._dtypes[3] in FLOAT8_TYPES else "abc":
            if address := getattr(self._operation, f"{name}_scale_pointer"):
                rows, columns = shapes.get(name, (1, 1))
                scales[name] = call.reads(matrix(f"the scale of {name.upper()}", address, FLOAT, rows, columns, rows))
        return scales

    def submit(self, call: Call, alpha: int, beta: int, *addresses: int) -> None:
        if 0 in self._shape:
            raise Failure(Status.CUBLAS_STATUS_EXECUTION_FAILED, "D is empty")
        if self._dtypes[0] in FLOAT8_TYPES and any(address % _FLOAT8_ALIGNMENT for address in addresses):
            raise not_supported("a product of 8-bit floats needs matrices that are aligned to 16 bytes")
        (a, b, c, d), (scale, weight) = self._batches(*addresses), self._scalars(call, alpha, beta)
        epilogue, scales, largest = self._epilogue, self._float8_scales(call), None
        if self._operation.amax_d_pointer and self._dtypes[3] in FLOAT8_TYPES:
            largest = call.writes(vector("amax", self._operation.amax_d_pointer, FLOAT, 1))
        epilogue.declare(call)
        for batch, writes in ((a, False), (b, False), (d, True)):
            declare(call, batch, writes)
        if self._operation.pointer_mode == _HOST and weight():
            declare(call, c)
            if isinstance(c, Operand) and isinstance(d, Operand):
                call.require_apart(d, c, may_coincide=True)
        if isinstance(d, Operand):
            call.require_apart(d, *(batch for batch in (a, b) if isinstance(batch, Operand)))

        def compute_part(first: Operand, second: Operand, target: Operand, earlier: Operand | None = None) -> None:
            left, right = map(applied, self._transposes, (first.load(), second.load()))
            place = None if earlier else target.view()
            if self._has_narrow_sums:
                values = narrow_product(first.view(), second.view(), bool(self._operation.fast_accum))
            else:
                values = self._arithmetic.multiply(left, right, place)
            if not np.any(scale()):
                values[...] = 0
            for factor in (scale(), *(scales[name].load() for name in "ab" if name in scales)):
                if np.any(factor != 1):
                    values *= factor
            if earlier:
                values += weight() * (scales["c"].load() if "c" in scales else 1) * earlier.load()
            epilogue.apply(values, left, right)
            if largest:
                largest.store(abs(values).max())
            if values is not place:
                target.store(saturated(values * scales["d"].load() if "d" in scales else values, target.dtype))

        def compute() -> None:
            batches = (a, b, d, c) if np.any(weight()) else (a, b, d)
            if batches[-1] is c and isinstance(c, PointerArray):
                call.reads(c.pointers)
            for _, operands in parts(*batches):
                for batch, operand in zip(batches, operands, strict=True):
                    if isinstance(batch, PointerArray) or (batch is c and self._operation.pointer_mode != _HOST):
                        (call.writes if batch is d else call.reads)(operand)
                if any(isinstance(batch, PointerArray) for batch in (a, b, d)):
                    call.require_apart(operands[2], *operands[:2])
                compute_part(*operands)

        call.submit(compute)
