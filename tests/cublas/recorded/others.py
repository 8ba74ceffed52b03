"""Handles, copies, rotations, and the batched factorisations."""

import ctypes

import numpy as np
from device import allocate, blas, call, created, cudart, digest, download, numbers, say, shown, upload, wide

handle = created(blas.cublasCreate_v2)
for name in ("GetStatusName", "GetStatusString"):
    function = getattr(blas, f"cublas{name}")
    function.restype = ctypes.c_char_p
    say(name, *(function(status) for status in (0, 1, 2, 3, 7, 8, 11, 13, 14, 15, 16)))
for name in ("PointerMode_v2", "AtomicsMode", "MathMode", "SmCountTarget", "EmulationStrategy"):
    value, answers = np.array([-7], "i4"), []
    for wanted in (None, -1, 1, 2, 3, 4, 5, 8, 16, 19, 32, 1000, 0):
        status = 0 if wanted is None else getattr(blas, f"cublasSet{name}")(handle, wanted)
        answers.append(f"{wanted}:{status},{call(getattr(blas, f'cublasGet{name}'), handle, value)},{value[0]}")
    say(name, *answers, getattr(blas, f"cublasSet{name}")(None, 0))
room = allocate(1 << 20)
cases = ((room, 1 << 20), (wide(room.value + 16), 1024), (None, 0), (room, 0))
say("workspace", *(blas.cublasSetWorkspace_v2(handle, place, wide(size)) for place, size in cases))
say(
    "no handle",
    blas.cublasDestroy_v2(None),
    blas.cublasSetStream_v2(None, None),
    call(blas.cublasGetVersion_v2, None, value),
)
say("property", call(blas.cublasGetProperty, 3, value))
handle = created(blas.cublasCreate_v2)

host = np.arange(24, dtype="f4")
for sizes in ((3, 4, 2, 3), (0, 4, 1, 1), (-1, 4, 1, 1), (3, 0, 1, 1), (3, 4, 0, 1), (3, 4, 1, -1), (2, 8, 2, 1)):
    (n, size, first, second), there, back = sizes, upload(np.zeros(24, "f4")), np.zeros(24, "f4")
    statuses = (
        call(blas.cublasSetVector, n, size, host, first, there, second),
        call(blas.cublasGetVector, n, size, there, second, back, first),
    )
    say("vector", sizes, statuses, shown(download(there, "f4", 8)), "/", shown(back[:8]))
for sizes in (
    (2, 3, 4, 3, 4),
    (0, 3, 4, 1, 1),
    (-1, 3, 4, 1, 1),
    (2, 3, 0, 3, 4),
    (3, 2, 4, 2, 4),
    (3, 1, 4, 2, 2),
    (2, 2, 4, 0, 4),
):
    (*shape, first, second), there, back = sizes, upload(np.zeros(24, "f4")), np.zeros(24, "f4")
    statuses = (
        call(blas.cublasSetMatrix, *shape, host, first, there, second),
        call(blas.cublasGetMatrix, *shape, there, second, back, first),
    )
    say("matrix", sizes, statuses, digest(download(there, "f4", 24), back))
cudart.cudaGetLastError()

for letter, dtype in (("S", "f4"), ("Z", "c16")):
    for pair in (
        (3, 4),
        (-4, 3),
        (3, -4),
        (0, 2),
        (2, 0),
        (0, 0),
        (1, -1),
        *([(1 + 2j, 3 - 1j), (0, 1j)] * (letter == "Z")),
    ):
        a, b, s = (np.array([each], dtype) for each in (*pair, 9))
        c = np.array([9], a.real.dtype)
        say(
            letter,
            "rotg",
            pair,
            call(getattr(blas, f"cublas{letter}rotg_v2"), handle, a, b, c, s),
            *map(shown, (a, b, c, s)),
        )
for given in (
    (2, 3, 4, 1),
    (2, 3, 1, 4),
    (-1, 3, 1, 4),
    (2, 0, 1, 4),
    (2, -3, 1, 4),
    (1e-9, 1e-9, 2, 1),
    (1e9, 1, 2, 1),
):
    values, param = [np.array([each], "f8") for each in given], np.full(5, 9.0)
    say("rotmg", given, call(blas.cublasDrotmg_v2, handle, *values, param), *map(shown, (*values, param)))
for flag in (-2, -1, 0, 1):
    x, y = upload(host), upload(-host[::-1])
    status = call(blas.cublasSrotm_v2, handle, 3, x, 2, y, -1, np.array([flag, 2, 3, 4, 5], "f4"))
    say("rotm", flag, status, shown(download(x, "f4", 5)), shown(download(y, "f4", 3)))
