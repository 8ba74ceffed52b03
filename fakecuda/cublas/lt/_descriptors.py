"""Descriptors. A program may keep one in its own struct and copy it, so its attributes are in that memory."""

from __future__ import annotations

import ctypes
import zlib
from types import SimpleNamespace
from typing import Any

import numpy as np

from fakecuda import _runtime as rt
from fakecuda._math import Address, Values, host_array
from fakecuda._runtime.handles import Handled
from fakecuda.cublas.lt._library import api, forms, types

# By a word of an attribute's name; the rest are 32-bit integers.
_WIDTHS = {
    **dict.fromkeys(("_pointer", "_descriptor", "rows", "cols", "workspace_bytes", "impl_mask"), "u8"),
    **dict.fromkeys(("_stride", "ld", "_offset"), "i8"),
    **dict.fromkeys(("inner_shape_id", "cluster_shape_id"), "u2"),
    "fast_accum": "i1",
    "waves_count": "f4",
}


class _Memory(Handled):
    """Of a descriptor that the library has created. Its handle is its address."""

    noun = "a descriptor"
    stale_code = rt.Code.INVALID_VALUE

    def __init__(self, size: int) -> None:
        self.bytes = np.zeros(size, np.uint8)
        rt.handles.add(self, self.bytes.ctypes.data)
        rt.handles.keep(self)


class Kind:
    def __init__(self, noun: str, attributes: Any, prefix: str, struct: Any, **defaults: int) -> None:
        self._noun, self._defaults, self.size = noun, defaults, ctypes.sizeof(struct)
        self._names = {each.value: each.name.removeprefix(prefix).lower() for each in attributes}
        widths = {
            name: next((_WIDTHS[end] for end in _WIDTHS if name.endswith(end)), "i4") for name in self._names.values()
        }
        self._dtype = np.dtype([("mark", "u4"), *widths.items()])
        self._mark = zlib.crc32(noun.encode())

    def create(self, **values: int) -> int:
        address = _Memory(self.size).handle
        self.initialize(address, self.size, **values)
        return address

    def initialize(self, address: int, size: int, **values: int) -> None:
        if size < self.size:
            raise rt.CudaError(rt.Code.OUT_OF_MEMORY, f"{self._noun} needs {self.size} bytes")
        record = host_array(self._noun, address, self._dtype, 1)
        record[...] = 0
        for name, value in {"mark": self._mark, **self._defaults, **values}.items():
            record[name] = value

    def record(self, address: int) -> Values:
        record = host_array(self._noun, address, self._dtype, 1)
        if record["mark"] != self._mark:
            raise rt.invalid_value(f"{address:#x} is not {self._noun}: it was destroyed, or never created")
        return record

    def read(self, address: int) -> Any:
        """Its attributes as they are now, by their names in lower case."""
        return SimpleNamespace(**dict(zip(self._dtype.names or (), self.record(address).item(), strict=True)))

    def attribute(self, address: int, number: int) -> Values:
        record = self.record(address)
        if number not in self._names:
            raise rt.invalid_value(f"{self._noun} has no attribute {number}")
        attribute: Values = record[self._names[number]]
        return attribute


LAYOUT = Kind(
    "a matrix layout", types.cublasLtMatrixLayoutAttribute_t, "CUBLASLT_MATRIX_LAYOUT_",
    types.cublasLtMatrixLayoutOpaque_t, batch_count=1,
)  # fmt: skip
MATMUL = Kind(
    "a matmul descriptor", types.cublasLtMatmulDescAttributes_t, "CUBLASLT_MATMUL_DESC_",
    types.cublasLtMatmulDescOpaque_t, fill_mode=2, epilogue=1, epilogue_aux_data_type=-1, bias_data_type=-1,
)  # fmt: skip
TRANSFORM = Kind(
    "a transform descriptor", types.cublasLtMatrixTransformDescAttributes_t, "CUBLASLT_MATRIX_TRANSFORM_DESC_",
    types.cublasLtMatrixTransformDescOpaque_t,
)  # fmt: skip
PREFERENCE = Kind(
    "a preference", types.cublasLtMatmulPreferenceAttributes_t, "CUBLASLT_MATMUL_PREF_",
    types.cublasLtMatmulPreferenceOpaque_t, reduction_scheme_mask=7, impl_mask=2**64 - 1,
    **{f"min_alignment_{operand}_bytes": 256 for operand in "abcd"},
)  # fmt: skip
ALGORITHM = Kind(
    "an algorithm", types.cublasLtMatmulAlgoConfigAttributes_t, "CUBLASLT_ALGO_CONFIG_", types.cublasLtMatmulAlgo_t,
    splitk_num=1,
)  # fmt: skip


