"""Which combinations of types are served, and in what precision."""

import itertools

import numpy as np
from device import (
    COMPUTE,
    TYPES,
    allocate,
    blas,
    call,
    copy,
    created,
    decode,
    digest,
    download,
    encode,
    numbers,
    say,
    upload,
    wide,
)

handle = created(blas.cublasCreate_v2)
inputs = {name: upload(encode(numbers(1024, 3), name)) for name in TYPES}
output = allocate(1 << 14)


def fresh(name):
    values = encode(numbers(256, 4), name)
    copy(output, values, values.nbytes)
    return output


def scale_type(compute, c):
    name = next((each for each in ("16F", "64F", "32I") if compute.startswith(each)), "32F")
    return "C" + name if c.startswith("C") and name != "32I" else name


def gemm(a, c, compute, trans=(1, 0), sizes=(8, 8, 16), lds=(16, 16, 8), offset=0, algorithm=-1, b=None):
    alpha, beta = (encode([value], scale_type(compute, c)) for value in (2, -1))
    first, second = (wide(inputs[a].value + offset), TYPES[a], lds[0]), (inputs[b or a], TYPES[b or a], lds[1])
    last = fresh(c), TYPES[c], lds[2], COMPUTE[compute], algorithm
    status = call(blas.cublasGemmEx, handle, *trans, *sizes, alpha, *first, *second, beta, *last)
    return f"!{status}" if status else digest(decode(output, c, 256))


def table(title, cases):
    """Those that are simply not supported are left out."""
    say(title, *(f"{'/'.join(map(str, key))}:{answer}" for key, answer in cases if answer != "!15"))


for compute in COMPUTE:
    table(f"GemmEx {compute}", (((a, c), gemm(a, c, compute)) for a in TYPES for c in TYPES))
say("mixed inputs", gemm("16F", "32F", "32F", b="32F"))
say("algorithms", *(gemm("32F", "32F", "32F", algorithm=each) for each in (-2, 0, 23, 24, 99, 115, 116)))
for c, compute in (("32I", "32I"), ("32F", "32F")):
    say("int8 transposes", *(gemm("8I", c, compute, each) for each in itertools.product((0, 1), repeat=2)))
    for trans in ((1, 0), (0, 0), (0, 1)):
        say("int8 sizes", *(gemm("8I", c, compute, trans, each) for each in ((7, 8, 16), (8, 7, 16), (8, 8, 15))))
    say("int8 lds", *(gemm("8I", c, compute, lds=each) for each in ((17, 16, 8), (16, 18, 8), (20, 20, 9))))
    say("int8 offsets", *(gemm("8I", c, compute, offset=each) for each in (1, 4)))

for name, scale in (("Sgemm", "32F"), ("Cgemm", "C32F"), ("Cgemm3m", "C32F"), ("Csyrk", "C32F"), ("Cherk", "32F")):

    def product(a, c, name=name, scale=scale):
        alpha, beta, first = encode([2], scale), encode([-1], scale), (inputs[a], TYPES[a], 16)
        middle = (1, 0, 8, 8, 16, alpha, *first, *first) if "gemm" in name else (0, 0, 8, 16, alpha, *first)
        status = call(getattr(blas, f"cublas{name}Ex"), handle, *middle, beta, fresh(c), TYPES[c], 8)
        return f"!{status}" if status else digest(decode(output, c, 256))

    for outputs in (["C32F"], [c for c in TYPES if c != "C32F"]):
        table(f"{name}Ex", (((a, c), product(a, c)) for a in TYPES for c in outputs))


def level1(name, x, other, execution):
    kind, kinds, result = TYPES[x], (TYPES[other], TYPES[execution]), np.zeros(16, np.uint8)
    scalar, read, written = encode([2, 0], other), (inputs[x], kind, 1), (fresh(x), kind, 1)
    arguments = {
        "Nrm2": (*read, result, *kinds),
        "Asum": (*read, result, *kinds),
        "Dot": (*read, *written, result, *kinds),
        "Dotc": (*read, *written, result, *kinds),
        "Scal": (scalar, kinds[0], *written, kinds[1]),
        "Axpy": (scalar, kinds[0], *read, *written, kinds[1]),
        "Rot": (wide(output.value + 256), kind, 1, *written, scalar, scalar, *kinds),
        "Rotm": (wide(output.value + 256), kind, 1, *written, encode([-1, 2, 1, -2, 1], other), *kinds),
        "Copy": (*read, *written),
        "Swap": (wide(output.value + 256), kind, 1, *written),
        "Iamax": (*read, result),
    }[name]
    if status := call(getattr(blas, f"cublas{name}Ex"), handle, 16, *arguments):
        return f"!{status}"
    return digest(decode(output, x, 256), decode(upload(result), "32I" if name == "Iamax" else other, 1))


floats = [name for name in TYPES if "I" not in name]
for name in ("Nrm2", "Asum", "Dot", "Dotc", "Scal", "Axpy", "Rot", "Rotm"):
    table(name, ((key, level1(name, *key)) for key in itertools.product(floats, repeat=3)))
for name in ("Copy", "Swap", "Iamax"):
    table(name, (((x,), level1(name, x, x, x)) for x in TYPES))


