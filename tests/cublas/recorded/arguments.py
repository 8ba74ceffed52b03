"""Every typed function: with each choice of its modes, and with each argument at its edges.

A case shows its status, or else a digest of all memory afterwards, which is `=` if nothing has changed.
"""

import itertools

import numpy as np
from device import allocate, blas, call, copy, created, digest, download, numbers, say, wide

DTYPES = {"S": "f4", "D": "f8", "C": "c8", "Z": "c16", "H": "f2"}
X, XY, A = "x incx", "x incx y incy", "A lda"
TRIANGULAR, GEMM = "uplo trans diag", "transa transb m n k alpha"
FUNCTIONS = {
    "Snrm2 Dnrm2 Scnrm2 Dznrm2 Sasum Dasum Scasum Dzasum": f"n {X} real_result",
    "Sdot Ddot Cdotu Zdotu Cdotc Zdotc": f"n {XY} result",
    "Isamax Idamax Icamax Izamax Isamin Idamin Icamin Izamin": f"n {X} index",
    "?scal": f"n alpha {X}",
    "Csscal Zdscal": f"n real_alpha {X}",
    "?axpy": f"n alpha {XY}",
    "?copy ?swap": f"n {XY}",
    "?rot": f"n {XY} real_alpha beta",
    "Csrot Zdrot": f"n {XY} real_alpha real_beta",
    "?gemv": f"trans m n alpha {A} {X} beta y incy",
    "?gbmv": f"trans m n kl ku alpha {A} {X} beta y incy",
    "?trmv ?trsv": f"{TRIANGULAR} n {A} {X}",
    "?tbmv ?tbsv": f"{TRIANGULAR} n k {A} {X}",
    "?tpmv ?tpsv": f"{TRIANGULAR} n A {X}",
    "?symv Chemv Zhemv": f"uplo n alpha {A} {X} beta y incy",
    "Ssbmv Dsbmv Chbmv Zhbmv": f"uplo n k alpha {A} {X} beta y incy",
    "Sspmv Dspmv Chpmv Zhpmv": f"uplo n alpha A {X} beta y incy",
    "Sger Dger Cgeru Zgeru Cgerc Zgerc": f"m n alpha {XY} C ldc",
    "?syr": f"uplo n alpha {X} C ldc",
    "Cher Zher": f"uplo n real_alpha {X} C ldc",
    "Sspr Dspr Chpr Zhpr": f"uplo n real_alpha {X} C",
    "?syr2 Cher2 Zher2": f"uplo n alpha {XY} C ldc",
    "Sspr2 Dspr2 Chpr2 Zhpr2": f"uplo n alpha {XY} C",
    "?gemvBatched": "trans m n alpha As lda xs incx beta ys incy batch",
    "?gemvStridedBatched": f"trans m n alpha {A} strideA {X} strideB beta y incy strideC batch",
    "?gemm Hgemm Cgemm3m Zgemm3m": f"{GEMM} {A} B ldb beta C ldc",
    "?gemmBatched HgemmBatched Cgemm3mBatched": f"{GEMM} As lda Bs ldb beta Cs ldc batch",
    "?gemmStridedBatched HgemmStridedBatched": f"{GEMM} {A} strideA B ldb strideB beta C ldc strideC batch",
    "?syrk": f"uplo trans n k alpha {A} beta C ldc",
    "Cherk Zherk": f"uplo trans n k real_alpha {A} real_beta C ldc",
    "?syr2k": f"uplo trans n k alpha {A} B ldb beta C ldc",
    "Cher2k Zher2k": f"uplo trans n k alpha {A} B ldb real_beta C ldc",
    "?syrkx": f"uplo trans n k alpha {A} B ldb beta C ldc",
    "Cherkx Zherkx": f"uplo trans n k alpha {A} B ldb real_beta C ldc",
    "?symm Chemm Zhemm": f"side uplo m n alpha {A} B ldb beta C ldc",
    "?trsm": f"side {TRIANGULAR} m n alpha {A} C ldc",
    "?trsmBatched": f"side {TRIANGULAR} m n alpha As lda Cs ldc batch",
    "?trmm": f"side {TRIANGULAR} m n alpha {A} B ldb C ldc",
    "?geam": f"transa transb m n alpha {A} beta B ldb C ldc",
    "?dgmm": f"side m n {A} {X} C ldc",
    "?tpttr": "uplo n A C ldc",
    "?trttp": f"uplo n {A} C",
}
SIZES = {"m": 4, "n": 3, "k": 2, "kl": 1, "ku": 2, "lda": 6, "ldb": 5, "ldc": 7, "incx": 2, "incy": 1, "batch": 2}
STRIDES = {"strideA": 30, "strideB": 25, "strideC": 32}
MODES = {"uplo": 2, "diag": 2, "side": 2, "trans": 3, "transa": 3, "transb": 3}
EDGES = dict.fromkeys(("m", "n", "k", "kl", "ku", "batch"), (-1, 0)) | dict.fromkeys(
    ("lda", "ldb", "ldc"), (1, 2, 3, 4)
)
EDGES |= {"incx": (-2, 0), "incy": (-1, 0), "strideA": (0, -30)} | {name: (MODES[name], 9) for name in MODES}
REGIONS, ROOM = ["A", "B", "C", "x", "y"], 128

