"""The calls of cuSOLVER whose answers are in h100.jsonl. support/call_scripts.py has the notation."""

import ctypes

import numpy as np
from support.call_scripts import DTYPES, UNREAD, Cases, Host, Pointers, by_columns, numbers, unset

CASES = Cases()
routine = CASES.add_routine
REAL = {"S": np.float32, "D": np.float64, "C": np.float32, "Z": np.float64}
WORK = "lwork=short lwork=1 lwork=0 lwork=-1"
NULLS = "work=0 info=0"
SQUARE = "h=0 n=-1 n=0 lda=2 uplo=2 "


def legacy(name, arguments, query=None):
    """By default, the query has the arguments that come before the work area, and those after `info`."""
    query = query or arguments.replace("work lwork info", "&size")
    return f"cusolverDn{{t}}{name}_bufferSize h {query}\ncusolverDn{{t}}{name} h {arguments}\n"


def generic(name, arguments, query=None, params="params", last=""):
    return f"""cusolverDnCreateParams &params
    cusolverDnX{name}_bufferSize h {params} {query or arguments} &size &hsize {last}
    cusolverDnX{name} h {params} {arguments} work lwork hwork hsize info {last}"""


def scalar(t, value):
    return ctypes.c_float(value) if t in "SC" else ctypes.c_double(value)


def spoiled(matrix, flaw):
    if flaw == "singular":
        matrix[1], matrix[:, 1] = 0, 0
    elif flaw in ("nan", "inf"):
        matrix[1, 1] = float(flaw)
    elif flaw == "indefinite":
        matrix[1, 1] = -3
    elif flaw == "imaginary":
        matrix[1, 1] += 3j
    elif flaw == "hollow":
        np.fill_diagonal(matrix, 0.01)
    elif flaw == "diagonal":
        matrix[~np.eye(*matrix.shape, dtype=bool)] = 0
    return matrix


def triangle(t, n, uplo, flaw=None, seed=0):
    root = numbers((n, n), t, seed)
    matrix = (root @ root.conj().T + np.eye(n)).round(2).astype(DTYPES[t])
    np.fill_diagonal(matrix, matrix.diagonal().real)
    is_unread = np.tri(n, k=-1, dtype=bool)
    return by_columns(np.where(is_unread if uplo else is_unread.T, UNREAD, spoiled(matrix, flaw)))


def hermitian(t, n=3, uplo=0, flaw=None, batch=1, seed=0):
    made = {"n": n, "uplo": uplo, "lda": n + 1, "ldb": n + 1, "nrhs": 2, "batch": batch, "jobz": 1, "diag": 0}
    made |= {"A": np.concatenate([triangle(t, n, uplo, None if i else flaw, seed + i) for i in range(batch)])}
    made |= {"B": by_columns(numbers((n, 2 * batch), t, 5)), "info": unset(batch, "i"), "W": unset(n * batch, REAL[t])}
    made |= {"ipiv": unset(n, "i"), "d": unset(n, REAL[t]), "e": unset(n, REAL[t]), "tau": unset(n, DTYPES[t])}
    return made | {"As": Pointers("A", batch), "Bs": Pointers("B", batch), "side": 0, "trans": 0}


def general(t, m=4, n=3, flaw=None, batch=1, seed=0):
    made = {"m": m, "n": n, "k": min(m, n), "lda": m + 1, "ldu": m + 1, "ldv": n + 1, "batch": batch}
    made |= {"A": np.concatenate([by_columns(spoiled(numbers((m, n), t, seed + i), flaw)) for i in range(batch)])}
    made |= {"U": unset((m + 1) * m * batch, DTYPES[t]), "V": unset((n + 1) * n * batch, DTYPES[t])}
    made |= {name: unset(min(m, n) * batch, REAL[t]) for name in ("S", "E")}
    made |= {name: unset(min(m, n), DTYPES[t]) for name in ("tau", "taup")}
    return made | {"ipiv": unset(min(m, n), "i"), "info": unset(batch, "i"), "jobz": 1, "econ": 0}


def changed(values, **defaults):
    return lambda t, m=None, n=None, uplo=None, flaw=None, batch=None: (
        values(t, **{k: v for k, v in dict(m=m, n=n, uplo=uplo, flaw=flaw, batch=batch).items() if v is not None})
        | {name: value(t) if callable(value) else value for name, value in defaults.items()}
    )


def each(name, *values, **others):
    return [{name: value} | others for value in values]


