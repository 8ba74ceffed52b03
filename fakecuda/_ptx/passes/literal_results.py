"""ptxas computes an approximate instruction on literals itself, and more exactly than a GPU would."""

from __future__ import annotations

import math
import operator
import re
import struct
from collections.abc import Callable

APPROXIMATIONS: dict[str, Callable[..., float]] = {
    "rcp": lambda x: _nearest_single(4 / x) / 4,  # a subnormal result is rounded twice
    "sqrt": math.sqrt,
    "rsqrt": lambda x: 1 / math.sqrt(x),
    "ex2": lambda x: math.pow(2, x),
    "lg2": math.log2,
    "sin": math.sin,
    "cos": math.cos,
}
# These carry a literal from one approximation to the next, as in __powf and __tanf.
_EXACT: dict[str, Callable[..., float]] = {
    "add": operator.add,
    "sub": operator.sub,
    "mul": operator.mul,
    "neg": operator.neg,
    "abs": abs,
}
_on_singles = re.compile(r"(\w+)(?:(\.approx)|\.rn)?(\.ftz)?\.f32").fullmatch
_LEAST_NORMAL = 2.0**-126


def literal_result(opcode: str, operands: list[int]) -> int | None:
    """The bits of the f32 result. None leaves it to the instruction, which gives the same for zeros and infinities."""
    parts = _on_singles(opcode)
    compute = parts and (APPROXIMATIONS if parts[2] else _EXACT).get(parts[1])
    if not parts or not compute:
        return None
    values = struct.unpack(f"{len(operands)}f", struct.pack(f"{len(operands)}I", *operands))
    try:
        result = _nearest_single(compute(*values))
        bits = int.from_bytes(struct.pack("<f", result), "little")
    except (ArithmeticError, ValueError):
        return None
    is_flushed = (parts[3] or parts[1] == "sin") and any(0 < abs(value) < _LEAST_NORMAL for value in (*values, result))
    return None if is_flushed else bits


def _nearest_single(value: float) -> float:
    """Whatever the host's rounding mode."""
    exponent = max(math.frexp(value)[1] - 24, -149)
    return math.copysign(math.ldexp(round(math.ldexp(value, -exponent)), exponent), value)
