"""What the parser makes of PTX text."""

from __future__ import annotations

from typing import NamedTuple, Union

TYPE_BITS = {
    "pred": 1,
    **{f"{kind}{bits}": bits for kind in "sub" for bits in (8, 16, 32, 64)},
    **dict.fromkeys(("f16", "bf16", "e4m3x2", "e5m2x2"), 16),
    **dict.fromkeys(("f32", "f16x2", "bf16x2", "tf32", "s16x2", "u16x2"), 32),
    **dict.fromkeys(("f64", "texref", "surfref"), 64),  # the address of a reference is its handle
    "b128": 128,
}


def round_up(value: int, multiple: int) -> int:
    return -(-value // multiple) * multiple


class SourceLine(NamedTuple):
    file: str
    line: int


class Site(NamedTuple):
    """Where an instruction came from."""

    ptx_line: int
    text: str
    frames: tuple[SourceLine, ...]  # innermost first, along `inlined_at`; empty without line information


class FloatBits(NamedTuple):
    """A literal such as 0f3F800000."""

    bits: int
    width: int


class Negated(NamedTuple):
    """`!%p1`, or `-%r1` in a video instruction."""

    name: str


class Offset(NamedTuple):
    """`name+8`, with a count of bytes, or `name[2]`, with a count of elements."""

    name: str
    amount: int
    in_elements: bool = False
    subscript: str | None = None  # the register of `name[register+2]`


class Address(NamedTuple):
    """`[base+offset]`. Texture and surface instructions have more operands between the brackets."""

    base: str | None
    offset: int
    rest: tuple[Operand, ...] = ()


class Vector(NamedTuple):
    """`{a, b}`."""

    items: tuple[Operand, ...]


class Arguments(NamedTuple):
    """`(a, b)` in a call."""

    items: tuple[Operand, ...]


class Pair(NamedTuple):
    """`a|b`: two results."""

    first: Operand
    second: Operand


# A str is a name, with its suffix if it has one: "%r1", "%tid.x", "%r2.h0", or the sink "_".
Operand = Union[str, int, float, FloatBits, Negated, Offset, Address, Vector, Arguments, Pair]  # noqa: UP007


class Variable:
    """A declared name in any state space, registers and parameters included."""

    def __init__(self, name: str, space: str, element_type: str, size: int, align: int) -> None:
        self.name = name
        self.space = space
        self.type = element_type
        self.size = size
        self.align = align
        self.components = 1  # 2 or 4 for a vector type
        self.dimensions: tuple[int, ...] = ()
        self.offset = 0  # of a parameter, among its function's
        self.linkage = ""
        self.managed = False
        self.initializer: str | None = None
        self.unit: Unit | None = None
        self.scope: LexicalScope | None = None  # if it is declared inside a function


class Label:
    def __init__(self, name: str) -> None:
        self.name = name
        self.targets: tuple[str, ...] = ()  # of `.branchtargets`


class LexicalScope:
    """The names declared between a pair of braces."""

    def __init__(self, parent: LexicalScope | None) -> None:
        self.parent = parent
        self.names: dict[str, Variable | Label] = {}
        self.numbered: dict[str, tuple[Variable, int]] = {}  # `%r<8>` by its prefix

    def find(self, name: str) -> Variable | Label | None:
        """The declaration of `name`. All the registers of `%r<8>` share one."""
        prefix = name.rstrip("0123456789")
        scope: LexicalScope | None = self
        while scope:
            if name in scope.names:
                return scope.names[name]
            for end in range(len(prefix), min(len(name), len(prefix) + 9)):
                variable, count = scope.numbered.get(name[:end], (None, 0))
                if count and len(name) - end < 10 and int(name[end:]) < count:
                    return variable
            scope = scope.parent
        return None


class Statement(NamedTuple):
    """An instruction."""

    opcode: str  # with its modifiers: "ld.global.f32"
    operands: tuple[Operand, ...]
    guard: str | Negated | None
    scope: LexicalScope
    site: Site

    @property
    def mnemonic(self) -> str:
        return self.opcode.partition(".")[0]


class Function:
    """A kernel or a device function. Its body stays text until a kernel that needs it is decoded."""

    def __init__(self, name: str, unit: Unit, is_kernel: bool) -> None:
        self.name = name
        self.unit = unit
        self.is_kernel = is_kernel
        self.linkage = ""
        self.results: list[Variable] = []
        self.parameters: list[Variable] = []
        self.parameter_bytes = 0
        self.max_threads: tuple[int, int, int] | None = None
        self.required_threads: tuple[int, int, int] | None = None
        self.cluster_blocks: tuple[int, int, int] | None = None
        self.most_cluster_blocks: int | None = None
        self.needs_clusters = False
        self.max_registers: int | None = None
        self.least_blocks: int | None = None  # on a multiprocessor
        self.body: str | None = None
        self.body_line = 0
        self.least_operations = 0


class Unit:
    """One PTX text. After linking, its external names refer to their definitions."""

    def __init__(self, text: str) -> None:
        # The text, `is_optimised` and `contracts` are the key of its decoded kernels. The rest must follow from them.
        self.text = text
        self.version = (0, 0)
        self.target = 0
        self.target_suffix = ""  # the "a" of sm_90a
        self.is_optimised = True  # by ptxas
        self.contracts = True  # whether ptxas would fuse mul and add
        self.files: dict[int, str] = {}
        self.symbols: dict[str, Function | Variable] = {}
