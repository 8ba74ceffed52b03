"""Instructions that are out of scope, each refused by the name of its feature."""

from __future__ import annotations

from fakecuda._ptx.errors import UnsupportedPtxError
from fakecuda._ptx.lowering.builder import Builder

_TENSOR_MEMORY_ACCELERATOR = "the tensor memory accelerator (TMA)"
REFUSED = {
    "wgmma": "wgmma (warpgroup matrix multiplication)",
    "cp.async.bulk.tensor": _TENSOR_MEMORY_ACCELERATOR,
    "cp.async.bulk.prefetch.tensor": _TENSOR_MEMORY_ACCELERATOR,
    "cp.reduce.async.bulk.tensor": _TENSOR_MEMORY_ACCELERATOR,
    "tensormap": _TENSOR_MEMORY_ACCELERATOR,
    "multimem": "multicast memory",
    "tcgen05": "tensor memory",
}
_STARTS = tuple(REFUSED)


def refuse_if_out_of_scope(builder: Builder) -> None:
    opcode = builder.statement.opcode
    if opcode.startswith(_STARTS):
        feature = next(feature for start, feature in REFUSED.items() if opcode.startswith(start))
        raise UnsupportedPtxError(f"{opcode} is not supported: fakecuda does not emulate {feature}")
