"""The calls of cuSPARSE whose answers are in h100.jsonl. support/call_scripts.py has the notation."""

import ctypes
import itertools

import numpy as np
from support.call_scripts import DTYPES, Cases, Host, by_columns, numbers, unset

CASES = Cases()
routine = CASES.add_routine
PATTERNS = {
    "plain": [(0, 0), (0, 2), (2, 0), (2, 1), (2, 2), (3, 1)],
    "unsorted": [(0, 2), (0, 0), (2, 1), (2, 2), (2, 0), (3, 1)],
    "repeated": [(0, 0), (0, 0), (2, 0), (2, 1), (2, 1), (3, 1)],
    "shuffled": [(2, 1), (0, 2), (3, 1), (2, 0), (0, 0), (2, 1)],
    "empty": [],
    "other": [(0, 0), (0, 1), (1, 1), (2, 0), (2, 2)],
    "square": [(0, 0), (0, 2), (1, 0), (1, 1), (2, 0), (2, 1), (2, 2)],
    "unsorted square": [(0, 2), (0, 0), (1, 1), (1, 0), (2, 2), (2, 0), (2, 1)],
    "hollow": [(0, 0), (0, 2), (1, 0), (2, 0), (2, 1), (2, 2)],
    "symmetric": [(0, 0), (0, 1), (0, 2), (1, 0), (1, 1), (2, 0), (2, 2)],
}
# By cudaDataType. bfloat16 is shown as its bits.
STORAGE = {0: "f", 1: "d", 2: "e", 3: "b", 4: "F", 5: "D", 6: "I", 10: "i", 14: "H", 15: "I"}


def each(name, *values, **others):
    return [{name: value} | others for value in values]


def grid(letters="D", **choices):
    return [dict(zip(choices, values, strict=True), letters=letters) for values in itertools.product(*choices.values())]


def sparse(t, name="A", form="Csr", pattern="plain", shape=(4, 3), base=0, index="ii", flaw=None):
    entries = PATTERNS[pattern]
    if form == "Csc":
        entries = sorted(((column, row) for row, column in entries), key=lambda entry: entry[0])
    major, minor = np.array(entries, int).reshape(-1, 2).T
    values = numbers(len(entries), t, ord(name))
    if flaw == "dominant":
        values[major == minor] = 5
    elif flaw == "tiny":
        values[major == minor] = 1e-3
    elif flaw is not None:
        values[3] = float(flaw)
    first = major if form == "Coo" else np.searchsorted(major, range(shape[form == "Csc"] + 1))
    made = {"m": shape[0], "n": shape[1], "nnz": len(entries), "base": base, "type": "T", "form": form}
    made |= {"p": (first + base).astype(index[0]), "i": (minor + base).astype(index[1]), "v": values}
    made |= {"pt": 2 + (index[0] == "q"), "it": 2 + (index[1] == "q"), "types": f"{name}pt " * (form != "Coo")}
    return {name + key: value for key, value in made.items()}


def output(t, name="C", form="Csr", shape=(4, 3), base=0, index="ii"):
    made = sparse(t, name, form, "empty", shape, base, index)
    arrays = {"p": unset(12, index[0]), "i": unset(12, index[1]), "v": unset(12, DTYPES[t])}
    return made | {name + key: array for key, array in arrays.items()} | {key: Host(unset(1, "q")) for key in "rcz"}


def create(name):
    return "cusparseCreate{#form} &# #m #n #nnz #p #i #v {#types} #it #base #type\n".replace("#", name)


def dense(t, name, shape, order=1, batch=1):
    stored = shape if order == 1 else shape[::-1]
    made = {"m": shape[0], "n": shape[1], "ld": stored[0] + 1, "order": order, "type": "T", "batch": batch}
    made |= {"v": by_columns(numbers((stored[0], stored[1] * batch), t, ord(name))), "stride": made["ld"] * stored[1]}
    return {name + key: value for key, value in made.items()}


def create_dense(*names):
    return "".join("cusparseCreateDnMat &# #m #n #ld #v #type #order\n".replace("#", name) for name in names)


