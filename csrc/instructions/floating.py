"""Exactly rounded f32 and f64 arithmetic."""

from functools import partial
from itertools import product

from instructions.modifiers import FTZ, NEGATED_FMA, ROUNDINGS, SAT, f32_result, flushed, host_rounding, min_max
from instructions.table import define

# The number of sources, and the result as an f32 and as an f64.
OPERATIONS = {
    "add": (2, "{a} + {b}", "add_f64(a, b)"),
    "sub": (2, "{a} - {b}", "subtract_f64(a, b)"),
    "mul": (2, "{a} * {b}", "multiply_f64(a, b)"),
    "fma": (3, "fmaf({a}, {b}, {c})", "fma_f64(a, b, c)"),
    "mad": (3, "fmaf({a}, {b}, {c})", "fma_f64(a, b, c)"),
    "div": (2, "{a} / {b}", "divide_f64(a, b)"),
    "rcp": (1, "{one} / {a}", "1 / a"),
    "sqrt": (1, "sqrtf({a})", "root_f64(a)"),
}
for name, (on_product, on_addend) in NEGATED_FMA.items():
    doubles = f"{'negate_f64(a)' if on_product else 'a'}, b, {'negate_f64(c)' if on_addend else 'c'}"
    OPERATIONS[name] = (3, f"fmaf({on_product}{{a}}, {{b}}, {on_addend}{{c}})", f"fma_f64({doubles})")


def flushing(name: str, template: str) -> str:
    operands = {"a": "flush(a)", "b": "flush(b)", "c": "flush(c)", "one": "1"}
    value = template.format_map(operands)
    if name in ("add", "sub", "sqrt"):  # These never round a subnormal result.
        return f"flush({value})"
    doubled = {"one": "2"} if name == "rcp" else {"a": "2 * flush(a)", "c": "2 * flush(c)"}
    return f"flush_result({value}, {template.format_map(operands | doubled)})"


for name, (count, single, double) in OPERATIONS.items():
    # Without a rounding modifier, add, sub and mul round to nearest and may be fused.
    roundings = ("", *ROUNDINGS) if name in ("add", "sub", "mul") else (".rn",) if name in NEGATED_FMA else ROUNDINGS
    for rounding in roundings:
        mode = host_rounding(rounding)
        add = partial(define, rounding=mode, is_step=name in NEGATED_FMA)
        common = mode is None or name in ("add", "fma")  # The math library rounds these two in every direction.
        for ftz, sat in product(FTZ, ("",) if name in ("div", "rcp", "sqrt") else SAT):
            value = f32_result(flushing(name, single) if ftz else single.format(a="a", b="b", c="c", one=1), sat)
            add(f"{name}{rounding}{ftz}{sat}.f32", "f32 <-" + " f32" * count, value, simd=common and not (mode and sat))
        for ftz in FTZ if name == "rcp" else ("",):  # ptxas accepts rcp.ftz.f64 and flushes nothing.
            add(f"{name}{rounding}{ftz}.f64", "f64 <-" + " f64" * count, double, simd=common)

for ftz in FTZ:
    a, b = flushed("a", ftz), flushed("b", ftz)
    define(f"abs{ftz}.f32", "f32 <- f32", f"canonical(fabsf({a}))")
    define(f"neg{ftz}.f32", "f32 <- f32", f"canonical(-{a})")
    for name, value in min_max(a, b).items():
        common = name in ("min", "max")
        usually = ("!isunordered(a, b)", f"{name}_of_numbers_f32({a}, {b})") if common else None
        define(f"{name}{ftz}.f32", "f32 <- f32 f32", f32_result(value), simd=common, usually=usually)

define("abs.f64", "f64 <- f64", "a != a ? quiet(a) : fabs(a)")
define("neg.f64", "f64 <- f64", "a != a ? quiet(a) : -a")
for name in ("min", "max"):
    usually = ("!isunordered(a, b)", f"{name}_of_numbers_f64(a, b)")
    define(f"{name}.f64", "f64 <- f64 f64", f"(a != a) & (b != b) ? quiet(b) : {name}_f64(a, b)", usually=usually)
define("copysign.f32", "f32 <- f32 f32", "copysignf(b, a)")
define("copysign.f64", "f64 <- f64 f64", "copysign(b, a)")
