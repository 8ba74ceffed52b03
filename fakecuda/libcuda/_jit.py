"""The options of a call that compiles or links."""

from __future__ import annotations

from fakecuda._abi import Pointer
from fakecuda._cuda_abi.checks import read_options
from fakecuda._runtime.errors import unsupported
from fakecuda.libcuda._types import types


def jit_options(options: Pointer, values: Pointer, count: int) -> dict[int, int]:
    names = types.CUjit_option
    given = read_options(options, values, count, names.CU_JIT_NUM_OPTIONS - 1)
    if given.get(names.CU_JIT_GLOBAL_SYMBOL_COUNT, 0) % (1 << 32):
        raise unsupported("binding a module's symbols to the host's addresses (CU_JIT_GLOBAL_SYMBOL_NAMES)")
    return given
