import pytest
from support.bare import handwritten

from fakecuda import _ptx
from fakecuda._ptx import ir
from fakecuda._ptx.decode import decode
from fakecuda._ptx.verifier import InvalidIr, Verifier

PTX = handwritten(
    """
    WAIT: ld.acquire.gpu.global.u32 %r1, [%out];
    setp.eq.u32 %p1, %r1, 0;
    @%p1 bra WAIT;
    call helper;
    atom.global.cas.b32 %r2, [%out+4], %r1, %t;
    bar.sync 0;
    st.shared.u32 [%t], %r2;
    """,
    ".func helper() { ret; }",
)


def first(kernel, kind):
    return next(op for op in kernel.main.ops() if isinstance(op, kind))


def holder(kernel, kind):
    return next(block for block in kernel.main.blocks if first(kernel, kind) in block.all_ops())


def change(kind, **values):
    return lambda kernel: [setattr(first(kernel, kind), name, value) for name, value in values.items()]


def change_block(kind, **values):
    return lambda kernel: [setattr(holder(kernel, kind), name, value) for name, value in values.items()]


def add(kind, op):
    return lambda kernel: holder(kernel, kind).ops.append(op)


WORD, DOUBLE_WORD = ir.Register(32, "%r9"), ir.Register(64, "%d9")
# The step that seems to make it, what the verifier says, and the mistake.
MISTAKES = [
    ("lower", "does not end in a terminator", change_block(ir.Store, end=ir.Fail(ir.Cause.TRAP))),
    ("lower", "terminator is inside a block", add(ir.Load, ir.Exit())),
    ("lower", "has 0 successors", change_block(ir.Branch, successors=[])),
    ("lower", "successor is not in the routine", change_block(ir.Jump, successors=[ir.BasicBlock()])),
    ("lower", "must have a callee", change_block(ir.Call, callee=None)),
    ("lower", "cannot return here", lambda kernel: holder(kernel, ir.Call).callee.return_blocks.clear()),
    ("lower", "a kernel returns", change_block(ir.Exit, end=ir.Return(sources=[WORD]))),
    ("lower", "block, or one that is listed twice", lambda kernel: kernel.main.blocks.append(kernel.main.blocks[0])),
    ("lower", "operation is listed twice", lambda kernel: holder(kernel, ir.Load).ops.append(first(kernel, ir.Load))),
    ("narrow", "not those of", change(ir.Compute, sources=[])),
    ("narrow", "not those of", change(ir.Compute, results=[ir.Register(1)])),
    ("pair", "do not fit", change(ir.Branch, sources=[WORD])),
    ("pair", "do not fit", change(ir.Barrier, results=[WORD])),
    ("pair", "not as wide as its element", change(ir.Load, size=8)),
    ("pair", "wrong width for its space", change(ir.Store, address=DOUBLE_WORD)),
    ("pair", "no element has that size", change(ir.Store, size=3)),
    ("pair", "more than 16 bytes", change(ir.Store, sources=[WORD] * 6)),
    ("pair", "do not suit the atomic", change(ir.Atomic, operation=ir.AtomicOperation.ADD)),
    ("pair", "no 32-bit index", change(ir.Load, scale=4)),
    ("pair", "space has the wrong type", change(ir.Load, space=1)),
    ("pair", "order or the scope", change(ir.Load, order=ir.Order.RELEASE)),
    ("pair", "order or the scope", change(ir.Fence, scope=ir.Scope.THREAD)),
    ("pair", "no such barrier", lambda kernel: change(ir.Barrier, sources=[kernel.constant(32, 17)] * 2)(kernel)),
    ("alias-loads", "out of range", change(ir.Load, aliased=2)),
    ("remove-copies", "read and never written", change(ir.Branch, sources=[ir.Register(1)])),
    (
        "remove-copies",
        "preset register is written",
        lambda kernel: change(ir.Load, results=[kernel.shared_size])(kernel),
    ),
    ("contract", "stride is set before merge-loads", change(ir.Load, stride=8)),
    ("layout", "jumps back", lambda kernel: kernel.main.loops.clear()),
    ("layout", "nothing leads to a block", lambda kernel: kernel.main.blocks.append(ir.BasicBlock())),
    ("layout", "not contiguous", lambda kernel: kernel.main.loops.append(ir.Loop(kernel.main.blocks[::2]))),
    ("mark-polling", "does not close a loop polls", change_block(ir.Store, polls=True)),
    ("stack-limit", "grows uncounted", add(ir.Store, ir.GrowStack(sources=[WORD]))),
    ("frames", "does not hold its variables", lambda kernel: setattr(kernel.main, "frame_bytes", 4096)),
    ("frames", "comes after the kernel", lambda kernel: kernel.routines.reverse()),
    ("isolate-waits", "shares its block", add(ir.Barrier, ir.Fail(ir.Cause.TRAP))),
]


def decode_with(step, mistake):
    return decode(_ptx.parse(PTX), "k", after_step=lambda done, kernel: done == step and mistake(kernel))


@pytest.mark.parametrize(("step", "message", "mistake"), MISTAKES, ids=[message for _, message, _ in MISTAKES])
def test_a_mistake_is_caught_after_the_pass_that_made_it(step, message, mistake):
    with pytest.raises(InvalidIr, match=f"after {step}, in .*{message}"):
        decode_with(step, mistake)


@pytest.mark.parametrize(
    ("message", "fields"),
    [
        ("no such slot", {"sources": [1000]}),
        ("no such target", {"targets": [-1]}),
        ("preset slot is written", {"results": [0, 1, 2, 3]}),
        ("do not fit", {"arguments": (0,) * 7}),
        ("do not fit", {"arguments": (1 << 63,)}),
    ],
)
def test_a_broken_record_is_caught(message, fields):
    listing = decode(_ptx.parse(PTX), "k")
    listing.records[0] = listing.records[0]._replace(**fields)
    with pytest.raises(InvalidIr, match=message):
        Verifier().check_listing(listing)


def test_users_do_not_pay_for_it(monkeypatch):
    monkeypatch.delenv("FAKECUDA_VERIFY_IR")
    assert decode_with("pair", change(ir.Load, order=ir.Order.RELEASE)).records