UPPER = [{"uplo": 1}]
LARGE = [{"n": n, "uplo": uplo, "letters": "D"} for n in (20, 40, 130) for uplo in (0, 1)]
FLAWS = [*each("flaw", "indefinite", "singular", "nan", letters="D"), {"flaw": "imaginary", "letters": "C"}]
SHAPES = [{"m": 3, "n": 4}, {"m": 3, "n": 3}, {"m": 1, "n": 1}, {"m": 130, "n": 101, "letters": "D"}]
RECTANGLE = "h=0 m=-1 m=0 n=-1 n=0 lda=3 "

# Cholesky
POTRF = legacy("potrf", "uplo n A lda work lwork info")
routine("potrf", POTRF, hermitian, UPPER + FLAWS + LARGE, SQUARE + WORK, NULLS + " A=0")
routine(
    "Xpotrf",
    generic("potrf", "uplo n T A lda C"),
    changed(hermitian, C="T"),
    UPPER + FLAWS + LARGE,
    SQUARE + WORK + " C=0 T=2 params=0",
    NULLS,
)
SOLVE = SQUARE + "nrhs=-1 nrhs=0 ldb=2"
routine("potrs", "cusolverDn{t}potrs h uplo n nrhs A lda B ldb info", hermitian, UPPER + FLAWS, SOLVE, "info=0 B=0")
routine(
    "Xpotrs", "cusolverDnXpotrs h 0 uplo n nrhs T A lda C B ldb info", changed(hermitian, C="T"), UPPER, SOLVE + " C=0"
)
routine(
    "potrfBatched",
    "cusolverDn{t}potrfBatched h uplo n As lda info batch",
    lambda t, n=3, uplo=0, flaw=None: hermitian(t, n, uplo, flaw, 2),
    UPPER + FLAWS + LARGE,
    SQUARE + "batch=0 batch=-1",
    "info=0",
)
routine(
    "potrsBatched",
    "cusolverDn{t}potrsBatched h uplo n nrhs As lda Bs ldb info batch",
    lambda t, uplo=0: hermitian(t, 3, uplo, None, 2) | {"nrhs": 1},
    UPPER,
    SOLVE + " nrhs=2 batch=0 batch=-1",
)
for name in "potri", "lauum":
    script = legacy(name, "uplo n A lda work lwork info")
    routine(name, script, hermitian, [*UPPER, *LARGE[2:4], {"flaw": "singular"}], SQUARE + WORK)
routine(
    "Xtrtri",
    generic("trtri", "uplo diag n T A lda", params=""),
    hermitian,
    [*UPPER, {"diag": 1}, {"flaw": "singular"}],
    SQUARE + WORK + " diag=2 T=2",
)

# LU
GETRF = legacy("getrf", "m n A lda work ipiv info", "m n A lda &size")
PIVOTS = [
    *SHAPES,
    {"ipiv": 0},
    {"ipiv": 0, "m": 5, "n": 7},
    {"flaw": "singular"},
    {"flaw": "singular", "ipiv": 0},
    {"flaw": "nan", "letters": "D"},
]
routine("getrf", GETRF, general, PIVOTS, RECTANGLE, NULLS + " A=0")
routine(
    "Xgetrf",
    generic("getrf", "m n T A lda ipiv C", "m n T A lda C"),
    lambda t, m=4, n=3, flaw=None: general(t, m, n, flaw) | {"C": "T", "ipiv": unset(min(m, n), "q")},
    PIVOTS,
    RECTANGLE + WORK + " C=0",
)


def factored(t, flaw=None, index="i"):
    made = {"nrhs": 2, "ldb": 4, "trans": 0, "B": by_columns(numbers((3, 2), t, 5)), "C": "T"}
    return general(t, 3, 3, flaw) | made | {"ipiv": np.array([3, 3, 3], index), "k1": 1, "k2": 2, "incx": 1}


SOLVES = [*each("trans", 1, 2), {"ipiv": 0}, {"flaw": "singular", "letters": "D"}]
SOLVE_MISTAKES = "h=0 n=-1 n=0 lda=2 nrhs=-1 nrhs=0 ldb=2 trans=3"
routine("getrs", "cusolverDn{t}getrs h trans n nrhs A lda ipiv B ldb info", factored, SOLVES, SOLVE_MISTAKES, "info=0")
routine(
    "Xgetrs",
    "cusolverDnXgetrs h 0 trans n nrhs T A lda ipiv C B ldb info",
    lambda t, flaw=None: factored(t, flaw, "q"),
    SOLVES,
    SOLVE_MISTAKES + " C=0",
)
routine(
    "laswp",
    "cusolverDn{t}laswp h n A lda k1 k2 ipiv incx",
    factored,
    [{"incx": -1}, {"k1": 2}, {"incx": 2}],
    "n=-1 n=0 incx=0",
)

