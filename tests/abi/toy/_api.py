from __future__ import annotations

from fakecuda._abi import Library, Pointer, Struct, Types, caller
from fakecuda._runtime import Code, invalid_value

STATUSES = {Code.INVALID_VALUE: 7, Code.NOT_SUPPORTED: 8}
library = Library(Types(__package__), status_of=lambda error: STATUSES.get(error.code, 9))


@library.api
def toyDivide(a: int, b: int) -> int:
    if not b:
        raise invalid_value("b is zero")
    return a // b


@library.api
def toyWeigh(count: int, values: Pointer, scale: Struct, lambda_: float) -> tuple[float, int]:
    return sum(values.read(count)) * scale.factor + lambda_, caller.has_own_default_stream


@library.api
def toyGetVersion() -> int:
    return library.types.TOY_VERSION
