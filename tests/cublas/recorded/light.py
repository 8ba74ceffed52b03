"""cuBLASLt: attributes, types, layouts, epilogues and errors."""

import itertools

import numpy as np
from device import (
    COMPUTE,
    TYPES,
    allocate,
    call,
    created,
    decode,
    digest,
    download,
    encode,
    lt,
    numbers,
    say,
    shown,
    upload,
    wide,
)

handle, workspace = created(lt.cublasLtCreate), allocate(1 << 22)
FP8 = {"E4M3": (28, 0x38, 0x40), "E5M2": (29, 0x3C, 0x40)}  # the type, and its codes for 1 and 2
CODES = TYPES | {name: each[0] for name, each in FP8.items()}


def put(kind, descriptor, attribute, value):
    value = np.int64(value.value) if isinstance(value, wide) else np.int32(value) if isinstance(value, int) else value
    return call(getattr(lt, f"cublasLt{kind}SetAttribute"), descriptor, attribute, value, wide(value.nbytes))


def attributes(kind, descriptor):
    for attribute in (*range(16), *range(17, 40)):  # 16 is private
        get, size, value = getattr(lt, f"cublasLt{kind}GetAttribute"), np.zeros(1, "i8"), np.zeros(8, "u1")
        if not call(get, descriptor, attribute, None, wide(0), size):
            call(get, descriptor, attribute, value, wide(int(size[0])), size)
            yield f"{attribute}:{value[: size[0]].tobytes().hex()}"


for kind, arguments in {
    "MatmulDesc": (68, 0),
    "MatrixLayout": (2, wide(3), wide(4), wide(5)),
    "MatmulPreference": (),
    "MatrixTransformDesc": (0,),
}.items():
    descriptor = created(getattr(lt, f"cublasLt{kind}Create"), *arguments)
    say(kind, *attributes(kind, descriptor))
    sized = (put(kind, descriptor, 1, each(0)) for each in (np.int16, np.int32, np.int64))
    read = (
        call(getattr(lt, f"cublasLt{kind}GetAttribute"), descriptor, 1, np.zeros(16, "u1"), wide(size), None)
        for size in (0, 2, 4, 8)
    )
    destroy = getattr(lt, f"cublasLt{kind}Destroy")
    say(kind, *sized, *read, put(kind, descriptor, 99, 0), put(kind, None, 1, 0), destroy(descriptor), destroy(None))


def filled(name, count, seed):
    values = numbers(count, seed)
    if name in FP8:
        return upload((np.where(abs(values) == 1, *FP8[name][1:]) | (values < 0) * 0x80).astype("u1"))
    return upload(encode(values, name))


inputs = {name: [filled(name, 4096, seed) for seed in (1, 2, 3)] for name in CODES}


def matmul(a="32F", c="32F", compute="32F", scale="32F", d=None, b=None, sizes=(16, 16, 32), trans=(1, 0), **more):
    """`more` has attributes by number: `op` of the product, and `A` to `D` of the layouts."""
    (m, n, k), b, d = sizes, b or a, d or c
    product = created(lt.cublasLtMatmulDescCreate, COMPUTE[compute], TYPES[scale])
    for attribute, value in ({3: trans[0], 4: trans[1]} | more.get("op", {})).items():
        if status := put("MatmulDesc", product, attribute, value):
            return f"set!{status}"
    layouts = []
    for key, name, shape in zip(
        "ABCD",
        (a, b, c, d),
        ((k, m) if trans[0] else (m, k), (n, k) if trans[1] else (k, n), (m, n), (m, n)),
        strict=True,
    ):
        layouts.append(created(lt.cublasLtMatrixLayoutCreate, CODES[name], *map(wide, (*shape, 32))))
        for attribute, value in (more.get("all", {}) | more.get(key, {})).items():
            if status := put("MatrixLayout", layouts[-1], attribute, value):
                return f"set!{status}"
    preference, best, found = created(lt.cublasLtMatmulPreferenceCreate), np.zeros(96, "u1"), np.zeros(1, "i4")
    put("MatmulPreference", preference, 1, np.int64(1 << 22))
    asked = call(lt.cublasLtMatmulAlgoGetHeuristic, handle, product, *layouts, preference, 1, best, found)
    alpha, beta = more.get("scalars") or (
        encode([value], scale) for value in (more.get("alpha", 2), more.get("beta", -1))
    )
    result = upload(np.zeros(2048 * 16, "u1")) if not asked or more else workspace
    pointers = (*(inputs[name][index] for index, name in enumerate((a, b, c))), result)
    pairs = [each for pair in zip(pointers, layouts, strict=True) for each in pair]
    last = best if found[0] else None, workspace, wide(1 << 22), None
    status = call(lt.cublasLtMatmul, handle, product, alpha, *pairs[:4], beta, *pairs[4:], *last)
    if asked or status:
        return f"!{asked},{status}"
    values = download(result, "u1", 2048) if d in FP8 else decode(result, d, 2048)
    return more.get("show", digest)(values)