def scalars(t, alpha=2, beta=-0.5, mode=0):
    place = (lambda array: array) if mode else Host
    alpha, beta = (np.array([value * (1 + 0.5j if t in "CZ" else 1)], DTYPES[t]) for value in (alpha, beta))
    return {"alpha": place(alpha), "beta": place(beta), "mode": mode}


def staged(name, arguments, *stages):
    lines = [f"cusparse{name}_bufferSize h {arguments} &size"]
    return "\n".join(lines + [f"cusparse{name}{stage} h {arguments} work" for stage in stages or [""]]) + "\n"


def retyped(made, **types):
    """Gives arrays small whole numbers of other types."""
    for names, code in zip(("Av xv Bv", "yv Cv", "alpha beta"), types.values(), strict=True):
        for name in set(names.split()) & set(made):
            is_scalar = isinstance(made[name], Host)
            array = (np.arange((made[name].array if is_scalar else made[name]).size) % 5 + 1).astype("f")
            if code in (14, 15):
                array = array.view("I") >> 16
            array = (array.astype("e").view("H") if code == 6 else array).astype(STORAGE[code])
            made |= {name: Host(array)} if is_scalar else {name: array, name[0] + "type": code}
    return made | {"compute": types["compute"]}


MODE = "cusparseSetPointerMode h mode\n"
VECTORS = "cusparseCreateDnVec &x xn xv xtype\ncusparseCreateDnVec &y yn yv ytype\n"
FORMS = ("Csr", "Csc", "Coo")
LAYOUTS = [*grid(form=FORMS, base=[1]), *grid(form=FORMS, index=["qq"]), *grid(index=["qi", "iq"])]
DISORDER = [*grid(form=FORMS, pattern=["unsorted", "repeated", "empty"]), *grid(form=["Coo"], pattern=["shuffled"])]
MIXED = [(2, 2, 0), (2, 0, 0), (2, 2, 2), (14, 14, 0), (14, 0, 0), (14, 14, 14), (3, 10, 10), (3, 0, 0), (3, 3, 3)]
MIXED += [(6, 6, 4), (15, 15, 4), (0, 0, 1), (1, 1, 0), (0, 1, 1), (10, 10, 10), (0, 0, 4), (0, 4, 4), (6, 6, 6)]
TYPES = each("types", *MIXED, letters="S")
SCALARS = [{"mode": 1}, {"beta": 0, "poison": "y"}, {"alpha": 0, "poison": "x"}]


def finished(made, types, poison):
    for name in {"x": ("xv", "Bv"), "y": ("yv", "Cv")}.get(poison, ()):
        if name in made:
            made[name][0] = np.nan
    return retyped(made, inputs=types[0], output=types[1], compute=types[2]) if types else made


def vectors(t, sizes):
    made = {"xn": sizes[0], "yn": sizes[1], "xv": numbers(sizes[0], t, 1), "yv": numbers(sizes[1], t, 2)}
    return made | {"xtype": "T", "ytype": "T", "compute": "T", "alg": 0}


def spmv(t, form="Csr", pattern="plain", base=0, index="ii", op=0, alpha=2, beta=-0.5, mode=0, types=None, poison=None):
    made = sparse(t, "A", form, pattern, (4, 3), base, index) | vectors(t, (4, 3) if op else (3, 4))
    return finished(made | scalars(t, alpha, beta, mode) | {"op": op}, types, poison)