handle, memory, extras = created(blas.cublasCreate_v2), allocate(len(REGIONS) * ROOM * 16), allocate(1024)


def run(name, parameters, changes, suffix=""):
    letter = {"Sc": "C", "Dz": "Z"}.get(name[:2]) if name[2:] in ("nrm2", "asum") else None
    letter = letter or (name[1].upper() if name[0] == "I" else name[0])
    dtype, count = np.dtype(DTYPES[letter]), len(REGIONS) * ROOM
    turns = np.random.RandomState(2).choice([1, 1j, 1 + 1j], count) if dtype.kind == "c" else 1
    before = (numbers(count, 1) * turns).astype(dtype).reshape(-1, ROOM)
    for region in changes.get("nan", ""):
        before[REGIONS.index(region)] = np.nan
    copy(memory, before, before.nbytes)
    starts = {region: memory.value + (index * ROOM + 40) * dtype.itemsize for index, region in enumerate(REGIONS)}
    is_on_device, results, arguments = "device" in changes, [], []
    for slot, parameter in enumerate(parameters):
        kind, place = before.real.dtype if "real_" in parameter else dtype, wide(extras.value + 32 * slot)
        if parameter in starts:
            arguments.append(wide(starts[parameter]))
        elif parameter[:-1] in starts:
            copy(place, starts[parameter[:-1]] + np.array([32, 0]) * dtype.itemsize, 16)
            arguments.append(place)
        elif parameter.endswith(("alpha", "beta", "result", "index")):
            value = changes.get(parameter.removeprefix("real_"), 2 + 1j if "alpha" in parameter else -1 + 2j)
            kind = np.dtype("i8" if suffix else "i4") if parameter == "index" else kind
            value = np.array([value if kind.kind == "c" else value.real]).astype(kind)
            copy(place, value, value.nbytes)
            arguments.append(place if is_on_device else value)
            results += [(value, place)] if parameter.endswith(("result", "index")) else []
        else:
            value = changes.get(parameter, (SIZES | STRIDES).get(parameter, 0))
            arguments.append(wide(value) if parameter in STRIDES or (suffix and parameter in SIZES) else value)
    blas.cublasSetPointerMode_v2(handle, int(is_on_device))
    function = getattr(blas, f"cublas{name}_v2{suffix}", None) or getattr(blas, f"cublas{name}{suffix}")
    if status := call(function, handle, *arguments):
        return f"!{status}"
    after = download(memory, dtype, count)
    if results:
        ((value, place),) = results
        return f"{(download(place, value.dtype, 1) if is_on_device else value)[0] + 0:.4g}"
    if 0 in (changes.get("incx"), changes.get("incy")) and digest(after) != digest(before):
        return "changed"  # threads may race for the one element
    return "=" if digest(after) == digest(before) else digest(after)


def edge_cases(parameters):
    for parameter in parameters:
        for value in EDGES.get(parameter, ()):
            yield {parameter: value}
        if parameter in ("m", "n", "k"):
            yield from ({parameter: 0, each: 0} for each in parameters if each.startswith("ld"))
    scalars = {parameter.removeprefix("real_") for parameter in parameters}
    output = next((region for region in "Cyx" if {region, region + "s"} & scalars), "")
    if "alpha" in scalars:
        yield from ({"alpha": 0, "nan": region} for region in "AxC" if {region, region + "s"} & scalars)
    if "beta" in scalars:
        yield from ({"beta": 0, "nan": output}, {"alpha": 0, "beta": 0, "nan": output}, {"alpha": 0, "beta": 1})
        yield {"device": 1, "beta": 0, "nan": output}


for names, listed in FUNCTIONS.items():
    parameters = listed.split()
    modes = [parameter for parameter in parameters if parameter in MODES]
    for name in (each.replace("?", letter) for each in names.split() for letter in ("SDCZ" if "?" in each else "?")):
        choices = itertools.product(*(range(MODES[mode]) for mode in modes))
        results = [run(name, parameters, dict(zip(modes, choice, strict=True))) for choice in choices]
        results.append(run(name, parameters, {"device": 1}))
        results += [] if "tt" in name else [run(name, parameters, {}, "_64")]
        say(name, *results)
        if name[0] in "SZ" or name[:2] in ("Is", "Iz"):
            groups = {}
            for changes in edge_cases(parameters):
                label = ",".join(f"{key}={value}" for key, value in changes.items())
                subject = "no mode" if 9 in changes.values() else "NaN" if label.startswith("alpha=0,nan") else "edges"
                groups.setdefault(subject, []).append(f"{label}:{run(name, parameters, changes)}")
            for answers in groups.values():
                say(name, *answers)
