"""Floating-point instructions and intrinsics. Each result is keyed by the expression or PTX that made it."""

import numpy as np
import pycuda.autoinit  # noqa: F401
import pycuda.driver as cuda
from harness import close
from pycuda.compiler import SourceModule

_C_TYPES = {
    "u1": "unsigned char", "i2": "short", "u2": "unsigned short", "i4": "int", "u4": "unsigned",
    "i8": "long long", "u8": "unsigned long long", "f2": "unsigned short", "f4": "float", "f8": "double",
}  # fmt: skip
_CONSTRAINTS = {"i2": "h", "u2": "h", "f2": "h", "i4": "r", "u4": "r", "f4": "f", "i8": "l", "u8": "l", "f8": "d"}
_MODES = ("rn", "rz", "rm", "rp")


def _code(dtype):
    return np.dtype(dtype).str[1:]


def _launch(bodies, result, inputs, prelude="", options=()):
    """Run each body as an elementwise kernel that computes r from a, b, c. Halves travel as their bits."""
    result_type, *types = (_C_TYPES[_code(t)] for t in (result, *(x.dtype for x in inputs)))
    parameters = "".join(f", const {t} *{name}s" for t, name in zip(types, "abc", strict=False))
    loads = " ".join(f"[[maybe_unused]] {t} {name} = {name}s[i];" for t, name in zip(types, "abc", strict=False))
    source = prelude
    for index, body in enumerate(bodies.values()):
        source += f"""
        extern "C" __global__ void op{index}(int n, {result_type} *out{parameters}) {{
            int i = blockIdx.x * blockDim.x + threadIdx.x;
            if (i >= n) return;
            {loads}
            {result_type} r;
            {body}
            out[i] = r;
        }}"""
    module = SourceModule(source, no_extern_c=True, options=list(options))
    n = inputs[0].size
    results = {key: np.zeros(n, result) for key in bodies}
    for index, out in enumerate(results.values()):
        kernel = module.get_function(f"op{index}")
        kernel(np.int32(n), cuda.Out(out), *map(cuda.In, inputs), block=(64, 1, 1), grid=((n + 63) // 64, 1))
    return results


def _cxx(expressions, result, *inputs, prelude="", options=()):
    return _launch({text: f"r = {text};" for text in expressions}, result, inputs, prelude, options)


def _ptx(instructions, result, *inputs):
    """A bare opcode takes every input in order; longer PTX names the result %0 and the inputs %1, %2, ..."""
    output = f'"={_CONSTRAINTS[_code(result)]}"(r)'
    operands = ", ".join(f'"{_CONSTRAINTS[_code(x.dtype)]}"({name})' for x, name in zip(inputs, "abc", strict=False))
    in_order = ", ".join(f"%{k}" for k in range(len(inputs) + 1))
    bodies = {}
    for text in instructions:
        code = text if "%" in text else f"{text} {in_order}"
        bodies[text] = f'asm("{{ .reg .pred p, q; {code}; }}" : {output} : {operands});'
    return _launch(bodies, result, inputs)


def _header(header, scalar, expressions, result, *inputs):
    """Expressions over x, y, z: the inputs' bits read as the type `scalar`. Results are returned as bits too."""
    prelude = f"""
    #include <{header}>
    template <class To, class From> __device__ To bit_cast(From from) {{
        static_assert(sizeof(To) == sizeof(From), "sizes differ");
        To to;
        memcpy(&to, &from, sizeof to);
        return to;
    }}"""
    casts = " ".join(
        f"auto {x} = bit_cast<{scalar}>({a}); (void){x};" for x, a, _ in zip("xyz", "abc", inputs, strict=False)
    )
    bodies = {text: f"{casts} r = bit_cast<decltype(r)>({text});" for text in expressions}
    return _launch(bodies, result, inputs, prelude)


def _named(prefix, results):
    return {f"{prefix} {key}": value for key, value in results.items()}


def _cross(*axes):
    return [grid.ravel() for grid in np.meshgrid(*axes, indexing="ij")]


def _random_bits(dtype, count, seed):
    return np.random.RandomState(seed).randint(0, 256, count * np.dtype(dtype).itemsize).astype(np.uint8).view(dtype)


def _uniform(dtype, low, high, count, seed):
    return (low + (high - low) * np.random.RandomState(seed).uniform(size=count)).astype(dtype)


def _scaled(dtype, low, high, count, seed):
    """Random signs and significands, with binary exponents from low up to high."""
    random = np.random.RandomState(seed)
    significands = (1 + random.uniform(size=count)) * random.choice([-1, 1], count)
    return np.ldexp(significands, random.randint(low, high, count).astype(np.int32)).astype(dtype)


def _edges(dtype):
    info = np.finfo(dtype)
    tiny, least, eps = float(info.tiny), float(info.smallest_subnormal), float(info.eps)
    return np.array([0.0, -0.0, 1, -1 - eps, eps / 2, least, least - tiny, info.max, -np.inf, np.nan], dtype)


def _singles(dtype, seed):
    """Edge values of both signs, then random values over the whole range."""
    info = np.finfo(dtype)
    spread = _scaled(dtype, info.minexp - info.nmant, info.maxexp - 1, 24, seed)
    return np.concatenate([_edges(dtype), -_edges(dtype)[2:9], spread, _scaled(dtype, -3, 4, 23, seed + 100)])


def _pairs(dtype, seed):
    """Every pair of edge values, then ordinary pairs, then pairs whose product is near the subnormal range."""
    root = np.finfo(dtype).minexp // 2
    return [
        np.concatenate([edges, _scaled(dtype, -3, 4, 20, seed + k), _scaled(dtype, root - 4, root, 8, seed + k)])
        for k, edges in zip((0, 100), _cross(_edges(dtype), _edges(dtype)), strict=False)
    ]


def _triples(dtype, seed):
    """Addends are edge values or the negated rounded product, so that only a fused operation leaves a residue."""
    a, b = _pairs(dtype, seed)
    random = np.random.RandomState(seed)
    with np.errstate(all="ignore"):
        product = a * b
    cancels = np.isfinite(product) & (random.randint(0, 2, a.size) == 1)
    return a, b, np.where(cancels, -product, random.choice(_singles(dtype, seed)[:17], a.size))


def _near_integers(dtype):
    """Ties, and the neighbours of every integer type's limits."""
    limits = np.array([0.5, 2**7, 2**8, 2**15, 2**16, 2**23, 2**31, 2**32, 2**52, 2**63, 2**64], dtype)
    others = [0, np.finfo(dtype).smallest_subnormal, 1, 1.5, 2.5, 2.75, 127.5, 255.5, 2**31 - 0.5, 1e30, np.inf]
    values = np.concatenate([limits, np.nextafter(limits, dtype(0)), np.array(others, dtype)])
    return np.concatenate([values, -values])


def _bfloat16_bits(values):
    return (values.view(np.uint32) >> 16).astype(np.uint16)


def _view(dtype, results):
    return {key: value.view(dtype) for key, value in results.items()}


def _nan_patterns(dtype):
    """As bits: quiet and signalling NaNs of both signs with payloads, then 1, 0, infinity and -infinity."""
    info = np.finfo(dtype)
    sign, quiet = 1 << (info.bits - 1), 1 << (info.nmant - 1)
    infinity = sign - 2 * quiet
    nans = [infinity | quiet, sign | infinity | quiet | 0x55, infinity | 1, sign | infinity | quiet >> 1]
    return np.array([*nans, infinity >> 1 & infinity, 0, infinity, sign | infinity], f"u{info.bits // 8}")


def case_add_and_multiply_f32():
    opcodes = [f"{op}.{mode}.f32" for op in ("add", "sub", "mul") for mode in _MODES]
    return _ptx(opcodes, np.float32, *_pairs(np.float32, 1))


def case_add_and_multiply_f64():
    opcodes = [f"{op}.{mode}.f64" for op in ("add", "sub", "mul") for mode in _MODES]
    return _ptx(opcodes, np.float64, *_pairs(np.float64, 2))


def case_fused_multiply_add():
    """Includes sums just off a tie, which go wrong if a float fma is rounded to double first."""
    results = {}
    for dtype, name in ((np.float32, "f32"), (np.float64, "f64")):
        eps = float(np.finfo(dtype).eps)
        factors = np.array([eps / 2 * (1 + eps), -eps / 2 * (1 + eps)], dtype), np.array([1 - eps, 1], dtype)
        near_ties = _cross(*factors, np.array([1, 1 + eps, -1 - eps, 2 - eps], dtype))
        inputs = [np.concatenate(parts) for parts in zip(_triples(dtype, 3), near_ties, strict=False)]
        results |= _ptx([f"fma.{mode}.{name}" for mode in _MODES] + [f"mad.rn.{name}"], dtype, *inputs)
    return results


def case_divide_and_root_f32():
    a = _singles(np.float32, 4)
    return {
        **_ptx([f"div.{mode}.f32" for mode in _MODES], np.float32, *_pairs(np.float32, 5)),
        **_ptx([f"rcp.{mode}.f32" for mode in _MODES], np.float32, a),
        **_ptx([f"sqrt.{mode}.f32" for mode in _MODES], np.float32, np.concatenate([a[:17], np.abs(a[17:])])),
        **_cxx(["a / b", "a / 3.0f", "1.0f / b", "sqrtf(a)", "__frsqrt_rn(a)"], np.float32, *_pairs(np.float32, 6)),
    }


def case_flush_to_zero():
    """Subnormal inputs and results, and results that round up to the smallest normal number."""
    bits = [0, 0x80000001, 0x007FFFFF, 0x00800000, 0x80800001, 0x3F7FFFFF, 0x3F800001, 0xBF000000, 0x7F000000]
    values = np.array(bits, np.uint32).view(np.float32)
    a, b = _cross(values, values)
    binary = "add.rn add.rm sub.rn mul.rn mul.rz mul.rp div.rn div.rp min max"
    unary = "abs.ftz neg.ftz sqrt.rn.ftz rcp.rn.ftz cvt.ftz.f32 cvt.rpi.ftz.f32 cvt.rmi.ftz.f32"
    c = np.random.RandomState(9).choice(values[:5], a.size)
    return {
        **_ptx([f"{op}.ftz.f32" for op in binary.split()], np.float32, a, b),
        **_ptx([f"{op}.f32" for op in unary.split()], np.float32, values),
        **_ptx(["fma.rn.ftz.f32", "fma.rm.ftz.f32"], np.float32, a, b, c),
        **_ptx(["set.eq.ftz.u32.f32", "set.lt.ftz.u32.f32"], np.uint32, a, b),
        **_ptx(["cvt.rpi.ftz.s32.f32", "cvt.rmi.ftz.s32.f32"], np.int32, values),
        **_ptx(["cvt.ftz.f64.f32"], np.float64, values),
        **_ptx(["cvt.rn.ftz.f32.f64", "cvt.rp.ftz.f32.f64"], np.float32, a.astype(np.float64) * b),
        **_cxx(["a + b", "a * b", "a / b", "a == b"], np.float32, a, b, options=["-ftz=true"]),
    }


def case_saturate():
    """.sat clamps to [0, 1] and turns NaN into 0."""
    a, b, c = _triples(np.float32, 10)
    binary = ["add.rn.sat.f32", "sub.rz.sat.f32", "mul.rn.sat.f32", "mul.rp.ftz.sat.f32"]
    floats, doubles = _singles(np.float32, 11), _singles(np.float64, 12)
    return {
        **_ptx(binary, np.float32, a, b),
        **_ptx(["fma.rn.sat.f32", "fma.rm.ftz.sat.f32"], np.float32, a, b, c),
        **_ptx(["cvt.sat.f32.f32", "cvt.ftz.sat.f32.f32", "cvt.rni.sat.f32.f32"], np.float32, floats),
        **_ptx(["cvt.rn.sat.f32.f64"], np.float32, doubles),
        **_ptx(["cvt.sat.f64.f64"], np.float64, doubles),
        **_ptx(["cvt.rn.sat.f32.s32"], np.float32, np.arange(-2, 4, dtype=np.int32)),
        **_cxx(["__saturatef(a)"], np.float32, floats),
    }


def case_contraction_of_inline_ptx():
    """ptxas may fuse mul and add only when neither names a rounding mode."""
    results = {}
    for dtype, name in ((np.float32, "f32"), (np.float64, "f64")):
        a, b = _uniform(dtype, 1, 2, 32, 16), _uniform(dtype, -2, 2, 32, 17)
        sequences = [
            f".reg .{name} t; mul{first}.{name} t, %1, %2; sub{second}.{name} %0, t, %3"
            for first in ("", ".rn")
            for second in ("", ".rn")
        ]
        results |= _ptx(sequences, dtype, a, b, a * b)
    return results


@close(ulp=4, atol=1e-6)
def case_use_fast_math():
    a, b = _uniform(np.float32, 0.25, 3, 64, 20), _uniform(np.float32, -1, 1, 64, 21)
    expressions = ["a / b", "1.0f / a", "sqrtf(a)", "rsqrtf(a)", "sinf(a)", "cosf(b)", "expf(b)", "logf(a)"]
    return _cxx([*expressions, "log2f(a)", "powf(a, b)"], np.float32, a, b, options=["--use_fast_math"])


def case_f32_to_integer():
    """Out-of-range values saturate."""
    a = _near_integers(np.float32)
    results = _ptx(["cvt.rni.s8.f32", "cvt.rzi.u8.f32", "cvt.rni.sat.u8.f32"], np.int32, a)
    for width, dtype in ((16, np.int16), (32, np.int32), (64, np.int64)):
        results |= _ptx([f"cvt.{mode}i.{sign}{width}.f32" for mode in _MODES for sign in "su"], dtype, a)
    return results


def case_f64_to_integer():
    """Out-of-range values saturate."""
    a = _near_integers(np.float64)
    results = _ptx(["cvt.rni.s8.f64", "cvt.rzi.u8.f64"], np.int32, a)
    for width, dtype in ((16, np.int16), (32, np.int32), (64, np.int64)):
        results |= _ptx([f"cvt.{mode}i.{sign}{width}.f64" for mode in _MODES for sign in "su"], dtype, a)
    return results


def case_integer_to_float():
    """Includes ties, and 64-bit values that go wrong if they are rounded to double on the way to float."""
    words = [0, 1, -1, 2**24 + 1, 2**24 + 3, -(2**24) - 1, 2**31 - 1, 2**31, 2**31 + 128, 2049, 65519, 65520]
    longs = [2**53 + 1, 2**53 + 3, -(2**53) - 1, 2**63 - 1, 2**63, 2**63 + 1025, 2**60 + 2**36 + 1, 2**63 + 2**39 + 1]
    wide = np.array([value % 2**64 for value in words + longs], np.uint64)
    wide = np.concatenate([wide, _random_bits(np.uint64, 12, 23)])
    results = {}
    for width, a in ((32, wide.astype(np.uint32)), (64, wide)):
        for dtype, name in ((np.float16, "f16"), (np.float32, "f32"), (np.float64, "f64")):
            results |= _ptx([f"cvt.{mode}.{name}.{sign}{width}" for mode in _MODES for sign in "su"], dtype, a)
    narrow = [f"cvt.rn.f32.{name}" for name in ("s8", "u8", "s16", "u16")]
    return results | _ptx(narrow, np.float32, wide.astype(np.uint16))


def case_float_to_float():
    """Narrowing in every mode: ties, values just past a tie, overflow and gradual underflow."""
    ties = [1 + k * 2.0**-bit + nudge for bit in (8, 11, 24) for k in (1, 3) for nudge in (0, 2.0**-40)]
    limits = [65504, 65519.99, 65520, 2.0**-24, 2.0**-25, 3 * 2.0**-25, 2.0**-134, 2.0**-149, 2.0**-150, 2.0**-1074]
    values = np.array([*ties, *limits, 0, 2.0**128 - 2.0**104, 2.0**128 - 2.0**103, 1e300, np.inf])
    doubles = np.concatenate([values, -values, [np.nan], _scaled(np.float64, -26, 17, 17, 24)])
    with np.errstate(all="ignore"):
        floats = doubles.astype(np.float32)
    to_half = [f"cvt.{mode}.f16.f32" for mode in _MODES] + ["cvt.rn.relu.f16.f32", "cvt.rn.satfinite.f16.f32"]
    to_half2 = ["cvt.rn.f16x2.f32", "cvt.rz.relu.f16x2.f32"]
    return {
        **_ptx([f"cvt.{mode}.f32.f64" for mode in _MODES], np.float32, doubles),
        **_ptx([f"cvt.{mode}.f16.f64" for mode in _MODES], np.float16, doubles),
        **_ptx(to_half, np.float16, floats),
        **_view(np.float16, _ptx(to_half2, np.uint32, floats, np.roll(floats, 5))),
        **_view(np.float32, _ptx(["cvt.rna.tf32.f32", "cvt.rn.tf32.f32"], np.uint32, floats[~np.isnan(floats)])),
        **_ptx(["cvt.f64.f32"], np.float64, floats),
        **_ptx(["cvt.f32.f16"], np.float32, _singles(np.float16, 25)),
        **_ptx(["cvt.f64.f16"], np.float64, _singles(np.float16, 25)),
    }


def case_round_to_integral():
    results = {}
    for dtype in (np.float32, np.float64):
        a = np.concatenate([_near_integers(dtype), np.array([np.nan, 2**22 + 0.5, 2**23 + 1, 2**52 + 1], dtype)])
        rounded = _cxx([f"{name}(a)" for name in ("rint", "nearbyint", "floor", "ceil", "trunc", "round")], dtype, a)
        rounded |= _cxx(["llrint(a)", "llround(a)", "(long long)a"], np.int64, a[np.abs(a) < 2.0**62])
        results |= _named(dtype.__name__, rounded)
    return results


def case_min_max_and_signs():
    floats, doubles = (_cross(_edges(dtype), _edges(dtype)) for dtype in (np.float32, np.float64))
    variants = [f"{op}{mode}.f32" for op in ("min", "max") for mode in ("", ".NaN", ".xorsign.abs")]
    return {
        **_ptx([*variants, "copysign.f32"], np.float32, *floats),
        **_ptx(["min.f64", "max.f64", "copysign.f64"], np.float64, *doubles),
        **_ptx(["abs.f32", "neg.f32"], np.float32, _edges(np.float32)),
        **_ptx(["abs.f64", "neg.f64"], np.float64, _edges(np.float64)),
        **_cxx(["a < b ? a : b", "0.0f - a", "a + 0.0f", "a * 0.0f", "a - a"], np.float32, *floats),
    }


def case_compare_and_classify():
    tests = "eq ne lt le gt ge equ neu ltu leu gtu geu num nan"
    classes = "finite infinite number notanumber normal subnormal"
    results = {}
    for dtype, name in ((np.float32, "f32"), (np.float64, "f64")):
        a, b = _cross(_edges(dtype), _edges(dtype))
        compares = [f"setp.{test}.{name} p, %1, %2; selp.u16 %0, 1, 0, p" for test in tests.split()]
        kinds = [f"testp.{kind}.{name} p, %1; selp.u16 %0, 1, 0, p" for kind in classes.split()]
        results |= _ptx(compares, np.uint16, a, b) | _ptx(kinds, np.uint16, _singles(dtype, 26)[:20])
        results |= _ptx([f"set.ltu.f32.{name}"], np.float32, a, b)
        predicates = ["!(a < b)", "a != b", "a < b || a > b", "isnan(a)", "isinf(a)", "isfinite(a)", "signbit(a)"]
        results |= _named(name, _cxx([f"bool({text})" for text in predicates], np.uint8, a, b))
    selects = ["slct.s32.f32 %0, 1, 2, %1", "slct.ftz.s32.f32 %0, 1, 2, %1"]
    return results | _ptx(selects, np.int32, _edges(np.float32))


def case_half_arithmetic():
    a, b, c = _triples(np.float16, 27)
    binary = "add.rn sub.rn mul.rn add.rn.ftz mul.rn.ftz add.rn.sat mul.rn.sat min max min.NaN max.xorsign.abs"
    fused = "fma.rn fma.rn.ftz fma.rn.sat fma.rn.relu"
    calls = ["-x", "__habs(x)", "x + y", "x * y", "hceil(x)", "hfloor(y)", "hrint(y)", "htrunc(y)"]
    flags = ["x < y", "x == y", "x != y", "__hgeu(x, y)", "__hisnan(x)"]
    to_integer = ["__half2int_rn(x)", "__half2int_rd(x)", "__half2uint_ru(x)", "(int)__half2short_rz(x)"]
    singles = _singles(np.float16, 28)
    return {
        **_ptx([f"{op}.f16" for op in binary.split()], np.float16, a, b),
        **_ptx([f"{op}.f16" for op in fused.split()], np.float16, a, b, c),
        **_header("cuda_fp16.h", "__half", calls, np.float16, a, b),
        **_header("cuda_fp16.h", "__half", flags, np.uint8, a, b),
        **_header("cuda_fp16.h", "__half", to_integer, np.int32, singles[~np.isnan(singles)]),
    }


def case_fp8_conversions():
    """Every code of both formats is decoded; encoding covers ties, subnormals and overflow."""
    steps = [np.arange(16, 33) / 16, np.arange(10) * 2.0**-10, np.arange(10) * 2.0**-17]
    values = np.concatenate([*steps, [448, 464, 465, 480, 57344, 61439, 61440, np.inf]])
    floats = np.concatenate([values, -values, _scaled(np.float64, -18, 15, 38, 33)]).astype(np.float32)
    codes = np.arange(256, dtype=np.uint8).view(np.uint16)
    with np.errstate(over="ignore"):
        halves = floats.astype(np.float16)
    formats = ("e4m3x2", "e5m2x2")
    encode = [f"cvt.rn.satfinite{relu}.{name}" for relu in ("", ".relu") for name in formats]
    calls = [f"__nv_cvt_float_to_fp8(a, __NV_NOSAT, __NV_{name})" for name in ("E4M3", "E5M2")]
    calls += ["__nv_fp8_e4m3(a).__x", "__nv_fp8_e5m2((double)a).__x"]
    return {
        **_view(np.float16, _ptx([f"cvt.rn.f16x2.{name}" for name in formats], np.uint32, codes)),
        **_ptx([f"{op}.f32" for op in encode], np.uint16, floats, np.roll(floats, 9)),
        **_ptx([f"{op}.f16x2" for op in encode], np.uint16, halves.view(np.uint32)),
        **_cxx(calls, np.uint8, floats, prelude="#include <cuda_fp8.h>"),
    }


@close(ulp=2)
def case_half_math_functions():
    a, b = _uniform(np.float16, 0.01, 4, 64, 34), _uniform(np.float16, -4, 4, 64, 35)
    calls = [f"{name}(x)" for name in ("hsqrt", "hrsqrt", "hlog", "hlog2", "hlog10")]
    calls += [f"{name}(y)" for name in ("hrcp", "hexp", "hexp2", "hexp10", "hsin", "hcos")] + ["x / y"]
    return {
        **_header("cuda_fp16.h", "__half", calls, np.float16, a, b),
        **_ptx(["ex2.approx.f16", "tanh.approx.f16"], np.float16, b),
        **_view(np.float16, _ptx(["ex2.approx.f16x2", "tanh.approx.f16x2"], np.uint32, b.view(np.uint32))),
    }


@close(ulp=2)
def case_approximate_reciprocals_and_powers():
    a, b = _scaled(np.float32, -60, 60, 96, 36), _scaled(np.float32, -60, 60, 96, 37)
    positive = np.abs(np.concatenate([a, _scaled(np.float32, -148, -126, 16, 38)]))
    roots = [f"{op}.approx{ftz}.f32" for op in ("sqrt", "rsqrt") for ftz in ("", ".ftz")]
    return {
        **_ptx(["rcp.approx.f32", "rcp.approx.ftz.f32"], np.float32, a),
        **_ptx(roots, np.float32, positive),
        **_ptx(["div.approx.f32", "div.approx.ftz.f32", "div.full.f32", "div.full.ftz.f32"], np.float32, a, b),
        **_ptx(["ex2.approx.f32", "ex2.approx.ftz.f32"], np.float32, _uniform(np.float32, -148, 127, 128, 39)),
    }


@close(ulp=2, atol=1e-6)
def case_approximate_sine_cosine_and_logarithm():
    angles = _uniform(np.float32, -3.14, 3.14, 192, 40)
    positive = np.concatenate([_uniform(np.float32, 0.5, 2, 96, 41), np.abs(_scaled(np.float32, -148, 127, 96, 42))])
    return {
        **_ptx(["sin.approx.f32", "cos.approx.f32", "sin.approx.ftz.f32", "cos.approx.ftz.f32"], np.float32, angles),
        **_ptx(["lg2.approx.f32", "lg2.approx.ftz.f32"], np.float32, positive),
    }


@close(rtol=2.0**-11)
def case_approximate_tanh():
    a = np.concatenate([_uniform(np.float32, -6, 6, 128, 43), _singles(np.float32, 44)])
    return _ptx(["tanh.approx.f32"], np.float32, a)


@close(rtol=2.0**-19)
def case_approximate_f64():
    """The .ftz forms read and write only the upper word, so the lower word of their result is exactly 0."""
    a = np.concatenate([_edges(np.float64), np.abs(_scaled(np.float64, -1000, 1000, 86, 45))])
    results = _ptx(["rcp.approx.ftz.f64", "rsqrt.approx.ftz.f64"], np.float64, a)
    lower_words = {key: value.view(np.uint32)[::2].copy() for key, value in results.items()}
    return results | _named("lower word", lower_words) | _ptx(["rsqrt.approx.f64"], np.float64, a)


def case_approximate_special_values():
    """Inputs for which the approximate instructions have a documented, exact result."""
    special = np.array([0.0, -0.0, np.inf, -np.inf, np.nan], np.float32)
    subnormal = np.array([1e-40, -1e-40], np.float32)
    opcodes = ("rcp", "sqrt", "rsqrt", "ex2", "lg2", "sin", "cos")
    huge_divisors = _cross(np.array([1, -3, np.inf], np.float32), np.array([1.5 * 2.0**126, -(2.0**127)], np.float32))
    return {
        **_ptx([f"{op}.approx.f32" for op in (*opcodes, "tanh")], np.float32, special),
        **_ptx([f"{op}.approx.ftz.f32" for op in opcodes], np.float32, np.concatenate([special, subnormal])),
        **_ptx(["div.approx.f32", "div.full.f32"], np.float32, *_cross(special, special)),
        **_ptx(["div.approx.ftz.f32"], np.float32, *huge_divisors),
    }


def case_nan_bits_f32():
    """Which NaN comes out, bit for bit."""
    patterns = _nan_patterns(np.float32)
    a, b = _cross(patterns, patterns)
    binary = "add.rn sub.rn mul.rn div.rn min max max.NaN copysign"
    unary = "mov sqrt.rn rcp.rn cvt.rni.f32 ex2.approx lg2.approx rsqrt.approx"
    return {
        **_ptx([f"{op}.f32" for op in binary.split()], np.uint32, a, b),
        **_ptx([f"{op}.f32" for op in unary.split()], np.uint32, patterns),
        **_ptx(["fma.rn.f32"], np.uint32, a, b, np.random.RandomState(46).choice(patterns, a.size)),
    }


def case_nan_bits_f64():
    """Doubles keep NaN payloads. At most one operand is a NaN, since ptxas may swap operands."""
    patterns = _nan_patterns(np.float64)
    a, b = _cross(patterns, patterns)
    keep = ~(np.isin(a, patterns[:4]) & np.isin(b, patterns[:4]))
    a, b = a[keep], b[keep]
    return {
        **_ptx([f"{op}.f64" for op in ("add.rn", "sub.rn", "mul.rn", "div.rn", "min", "max")], np.uint64, a, b),
        **_ptx([f"{op}.f64" for op in ("mov", "sqrt.rn", "rcp.rn", "cvt.rni.f64")], np.uint64, patterns),
        **_ptx(["fma.rn.f64 %0, %1, %2, 0d3FF0000000000000", "fma.rn.f64 %0, %1, 0d4008000000000000, %2"], "u8", a, b),
    }


def case_nan_bits_through_conversions_and_halves():
    halves, floats, doubles = (_nan_patterns(dtype) for dtype in (np.float16, np.float32, np.float64))
    bfloats = _bfloat16_bits(floats)
    return {
        **_ptx(["cvt.rn.f32.f64"], np.uint32, doubles),
        **_ptx(["cvt.f64.f32"], np.uint64, floats),
        **_ptx(["cvt.f32.f16"], np.uint32, halves),
        **_ptx(["cvt.f32.bf16"], np.uint32, bfloats),
        **_ptx(["cvt.rn.f16.f32", "cvt.rn.bf16.f32", "cvt.rn.relu.f16.f32"], np.uint16, floats),
        **_ptx(["cvt.rn.f16.f64"], np.uint16, doubles),
        **_ptx(["cvt.rn.satfinite.e4m3x2.f32", "cvt.rn.satfinite.e5m2x2.f32"], np.uint16, floats, np.roll(floats, 4)),
        **_ptx(["add.rn.f16", "mul.rn.f16", "min.f16", "max.NaN.f16"], np.uint16, *_cross(halves, halves)),
        **_ptx(["add.rn.bf16", "mul.rn.bf16", "min.bf16"], np.uint16, *_cross(bfloats, bfloats)),
    }