SPMV = MODE + create("A") + VECTORS + staged("SpMV", "op alpha A x beta y compute alg")
routine(
    "SpMV",
    SPMV,
    spmv,
    [
        *grid("DC", form=FORMS, op=[1, 2]),
        *LAYOUTS,
        *DISORDER,
        *TYPES,
        *SCALARS,
        *grid(form=FORMS, alg=range(1, 8)),
        *grid(form=["Csr", "Coo"], op=[1], alg=[3, 4]),
        {"Atype": 1, "letters": "Z", "flags": [True]},
    ],
    "h=0 Am=-1 An=-1 Annz=-1 Annz=13 Am=0 Ap=0 Ai=0 Av=0 Apt=1 Ait=1 Ait=7 Abase=2 Atype=99 xn=-1 xn=2 yn=3 "
    "xv=0 xtype=99 xtype=0 op=3 alpha=0 beta=0 A=0 x=0 y=0 mode=2 compute=99",
    "work=0",
)
for matrix, letter in "SC", "DZ", "SD":
    CASES.add(
        f"SpMV of a matrix of {matrix}",
        SPMV,
        lambda t, matrix=matrix: spmv(t) | sparse(matrix) | {"Atype": int(matrix == "D")},
        letter,
    )
CASES.add("SpMV with no rows", SPMV, spmv, "D", pattern="empty", Am=0, yn=0)
CASES.add("SpMV with no columns", SPMV, spmv, "D", pattern="empty", An=0, xn=0)
CASES.add(
    "SpMV preprocessed",
    SPMV.replace("cusparseSpMV h", "cusparseSpMV_preprocess h op alpha A x beta y compute alg work\ncusparseSpMV h"),
    spmv,
)


def spmm(
    t,
    form="Csr",
    pattern="plain",
    base=0,
    index="ii",
    op=0,
    opB=0,
    orders=(1, 1),
    alpha=2,
    beta=-0.5,
    mode=0,
    types=None,
    poison=None,
    batches=(1, 1),
):
    m, k = (3, 4) if op else (4, 3)
    made = sparse(t, "A", form, pattern, (4, 3), base, index) | scalars(t, alpha, beta, mode)
    made |= dense(t, "B", (2, k) if opB else (k, 2), orders[0], batches[0]) | dense(
        t, "C", (m, 2), orders[1], batches[1]
    )
    return finished(made | {"op": op, "opB": opB, "compute": "T", "alg": 0}, types, poison)


PRODUCT = "op opB alpha A B beta C compute alg"
SPMM = MODE + create("A") + create_dense("B", "C")
ORDERS = [(1, 1), (1, 2), (2, 1), (2, 2)]
routine(
    "SpMM",
    SPMM + staged("SpMM", PRODUCT),
    spmm,
    [
        *grid("DC", op=[0, 1, 2], opB=[1, 2]),
        *grid("DC", form=FORMS, op=[1, 2]),
        *grid(form=FORMS, orders=ORDERS),
        *LAYOUTS,
        *DISORDER,
        *TYPES,
        *SCALARS,
        *grid(form=FORMS, alg=[1, 2, 3, 4, 5, 6, 12, 13, 7]),
        *grid(op=[1], alg=[4, 6, 12]),
        *grid("C", opB=[2], alg=[12]),
    ],
    "Bm=-1 Bm=2 Bn=1 Bn=0 Cm=3 Bld=2 Border=0 Bv=0 Btype=0 opB=3 B=0 C=0 alpha=0",
    "work=0",
)
STRIDES = "cusparseDnMatSetStridedBatch B Bbatch Bstride\ncusparseDnMatSetStridedBatch C Cbatch Cstride\n"
for form, step in ("Csr", "0 step"), ("Coo", "step"):
    script = SPMM + STRIDES + f"cusparse{form}SetStridedBatch A count {step}\n" + staged("SpMM", PRODUCT)
    for batches, count in itertools.product([(2, 2), (1, 2), (2, 1)], [1, 2]):
        CASES.add("SpMM batches", script, spmm, "D", form=form, batches=batches, count=count, step=0)
    for mistake in {"count": 0}, {"step": -1}, {"Cstride": 1}, {"Bstride": 0}, {"Bbatch": 0}:
        CASES.add(
            "SpMM batches", script, spmm, "D", [True], form=form, batches=(2, 2), **{"count": 2, "step": 0} | mistake
        )


