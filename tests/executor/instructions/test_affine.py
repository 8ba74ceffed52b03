"""Values that are linear in the thread index are kept as scalars. They must equal what each lane would compute."""

import random

import numpy as np
import pytest
from support.bare import HEADER, run

BLOCKS = [(1, 1, 1), (256, 1, 1), (100, 1, 1), (16, 16, 1), (8, 4, 8), (32, 3, 2), (7, 5, 3), (64, 5, 1), (1, 70, 2)]
EDGES = [0, 1, 2, 4, 15, 16, 31, 32, 100, 255, 256, -1, -2, -100, 2**31 - 50, 2**31, 2**32 - 70, 2**63 - 9, 2**44]
BINARY = ["add.s", "sub.s", "mul.lo.s", "and.b", "or.b", "min.s", "min.u", "max.s", "max.u"]
BINARY += ["div.s", "div.u", "rem.s", "rem.u"]
SHIFTS = [0, 2, 5, 8, 31, 40, 70]
STEPS = 60


def random_step(rng, number, values):
    """One instruction that writes a new register, that register, and its width."""
    bits = rng.choice([32, 32, 64])

    def operand(width=bits):
        return rng.choice(values[width][-9:] + values[width][:3])

    def either(width=bits):
        return operand(width) if rng.random() < 0.3 else rng.choice(EDGES) % 2**width

    out, sign = f"%x{bits}_{number}", rng.choice("su")
    test = rng.choice(["lt", "le", "gt", "ge", "eq", "ne"])
    choices = [f"{rng.choice(BINARY)}{bits} {out}, {operand()}, {either()};" for _ in range(6)]
    choices += [
        f"add.s{bits} {out}, {operand()}, {operand()};",
        f"mad.lo.s{bits} {out}, {operand()}, {either()}, {operand()};",
        f"{rng.choice(['shl.b', 'shr.s', 'shr.u'])}{bits} {out}, {operand()}, {rng.choice(SHIFTS)};",
        f"{rng.choice(['neg.s', 'not.b'])}{bits} {out}, {operand()};",
        f"cvt.{sign}{bits}.{sign}{96 - bits} {out}, {operand(96 - bits)};",
        f"setp.{test}.{sign}{bits} %p, {operand()}, {either()}; selp.b{bits} {out}, {operand()}, {either()}, %p;",
        f"mov.b{bits} {out}, {operand()}; setp.{test}.s32 %p, {operand(32)}, 9; @%p add.s{bits} {out}, {out}, 5;",
    ]
    if bits == 64:
        choices += [f"mad.wide.{sign}32 {out}, {operand(32)}, {either(32)}, {operand()};"] * 3
    return rng.choice(choices), out, bits


def random_kernel(rng):
    values = {32: ["%tid.x", "%tid.y", "%linear", "%tid.z"], 64: ["%wide"]}
    body = []
    for number in range(STEPS):
        text, out, bits = random_step(rng, number, values)
        values[bits].append(out)
        body.append(f".reg .b{bits} {out}; {text} st.global.b{bits} [%at+{8 * number}], {out};")
    return f"""{HEADER}.entry k(.param .u64 out) {{
        .reg .pred %p; .reg .b32 %linear; .reg .b64 %wide, %at;
        mad.lo.s32 %linear, %ctaid.x, %ntid.z, %tid.z;
        mad.lo.s32 %linear, %linear, %ntid.y, %tid.y;
        mad.lo.s32 %linear, %linear, %ntid.x, %tid.x;
        cvt.u64.u32 %wide, %linear;
        ld.param.u64 %at, [out];
        mad.lo.s64 %at, %wide, {8 * STEPS}, %at;
        {" ".join(body)}
    }}"""


@pytest.mark.parametrize("block", BLOCKS, ids=str)
def test_scalar_forms_agree_with_the_lane_loops(block):
    rng = random.Random(str(block))
    for _ in range(12):
        ptx = random_kernel(rng)
        with_rules, without = np.zeros((2, 2 * np.prod(block), STEPS), np.uint64)
        run(ptx, with_rules, grid=2, block=block)
        run(ptx, without, grid=2, block=block, optimise=False)
        assert without.any()
        np.testing.assert_array_equal(with_rules, without, ptx)
