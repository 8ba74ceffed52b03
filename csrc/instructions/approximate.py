"""Approximate reciprocals, roots, powers and trigonometry."""

from instructions.modifiers import FTZ, define_halves, half_result
from instructions.table import define

# The math library leans on these.
WHOLE_WARP = {function: f"{function}_warp" for function in ("unit_rcp", "unit_ex2", "unit_rsqrt", "approximate_rsqrt")}
for name in ("rcp", "sqrt", "rsqrt", "ex2", "lg2"):
    for ftz, function in ((".ftz", f"unit_{name}"), ("", f"approximate_{name}")):
        define(f"{name}.approx{ftz}.f32", "f32 <- f32", f"{function}(a)", whole_warp=WHOLE_WARP.get(function))

for ftz in FTZ:
    define(f"sin.approx{ftz}.f32", "f32 <- f32", "unit_sin(in_turns(a))")
    define(f"cos.approx{ftz}.f32", "f32 <- f32", "unit_cos(in_turns(a))")
define("tanh.approx.f32", "f32 <- f32", "unit_tanh(a)", whole_warp="unit_tanh_warp")

define("rcp.approx.ftz.f64", "f64 <- f64", "unit_rcp64(a)")
define("rsqrt.approx.ftz.f64", "f64 <- f64", "unit_rsqrt64(a)")
define("rsqrt.approx.f64", "f64 <- f64", "approximate_rsqrt64(a)")

# The SFU truncates a result to make an f16 of it.
for half, ftz, overflow in (("f16", "", 16), ("bf16", ".ftz", 128)):
    a = f"from_{half}({{a}})"
    power = half_result(f"{a} >= {overflow} ? INFINITY : unit_ex2({a})", half, ".rz")
    define_halves(f"ex2.approx{ftz}", half, "a", power, simd=False)
    define_halves("tanh.approx", half, "a", half_result(f"unit_tanh({a})", half, ".rz"), simd=False)

# div starts by scaling each operand a for the divisor b.
define("scale.approx.f32", "f32 <- f32 f32", "a * if_subnormal(b, 0x1p24f, 1)", is_step=True)
define("scale.full.f32", "f32 <- f32 f32", "a * divisor_scale(b)", is_step=True)
define("scale.full.ftz.f32", "f32 <- f32 f32", "a * (fabsf(b) > 0x1p126f ? 0.25f : 1)", is_step=True)