# QR
GEQRF = legacy("geqrf", "m n A lda tau work lwork info", "m n A lda &size")
routine("geqrf", GEQRF, general, [*SHAPES, *each("flaw", "singular", "nan")], RECTANGLE + WORK, NULLS + " tau=0")
routine("Xgeqrf", generic("geqrf", "m n T A lda T tau C"), changed(general, C="T"), SHAPES, RECTANGLE + WORK + " C=0")
REFLECTORS = changed(
    general,
    tau=lambda t: numbers(4, t, 3) / 2,
    side=0,
    trans=0,
    ldc=5,
    n=3,
    C=lambda t: by_columns(numbers((4, 4), t, 4)),
)
routine(
    "orgqr",
    legacy("{or}gqr", "m n k A lda tau work lwork info"),
    REFLECTORS,
    each("k", 2, 0),
    RECTANGLE + WORK + " k=-1 k=4 m=2",
    NULLS,
)
routine(
    "ormqr",
    legacy("{or}mqr", "side trans m columns k A lda tau C ldc work lwork info"),
    lambda t: REFLECTORS(t) | {"columns": 4},
    [*each("trans", 1, 2), *each("trans", 0, 1, 2, side=1), {"k": 0}],
    "m=-1 m=0 columns=-1 columns=0 k=-1 k=5 lda=3 ldc=3 side=2 trans=3 " + WORK,
    NULLS,
)

# Symmetric indefinite
SYTRF = legacy("sytrf", "uplo n A lda ipiv work lwork info", "n A lda &size")
HOLLOW = [*UPPER, *each("uplo", 0, 1, flaw="hollow")]
routine("sytrf", SYTRF, hermitian, [*HOLLOW, {"flaw": "singular"}, *LARGE[2:4]], SQUARE + WORK, "ipiv=0")


def pivoted(t, uplo=0, pivots=(1, 3, 3), index="q"):
    return hermitian(t, 3, uplo) | {"ipiv": np.array(pivots, index)}


BLOCKS = [{"uplo": 1, "pivots": (1, 1, 3)}, {"pivots": (-3, -3, 3)}, {"uplo": 1, "pivots": (1, -1, -1)}]
routine("Xsytrs", generic("sytrs", "uplo n nrhs T A lda ipiv T B ldb", params=""), pivoted, BLOCKS, SOLVE, "ipiv=0")
CASES.add("sytri", legacy("sytri", "uplo n A lda ipiv work lwork info"), lambda t: pivoted(t, index="i"), "D")

# Reductions
routine(
    "gebrd",
    legacy("gebrd", "m n A lda S E tau taup work lwork info", "m n &size"),
    general,
    SHAPES[:3],
    RECTANGLE + WORK,
)
routine(
    "orgbr",
    legacy("{or}gbr", "side m n k A lda tau work lwork info"),
    REFLECTORS,
    [{"side": 1, "m": 3}, {"side": 1, "m": 3, "k": 2}],
    RECTANGLE + WORK + " side=2 k=-1",
)
routine("sytrd", legacy("{sy}trd", "uplo n A lda d e tau work lwork info"), hermitian, UPPER, SQUARE + WORK)
TRIDIAGONAL = changed(hermitian, tau=lambda t: numbers(3, t, 3) / 2, m=3, columns=2)
routine("orgtr", legacy("{or}gtr", "uplo n A lda tau work lwork info"), TRIDIAGONAL, UPPER, SQUARE + WORK)
routine(
    "ormtr",
    legacy("{or}mtr", "side uplo trans m columns A lda tau B ldb work lwork info"),
    TRIDIAGONAL,
    [*UPPER, *each("trans", 1, 2)],
    "m=-1 m=0 columns=-1 lda=2 ldb=2 side=2 uplo=2 " + WORK,
)

