"""Where cuFFT reads and writes, what it leaves of its input, and how it takes a half spectrum that is not Hermitian."""

import ctypes
import math
from ctypes import byref, c_int, c_longlong, c_size_t

import numpy as np
from support.c_libraries import captured, download, new_stream, runtime, upload

fft = ctypes.CDLL("libcufft.so.12")
PRECISIONS = {"f4": (0, 4), "f8": (1, 5), "f2": (2, 6)}  # cudaDataType, real and complex
SHAPES = [[1], [2], [15], [131], [1000], [4, 6], [5, 7], [5, 1], [1, 8], [3, 1, 4], [3, 4, 5], [16, 16, 16]]
UNTOUCHED = 99


def numbers(count, dtype):
    """Exact in every precision."""
    return (np.random.RandomState(1).randint(-8, 9, count) / 8).astype(dtype)


def fingerprint(values, digits):
    """Changes with any value or its place, and not with the last bits."""
    values = values.astype("f8")
    return f"{np.cos(np.arange(values.size) ** 1.5) @ values / (np.linalg.norm(values) or 1):.{digits}f}"


def plan_of(kind, dtype, lengths, layouts, batch):
    plan, size, arguments = c_int(), c_size_t(), [len(lengths), (c_longlong * len(lengths))(*lengths)]
    for letter, (embed, stride, distance) in zip(kind[::2], layouts or [(None, 1, 1)] * 2, strict=True):
        embed = embed and (c_longlong * len(embed))(*embed)
        arguments += [embed, c_longlong(stride), c_longlong(distance), PRECISIONS[dtype][letter == "C"]]
    assert not fft.cufftCreate(byref(plan))
    assert not fft.cufftXtMakePlanMany(plan, *arguments, c_longlong(batch), byref(size), PRECISIONS[dtype][1])
    return plan, size.value


def show(kind, dtype, lengths, layouts=None, batch=2, in_place=False, direction=-1):
    count = 2 * batch * math.prod(lengths) * (8 if layouts else 1)
    plan, given = plan_of(kind, dtype, lengths, layouts, batch)[0], numbers(count, dtype)
    source = upload(given)
    target = source if in_place else upload(np.full(count, UNTOUCHED, dtype))
    status = fft.cufftXtExec(plan, source, target, 1 if kind == "C2R" else direction)
    result, is_kept = download(target, count, dtype), (download(source, count, dtype) == given).all()
    if in_place and kind == "C2R":  # what its rows' padding holds is not defined
        row = lengths[-1] // 2 * 2 + 2
        result = result[: batch * math.prod(lengths[:-1]) * row].reshape(-1, row)[:, : lengths[-1]].ravel()
    result[result == UNTOUCHED] = 3
    place = "in place" if in_place else "input kept" if is_kept else "input overwritten"
    print(kind, dtype, lengths, layouts or "", status, place, fingerprint(result, 1 if dtype == "f2" else 3))
    assert not fft.cufftDestroy(plan)


for kind in ("C2C", "R2C", "C2R"):
    for lengths in SHAPES:
        show(kind, "f4", lengths)
        show(kind, "f8", lengths, in_place=True)
    for lengths in ([2], [64], [4, 8], [4, 4, 4]):
        show(kind, "f2", lengths)
    show(kind, "f4", [6], [([6], 3, 1), ([6], 2, 17)], batch=3)
    show(kind, "f8", [4, 6], [([5, 7], 2, 80), ([4, 9], 1, 40)])
    show(kind, "f4", [2, 3, 4], [([0, 4, 6], 2, 1), ([0, 3, 4], 3, 100)])
show("C2C", "f8", [4, 6], direction=1)
show("C2C", "f4", [8], [([8], 1, 3), ([8], 1, 8)], batch=4)
for length in (512, 2048, 4096, 6144, 8192, 12288, 16384, 32768):
    show("C2R", "f4", [length])
    show("C2R", "f8", [length])
    show("C2R", "f4", [length], [([length], 2, 1), ([length], 2, 1)])
show("C2R", "f4", [3, 8192])

for lengths in ((6, 0), (2, 3, 0), (6, 0, 0)):
    plan, values = c_int(), upload(numbers(32, "f4"))
    status = fft[f"cufftPlan{len(lengths)}d"](byref(plan), *lengths, 0x29) or fft.cufftExecC2C(plan, values, values, -1)
    print("a lower rank", lengths, status, fingerprint(download(values, 32, "f4"), 3))

plan, stream, values = plan_of("C2C", "f8", [1 << 15], None, 1)[0], new_stream(), upload(numbers(1 << 16, "f8"))
assert not fft.cufftSetStream(plan, stream)
status, graph = captured(stream, lambda: fft.cufftExecZ2Z(plan, values, values, -1))
for launches in range(3):
    print("a graph", status, launches, fingerprint(download(values, 1 << 16, "f8"), 6))
    assert not runtime.cudaGraphLaunch(graph, stream)

for lengths in ([100], [127], [262], [1009], [3000], [4096], [4099], [5000], [12000], [16384], [65536], [64, 64, 64]):
    needs = [plan_of(kind, dtype, lengths, None, 3)[1] > 0 for dtype in ("f4", "f8") for kind in ("C2C", "R2C")]
    print("needs a work area", lengths, needs)
print("work size", plan_of("C2C", "f4", [65536], None, 3)[1], plan_of("R2C", "f8", [4, 65536], None, 1)[1])
print("work size of a large prime", plan_of("C2C", "f4", [100003], None, 1)[1])

for length in (64, 1024, 16384):
    given = np.random.RandomState(1).normal(size=2 * length).astype("f2")
    values = upload(given)
    assert not fft.cufftXtExec(plan_of("C2C", "f2", [length], None, 1)[0], values, values, -1)
    exact = np.fft.fft(given.astype("f8").view("c16")).view("f8")
    error = np.linalg.norm(download(values, 2 * length, "f2") - exact) / np.linalg.norm(exact)
    print("half precision", length, "is off by 0.05% to 0.2%:", 0.0005 < error < 0.002)