def sddmm(
    t,
    form="Csr",
    pattern="plain",
    base=0,
    index="ii",
    op=0,
    opB=0,
    orders=(1, 1),
    alpha=2,
    beta=-0.5,
    mode=0,
    types=None,
    poison=None,
):
    made = sparse(t, "C", form, pattern, (4, 3), base, index) | scalars(t, alpha, beta, mode)
    made |= dense(t, "A", (2, 4) if op else (4, 2), orders[0]) | dense(t, "B", (3, 2) if opB else (2, 3), orders[1])
    return finished(made | {"op": op, "opB": opB, "compute": "T", "alg": 0}, types, poison)


routine(
    "SDDMM",
    MODE + create("C") + create_dense("A", "B") + staged("SDDMM", PRODUCT, "_preprocess", ""),
    sddmm,
    [
        *grid("DC", op=[0, 1], opB=[0, 1])[1:],
        {"op": 2},
        {"opB": 2},
        *grid(orders=ORDERS),
        *LAYOUTS,
        *DISORDER[:3],
        *TYPES,
        *SCALARS,
    ],
    "Am=3 Bm=1 Bn=2 alg=1 op=3",
    "work=0",
)


def spgemm(
    t, form="Csr", pattern="plain", base=0, index="ii", alpha=2, beta=0, mode=0, types=None, flaw=None, right="other"
):
    made = sparse(t, "A", form, pattern, (4, 3), base, index, flaw) | sparse(t, "B", "Csr", right, (3, 3), base, index)
    made |= output(t, "C", "Csr", (4, 3), base, index) | scalars(t, alpha, beta, mode)
    return finished(made | {"op": 0, "opB": 0, "compute": "T", "alg": 0, "products": Host(unset(1, "q"))}, types, None)


GEMM = f"h {PRODUCT} plan"
ESTIMATE = f"""{MODE}{create("A")}{create("B")}{create("C").replace("Cp Ci Cv", "first 0 0")}
cusparseSpGEMM_createDescr &plan
cusparseSpGEMM_workEstimation {GEMM} &size 0
cusparseSpGEMM_workEstimation {GEMM} &size work
cusparseSpGEMM_getNumProducts plan products
"""
COMPUTE = f"cusparseSpGEMM_compute {GEMM} &size2 work2\n"
QUERY = COMPUTE.replace("work2", "0")
MEMORY = f"""cusparseSpGEMM_estimateMemory {GEMM} chunk &size3 0 0
cusparseSpGEMM_estimateMemory {GEMM} chunk &size3 work3 &size2
"""
COPY = f"cusparseSpMatGetSize C r c z\ncusparseCsrSetPointers C Cp Ci Cv\ncusparseSpGEMM_copy {GEMM}"
SPGEMM = (ESTIMATE + QUERY + COMPUTE + COPY).replace("first", "Cp")
routine(
    "SpGEMM",
    SPGEMM,
    spgemm,
    [
        *LAYOUTS,
        *DISORDER[:3],
        *TYPES,
        {"mode": 1},
        {"alpha": 0},
        {"flaw": "0"},
        {"beta": 1},
        *each("right", "unsorted square", "empty"),
        *grid(alg=range(1, 7)),
    ],
    "op=1 opB=1 Bm=2 Cm=3 Cn=4 Cbase=1 plan=0 alpha=0",
)
CASES.add("SpGEMM with no offsets at first", (ESTIMATE + QUERY + COMPUTE + COPY).replace("first", "0"), spgemm, "D")
CASES.add("SpGEMM not copied", (ESTIMATE + QUERY + COMPUTE).replace("first", "Cp"), spgemm, "D")
CASES.add("SpGEMM not computed", (ESTIMATE + COPY).replace("first", "Cp"), spgemm, "D", [True, True])
CASES.add(
    "SpGEMM short buffer",
    (ESTIMATE + COMPUTE.replace("&size2", "one")).replace("first", "Cp"),
    lambda t: spgemm(t) | {"one": Host(np.ones(1, "q"))},
    "D",
    [True, True],
)
for alg in 0, 4, 5:
    CASES.add(
        "SpGEMM estimated",
        (ESTIMATE + MEMORY + COMPUTE + COPY).replace("first", "Cp"),
        lambda t: spgemm(t) | {"chunk": ctypes.c_float(0.5)},
        "D",
        alg=alg,
    )