# Singular values
A, S, O, N = b"ASON"  # noqa: E741
JOBS = [{"jobu": u, "jobv": v, "letters": "D"} for u in (A, S, O, N) for v in (A, S, O, N)]
JOBS += [{"jobu": N, "jobv": N, "U": 0, "V": 0, "ldu": 1, "ldv": 1}, {"jobu": O, "ldu": 1}, {"jobv": O, "ldv": 1}]
BAD_NUMBERS = each("flaw", "nan", "inf", "singular", "diagonal", letters="D")
SVD = changed(general, jobu=A, jobv=A, C="T")
SVD_MISTAKES = RECTANGLE + WORK + " ldu=3 ldv=2"
routine(
    "gesvd",
    legacy("gesvd", "jobu jobv m n A lda S U ldu V ldv work lwork E info", "m n &size"),
    SVD,
    [*SHAPES, *JOBS, *BAD_NUMBERS, {"E": 0}],
    SVD_MISTAKES + " jobu=88 jobv=88 jobu=97",
    NULLS,
)
routine(
    "Xgesvd",
    generic("gesvd", "jobu jobv m n T A lda R S T U ldu T V ldv C"),
    SVD,
    SHAPES + JOBS[8:11],
    SVD_MISTAKES + " jobu=88 R=0 C=0",
)
ECONOMY = [
    *SHAPES,
    {"econ": 1},
    {"econ": 1, "m": 3, "n": 4},
    {"jobz": 0},
    {"jobz": 0, "ldu": 1, "ldv": 1},
    *BAD_NUMBERS,
]
routine(
    "Xgesvdp",
    generic("gesvdp", "jobz econ m n T A lda R S T U ldu T V ldv T") + " error",
    changed(general, error=Host(unset(1, "d"))),
    ECONOMY[:8],
    SVD_MISTAKES + " jobz=2",
)
GESVDJ = "cusolverDnCreateGesvdjInfo &j\n" + legacy("gesvdj", "jobz econ m n A lda S U ldu V ldv work lwork info j")
routine("gesvdj", GESVDJ, general, ECONOMY, SVD_MISTAKES + " jobz=2 econ=2", NULLS + " j=0")
CASES.add("gesvdj with no U or V", GESVDJ, general, "D", [True, True], jobz=0, U=0, V=0)
BATCHED = "cusolverDnCreateGesvdjInfo &j\n" + legacy(
    "gesvdjBatched", "jobz m n A lda S U ldu V ldv work lwork info j batch"
)
CASES.add("gesvdjBatched with no U or V", BATCHED, general, "D", [True, True], jobz=0, U=0, V=0)
routine(
    "gesvdjBatched",
    BATCHED,
    lambda t, m=4, n=3, flaw=None: general(t, m, n, flaw, 2),
    [*SHAPES, {"jobz": 0}, *each("m", 32, 33), {"n": 33}, *BAD_NUMBERS],
    SVD_MISTAKES + " jobz=2 batch=0 batch=-1",
)


def strided(t, m=4, n=3, flaw=None):
    strides = {"sa": (m + 1) * n, "ss": min(m, n), "su": (m + 1) * m, "sv": (n + 1) * n}
    return general(t, m, n, flaw, 2) | strides | {"norms": Host(unset(2, "d"))}


GESVDA = "jobz k m n A lda sa S ss U ldu su V ldv sv"
routine(
    "gesvda",
    legacy("gesvdaStridedBatched", f"{GESVDA} work lwork info norms batch", f"{GESVDA} &size batch"),
    strided,
    [*SHAPES, {"jobz": 0}, {"k": 2}, {"norms": 0}, *BAD_NUMBERS[::2]],
    SVD_MISTAKES + " jobz=2 k=0 k=4 batch=0 batch=-1 sa=1 ss=1 su=1 sv=1",
)

