"""Arithmetic on f16 and bf16, alone or in pairs.

An f32 has more than twice their precision, so a sum or product may be rounded to f32 on the way.
"""

from itertools import product

from instructions.modifiers import (
    HALF_FORMATS,
    NEGATED_FMA,
    SAT,
    clamped,
    define_halves,
    half_result,
    half_value,
    min_max,
)

for half, ftz in HALF_FORMATS:
    a, b, c = (half_value(f"{{{x}}}", half, ftz) for x in "abc")
    saturations = SAT if half == "f16" else ("",)

    define_halves(f"abs{ftz}", half, "a", half_result(f"fabsf({a})", half), simd=False)
    define_halves(f"neg{ftz}", half, "a", half_result(f"-{a}", half), simd=not ftz)

    for (name, sign), rounding, sat in product({"add": "+", "sub": "-", "mul": "*"}.items(), ("", ".rn"), saturations):
        value = half_result(clamped(f"{a} {sign} {b}", sat), half, ftz=ftz)
        define_halves(f"{name}{rounding}{ftz}{sat}", half, "ab", value, simd=not (ftz or sat))

    # ptxas also takes other roundings for bf16, which the manual does not list, and compiles them wrongly.
    for clamp in (*saturations, ".relu"):
        value = half_result(clamped(f"fma_{half}({a}, {b}, {c})", clamp), half, ftz=ftz)
        define_halves(f"fma.rn{ftz}{clamp}", half, "abc", value, simd=not (ftz or clamp))
        if not ftz:
            value = f"is_out_of_bounds({{a}}) || is_out_of_bounds({{b}}) ? 0 : {value}"
            define_halves(f"fma.rn.oob{clamp}", half, "abc", value, simd=False)

    for (name, (on_product, on_addend)), sat in product(NEGATED_FMA.items(), saturations):
        value = half_result(clamped(f"fma_{half}({on_product}{a}, {b}, {on_addend}{c})", sat), half, ftz=ftz)
        define_halves(
            f"{name}.rn{ftz}{sat}", half, "abc", value, simd=name != "fnms" and not (ftz or sat), is_step=True
        )

    for name, value in min_max(a, b).items():
        define_halves(f"{name}{ftz}", half, "ab", half_result(value, half), simd=name in ("min", "max") and not ftz)