def triangular(
    t,
    form="Csr",
    pattern="square",
    base=0,
    index="ii",
    fill=0,
    diag=0,
    mode=0,
    flaw=None,
    opB=0,
    orders=(1, 1),
    types=None,
):
    made = sparse(t, "A", form, pattern, (3, 3), base, index, flaw) | vectors(t, (3, 3)) | scalars(t, mode=mode)
    made |= dense(t, "B", (2, 3) if opB else (3, 2), orders[0]) | dense(t, "C", (3, 2), orders[1])
    made |= {"fill": Host(np.array([fill], "i")), "diag": Host(np.array([diag], "i")), "op": 0, "opB": opB, "four": 4}
    return finished(made | {"newer": numbers(7, t, 9), "bytes": made["Av"].nbytes}, types, None)


ATTRIBUTES = MODE + create("A") + "cusparseSpMatSetAttribute A 0 fill four\ncusparseSpMatSetAttribute A 1 diag 4\n"
TRIANGLES = [
    *grid("DC", fill=[0, 1], op=[1, 2]),
    *grid(form=FORMS, fill=[0, 1], diag=[0, 1]),
    *LAYOUTS,
    {"mode": 1},
    {"flaw": "0"},
    *grid(pattern=["unsorted square", "hollow"], diag=[0, 1]),
    *TYPES[:3],
    *grid(fill=[2]),
    *grid(diag=[2]),
]
for name, operands, arguments, more, mistakes in [
    ("SpSV", VECTORS, "op alpha A x y compute alg plan", [{"yv": "xv"}], "xn=2 yn=2"),
    (
        "SpSM",
        create_dense("B", "C"),
        "op opB alpha A B C compute alg plan",
        [{"Cv": "Bv"}, *grid("DC", opB=[1, 2]), *grid(orders=ORDERS)],
        "Bm=2 Cn=1",
    ),
]:
    start = f"{ATTRIBUTES}{operands}cusparse{name}_createDescr &plan\n"
    analysis, solve = staged(name, arguments, "_analysis"), f"cusparse{name}_solve h {arguments}"
    routine(
        name, start + analysis + solve, triangular, TRIANGLES + more, mistakes + " An=4 alg=1 op=3 four=8 plan=0 work=0"
    )
    CASES.add(f"{name} analysis", start + analysis, triangular, "D", [True], captured=1)
    CASES.add(f"{name} not analysed", start + solve, triangular, "D", [True, True])
    for title, change in [
        ("overwritten", "cudaDeviceSynchronize\ncudaMemcpy Av newer bytes 3"),
        ("set", "cusparseSpMatSetValues A newer"),
        ("updated", f"cusparse{name}_updateMatrix h plan newer 0"),
        ("diagonal", f"cusparse{name}_updateMatrix h plan newer 1"),
    ]:
        CASES.add(f"{name} values {title}", f"{start}{analysis}{change}\n{solve}", triangular, "D")


def conversion(t, form="Csr", pattern="plain", base=0, index="ii", order=1, types=None, flaw=None):
    made = sparse(t, "A", form, pattern, (4, 3), base, index) | dense(t, "B", (4, 3), order)
    made["Bv"][[1, 2, 6]] = 0, -0.0, float(flaw or 0)
    return finished(made | output(t, "C", form, (4, 3), base, index) | {"alg": 0}, types, None)


SAME_TYPES = [{"types": (code,) * 3, "letters": "S"} for code in (2, 3, 6, 10, 14, 15)]
CONVERSIONS = [*grid(form=FORMS, order=[1, 2]), *LAYOUTS, *SAME_TYPES]
routine(
    "SparseToDense",
    create("A") + create_dense("B") + staged("SparseToDense", "A B alg"),
    conversion,
    CONVERSIONS + DISORDER,
    "Bm=3 Btype=0 alg=1 work=0",
)
ANALYSIS = (
    create("C") + create_dense("B") + staged("DenseToSparse", "B C alg", "_analysis") + "cusparseSpMatGetSize C r c z\n"
)
routine(
    "DenseToSparse",
    ANALYSIS + "cusparse{Cform}SetPointers C Cp Ci Cv\ncusparseDenseToSparse_convert h B C alg work",
    conversion,
    [*CONVERSIONS, {"flaw": "nan"}],
    "Bm=3 Btype=0 alg=1",
    "work=0 Cp=0",
)
for form in FORMS:
    CASES.add("DenseToSparse analysed", ANALYSIS, conversion, "D", form=form)
