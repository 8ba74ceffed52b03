"""Two operations in one loop must give what they give one after the other."""

import itertools

import numpy as np
import pytest
from support.bare import handwritten, run

INTEGER = ["add.s", "mul.lo.s", "and.b", "or.b", "xor.b", "shl.b", "shr.u"]
FLOAT = ["add.rn.f", "sub.rn.f", "mul.rn.f"]


def paired(first, second, bits, is_swapped):
    """Reads %a, %b and %c, and writes %y."""
    steps = f"{first}{bits} %x, %a, {bits - 3 if 'sh' in first else '%b'};"
    operands = "%x, 5" if "sh" in second else "%c, %x" if is_swapped else "%x, %c"
    if second.startswith("setp"):
        return f"{steps} {second}{bits} %p1, {operands}; selp.b{bits} %y, 1, 2, %p1;"
    return f"{steps} {second}{bits} %y, {operands};"


@pytest.mark.parametrize(("firsts", "bits"), [(INTEGER, 32), (INTEGER, 64), (FLOAT, 32)])
def test_pairs_keep_their_bits(firsts, bits):
    seconds = firsts if firsts is FLOAT else [*firsts, "setp.eq.b", "setp.ne.b"]
    cases = list(itertools.product(firsts, seconds, [bits], [False, True]))
    body = [f".reg .b{bits} %a, %b, %c; mad.wide.u32 %d1, %t, {8 * (3 + len(cases))}, %out;"]
    body += [f"ld.b{bits} %{name}, [%d1+{8 * index}];" for index, name in enumerate("abc")]
    for index, case in enumerate(cases, 3):
        body.append(f"{{ .reg .b{bits} %x, %y; {paired(*case)} st.b{bits} [%d1+{8 * index}], %y; }}")
    rng = np.random.default_rng(0)
    fused = rng.integers(2**64, size=(256, 3 + len(cases)), dtype=np.uint64)
    fused[:128] = rng.choice(np.uint64([0, 1, 2, 0x7F800000, 0xFFC00001, 2**64 - 1]), fused[:128].shape)
    apart = fused.copy()
    run(handwritten("\n".join(body)), fused, block=256)
    run(handwritten("\n".join(body)), apart, block=256, optimise=False)
    np.testing.assert_array_equal(fused, apart)
