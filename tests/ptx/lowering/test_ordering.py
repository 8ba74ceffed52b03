import pytest
from support.bare import handwritten

from fakecuda import _ptx
from fakecuda._ptx import ir
from fakecuda._ptx.lowering import lower_kernel


def orderings(instruction):
    module = _ptx.parse(handwritten(instruction))
    ops = [op for op in lower_kernel(module, module.kernels["k"]).ops() if isinstance(op, ir.Access | ir.Fence)]
    return ", ".join(f"{type(op).__name__} {op.order.name} {op.scope.name}".lower() for op in ops)


@pytest.mark.parametrize(
    ("instruction", "expected"),
    [
        ("ld.global.cv.u32 %r1, [%out];", "load weak thread"),
        ("ld.shared::cta.u32 %r1, [%t];", "load weak thread"),
        ("ld.volatile.u32 %r1, [%out];", "load volatile sys"),
        ("ld.mmio.relaxed.sys.u32 %r1, [%out];", "load relaxed sys"),
        ("ld.acquire.cluster.u32 %r1, [%out];", "load acquire cluster, fence acquire cluster"),
        ("st.release.cta.u32 [%out], %t;", "fence release cta, store release cta"),
        ("red.add.u32 [%out], %t;", "atomic relaxed gpu"),
        ("atom.cta.exch.b32 %r1, [%out], %t;", "atomic relaxed cta"),
        ("atom.acq_rel.sys.or.b32 %r1, [%out], %t;", "fence acq_rel sys, atomic acq_rel sys, fence acq_rel sys"),
        ("membar.gl;", "fence sc gpu"),
        ("membar.cta;", "fence sc cta"),
        ("fence.sys;", "fence acq_rel sys"),
        ("mbarrier.arrive.shared.b64 _, [%t];", "fence release cta, atomic release cta"),
        ("mbarrier.test_wait.shared.b64 %p1, [%t], %out;", "load acquire cta, fence acquire cta"),
        ("mbarrier.try_wait.relaxed.cta.shared.b64 %p1, [%t], %out;", "load relaxed cta"),
    ],
)
def test_operations_carry_their_order_and_scope(instruction, expected):
    assert orderings(instruction) == expected


@pytest.mark.parametrize("instruction", ["ld.release.gpu.u32 %r1, [%out];", "red.weak.add.u32 [%out], %t;"])
def test_an_order_that_the_instruction_cannot_have_is_refused(instruction):
    with pytest.raises(_ptx.PtxError, match="is not supported"):
        orderings(instruction)