CASES.add("DenseToSparse analysed", ANALYSIS.rsplit("cusparse", 1)[0], conversion, "D", [True], captured=1)


def sparse_vector(t, base=0, index="i", mode=0, beta=-0.5, types=None, poison=None):
    made = vectors(t, (4, 4)) | scalars(t, 2, beta, mode) | {"xi": np.array([3, 0], index) + base, "xv": numbers(2, t)}
    result = unset(1, STORAGE[types[2]] if types else DTYPES[t])
    made |= {"nnz": 2, "base": base, "it": 2 + (index == "q"), "op": 0, "result": result if mode else Host(result)}
    return finished(made, types, poison)


SPARSE_VECTOR = MODE + "cusparseCreateSpVec &x xn nnz xi xv it base xtype\ncusparseCreateDnVec &y yn yv ytype\n"
for name, script, more in [
    ("Gather", "cusparseGather h y x", SAME_TYPES),
    ("Scatter", "cusparseScatter h x y", SAME_TYPES),
    ("Axpby", "cusparseAxpby h alpha x beta y", [*SCALARS[:2], TYPES[0], TYPES[3]]),
    ("Rot", "cusparseRot h alpha beta x y", [TYPES[0]]),
    (
        "SpVV",
        staged("SpVV", "op x y result compute"),
        [*SCALARS[:1], *each("op", 1, 2), *TYPES[:8], *each("types", (3, 3, 10), (3, 3, 0), (6, 6, 4), letters="S")],
    ),
]:
    routine(
        name,
        SPARSE_VECTOR + script,
        sparse_vector,
        [{"base": 1}, {"index": "q"}, *more],
        "xn=-1 xn=1 xn=5 yn=3 nnz=-1 nnz=0 xi=0 it=1 xtype=0 x=0",
    )


# The functions that take arrays, and no descriptor of the generic API.
def legacy(t, form="Csr", pattern="plain", base=0, mode=0, flaw=None, tol=0.7, types=None, right="other", bases=None):
    shape = (3, 3) if pattern in ("square", "hollow", "symmetric") else (4, 3)
    bases = bases or (base, base)
    made = sparse(t, "A", form, pattern, shape, base, flaw=flaw) | sparse(t, "B", "Csr", right, shape, bases[0])
    made |= output(t, base=bases[1]) | scalars(t, mode=mode) | dense(t, "D", shape) | {"kind": 0, "direction": 0}
    made["Dv"][[1, 2, 6]] = 0
    made |= {"P": np.arange(10, 16, dtype="i"), "counts": unset(4, "i"), "action": 1, "alg": 1, "policy": 0}
    made |= {name: unset(1, "i") if mode else Host(unset(1, "i")) for name in ("total", "position")}
    by_value = ctypes.c_float if t in "SC" else ctypes.c_double
    if t in "CZ":
        by_value = type("Complex", (ctypes.Structure,), {"_fields_": [("x", by_value), ("y", by_value)]})
    made |= {"tol": by_value(tol), "small": np.array([0.01]) if mode else Host(np.array([0.01]))}
    return finished(made, types, None)


def described(*names):
    lines = "cusparseCreateMatDescr &#\ncusparseSetMatIndexBase # #base\n"
    return MODE + "".join(lines.replace("#", name) for name in names) + "cusparseSetMatType A kind\n"


def shaped(**defaults):
    return lambda t, pattern=None, base=0, mode=0, flaw=None: legacy(
        t,
        **defaults | {"base": base, "mode": mode} | {k: v for k, v in {"pattern": pattern, "flaw": flaw}.items() if v},
    )


