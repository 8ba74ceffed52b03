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
from fakecuda._compile import compile_source, wheel_file

_BLOCK = 256
_STATES = ("curandState", "curandStateMRG32k3a", "curandStatePhilox4_32_10_t")
_MANGLED = dict(int="i", int32_t="i", uint32_t="j", int64_t="l", uint64_t="m", intptr_t="l", ssize_t="l")
_NARROW = {"int32_t": np.int32, "uint32_t": np.uint32}
_LAUNCH_FUNCTION = re.compile(
    r"^void (?P<name>\w+)\((?P<parameters>[^)]*)\) \{\s*kernel_launcher<(?P<functor>\w+), (?P<result>\w+)>.*\s*"
    r"generator_dispatcher\(generator, launcher, state, state_size, out, size(?P<arguments>.*)\);",
    re.MULTILINE,
)
# Each state is one subsequence ahead of the last. Seeding each from the start takes ten times the steps.
_STATES_A_THREAD = 32
_SEEDING = """
#include <curand_kernel.h>
__device__ void next(curandState *state) { skipahead_sequence(1ULL, state); }
__device__ void next(curandStateMRG32k3a *state) { skipahead_subsequence(1ULL, state); }
__device__ void next(curandStatePhilox4_32_10_t *state) { skipahead_sequence(1ULL, state); }
extern "C" __global__ void seed_generator(STATE *states, unsigned long long seed, long long count) {
    long long first = (blockIdx.x * (long long)blockDim.x + threadIdx.x) * STATES_A_THREAD;
    if (first >= count) return;
    STATE state = states[first];
    curand_init(seed, first, 0, &state);
    for (long long index = first; index < count && index < first + STATES_A_THREAD; index++, next(&state))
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
    _kernel(None, generator, _device())((-(-threads // _BLOCK),), (_BLOCK,), (states, seed, count))


def _draw(name: str, generator: int, states: int, count: int, out: int, size: int, stream: int, *values: int) -> None:
    """CuPy starts a thread for every state, but those beyond the output leave theirs as it is."""
    types = _distributions()[name].argument_types
    given = [np.int64(value).astype(_NARROW.get(kind, np.int64)) for kind, value in zip(types, values, strict=True)]
    blocks = -(-min(count, size) // _BLOCK)
    _kernel(name, generator, _device())((blocks,), (_BLOCK,), (states, count, out, size, *given))


def _device() -> int:
    return int(import_module("cupy.cuda").get_device_id())


@functools.cache
def _kernel(name: str | None, generator: int, device: int) -> Any:
    """For a distribution, or for seeding."""
    if wheel_file("include/curand_kernel.h") is None:
        raise ImportError("cupy.random.Generator needs cuRAND's headers: pip install 'fakecuda[curand]'")
    cuda, state = import_module("cupy.cuda"), _STATES[generator]
    options = [f"-arch=sm_{cuda.Device(device).compute_capability}", f"-I{_folder()}", "-std=c++17"]
    if name is None:
        image = compile_source(_SEEDING, [*options, f"-DSTATE={state}", f"-DSTATES_A_THREAD={_STATES_A_THREAD}"])
    else:
        _, functor, result, types = _distributions()[name]
        arguments = ", ".join([functor, f"curand_pseudo_state<{state}>", result, *types])
        parameters = ", ".join(["intptr_t, ssize_t, intptr_t, ssize_t", *types])
        instance = f"template __global__ void execute_dist<{arguments}>({parameters});"
        image = compile_source(f"{_source()}\n{instance}\n", options, path=f"{_folder()}/cupy_distributions.cu")
    module = cuda.Module()
    module.load(image.to_bytes())
    return module.get_function(re.findall(r"\.entry\s+(\w*(?:execute_dist|seed_generator)\w*)", image.ptx)[0])