# Eigenvalues
EIGEN = [*UPPER, {"jobz": 0}, {"jobz": 0, "uplo": 1}, {"n": 1}, *BAD_NUMBERS, FLAWS[-1], *LARGE[2:4]]
EIGEN += [{"jobz": 0, "n": n, "letters": "D"} for n in (40, 130)]
EIGEN_MISTAKES = SQUARE + WORK + " jobz=2"
routine("syevd", legacy("{sy}evd", "jobz uplo n A lda W work lwork info"), hermitian, EIGEN, EIGEN_MISTAKES, NULLS)
routine(
    "Xsyevd",
    generic("syevd", "jobz uplo n T A lda R W C"),
    changed(hermitian, C="T"),
    EIGEN,
    EIGEN_MISTAKES + " R=0 C=0",
)
PAIR = lambda t, n=3, uplo=0, flaw=None: hermitian(t, n, uplo, flaw, 2)  # noqa: E731
routine(
    "XsyevBatched",
    generic("syevBatched", "jobz uplo n T A lda R W T", last="batch"),
    PAIR,
    EIGEN,
    EIGEN_MISTAKES + " batch=0 batch=-1",
)
JACOBI = "cusolverDnCreateSyevjInfo &j\n"
SYEVJ = JACOBI + legacy("{sy}evj", "jobz uplo n A lda W work lwork info j")
SYEVJ_BATCHED = JACOBI + legacy("{sy}evjBatched", "jobz uplo n A lda W work lwork info j batch")
routine("syevj", SYEVJ, hermitian, EIGEN, EIGEN_MISTAKES, NULLS + " j=0")
routine("syevjBatched", SYEVJ_BATCHED, PAIR, EIGEN, EIGEN_MISTAKES + " batch=0 batch=-1")
for kind, title, script, values in [
    ("syevj", "syevj", SYEVJ, hermitian),
    ("syevj", "syevjBatched", SYEVJ_BATCHED, PAIR),
    ("gesvdj", "gesvdj", GESVDJ, general),
    ("gesvdj", "gesvdjBatched", BATCHED, strided),
]:
    create, rest = script.split("\n", 1)
    script = f"""{create}
    cusolverDnX{kind}SetMaxSweeps j most
    cusolverDnX{kind}SetSortEig j sort
    cusolverDnX{kind}SetTolerance j tolerance
    {rest}
    cusolverDnX{kind}GetSweeps h j sweeps
    cusolverDnX{kind}GetResidual h j residual"""
    outputs = {"sweeps": Host(unset(1, "i")), "residual": Host(unset(1, "d")), "tolerance": ctypes.c_double(0)}
    for options in [{}, {"sort": 0}, {"most": 1}, {"most": 0}, {"most": -1}, *each("n", 8, 30), {"n": 30, "most": 3}]:
        made = changed(values, most=100, sort=1, **outputs)
        CASES.add(
            f"{title} options", script, made, "D", **options, **({"m": 30} if kind[0] == "g" and "n" in options else {})
        )


def ranged(t, uplo=0, flaw=None, low=0.0, high=6.0):
    made = {"range": 1001, "vl": scalar(t, low), "vu": scalar(t, high), "il": 2, "iu": 3, "itype": 1}
    made |= {"pl": Host(np.array([low], REAL[t])), "pu": Host(np.array([high], REAL[t]))}
    made |= {"found": Host(unset(1, "i")), "found64": Host(unset(1, "q"))}
    return hermitian(t, 3, uplo) | made | {"B": triangle(t, 3, uplo, flaw, 7)}


RANGES = [*each("range", 1002, 1003), {"range": 1002, "jobz": 0}, {"range": 1003, "low": 90.0, "high": 91.0}]
RANGES += [{"range": 1003, "low": 7.0}, *each("il", 0, 4, range=1002), *each("iu", 1, 4, range=1002)]
routine(
    "syevdx",
    legacy("{sy}evdx", "jobz range uplo n A lda vl vu il iu found W work lwork info"),
    ranged,
    RANGES,
    EIGEN_MISTAKES + " range=0",
)
routine(
    "Xsyevdx",
    generic("syevdx", "jobz range uplo n T A lda pl pu il iu found64 R W T"),
    ranged,
    RANGES[:3],
    EIGEN_MISTAKES,
)
PENCILS = [*UPPER, *each("itype", 2, 3), {"jobz": 0}, {"flaw": "indefinite"}]
PENCIL_MISTAKES = EIGEN_MISTAKES + " itype=0 ldb=2"
routine("sygvd", legacy("{sy}gvd", "itype jobz uplo n A lda B ldb W work lwork info"), ranged, PENCILS, PENCIL_MISTAKES)
routine(
    "sygvj",
    JACOBI + legacy("{sy}gvj", "itype jobz uplo n A lda B ldb W work lwork info j"),
    ranged,
    PENCILS,
    PENCIL_MISTAKES,
)
routine(
    "sygvdx",
    legacy("{sy}gvdx", "itype jobz range uplo n A lda B ldb vl vu il iu found W work lwork info"),
    ranged,
    PENCILS + RANGES[:3],
    PENCIL_MISTAKES,
)


