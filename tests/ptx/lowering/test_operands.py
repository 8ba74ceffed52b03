"""Spellings that ptxas accepts and the compiler never writes."""

import numpy as np
import pytest
from support.bare import handwritten, run

DECLARED = """.global .u32 table[3] = {3, 4, 5};
.shared .u16 tile[4];
.func (.reg .u32 r) one() { mov.u32 r, 1; }
.func (.reg .u32 r) two() { mov.u32 r, 2; }"""


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("ld.global.u32 %r0, table[1];", 4),
        ("mov.u32 %r1, -1; ld.global.u32 %r0, table[%r1 + 3];", 5),
        ("mov.u32 %r1, 1; st.shared.u16 tile[%r1], 9; ld.shared.u16 %r0, [tile + 2];", 9),
        ("mov.u64 %d0, table[2]; ld.global.u32 %r0, [%d0];", 5),
        ("mov.u32 %r0, %ntid.r;", 1),
        ("mov.u32 %r0, %pm3;", 0),
        (
            "setp.ne.u32 %p0, %t, 0; selp.u64 %d0, one, two, %p0;"
            "shape: .callprototype (.reg .u32 _) _ (); call (%r0), %d0, (), shape;",
            2,
        ),
    ],
)
def test_an_unusual_operand(body, expected):
    out = np.full(1, -1, np.int32)
    run(handwritten(f"{body} st.u32 [%out], %r0;", DECLARED), out)
    assert out[0] == expected
