"""A form that is picked for its speed must give the bits of the instruction that it stands for."""

import itertools

import numpy as np
import pytest
from support.bare import handwritten, run

MAKERS = ["add.s16", "sub.u16", "mul.lo.s16", "xor.b16", "or.b16"]
TESTS = ["eq.b16", "ne.b16", "eq.s16", "lt.s16", "le.s16", "gt.s16", "ge.s16", "ne.u16", "lt.u16", "ge.u16"]
READERS = [f"setp.{test} %p1, %h3, %h2; selp.b32 %r1, 1, 2, %p1;" for test in TESTS]
READERS += [f"cvt.{types} %r1, %h3;" for types in ("u32.u16", "s32.s16", "rn.f32.u16", "rn.f32.s16")]
READERS += ["mul.wide.u16 %r1, %h3, %h2;", "shr.u16 %h4, %h3, 3; cvt.u32.u16 %r1, %h4;", "mov.b32 %r1, {%h3, %h3};"]


def test_carries_out_of_16_bits_are_never_seen():
    cases = list(itertools.product(MAKERS, READERS))
    body = [f"mad.wide.u32 %d1, %t, {4 * (1 + len(cases))}, %out; ld.s16 %h1, [%d1]; ld.u16 %h2, [%d1+2];"]
    for index, (maker, reader) in enumerate(cases, 1):
        body.append(f"{maker} %h3, %h1, %h2; {reader} st.b32 [%d1+{4 * index}], %r1;")
    rng = np.random.default_rng(0)
    fast = rng.integers(2**16, size=(256, 2 + 2 * len(cases)), dtype=np.uint16)
    fast[:128] = rng.choice(np.uint16([0, 1, 0x7FFF, 0x8000, 0xFFFF]), fast[:128].shape)
    plain = fast.copy()
    run(handwritten("\n".join(body)), fast, block=256)
    run(handwritten("\n".join(body)), plain, block=256, optimise=False)
    np.testing.assert_array_equal(fast, plain)


@pytest.mark.parametrize("name", ["ex2", "rcp"])
def test_the_warp_form_of_a_quadratic_agrees_over_a_whole_segment(name):
    """Only the form with .ftz has one, and no value here is subnormal."""
    body = f"""mov.u32 %r1, %ctaid.x; mad.lo.u32 %r1, %r1, 256, %t; mad.wide.u32 %d1, %r1, 8, %out; ld.f32 %f1, [%d1];
        {name}.approx.f32 %f2, %f1; {name}.approx.ftz.f32 %f3, %f1; st.v2.f32 [%d1], {{%f2, %f3}};"""
    values = (0x3F800000 + 63 * np.arange(1 << 17, dtype=np.uint32)).repeat(2)
    run(handwritten(body), values, grid=512, block=256)
    assert len(set(values[::2])) > 100_000
    np.testing.assert_array_equal(values[::2], values[1::2])