def rounded(name, size, compute=None):
    """What becomes of inputs between neighbours of TF32, in steps of 2 ** -13."""
    dtype, steps = "c8" if name[0] == "C" else "f4", []
    one, zero, identity = np.ones(1, dtype), np.zeros(1, dtype), upload(np.eye(size, dtype=dtype))
    for step in (3, 4, 6, 12):
        a, c = upload(np.full(size * size, 1 + step / 8192, dtype)), upload(np.zeros(size * size, dtype))
        first, second, last = (a, size), (identity, size), (zero, c, size)
        arguments = {
            "gemm_v2": (0, 0, size, size, size, one, *first, *second, *last),
            "gemmStridedBatched": (0, 0, size, size, size, one, *first, wide(), *second, wide(), *last, wide(), 1),
            "emmEx": (0, 0, size, size, size, one, a, 0, size, identity, 0, size, zero, c, 0, size, compute, -1),
            "gemv_v2": (0, size, size, one, *first, identity, 1, zero, c, 1),
            "symm_v2": (0, 0, size, size, one, *first, *second, *last),
            "syrkx": (0, 0, size, size, one, *first, *second, *last),
            "trmm_v2": (0, 0, 0, 0, size, size, one, *first, *second, c, size),
        }[name[1:]]
        assert not call(getattr(blas, f"cublas{name}"), handle, *arguments)
        steps.append(f"{(download(c, dtype, 1)[0].real - 1) * 8192:g}")
    return f"{size}:{','.join(steps)}"


SIZES = (1, 2, 8, 17, 64, 256)
for mode in (0, 1, 2, 3, 4):
    say("math mode", mode, blas.cublasSetMathMode(handle, mode))
    for name in ("Sgemm_v2", "Cgemm_v2", "SgemmStridedBatched", "Sgemv_v2", "Ssymm_v2", "Ssyrkx", "Strmm_v2"):
        if mode in (1, 3) or name == "Sgemm_v2":
            say(name, *(rounded(name, size) for size in SIZES))
    for compute in ("32F", "32F_P", "FAST_16F", "FAST_16BF", "FAST_TF32"):
        say(compute, *(rounded("GemmEx", size, COMPUTE[compute]) for size in SIZES))
blas.cublasSetMathMode(handle, 0)


def half_sum(size, k, small, compute):
    """2048, and then many small terms."""
    row = np.full(k, small)
    row[0] = 2048
    a, b, c = upload(np.tile(row, size).astype("f2")), upload(np.ones(size * k, "f2")), allocate(2 * size * size)
    one, zero = (encode([value], scale_type(compute, "16F")) for value in (1, 0))
    last = zero, c, 2, size, COMPUTE[compute], -1
    assert not call(blas.cublasGemmEx, handle, 1, 0, size, size, k, one, a, 2, k, b, 2, k, *last)
    return f"{download(c, 'f2', 1)[0] - 2048:g}"


for compute, size, k in itertools.product(("16F", "16F_P", "32F"), (1, 8, 128, 512), (64, 512)):
    say("half sums", compute, size, k, *(half_sum(size, k, 2.0**-power, compute) for power in (0, 1, 2, 3, 4, 5, 6)))


def through_tf32(name, m, n, k):
    """Whether an input that TF32 cannot hold is rounded."""
    first, one, zero = np.zeros(m * max(m, k), "f4"), np.float32(1), np.float32(0)
    second = np.zeros(max(k, m) * n, "f4")
    first[0], second[0] = 1 + 3 / 8192, 1
    a, b, c = (upload(first), m), (upload(second), k), (upload(np.zeros(m * n, "f4")), m)
    arguments = (0, 0, m, n, k, one, *a, *b) if name == "gemm" else (0, 0, m, k, one, *a)
    assert not call(getattr(blas, f"cublasS{name}_v2"), handle, *arguments, zero, *c)
    return f"{m}x{n}x{k}:{download(c[0], 'f4', 1)[0] == 1}"


blas.cublasSetMathMode(handle, 3)
for shapes in (((1, 64, 64), (1, 512, 512)), ((64, 1, 64), (512, 1, 512)), ((64, 64, 1),), ((2, 64, 64), (64, 2, 64))):
    say("TF32 gemm", *(through_tf32("gemm", *shape) for shape in shapes))
for size in (64, 512):
    say("TF32 syrk", through_tf32("syrk", size, size, size))
blas.cublasSetMathMode(handle, 0)
for name in ("32F", "16F", "64F", "C32F"):
    COMPUTE[name + " as a data type"] = TYPES[name]
    say(name, "as a compute type", gemm(name, name, name + " as a data type"))
for name, a, y in (("HSH", "16F", "16F"), ("HSS", "16F", "32F"), ("TST", "16BF", "16BF"), ("TSS", "16BF", "32F")):
    operands = inputs[a], 8, wide(64), inputs[a], 2, wide(3), np.float32(-1), fresh(y), 1, wide(16)
    status = call(getattr(blas, f"cublas{name}gemvStridedBatched"), handle, 1, 8, 6, np.float32(2), *operands, 2)
    say(name, status, digest(decode(output, y, 256)))