SIZES = "h=0 Am=-1 Am=0 Annz=-1 Annz=0 Ap=0 "
ONE_BASED, UNSORTED = [{"base": 1}], each("pattern", "unsorted", "repeated", "empty", letters="D")
routine(
    "coo2csr",
    "cusparseXcoo2csr h Ap Annz Am Cp Abase",
    shaped(form="Coo"),
    [*ONE_BASED, *each("pattern", "shuffled", "empty", letters="D")],
    SIZES + "Abase=2 Cp=0",
)
routine("csr2coo", "cusparseXcsr2coo h Ap Annz Am Ci Abase", legacy, ONE_BASED, SIZES + "Abase=2 Ci=0")
routine("identity", "cusparseCreateIdentityPermutation h Annz P", legacy, [], "Annz=-1 Annz=0 P=0")
for by in "Row", "Column":
    script = (
        f"cusparseXcoosort_bufferSizeExt h Am An Annz Ap Ai &size\ncusparseXcoosortBy{by} h Am An Annz Ap Ai P work"
    )
    routine(
        f"coosortBy{by}", script, shaped(form="Coo", pattern="shuffled"), ONE_BASED, SIZES + "An=-1 An=0", "P=0 work=0"
    )
for form in "Csr", "Csc":
    name = f"cusparseX{form.lower()}sort"
    script = f"{described('A')}{name}_bufferSizeExt h Am An Annz Ap Ai &size\n{name} h Am An Annz A Ap Ai P work"
    routine(
        f"{form}sort",
        script,
        shaped(form=form, pattern="unsorted" if form == "Csr" else "shuffled"),
        [*ONE_BASED, UNSORTED[1]],
        SIZES + "An=-1 kind=1 kind=4 Abase=2 A=0",
        "P=0 work=0",
    )
routine(
    "Csr2cscEx2",
    staged("Csr2cscEx2", "Am An Annz Av Ap Ai Cv Cp Ci Atype action Abase alg"),
    legacy,
    [*ONE_BASED, *UNSORTED, *SAME_TYPES, {"action": 0}, {"action": 0, "Av": 0, "Cv": 0}],
    SIZES + "An=-1 An=0 action=2 alg=0 alg=2 Abase=2 Cv=0",
    "work=0",
)
SUM = "h Am An alpha A Annz Av Ap Ai beta B Bnnz Bv Bp Bi C Cv Cp Ci"
COUNT = f"""{described("A", "B", "C")}cusparse{{t}}csrgeam2_bufferSizeExt {SUM} &size
cusparseXcsrgeam2Nnz h Am An A Annz Ap Ai B Bnnz Bp Bi C Cp total work
"""
routine(
    "csrgeam2",
    f"{COUNT}cusparse{{t}}csrgeam2 {SUM} work",
    legacy,
    [
        *ONE_BASED,
        *UNSORTED,
        {"mode": 1},
        {"flaw": "0"},
        {"bases": (1, 0)},
        {"bases": (0, 1)},
        {"pattern": "empty", "right": "empty"},
    ],
    SIZES + "An=-1 An=0 kind=1 alpha=0",
    "work=0 total=0",
)
for mode in 0, 1:
    CASES.add("csrgeam2Nnz", COUNT, legacy, "D", [True], captured=1, mode=mode)