for values in ((1, np.nan, 3), (np.nan, 5, 3), (3e30, 4e30, 0), (3e-30, 4e-30, 0), (1, np.inf, 1)):
    x, norm, most, least = upload(np.array(values, "f4")), np.zeros(1, "f4"), np.zeros(1, "i4"), np.zeros(1, "i4")
    for name, result in (("Snrm2", norm), ("Isamax", most), ("Isamin", least)):
        call(getattr(blas, f"cublas{name}_v2"), handle, 3, x, 1, result)
    say("extremes", values, f"{norm[0]:.4g}", most[0], least[0])


class Batch:
    def __init__(self, values):
        self.values, self.start = values, upload(values)
        self.pointers = upload(self.start.value + np.arange(len(values)) * values[0].nbytes)

    def now(self):
        return download(self.start, self.values.dtype, self.values.size)


def random(dtype, seed, size=30):
    real, imaginary = np.random.RandomState(seed).uniform(-2, 2, (2, 2, size))
    return Batch((real + 1j * imaginary if dtype[0] == "c" else real).astype(dtype))


def integers(count):
    return upload(np.full(count, 77, "i4"))


def factorise(letter, dtype, n=4, lda=5, count=2, pivoting=True, a=None, trans=0, columns=2, ldb=6):
    def run(name, *arguments):
        return call(getattr(blas, f"cublas{letter}{name}Batched"), handle, *arguments, count)

    a, b, inverse, direct = a or random(dtype, 1), random(dtype, 2), random(dtype, 3), random(dtype, 3)
    pivots, infos, info = integers(8) if pivoting else None, [integers(2) for _ in range(3)], np.array([77], "i4")
    statuses = [
        run("matinv", n, a.pointers, lda, direct.pointers, ldb, infos[0]),
        run("getrf", n, a.pointers, lda, pivots, infos[1]),
    ]
    pivots = upload(np.array([1, 2, 3, 4] * 2, "i4")) if statuses[1] else pivots
    statuses.append(run("getri", n, a.pointers, lda, pivots, inverse.pointers, ldb, infos[2]))
    statuses.append(run("getrs", trans, n, columns, a.pointers, lda, pivots, b.pointers, ldb, info))
    infos = [shown(download(each, "i4", 2)) for each in infos]
    return statuses, infos, info, pivots and download(pivots, "i4", 8), [each.now() for each in (a, b, inverse, direct)]


def least_squares(letter, dtype, m=5, n=3, lda=6, count=2, trans=0, columns=2, ldc=7, a=None):
    qr, tau, a, c = random(dtype, 1), random(dtype, 2), a or random(dtype, 1), random(dtype, 3)
    first, second, infos = np.array([77], "i4"), np.array([77], "i4"), integers(2)
    factored = call(
        getattr(blas, f"cublas{letter}geqrfBatched"), handle, m, n, qr.pointers, lda, tau.pointers, first, count
    )
    last = c.pointers, ldc, second, infos, count
    solved = call(getattr(blas, f"cublas{letter}gelsBatched"), handle, trans, m, n, columns, a.pointers, lda, *last)
    return factored, solved, first, second, download(infos, "i4", 2), [each.now() for each in (qr, tau, a, c)]


for letter, dtype in (("S", "f4"), ("D", "f8"), ("C", "c8"), ("Z", "c16")):
    for changes in ({}, {"pivoting": False}, {"trans": 1}, {"trans": 2}):
        *facts, arrays = factorise(letter, dtype, **changes)
        say(letter, "LU", changes, *facts, *map(digest, arrays))
    for changes in ({}, {"m": 3}, {"m": 2}):
        *facts, arrays = least_squares(letter, dtype, **changes)
        say(letter, "QR", changes, *facts, *map(digest, arrays))
for changes in (
    {"n": 0},
    {"n": -1},
    {"lda": 3},
    {"ldb": 3},
    {"count": 0},
    {"count": -1},
    {"columns": -1},
    {"trans": 5},
):
    say("LU", changes, *factorise("D", "f8", **changes)[:3])
for changes in (
    {"n": 0},
    {"n": -1},
    {"m": -1},
    {"lda": 4},
    {"ldc": 4},
    {"count": 0},
    {"count": -1},
    {"columns": -1},
    {"trans": 1},
):
    say("QR", changes, *least_squares("D", "f8", **changes)[:-1])