@api
def cublasLtMatrixLayoutCreate(typename: int, rows: int, cols: int, ld: int) -> int:
    return LAYOUT.create(type=typename, rows=rows, cols=cols, ld=ld)


@api
def cublasLtMatrixLayoutInit_internal(
    descriptor: Address, size: int, typename: int, rows: int, cols: int, ld: int
) -> None:
    LAYOUT.initialize(descriptor, size, type=typename, rows=rows, cols=cols, ld=ld)


@api
def cublasLtMatmulDescCreate(computeType: int, scaleType: int) -> int:
    return MATMUL.create(compute_type=computeType, scale_type=scaleType)


@api
def cublasLtMatmulDescInit_internal(descriptor: Address, size: int, computeType: int, scaleType: int) -> None:
    MATMUL.initialize(descriptor, size, compute_type=computeType, scale_type=scaleType)


@api
def cublasLtMatrixTransformDescCreate(scaleType: int) -> int:
    return TRANSFORM.create(scale_type=scaleType)


@api
def cublasLtMatrixTransformDescInit_internal(descriptor: Address, size: int, scaleType: int) -> None:
    TRANSFORM.initialize(descriptor, size, scale_type=scaleType)


@api
def cublasLtMatmulPreferenceCreate() -> int:
    return PREFERENCE.create()


@api
def cublasLtMatmulPreferenceInit_internal(descriptor: Address, size: int) -> None:
    PREFERENCE.initialize(descriptor, size)


def destroy(descriptor: Address) -> None:
    if descriptor:
        memory = rt.by_handle(_Memory, descriptor)
        memory.bytes[...] = 0
        rt.handles.remove(memory)


def _require_size(attribute: Values, size: int) -> None:
    if size != attribute.itemsize:
        raise rt.invalid_value(f"the attribute has {attribute.itemsize} bytes, not {size}")


def set_attribute(descriptor: Address, attr: int, buf: Address, sizeInBytes: int, *, kind: Kind) -> None:
    attribute = kind.attribute(descriptor, attr)
    _require_size(attribute, sizeInBytes)
    attribute[...] = host_array("buf", buf, attribute.dtype, 1)


def get_attribute(
    descriptor: Address, attr: int, buf: Address, sizeInBytes: int, sizeWritten: Address, *, kind: Kind
) -> None:
    attribute = kind.attribute(descriptor, attr)
    if sizeInBytes or not sizeWritten:
        _require_size(attribute, sizeInBytes)
        host_array("buf", buf, attribute.dtype, 1)[...] = attribute
    if sizeWritten:
        host_array("sizeWritten", sizeWritten, np.uint64, 1)[0] = attribute.itemsize


for _name, _kind in {
    "MatrixLayout": LAYOUT,
    "MatmulDesc": MATMUL,
    "MatrixTransformDesc": TRANSFORM,
    "MatmulPreference": PREFERENCE,
    "MatmulAlgoConfig": ALGORITHM,
}.items():
    forms(f"cublasLt{_name}SetAttribute", kind=_kind)(set_attribute)
    forms(f"cublasLt{_name}GetAttribute", kind=_kind)(get_attribute)
    if _kind is not ALGORITHM:
        forms(f"cublasLt{_name}Destroy")(destroy)