routine(
    "nnz",
    described("A") + "cusparse{t}nnz h direction Am An A Dv Dld counts total",
    legacy,
    [{"direction": 1}, {"mode": 1}],
    "Am=-1 Am=0 An=-1 Dld=3 direction=2 kind=1",
)
routine(
    "compress",
    described("A")
    + """cusparse{t}nnz_compress h Am A Av Ap counts total tol
        cusparse{t}csr2csr_compress h Am An A Av Ai Ap Annz counts Cv Ci Cp tol""",
    legacy,
    [
        *ONE_BASED,
        *UNSORTED,
        {"mode": 1},
        {"pattern": "square"},
        *each("tol", 1.5, -1.0),
        *each("flaw", "0", "nan", tol=0.0),
    ],
    SIZES + "An=-1 kind=1",
)
for name, pattern in ("csrilu02", "square"), ("csric02", "symmetric"):
    factor = "h Am Annz A Av Ap Ai plan"
    start = (
        f"{described('A')}cusparseCreate{name.capitalize()}Info &plan\ncusparse{{t}}{name}_bufferSize {factor} &size\n"
    )
    analysis, compute = (f"cusparse{{t}}{name}{stage} {factor} policy work\n" for stage in ("_analysis", ""))
    pivot, values = f"cusparseX{name}_zeroPivot h plan position\n", shaped(pattern=pattern, flaw="dominant")
    routine(
        name,
        start + analysis + pivot.replace("position", "total") + compute + pivot,
        values,
        [
            *ONE_BASED,
            {"mode": 1},
            {"policy": 1},
            *each("flaw", "0", "tiny", "1"),
            *each("base", 0, 1, pattern="hollow"),
        ],
        SIZES + "kind=1 policy=2 plan=0 work=0",
    )
    CASES.add(f"{name} analysis", start + analysis, values, "D", [True], captured=1)
    CASES.add(f"{name} factor", start + analysis + compute, values, "D", [True], captured=1)
    if name == "csrilu02":
        for flaw in "0", "tiny":
            boost = "cusparse{t}csrilu02_numericBoost h plan 1 small alpha\n"
            CASES.add(f"{name} boosted", start + boost + analysis + compute + pivot, values, flaw=flaw)


def banded(t, m=4, flaw=None, interleaved=False):
    made = {name: numbers((2, m), t, seed) for seed, name in enumerate(["ds", "dl", "d", "du", "dw", "x"])}
    if flaw != "corners":
        made["dl"][:, 0] = made["du"][:, -1] = made["ds"][:, :2] = made["dw"][:, -2:] = 0
    if flaw == "dominant":
        made["d"] += 9
    if flaw == "pivot":
        made["d"][:, 0] = 0
    made = {name: array.ravel("F" if interleaved else "C") for name, array in made.items()}
    return made | {"m": m, "count": 2, "ld": m, "algo": 0}


def interleaved(t, m=4, flaw=None):
    return banded(t, m, flaw, True)


for name, arguments, values, more, mistakes in [
    ("gtsv2", "m count dl d du x ld", banded, [], "ld=3"),
    ("gtsv2_nopivot", "m count dl d du x ld", banded, [], "ld=3"),
    ("gtsv2StridedBatch", "m dl d du x count ld", banded, [], "ld=3"),
    (
        "gtsvInterleavedBatch",
        "algo m dl d du x count",
        interleaved,
        [*each("algo", 1, 2), *grid(algo=[1, 2], m=[45]), *grid(algo=[1, 2], flaw=["pivot"])],
        "algo=3",
    ),
    ("gpsvInterleavedBatch", "algo m ds dl d du dw x count", interleaved, [], "algo=1"),
]:
    script = staged("{t}" + name, arguments).replace("Size", "SizeExt")
    variants = [
        *more,
        *grid(m=[1, 2, 3, 45]),
        {"m": 700, "flaw": "dominant", "letters": "D"},
        *grid(flaw=["pivot", "corners"]),
    ]
    routine(name, script, values, variants, mistakes + " m=-1 m=0 count=-1 count=0 d=0", "work=0")

CASES.add(
    "versions",
    "cusparseGetVersion h version\ncusparseGetProperty 1 minor",
    lambda t: {name: Host(unset(1, "i")) for name in ("version", "minor")},
    "D",
)
for name in (
    "DestroySpMat",
    "DestroyDnVec",
    "DestroyDnMat",
    "DestroyMatDescr",
    "SpGEMM_destroyDescr",
    "DestroyCsrilu02Info",
    "Destroy",
):
    CASES.add(f"{name} of null", f"cusparse{name} 0", lambda t: {}, "D", [True, True])