for pivoting in (True, False):
    singular = Batch(np.array([[1, 2, 4, 2, 4, 8, 1, 1, 2], [0, 0, 0, 1, 2, 4, 2, 1, 1]], "f8"))
    *facts, arrays = factorise("D", "f8", 3, 3, pivoting=pivoting, a=singular)
    say("singular", pivoting, *facts, shown(arrays[0]))
say("deficient", *least_squares("D", "f8", a=Batch(np.zeros((2, 30))))[:-1])
for values in least_squares("D", "f8", 3, 3, 3, columns=1)[-1] + least_squares("D", "f8", 3, 2, 3, columns=1)[-1]:
    say("QR", shown(values[:9]))
for values in least_squares("Z", "c16", 2, 2, 2, columns=1)[-1]:
    say("QR", shown(values[:4]))
for size in (12, 40, 100):
    wide_batch, pivots = random("c16", 5, size * size), integers(2 * size)
    blas.cublasZgetrfBatched(handle, size, wide_batch.pointers, size, pivots, integers(2), 2)
    say("complex pivots", size, digest(download(pivots, "i4", 2 * size)))
big = Batch(np.eye(33).reshape(1, -1))
say(
    "matinv of 33",
    blas.cublasDmatinvBatched(handle, 33, big.pointers, 33, Batch(big.values).pointers, 33, integers(1), 1),
)

a, b, c = (Batch(numbers(3 * 64, seed).reshape(3, 64).astype("f4")) for seed in (1, 2, 3))
pairs = [np.array(each, "i4") for each in ((0, 1), (1, 0), (4, 2), (3, 5), (2, 6), (8, 8), (2, 1))]
scales, lds = np.array([2, -1], "f4"), pairs[5]
operands = a.pointers, lds, b.pointers, lds, scales, c.pointers, lds
for mode in (0, 1):
    blas.cublasSetPointerMode_v2(handle, mode)
    say(
        "grouped",
        call(blas.cublasSgemmGroupedBatched, handle, *pairs[:5], scales, *operands, 2, pairs[6]),
        digest(c.now()),
    )
blas.cublasSetPointerMode_v2(handle, 0)

one, x = np.ones(1, "f4"), a.start
say(
    "geam in place",
    *(
        call(blas.cublasSgeam, handle, trans, 0, 4, 4, one, x, ld, one, b.start, 4, x, 4)
        for trans, ld in ((0, 4), (1, 4), (0, 5))
    ),
)
say(
    "geam of nothing",
    call(blas.cublasSgeam, handle, 0, 0, 4, 4, one, x, 4, 0 * one, None, 4, c.start, 4),
    digest(c.now()),
)
say(
    "gemm of nothing",
    call(blas.cublasSgemm_v2, handle, 0, 0, 4, 4, 4, 0 * one, None, 4, None, 4, 2 * one, c.start, 4),
    digest(c.now()),
)
say("no alpha", call(blas.cublasSgemm_v2, handle, 0, 0, 4, 4, 4, None, x, 4, x, 4, one, c.start, 4))
blas.cublasSdot.restype, real = ctypes.c_float, ctypes.c_float
say(
    "legacy", blas.cublasInit(), blas.cublasSdot(9, x, 1, b.start, 2), blas.cublasIsamax(9, x, 1), blas.cublasGetError()
)
blas.cublasSgemm(ord("t"), ord("N"), 4, 3, 2, real(2), x, 4, b.start, 4, real(-1), c.start, 4)
blas.cublasStrmm(*b"RlTu", 4, 3, real(2), x, 4, c.start, 4)
say("legacy", blas.cublasGetError(), digest(c.now()))
blas.cublasSgemm(ord("x"), ord("N"), 4, 3, 2, real(2), x, 4, b.start, 4, real(-1), c.start, 4)
say("legacy errors", blas.cublasGetError(), blas.cublasGetError())
memory = wide()
say("legacy memory", blas.cublasAlloc(4, 4, ctypes.byref(memory)), blas.cublasFree(memory), blas.cublasShutdown())
stream, graph = created(cudart.cudaStreamCreate), wide()
blas.cublasSetStream_v2(handle, stream)
cudart.cudaStreamBeginCapture(stream, 0)
say(
    "captured host result",
    call(blas.cublasSdot_v2, handle, 4, x, 1, x, 1, one),
    cudart.cudaStreamEndCapture(stream, ctypes.byref(graph)),
)
cudart.cudaGetLastError()
cudart.cudaStreamBeginCapture(stream, 0)
say(
    "captured create",
    blas.cublasCreate_v2(ctypes.byref(wide())),
    cudart.cudaStreamEndCapture(stream, ctypes.byref(graph)),
)