for compute in ("16F", "32F", "32F_P", "64F", "32I", "FAST_16F", "FAST_TF32"):
    kinds = [name for name in TYPES if name != "C16F"]
    cases = itertools.product(kinds, kinds, ("16F", "32F", "64F", "32I", "C32F", "C64F"))
    answers = ((each, matmul(each[0], each[1], compute, each[2])) for each in cases)
    answers = [("/".join(key), answer) for key, answer in answers]
    say(compute, *(f"{key}:{answer}" for key, answer in answers if answer[0] != "!"))
    say(compute, "is invalid", *sorted({key.rpartition("/")[0] for key, answer in answers if answer == "!7,7"}))
say("other D", matmul("16F", "16F", d="32F"), matmul("16F", "32F", d="16F"), matmul("16F", b="32F"))
for a, b in itertools.product(FP8, repeat=2):
    outputs = itertools.product(("32F", "16F", "16BF"), (None, *FP8))
    say(a, b, *(f"{c}/{d}:{matmul(a, c, b=b, d=d)}" for c, d in outputs))
two, quarter, amax = upload(np.float32([2])), upload(np.float32([0.25])), upload(np.float32([0]))
say("fp8 shapes", matmul("E4M3", trans=(0, 0)), matmul("E4M3", sizes=(16, 16, 24)), matmul("E4M3", sizes=(6, 5, 32)))
say(
    "fp8 scales",
    matmul("E4M3", op={17: two, 18: two}),
    matmul("E4M3", "16F", d="E4M3", op={20: quarter, 21: amax}),
    download(amax, "f4", 1),
)
say("fp8 saturates", matmul("E4M3", "16F", d="E4M3", alpha=100), matmul("E4M3", "16F", d="E5M2", alpha=10000))
say("scales without fp8", matmul(op={17: two}), matmul("16F", "16F", op={20: two}))
say("transposes", *(matmul(trans=each) for each in itertools.product((0, 1, 2), repeat=2)), matmul(op={5: 1}))
say("conjugates", *(matmul("C32F", "C32F", scale="C32F", trans=each) for each in ((2, 0), (1, 2))))
say("int8 transposes", *(matmul("8I", "32I", "32I", "32I", trans=each) for each in itertools.product((0, 1), repeat=2)))
say("int8 results", *(matmul("8I", "8I", "32I", "32F", alpha=each, beta=0) for each in (0.5, 0.25, 20)))
say(
    "orders",
    matmul(all={1: 1}),
    *(matmul(**{key: {1: 1}}) for key in "ABCD"),
    matmul(C={1: 1}, D={1: 1}),
    matmul(all={1: 9}),
)
batches = {5: 2, 6: np.int64(512)}
say(
    "batches",
    matmul(all=batches),
    matmul(all=batches, A={6: np.int64(0)}),
    matmul(all=batches, A={5: 1}),
    matmul(all=batches, B={5: 3}),
    matmul(all={5: 0}),
)
say(
    "shapes",
    *(matmul(**{key: {2: np.int64(8)}}) for key in "ABCD"),
    matmul(A={4: np.int64(8)}),
    matmul(C={4: np.int64(48)}),
)
say("empty", *(matmul(sizes=each, beta=-1) for each in ((0, 16, 32), (16, 0, 32), (16, 16, 0))))
say("fill mode", matmul(op={6: 0}), "epilogue", matmul(op={7: 3}))
vector, other, minus = inputs["32F"][0], inputs["32F"][1], np.float32([-1])
say(
    "pointer modes",
    *(
        matmul(op={2: mode}, scalars=(vector, beta))
        for mode, beta in ((1, other), (2, other), (3, minus), (4, minus), (5, minus))
    ),
)

