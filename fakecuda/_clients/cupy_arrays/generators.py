"""`cupy.random.Generator`. Its kernels are machine code, but the wheel has their source too, so we compile that."""

from __future__ import annotations

import ctypes
import functools
import os
import re
import threading
from collections.abc import Callable
from importlib import import_module
from typing import Any, NamedTuple

import numpy as np

from fakecuda._clients.cupy_arrays import interposing
from fakecuda._clients.cupy_arrays.releases import unknown
from fakecuda._compile.wheels import wheel_file

_BLOCK = 256
_STATES = ("curandState", "curandStateMRG32k3a", "curandStatePhilox4_32_10_t")
_MANGLED = dict(int="i", int32_t="i", uint32_t="j", int64_t="l", uint64_t="m", intptr_t="l", ssize_t="l")
_NARROW = {"int32_t": np.int32, "uint32_t": np.uint32}
_LAUNCH_FUNCTION = re.compile(
    r"^void (?P<name>\w+)\((?P<parameters>[^)]*)\) \{\s*kernel_launcher<(?P<functor>\w+), (?P<result>\w+)>.*\s*"
    r"generator_dispatcher\(generator, launcher, state, state_size, out, size(?P<arguments>.*)\);",
    re.MULTILINE,
)
_HOST_CODE = re.compile(r"<<<|generator_dispatcher|<iostream>")
_PRELUDE = """
#include <cuda/std/cstdint>
#include <cuda/std/type_traits>
namespace std { using cuda::std::enable_if; using cuda::std::is_arithmetic; }
using cuda::std::int32_t, cuda::std::uint32_t, cuda::std::int64_t, cuda::std::uint64_t, cuda::std::intptr_t;
typedef long ssize_t;
#define M_PI 3.14159265358979323846
"""
# Each state is one subsequence ahead of the last. Seeding each from the start takes ten times the steps.
_STATES_A_THREAD = 32
_SEEDING = """
#include <curand_kernel.h>
__device__ void next(curandState *state) { skipahead_sequence(1ULL, state); }
__device__ void next(curandStateMRG32k3a *state) { skipahead_subsequence(1ULL, state); }
__device__ void next(curandStatePhilox4_32_10_t *state) { skipahead_sequence(1ULL, state); }
template <typename State, int RUN>
__global__ void seed_generator(State *states, unsigned long long seed, long long count) {
    long long first = (blockIdx.x * (long long)blockDim.x + threadIdx.x) * RUN;
    if (first >= count) return;
    State state = states[first];
    curand_init(seed, first, 0, &state);
    for (long long index = first; index < count && index < first + RUN; index++, next(&state))
        states[index] = state;
}
"""


class _Distribution(NamedTuple):
    symbol: str
    functor: str
    result: str
    argument_types: list[str]


class _Call(threading.local):
    """The C++ functions cannot fail, so an error waits for the Python method that called one."""

    error: BaseException | None = None
    was_reached = False


_call = _Call()


def export_symbols() -> None:
    interposing.set_launcher(_launch)
    ctypes.CDLL(interposing.__file__, os.RTLD_GLOBAL)


def serve(api: Any) -> None:
    declared = set(re.findall(r"(?m)^void (\w+)\(int generator,", _source())) - {"init_curand_generator"}
    for name in sorted(declared):
        if name not in _distributions() or _distributions()[name].symbol not in interposing.launch_functions():
            raise unknown(f"its Generator has a new form of `{name}`")
    seed = api.init_curand

    @functools.wraps(seed)
    def seed_here(*arguments: Any) -> None:
        _call.was_reached = False
        seed(*arguments)
        if not _call.was_reached:
            raise unknown("its Generator does not find its kernels through the dynamic linker")

    api.init_curand, api.random_raw = _raising(seed_here), _raising(api.random_raw)
    for name, method in list(vars(api.Generator).items()):
        if callable(method) and not name.startswith("_"):
            setattr(api.Generator, name, _raising(method))


def _raising(function: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(function)
    def call(*arguments: Any, **options: Any) -> Any:
        try:
            return function(*arguments, **options)
        finally:
            error, _call.error = _call.error, None
            if error is not None:
                raise error

    return call


def _folder() -> str:
    return str(import_module("cupy.random").__path__[0])


@functools.cache
def _source() -> str:
    with open(os.path.join(_folder(), "cupy_distributions.cu"), encoding="utf-8") as file:
        return file.read()


def _device_code() -> str:
    """The source with its host code taken out, so that NVRTC can compile it, and no nvcc is needed."""
    return _PRELUDE + "\n\n".join(text for text in _source().split("\n\n") if not _HOST_CODE.search(text))


@functools.cache
def _distributions() -> dict[str, _Distribution]:
    """What each of the source's host functions launches."""
    found = {}
    for function in _LAUNCH_FUNCTION.finditer(_source()):
        types = {name: kind for kind, name in map(str.split, function["parameters"].split(","))}
        symbol = f"_Z{len(function['name'])}{function['name']}" + "".join(_MANGLED.get(t, "?") for t in types.values())
        arguments = re.findall(r", (?:\w+_cast<(.*?)>\()?(\w+)", function["arguments"])
        argument_types = [cast or types[name] for cast, name in arguments]
        found[function["name"]] = _Distribution(symbol, function["functor"], function["result"], argument_types)
    return found


def _launch(name: str, arguments: tuple[int, ...]) -> None:
    _call.was_reached = True
    try:
        if name == "init_curand_generator":
            _seed(*arguments[:4])
        else:
            _draw(name, *arguments)
    except BaseException as error:
        _call.error = _call.error or error


def _seed(generator: int, states: int, seed: int, count: int) -> None:
    threads = -(-count // _STATES_A_THREAD)
    _kernel(None, generator)((-(-threads // _BLOCK),), (_BLOCK,), (states, seed, count))


def _draw(name: str, generator: int, states: int, count: int, out: int, size: int, stream: int, *values: int) -> None:
    """CuPy starts a thread for every state, but those beyond the output leave theirs as it is."""
    types = _distributions()[name].argument_types
    given = [np.int64(value).astype(_NARROW.get(kind, np.int64)) for kind, value in zip(types, values, strict=True)]
    blocks = -(-min(count, size) // _BLOCK)
    _kernel(name, generator)((blocks,), (_BLOCK,), (states, count, out, size, *given))


@functools.cache
def _kernel(name: str | None, generator: int) -> Any:
    """For a distribution, or for seeding."""
    if (header := wheel_file("include/curand_kernel.h")) is None:
        raise ImportError("cupy.random.Generator needs cuRAND's headers: pip install 'fakecuda[curand]'")
    state = _STATES[generator]
    if name is None:
        code, expression = _SEEDING, f"seed_generator<{state}, {_STATES_A_THREAD}>"
    else:
        _, functor, result, types = _distributions()[name]
        arguments = ", ".join([functor, f"curand_pseudo_state<{state}>", result, *types])
        code, expression = _device_code(), f"execute_dist<{arguments}>"
    options = (f"-I{_folder()}", f"-I{os.path.dirname(header)}", "--std=c++17")
    module = import_module("cupy").RawModule(code=code, options=options, name_expressions=[expression])
    return module.get_function(expression)
