"""Instructions that are out of scope, each refused by the name of its feature."""

from __future__ import annotations

from fakecuda._ptx.errors import UnsupportedPtxError
from fakecuda._ptx.lowering.builder import Builder

REFUSED = {
    "multimem": "multicast memory",
    "tcgen05": "tensor memory",
}
_STARTS = tuple(REFUSED)


def refuse_if_out_of_scope(builder: Builder) -> None:
    opcode = builder.statement.opcode
    if opcode.startswith(_STARTS):
        feature = next(feature for start, feature in REFUSED.items() if opcode.startswith(start))
        raise UnsupportedPtxError(f"{opcode} is not supported: fakecuda does not emulate {feature}")