EPILOGUES = {
    "RELU": 2,
    "RELU_AUX": 130,
    "BIAS": 4,
    "RELU_BIAS": 6,
    "RELU_AUX_BIAS": 134,
    "DRELU": 136,
    "DRELU_BGRAD": 152,
}
EPILOGUES |= {"GELU": 32, "GELU_AUX": 160, "GELU_BIAS": 36, "GELU_AUX_BIAS": 164, "DGELU": 192, "DGELU_BGRAD": 208}
EPILOGUES |= {"BGRADA": 256, "BGRADB": 512}
for kind, (name, epilogue) in itertools.product(("32F", "16F", "16BF", "64F"), EPILOGUES.items()):
    answers = []
    for trans in ((1, 0), (0, 1)):
        bias, aux, compute = filled(kind, 64, 5), filled(kind, 2048, 6), "64F" if kind == "64F" else "32F"
        op = {7: epilogue} | ({8: bias} if "BIAS" in name or "BGRAD" in name else {})
        op |= {11: aux, 12: np.int64(128)} if epilogue & 128 else {}
        show = (
            (lambda values: ",".join(f"{value + 0:.1f}" for value in np.round(values[:8], 1)))
            if "GELU" in name
            else digest
        )
        answers.append(matmul(kind, kind, compute, compute, trans=trans, op=op, alpha=0.125, show=show))
        gradient = decode(bias, kind, 64)
        answers.append(shown(np.round(gradient[:4].astype("f4"), 1)) if name == "DGELU_BGRAD" else digest(gradient))
        answers.append(digest(download(aux, "u1", 2048)) if "RELU" in name else digest(decode(aux, kind, 2048)))
    say(kind, name, *answers)
bias = filled("32F", 64, 5)
say(
    "bias",
    matmul(all={1: 1}, op={7: 4, 8: bias}),
    matmul(all=batches, op={7: 4, 8: bias, 10: np.int64(16)}),
    matmul(all=batches, op={7: 4, 8: bias}),
)
say(
    "bias types",
    matmul("16F", "16F", op={7: 4, 8: bias, 26: 0}),
    matmul("16F", "32F", op={7: 4, 8: bias}),
    matmul("E4M3", op={7: 4, 8: filled("16BF", 64, 5)}),
)
say(
    "aux",
    *(
        matmul(op={7: epilogue, 11: workspace, 12: np.int64(ld)})
        for epilogue, ld in ((130, 16), (130, 0), (160, 8), (160, 17))
    ),
)

unused = {8: bias}, {11: workspace, 12: np.int64(128)}
for epilogue in (1, 2, 4, 6, 32):
    say(
        "unused pointers",
        epilogue,
        *(matmul(op={7: epilogue} | ({8: bias} if epilogue & 4 else {}) | each, show=len) for each in unused),
    )
say("row-major ReLU", matmul(all={1: 1}, op={7: 2}))
for mode in (2, 3, 4):
    scalars = vector, other if mode == 2 else minus
    say("int8 vectors", mode, matmul("8I", "8I", "32I", "32F", op={2: mode}, scalars=scalars))
say("int8 lds", matmul("8I", "32I", "32I", "32I", A={4: np.int64(33)}), matmul("8I", "8I", "32I", A={4: np.int64(33)}))
say("int8 bias", matmul("8I", "8I", "32I", op={7: 4, 8: bias}), matmul("8I", "8I", "32I", op={7: 2}))
say("complex bias", matmul("C32F", "C32F", scale="C32F", op={7: 4, 8: bias}))
say("fp8 outer scales", matmul("E4M3", "16BF", op={17: vector, 18: other, 31: 3, 32: 3}))
say("fp8 columns", *(matmul("E4M3", sizes=each) for each in ((4, 5, 32), (8, 5, 32), (16, 5, 32), (6, 16, 32))))
conversions = [
    ("32F", "32F"),
    ("32F", "16F"),
    ("8I", "32F"),
    ("32F", "8I"),
    ("8I", "8I"),
    ("32I", "8I"),
    ("16F", "32F"),
]
for (a, c), (trans, order) in itertools.product(conversions, ((0, 0), (1, 1))):
    transform, result = created(lt.cublasLtMatrixTransformDescCreate, 0), upload(np.zeros(256, "f4"))
    put("MatrixTransformDesc", transform, 2, trans)
    layouts = [created(lt.cublasLtMatrixLayoutCreate, CODES[name], *map(wide, (8, 8, 12))) for name in (a, a, c)]
    put("MatrixLayout", layouts[2], 1, order)
    second = (minus, inputs[a][1], layouts[1]) if order else (0 * minus, None, None)
    status = call(
        lt.cublasLtMatrixTransform,
        handle,
        transform,
        np.float32(1.25),
        inputs[a][0],
        layouts[0],
        *second,
        result,
        layouts[2],
        None,
    )
    say("transform", a, c, status, digest(decode(result, c, 256)))
say("no bias", matmul(op={7: 4}))
say("no aux", matmul(op={7: 160, 12: np.int64(16)}))
