"""mma and mma.sp: D = A x B + C, for a warp's fragments of 8 or 16 rows and 8 columns."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import NamedTuple

from fakecuda._ptx.errors import PtxError
from fakecuda._ptx.ir import IntegerSum, MatrixElement, MatrixProduct, QuadPairProduct, Register, Rounding
from fakecuda._ptx.lowering.builder import Builder
from fakecuda._ptx.lowering.matrices.matrix_moves import exchange
from fakecuda._ptx.lowering.registry import lowers
from fakecuda._ptx.lowering.synchronization.barriers import converge
from fakecuda._ptx.syntax import Operand

ELEMENT_BITS = {
    **{"f16": 16, "bf16": 16, "tf32": 32, "e4m3": 8, "e5m2": 8, "f32": 32},
    **{"s8": 8, "u8": 8, "s4": 4, "u4": 4, "b1": 1, "s32": 32, "f64": 64},
}
_ROUNDINGS = ("rn", "rm", "rp", "rz")
PRODUCT_WORDS = ("sync", "aligned", "row", "col", "satfinite", "xor", "and", "popc", *_ROUNDINGS, *ELEMENT_BITS)
_SPARSE = ("sp", "sp::ordered_metadata")

# For each family of multiplicands: its accumulators, and the (m, k) of its dense and of its sparse shapes.
_FAMILIES: dict[tuple[str, ...], tuple[tuple[str, ...], list[tuple[int, int]], list[tuple[int, int]]]] = {
    ("f16",): (("f16", "f32"), [(8, 4), (16, 8), (16, 16)], [(16, 16), (16, 32)]),
    ("bf16",): (("f32",), [(16, 8), (16, 16)], [(16, 16), (16, 32)]),
    ("tf32",): (("f32",), [(16, 4), (16, 8)], [(16, 8), (16, 16)]),
    ("e4m3", "e5m2"): (("f16", "f32"), [(16, 16), (16, 32)], [(16, 64)]),
    ("f64",): (("f64",), [(8, 4), (16, 4), (16, 8), (16, 16)], []),
    ("s8", "u8"): (("s32",), [(8, 16), (16, 16), (16, 32)], [(16, 32), (16, 64)]),
    ("s4", "u4"): (("s32",), [(8, 32), (16, 32), (16, 64)], [(16, 64), (16, 128)]),
    ("b1",): (("s32",), [(8, 128), (16, 128), (16, 256)], []),
}


class Types(NamedTuple):
    d: str
    a: str
    b: str
    c: str


def shape_of(builder: Builder) -> tuple[str, tuple[int, int, int]]:
    """The modifier that gives the shape, and its m, n and k."""
    for word in builder.words:
        if found := re.fullmatch(r"m(\d{1,2})n(\d{1,2})k(\d{1,3})", word):
            return word, (int(found[1]), int(found[2]), int(found[3]))
    raise builder.unsupported()


def register_count(elements: int, element_type: str) -> int:
    """How many registers of each lane a matrix takes."""
    bits = ELEMENT_BITS[element_type]
    return elements * bits // (32 * max(bits, 32))


def read_fragment(builder: Builder, operand: Operand, count: int, element_type: str) -> list[Register]:
    word = "f64" if element_type == "f64" else "b32"
    return [builder.source(element, word) for element in builder.elements(operand, count)]


def write_fragment(builder: Builder, operand: Operand, registers: Sequence[Register]) -> None:
    for element, register in zip(builder.elements(operand, len(registers)), registers, strict=True):
        builder.move(builder.result(element, f"b{register.bits}"), register)


def multiply(
    builder: Builder,
    types: Types,
    a: Sequence[Register],
    b: Sequence[Register],
    c: Sequence[Register],
    sparsity: tuple[Register, int] | None = None,
) -> list[Register]:
    """One product in the layout of mma. `sparsity` is the metadata and the selector of the lanes that hold it."""
    if (types.c, types.d) == ("f16", "f32"):
        c = [
            builder.compute("cvt.f32.f16", half) for pair in c for half in (pair, builder.compute("shr.u32", pair, 16))
        ]
    accumulator = types.c if types.c == types.d else "f32"
    metadata, selector = sparsity or (builder.constant(0), None)
    product = MatrixProduct(
        a_type=MatrixElement[types.a.upper()],
        b_type=MatrixElement[types.b.upper()],
        accumulator=MatrixElement[accumulator.upper()],
        a_registers=len(a),
        b_registers=len(b),
        rounding=Rounding[builder.choice(_ROUNDINGS, "rn").upper()],
        integer_sum=IntegerSum.XOR_COUNT if "xor" in builder.words else IntegerSum("satfinite" in builder.words),
        selector=selector,
    )
    d = [Register(register.bits) for register in c]
    converge(builder)
    builder.emit(product, d, [*a, *b, *c, metadata])
    if (types.c, types.d) == ("f32", "f16"):
        return [builder.compute("cvt.rn.f16x2.f32", high, low) for low, high in zip(d[::2], d[1::2], strict=True)]
    return d


def _is_valid(types: Types, m: int, n: int, k: int, is_sparse: bool) -> bool:
    return n == 8 and any(
        {types.a, types.b} <= set(family) and {types.c, types.d} <= set(sums) and (m, k) in shapes[is_sparse]
        for family, (sums, *shapes) in _FAMILIES.items()
    )


@lowers("mma")
def _multiply_and_add(builder: Builder) -> None:
    shape, (m, n, k) = shape_of(builder)
    builder.allow(PRODUCT_WORDS, _SPARSE, [shape])
    names = [word for word in builder.words if word in ELEMENT_BITS]
    layouts = [word for word in builder.words if word in ("row", "col")]
    is_sparse = bool(builder.choice(_SPARSE, ""))
    if len(names) != 4 or len(layouts) != 2 or not _is_valid(types := Types(*names), m, n, k, is_sparse):
        raise builder.unsupported()
    target, *operands = builder.operands(6 if is_sparse else 4)
    is_fourfold = (types.a, k) == ("f16", 4)  # Volta's shape: four products, each in eight of the lanes
    copies = 4 if is_fourfold else 1
    a, b, c = (
        read_fragment(builder, operand, register_count(copies * elements, element_type), element_type)
        for operand, elements, element_type in zip(
            operands, (m * k >> is_sparse, n * k, m * n), types[1:], strict=False
        )
    )
    if is_fourfold and (types.c, types.d) != ("f32", "f16"):
        product = QuadPairProduct(
            a_by_columns=layouts[0] == "col",
            b_by_columns=layouts[1] == "col",
            c_is_f32=types.c == "f32",
            d_is_f32=types.d == "f32",
        )
        d = exchange(builder, product, register_count(4 * m * n, types.d), [*a, *b, *c])
    elif is_fourfold or layouts != ["row", "col"]:
        raise builder.unsupported()
    else:
        d = multiply(builder, types, a, b, c, _sparsity(builder, types.a, len(a), *operands[3:]) if is_sparse else None)
    write_fragment(builder, target, d)


def _sparsity(
    builder: Builder, element: str, a_count: int, metadata: Operand, selector: Operand
) -> tuple[Register, int]:
    choices = (8 if ELEMENT_BITS[element] >= 16 else 4) // a_count
    if not isinstance(selector, int) or not 0 <= selector < choices:
        raise PtxError(f"the sparsity selector must be a constant below {choices}")
    return builder.source(metadata, "b32"), selector