def unsymmetric(t, n=3, flaw=None, seed=0, packed=False):
    wide = {"S": "C", "D": "Z"}.get(t, t)
    made = {
        "W": unset(2 * n, DTYPES[t]) if packed else unset(n, DTYPES[wide]),
        "TW": "T" if packed else 4 + (t in "DZ"),
    }
    return general(t, n, n, flaw, seed=seed) | made | {"left": 0, "TV": "T"}


routine(
    "Xgeev",
    generic("geev", "left jobz n T A lda TW W T U ldu TV V ldv T"),
    unsymmetric,
    [
        *each("seed", 1, 2, 3, n=5),
        {"jobz": 0},
        {"left": 1},
        {"packed": True, "seed": 1, "n": 5, "letters": "D"},
        {"ldu": 1, "U": 0},
        {"n": 1},
        *BAD_NUMBERS,
    ],
    "h=0 n=-1 n=0 lda=2 ldv=2 ldu=0 jobz=2 TW=0 TV=5 " + WORK,
)


# Iterative refinement
def system(t, m=3, n=3, flaw=None):
    made = {"nrhs": 2, "B": by_columns(numbers((m, 2), t, 5)), "X": unset(2 * (max(m, n) + 1), DTYPES[t])}
    if flaw == "solvable":
        made["B"] = by_columns(numbers((m, n), t) @ numbers((n, 2), t, 5))
    return general(t, m, n, flaw) | made | {"ldb": m + 1, "ldx": max(m, n) + 1, "iter": Host(unset(1, "i")), "low": t}


LOWER = [
    {"letters": t, "low": low} for t, lows in {"D": "SHBX", "S": "HBX", "Z": "CKEY", "C": "KEY"}.items() for low in lows
]
for name, arguments, more in [
    ("gesv", "n nrhs A lda ipiv B ldb X ldx", []),
    (
        "gels",
        "m n nrhs A lda B ldb X ldx",
        [{"m": 4}, {"n": 4}, {"m": 4, "nrhs": 1}, {"m": 4, "letters": "D", "low": "S"}, {"m": 4, "flaw": "solvable"}],
    ),
]:
    routine(
        name,
        legacy("{low}" + name, f"{arguments} work lwork iter info", f"{arguments} 0 &size"),
        system,
        [*LOWER, *more, {"flaw": "singular"}],
        "h=0 n=-1 n=0 nrhs=-1 nrhs=0 lda=2 ldb=2 ldx=2 lwork=short lwork=0",
    )


# cusolverSp
def sparse_system(t, flaw=None, base=0, tol=1e-6):
    dense = triangle(t, 3, 0, flaw).reshape(3, 4).T[:3]  # the upper triangle is not the lower's mirror image
    if flaw == "symmetric":
        dense = np.tril(dense) + np.tril(dense, -1).conj().T
    rows, columns = np.nonzero(dense)
    made = {"offsets": (np.searchsorted(rows, range(4)) + base).astype("i"), "columns": (columns + base).astype("i")}
    if flaw == "singular":
        dense[:, 1] = 0
    made |= {"values": dense[rows, columns], "m": 3, "nnz": len(rows), "base": base, "kind": 0, "reorder": 0}
    return made | {"b": numbers(3, t), "x": unset(3, DTYPES[t]), "tol": scalar(t, tol), "position": Host(unset(1, "i"))}


for name in "qr", "chol":
    script = f"""cusparseCreateMatDescr &A
    cusparseSetMatIndexBase A base
    cusparseSetMatType A kind
    cusolverSp{{t}}csrlsv{name} h m nnz A values offsets columns b tol reorder x position"""
    routine(
        f"csrlsv{name}",
        script,
        sparse_system,
        [
            {"base": 1},
            *each("reorder", 1, 2, 3, 4, flaw="symmetric"),
            {"reorder": 1},
            *each("flaw", "singular", "indefinite"),
            *each("tol", 2.0, 1e3, letters="D"),
        ],
        "h=0 m=-1 m=0 nnz=-1 nnz=0 kind=1",
    )

CASES.add(
    "versions",
    "cusolverGetVersion version\ncusolverGetProperty 1 minor\ncusolverDnGetDeterministicMode h mode\n"
    "cusolverDnGetMathMode h math\ncusolverDnGetEmulationStrategy h strategy\ncusolverDnSetDeterministicMode h 7",
    lambda t: {name: Host(unset(1, "i")) for name in ("version", "minor", "mode", "math", "strategy")},
    "D",
)
