"""`rand`, which needs no cuRAND: each thread hashes its position and a seed with MD5."""

from __future__ import annotations

import math
from functools import cache
from typing import TYPE_CHECKING, Any

import numpy as np

from fakecuda.elementwise._operation import ElementwiseOp
from fakecuda.gpuarray import GPUArray
from fakecuda.tools import ScalarArg, VectorArg

if TYPE_CHECKING:
    from numpy.typing import DTypeLike

    from fakecuda.driver import Stream


def _xyz(*variables: str) -> list[str]:
    return [f"{variable}.{axis}" for variable in variables for axis in "xyz"]


# The same message as under PyCUDA, so that a seeded program sees a GPU's numbers.
_MESSAGE = [*_xyz("threadIdx", "blockIdx"), "seed", "i", "n", *_xyz("blockDim", "gridDim"), "0"]
_START = {"a": 0x67452301, "b": 0xEFCDAB89, "c": 0x98BADCFE, "d": 0x10325476}
# RFC 1321's rounds: the mixing function, the first word and the step to the next, and the rotations.
_ROUNDS = [
    ("({1} & {2}) | (~{1} & {3})", 0, 1, (7, 12, 17, 22)),
    ("({1} & {3}) | ({2} & ~{3})", 1, 5, (5, 9, 14, 20)),
    ("{1} ^ {2} ^ {3}", 5, 3, (4, 11, 16, 23)),
    ("{2} ^ ({1} | ~{3})", 0, 7, (6, 10, 15, 21)),
]


def _md5_step(step: int) -> str:
    mix, first_word, stride, rotations = _ROUNDS[step // 16]
    registers = ("abcd" * 2)[-step % 4 :]
    target, word = registers[0], _MESSAGE[(first_word + stride * step) % 16]
    constant = int(abs(math.sin(step + 1)) * 2**32)
    return (
        f"{target} += ({mix.format(*registers)}) + (unsigned){word} + {constant}u; "
        f"{target} = __funnelshift_l({target}, {target}, {rotations[step % 4]}) + {registers[1]};\n"
    )


# C statements that declare the hash's words a, b, c and d, from the variables seed, i and n.
md5_code = "".join(
    [
        *(f"unsigned {name} = {value}u;\n" for name, value in _START.items()),
        *map(_md5_step, range(64)),
        *(f"{name} += {value}u;\n" for name, value in _START.items()),
    ]
)

# The elements that one hash gives, by dtype.char.
_ELEMENTS = {
    "f": [f"{word} / 4294967296.0f" for word in "abcd"],
    "d": [f"{high} / 4294967296.0 + {low} / 18446744073709551616.0" for high, low in ("ab", "cd")],
    "i": list("abcd"),
    "I": list("abcd"),
}


@cache
def _operation(dtype: np.dtype[Any]) -> ElementwiseOp:
    stores = "; i += total_threads;\n".join(f"if (i < n) z[i] = {element}" for element in _ELEMENTS[dtype.char])
    return ElementwiseOp("md5_rng", [VectorArg(dtype, "z"), ScalarArg(np.uint32, "seed")], md5_code + stores)


def rand(shape: Any, dtype: DTypeLike = np.float32, stream: Stream | None = None) -> GPUArray:
    """Uniform floats from 0 to 1, or 32-bit integers of any value. `numpy.random.seed` makes them repeatable."""
    if dtype not in (np.float32, np.float64, np.int32, np.uint32):  # PyCUDA does not take their names either
        raise NotImplementedError(f"rand gives numpy.float32, float64, int32 and uint32, not {dtype!r}")
    result = GPUArray(shape, dtype)
    _operation(result.dtype)(result, np.random.randint(2**31 - 1), over=result, stream=stream)
    return result
