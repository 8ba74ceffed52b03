"""Forms with operands that ptxas knows, which it may work out itself or rewrite."""

import struct
from itertools import product

from .forms import spellings
from .kernels import Form
from .operands import width

NUMBERS = (0.0, -0.0, 1.0, -1.0, 2.0, 0.5, float("inf"), float("nan"))


def _bits(number, type):
    if type.endswith("x2"):
        return _bits(number, type[:-2]) * 0x10001
    packed = struct.pack({"f16": "<e", "f64": "<d"}.get(type, "<f"), number)
    return int.from_bytes(packed[2:] if type == "bf16" else packed, "little")


def _with_known(opcode, operands, *numbers):
    type = opcode.rpartition(".")[2]
    moves = [f"mov.b{width(type)} %{name}, {_bits(n, type):#x}; " for name, n in zip("tu", numbers, strict=False)]
    return Form.of(f"{''.join(moves)}{opcode} %r, {operands}", f"{type} <- {type} {type}")


def identities():
    types = "f32 ftz.f32 sat.f32 f64 f16 f16x2 bf16 bf16x2"
    for opcode in spellings("add sub mul mul.rn mul.rz min max div.rn div.approx div.full", types):
        for number, operands in product(NUMBERS, ("%a, %t", "%t, %a")):
            yield _with_known(opcode, operands, number)
    for opcode in spellings("fma.rn", types):
        for number, operands in product(NUMBERS[:4], ("%a, %t, %b", "%a, %b, %t")):
            yield _with_known(opcode, operands, number)
        for numbers in product((1.0, -1.0), (0.0, -0.0)):
            yield _with_known(opcode, "%a, %t, %u", *numbers)


def bit_fields():
    starts, lengths = ("%b", 0, 8, 24, 31, 32, 33, 63, 64, 255, 256, 260), ("%c", 0, 1, 8, 32, 33, 64, 255, 264)
    for type, start, length in product(("s32", "u32", "s64", "u64"), starts, lengths):
        yield Form.of(f"bfe.{type} %r, %a, {start}, {length}", f"{type} <- {type} u32 u32")
        yield Form.of(f"mov.b32 %block, {start}; bfe.{type} %r, %a, %block, {length}", f"{type} <- {type} u32 u32")
        if type[0] == "u":
            bits = f"b{type[1:]}"
            yield Form.of(f"bfi.{bits} %r, %a, %d, {start}, {length}", f"{bits} <- {bits} u32 u32 {bits}")


def spelled():
    """Literals of each kind, where an operand of each type is wanted."""
    floats = (
        "0f3FC00001 (0f3FC00001) -(0f3FC00001) 0f7FA00001 0d3FF8000010000001 0d7FF4000000000001 -0dFFF8123456789ABC"
    )
    for literal in f"{floats} 0.1 1e39 1e-40 -1.5*3.0 2 -1 0x180000001 WARP_SZ -WARP_SZ !WARP_SZ 1.5<2.5".split():
        for type in ("pred", "b16", "u16", "b32", "u32", "s32", "f32", "b64", "u64", "f64"):
            yield Form.of(f"mov.{type} %r, {literal}", f"{type} <- {type}")
            for opcode in ("add", "xor", "shr", "max"):
                yield Form.of(f"{opcode}.{type} %r, %a, {literal}", f"{type} <- {type}")
            store = f"st.volatile.global.{type} [%in], {literal}; ld.volatile.global.{type} %r, [%in]"
            yield Form.of(store, f"{type} <- {type} {type}")
        for result, source in (("f32", "f64"), ("f64", "f32"), ("f32", "s16"), ("f32", "u32"), ("f32", "f16")):
            for opcode in spellings("cvt", "- rn", result, source):
                yield Form.of(f"{opcode} %r, {literal}", f"{result} <- {result}")
        yield Form.of(f"mov.b64 %r, {{%a, {literal}}}", "b64 <- b32")
        yield Form.of(f"add.f16 %r, %a, {literal}", "f16 <- f16")
    yield Form.of(".reg .b32 q<3>; mov.b32 q1, 5; mov.b32 q01, %a; mov.b32 %r, q001", "b32 <- b32")
    yield Form.of(".reg .b32 q<20>; mov.b32 q8, 5; mov.b32 q10, 6; mov.b32 q010, %a; sub.s32 %r, q8, q10", "b32 <- b32")
    for operand in ("%a+1", "%a+1<<3", "%a+-2*3", "%a+1?4:5"):
        yield Form.of(f"add.u32 %r, {operand}, 2", "b32 <- b32")
    for operand in ("v[1]", "v[1+2]", "v+1<<3", "v+-8", "v[-1]"):
        difference = f"mov.u64 %t, v; mov.u64 %u, {operand}; sub.s64 %r, %u, %t"
        yield Form.of(f".shared .v2 .u32 v[4][2]; {difference}", "b64 <- b64")


def unrolled():
    """The product of one iteration meets the sum of the next."""
    loop = "L: add.f32 %r, %t, %c; mul.f32 %t, %a, %b; add.s32 %u, %u, 1; setp.lt.s32 %p, %u, 2; @%p bra L"
    yield Form.of(f"mov.f32 %t, %c; mov.b32 %u, 0; {loop}", "f32 <- f32 f32 f32")


FAMILIES = (identities, bit_fields, spelled, unrolled)
