"""The runtime API's types and constants."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from fakecuda._abi import Struct, Types


class _Dim3(Struct):
    def __new__(cls: Any, *sizes: int, _ptr: int = 0, **values: Any) -> Any:
        return super().__new__(cls, _ptr)

    def __init__(self, x: int = 1, y: int = 1, z: int = 1, *, _ptr: int = 0) -> None:
        if not _ptr:
            super().__init__(x=x, y=y, z=z)

    @classmethod
    def _from_value(cls, value: Any) -> Any:
        return cls(*(*value, 1, 1)[:3]) if isinstance(value, Sequence) else cls(value)


types = Types("fakecuda.cudart", bases={"dim3": _Dim3})
