"""Triton's language on fixed inputs. On a GPU, `python triton_language.py > triton_language.json` records the bits."""

import functools
import hashlib
import json

import numpy as np
import torch
import triton
import triton.language as tl
from triton.language.extra import libdevice

N = tl.constexpr(256)


def normal(*shape, dtype=torch.float32, seed=0):
    return torch.from_numpy(np.random.RandomState(seed).standard_normal(shape)).float().to(dtype).cuda()


@triton.jit
def store_rows(out, rows):
    for row in tl.static_range(len(rows)):
        tl.store(out + row * N + tl.arange(0, N), rows[row].to(tl.float32))


@triton.jit
def arithmetic(x, out):
    a, b = tl.load(x + tl.arange(0, N)), tl.abs(tl.load(x + N + tl.arange(0, N)))
    exact = a / b, tl.div_rn(a, b), tl.sqrt_rn(b), tl.floor(a), a % b, tl.clamp(a, -b, b), a * b + a
    rough = tl.exp(a), tl.exp2(a), tl.log(b), tl.sin(a), tl.erf(a), tl.sigmoid(a), tl.sqrt(b), tl.rsqrt(b)
    store_rows(out, exact + rough + (libdevice.tanh(a), libdevice.pow(b, a)))


@triton.jit
def conversions(x, out):
    a = tl.load(x + tl.arange(0, N)) * 90
    half, brain = a.to(tl.float16), a.to(tl.bfloat16)
    narrow = a.to(tl.float8e4nv), a.to(tl.float8e5), half.to(tl.float8e4nv), brain.to(tl.float8e5)
    truncated = a.to(tl.float16, fp_downcast_rounding="rtz"), a.to(tl.bfloat16, fp_downcast_rounding="rtz")
    store_rows(out, narrow + truncated + (half * 0.3 + half, brain * brain, a.to(tl.int16), a.to(tl.int64) // 7))


@triton.jit
def collectives(x, out):
    a = tl.load(x + tl.arange(0, N))
    whole = (a * 20).to(tl.int32)
    sums = tl.cumsum(whole), tl.cumsum(whole, reverse=True), whole - tl.sum(whole), whole + tl.argmax(a, 0)
    moves = tl.sort(a), tl.flip(a, 0), tl.gather(a, whole & 255, 0), tl.trans(a.reshape(16, 16)).reshape(N)
    store_rows(out, sums + moves + (tl.histogram(whole & 255, N),))


@triton.jit
def randoms(x, out):
    at = tl.arange(0, N)
    store_rows(out, (tl.rand(7, at), tl.randn(7, at), tl.randint(7, at) >> 8))


@triton.jit
def atomics(x, out):
    at = tl.arange(0, N)
    a = tl.floor(tl.load(x + at) * 8)
    tl.atomic_add(out + at, a)
    tl.atomic_add(out + N + at % 3, a, sem="relaxed")
    tl.atomic_max(out + 2 * N + at % 5, a)
    tl.atomic_add((out + 3 * N).to(tl.pointer_type(tl.float16)) + at, a.to(tl.float16))
    tl.atomic_add((out + 4 * N).to(tl.pointer_type(tl.bfloat16)) + at, a.to(tl.bfloat16))
    lock = (out + 5 * N).to(tl.pointer_type(tl.int32))
    while tl.atomic_cas(lock, 0, 1) == 1:
        pass
    tl.store(out + 6 * N + at, tl.load(out + 6 * N + at) + a)
    tl.debug_barrier()
    tl.atomic_xchg(lock, 0)


@triton.jit
def dot(a, b, out, TILE: tl.constexpr, PRECISION: tl.constexpr):
    at = tl.arange(0, TILE)[:, None] * TILE + tl.arange(0, TILE)
    tl.store(out + at, tl.dot(tl.load(a + at), tl.load(b + at), input_precision=PRECISION))


def run_rows(kernel, programs=1):
    out = torch.zeros(17, N.value, device="cuda")
    kernel[(programs,)](normal(2, N.value), out)
    return out


def run_dot(dtype, tile, precision=None):
    out = torch.zeros(1, tile * tile, device="cuda")
    dot[(1,)](normal(tile, tile, dtype=dtype), normal(tile, tile, dtype=dtype, seed=1), out, tile, precision)
    return out


CASES = {
    **{each.__name__: functools.partial(run_rows, each) for each in (arithmetic, conversions, collectives, randoms)},
    "atomics": functools.partial(run_rows, atomics, 3),
    "dot float16 32": functools.partial(run_dot, torch.float16, 32),
    "dot bfloat16 64": functools.partial(run_dot, torch.bfloat16, 64),
    "dot float8 64": functools.partial(run_dot, torch.float8_e4m3fn, 64),
    "dot tf32 64": functools.partial(run_dot, torch.float32, 64, "tf32"),
    "dot ieee 16": functools.partial(run_dot, torch.float32, 16, "ieee"),
}


def digests(name):
    """One for each row."""
    return [hashlib.sha256(row.tobytes()).hexdigest()[:12] for row in CASES[name]().cpu().numpy() if row.any()]


if __name__ == "__main__":
    made_by = f"{torch.cuda.get_device_name()}, Triton {triton.__version__}"
    print(json.dumps({"made by": made_by, **{name: digests(name) for name in CASES}}, indent=1))
