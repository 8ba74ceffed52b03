"""The arithmetic forms in the PTX ISA manual's grammar, and many beyond it. ptxas says which exist."""

from itertools import product
from random import Random

from .kernels import Form
from .operands import width

BITS = "b16 b32 b64"
INTEGERS = "s16 u16 s32 u32 s64 u64"
HALVES = "f16 f16x2 bf16 bf16x2"
FLOATS = f"f32 f64 {HALVES}"
ROUNDING = "- rn rz rm rp"
TESTS = "eq ne lt le gt ge lo ls hi hs equ neu ltu leu gtu geu num nan"


def spellings(*choices):
    """Each argument lists the alternatives for one part of an opcode, where - stands for none."""
    return [".".join(part for part in parts if part != "-") for parts in product(*map(str.split, choices))]


def same_type(arity, *choices):
    for opcode in spellings(*choices):
        type = opcode.rpartition(".")[2]
        yield Form.of(opcode, f"{type} <-" + f" {type}" * arity)


def integer():
    yield from same_type(1, "abs neg", INTEGERS)
    yield from same_type(2, "add sub min max div rem", "- sat relu", f"{INTEGERS} s16x2 u16x2")
    yield from same_type(2, "mul mul24", "lo hi", INTEGERS)
    yield from same_type(3, "mad.lo mad.hi mad24.lo mad24.hi sad", "- sat", INTEGERS)
    for type, wide in (("s16", "s32"), ("u16", "u32"), ("s32", "s64"), ("u32", "u64")):
        yield Form.of(f"mul.wide.{type}", f"{wide} <- {type} {type}")
        yield Form.of(f"mad.wide.{type}", f"{wide} <- {type} {type} {wide}")
    for opcode in spellings("dp4a dp2a.lo dp2a.hi", "s32 u32", "s32 u32"):
        yield Form.of(opcode, "b32 <- b32 b32 b32")


def carry():
    """The flag comes from an addition or a subtraction, and either reads it."""
    for type, first in product(("s32", "u32", "s64", "u64"), ("add", "sub")):
        signature = f"{type} <-" + f" {type}" * 4
        for opcode in spellings("add sub addc subc mad.lo mad.hi madc.lo madc.hi", "- cc", type):
            start = f"{first}.cc.{type} %t, %c, %d; {opcode} %r, %a, %b" + ", %c" * opcode.startswith("mad")
            yield Form.of(start, signature)
            yield Form.of(f"{start}; {first}c.{type} %r, %d, 0", signature)


def logic():
    yield from same_type(1, "not cnot brev mov", f"pred {BITS}")
    yield from same_type(1, "mov", f"{INTEGERS} f32 f64")
    yield from same_type(2, "and or xor", f"pred {BITS}")
    yield from same_type(2, "bmsk szext", "clamp wrap", "b32 u32 s32")
    yield from same_type(3, "shf", "l r", "clamp wrap", "b32")
    for type in f"{BITS} {INTEGERS}".split():
        for opcode in spellings("shl shr", type):
            yield Form.of(opcode, f"{type} <- {type} u32")
        for opcode in spellings("popc clz bfind bfind.shiftamt", type):
            yield Form.of(opcode, f"u32 <- {type}")
        yield Form.of(f"bfe.{type}", f"{type} <- {type} u32 u32")
        yield Form.of(f"bfi.{type}", f"{type} <- {type} {type} u32 u32")
    for opcode in spellings("prmt.b32", "- f4e b4e rc8 ecl ecr rc16"):
        yield Form.of(opcode, "b32 <- b32 b32 b32")
    for offset in ("%c", "0", "1", "-1", "3", "-3"):
        yield Form.of(f"and.b32 %t, %b, 31; fns.b32 %r, %a, %t, {offset}", "b32 <- b32 b32 s32")
    yield Form.of(
        "{ .reg .b16 %h<4>; mov.b64 {%h0, %h1, _, %h3}, %a; mov.b64 %r, {%h3, %h0, %h1, %h1}; } not.b64 %r, %r",
        "b64 <- b64",
    )
    yield Form.of(
        "{ .reg .b8 %e<4>; mov.b32 {%e0, %e1, %e2, %e3}, %a; mov.b16 %r, {%e3, %e1}; } not.b16 %r, %r", "b16 <- b32"
    )
    for table in (0, 0x1A, 0x80, 0x96, 0xE8, 0xFF):
        yield Form.of(f"lop3.b32 %r, %a, %b, %c, {table}", "b32 <- b32 b32 b32")
        for join in ("and", "or"):
            yield Form.of(
                f"lop3.{join}.b32 %r|%p, %a, %b, %c, {table}, %d; @%p not.b32 %r, %r", "b32 <- b32 b32 b32 pred"
            )
    yield Form.of("lop3.or.b32 _|%r, %a, %b, %c, 0x80, %d", "pred <- b32 b32 b32 pred")


def compare():
    both = "selp.b32 %r, 1, 0, %p; @%q add.u32 %r, %r, 2"
    for type in f"{BITS} {INTEGERS} {FLOATS}".split():
        for test in spellings(TESTS, "- ftz"):
            if type.endswith("x2"):
                yield Form.of(f"setp.{test}.{type} %p|%q, %a, %b; {both}", f"b32 <- {type} {type}")
            else:
                yield Form.of(f"setp.{test}.{type}", f"pred <- {type} {type}")
        for join, c in (("and", "%c"), ("or", "!%c"), ("xor", "%c")):
            yield Form.of(f"setp.ne.{join}.{type} %r, %a, %b, {c}", f"pred <- {type} {type} pred")
            yield Form.of(f"setp.ne.{join}.{type} %p|%q, %a, %b, {c}; {both}", f"b32 <- {type} {type} pred")
        for result in f"u16 s16 u32 s32 f32 {HALVES}".split():
            for opcode in spellings("set", "eq ltu", "- ftz", result, type):
                yield Form.of(opcode, f"{result} <- {type} {type}")
            yield Form.of(f"set.ne.xor.{result}.{type} %r, %a, %b, !%c", f"{result} <- {type} {type} pred")
        yield Form.of(f"selp.{type}", f"{type} <- {type} {type} pred")
        for opcode in spellings("slct", "- ftz", type, "s32 f32"):
            yield Form.of(opcode, f"{type} <- {type} {type} {opcode[-3:]}")
        for opcode in spellings("testp", "finite infinite number notanumber normal subnormal", type):
            yield Form.of(opcode, f"pred <- {type}")


def floating():
    yield from same_type(1, "abs neg rcp sqrt", ROUNDING, "- ftz", FLOATS)
    yield from same_type(2, "add sub mul div copysign", ROUNDING, "- ftz", "- sat", FLOATS)
    yield from same_type(2, "min max", "- ftz", "- NaN", "- xorsign.abs", FLOATS)
    yield from same_type(3, "fma mad", ROUNDING, "- ftz", "- oob", "- sat relu", "f32 f64 f16 f16x2")
    yield from same_type(3, "fma mad", "- rn", "- ftz", "- oob", "- sat relu", "bf16 bf16x2")


def approximate():
    yield from same_type(1, "rcp sqrt rsqrt ex2 lg2 sin cos tanh", "approx", "- ftz", FLOATS)
    yield from same_type(2, "div", "approx full", "- ftz", FLOATS)
    for opcode, divisor in product(
        spellings("div", "approx full", "- ftz", "f32"), ("0f40400000", "0fBF8CCCCD", "0f4B7FFFFF")
    ):
        yield Form.of(f"{opcode} %r, %a, {divisor}", "f32 <- f32")


def convert():
    scalars = f"s8 u8 {INTEGERS} f16 bf16 f32 f64".split()
    for result, source in product(scalars, repeat=2):
        for opcode in spellings("cvt", f"{ROUNDING} rni rzi rmi rpi", "- ftz", "- sat", result, source):
            yield Form.of(opcode, f"{result} <- {source}")
    narrowing = "cvt", "rn rna rz", "- relu", "- satfinite"
    for result in ("f16", "bf16", "tf32"):
        yield from (Form.of(opcode, f"{result} <- f32") for opcode in spellings(*narrowing, result, "f32"))
    for result in ("f16x2", "bf16x2", "e4m3x2", "e5m2x2"):
        yield from (Form.of(opcode, f"{result} <- f32 f32") for opcode in spellings(*narrowing, result, "f32"))
    for result, source in product(("f16x2", "e4m3x2", "e5m2x2"), repeat=2):
        yield from (Form.of(opcode, f"{result} <- {source}") for opcode in spellings(*narrowing, result, source))
    for opcode in spellings("cvt.pack.sat", "u16 s16", "s32"):
        yield Form.of(opcode, "b32 <- s32 s32")
    for opcode in spellings("cvt.pack.sat", "u8 s8 u4 s4 u2 s2", "s32.b32"):
        yield Form.of(opcode, "b32 <- s32 s32 b32")
    # Registers may be wider than the types.
    for opcode, register in product(spellings("cvt", "s8 u8 s16 u16 s32 u32", "s8 u16 s32"), ("b32", "b64")):
        yield Form.of(opcode, f"{register} <- {register}")
    for result, source, register in product(scalars[:6], ("f16", "f32", "f64"), ("b32", "b64")):
        # ptxas merges these with the same conversion into 16 bits, and loses the upper half.
        if (source, register) != ("f32", "b32") or result not in ("s8", "s16"):
            yield Form.of(f"cvt.rni.{result}.{source}", f"{register} <- {source}")


def convert_bytes():
    """ptxas takes some conversions only with a register of exactly eight bits."""
    for byte, other, rounding in product(("s8", "u8"), ("f16", "bf16"), f"{ROUNDING} rni rzi rmi rpi".split()):
        for start in spellings("cvt", rounding, "- sat"):
            yield Form.of(f".reg .b8 %e; {start}.{byte}.{other} %e, %a; cvt.u16.u8 %r, %e", f"u16 <- {other}")
            yield Form.of(f".reg .b8 %e; cvt.u8.u16 %e, %a; {start}.{other}.{byte} %r, %e", f"{other} <- u16")


def fused():
    for opcode, type in product(spellings("add sub", "- ftz", "- sat"), FLOATS.split()):
        start = f"mul{'.ftz' * ('ftz' in opcode)}.{type} %t, %a, %b; neg.{type} %u, %t; {opcode}.{type} %r"
        for terms in ("%t, %c", "%c, %t", "%u, %c"):
            yield Form.of(f"{start}, {terms}", f"{type} <- {type} {type} {type}")


def literals():
    """ptxas and the decoder both rewrite an instruction whose operand is known."""
    for opcode, b in product(spellings("div rem mul.hi shr shl", "s16 b32 s32 u32 s64 u64"), (0, 1, -1, 7, 32, 64)):
        yield Form.of(f"{opcode} %r, %a, {b}", f"{opcode[-3:]} <- {opcode[-3:]}")
    for type, (start, length) in product(("s32", "u32", "s64", "u64"), ((0, 0), (4, 8), (28, 8), (60, 9), (70, 3))):
        yield Form.of(f"bfe.{type} %r, %a, {start}, {length}", f"{type} <- {type}")
        yield Form.of(f"bfi.b{type[1:]} %r, %a, %b, {start}, {length}", f"{type} <- {type} {type}")
    operations = "add sub mul min max add.rn mul.rn div.rn"
    for opcode, b in product(spellings(operations, "f32 ftz.f32 f64"), ("0.0", "-0.0", "1.0", "-1.0", "2.0", "0.1")):
        yield Form.of(f"{opcode} %r, %a, {b}", f"{opcode[-3:]} <- {opcode[-3:]}")


def atomic():
    """What is left in memory. The first operand's place is free once it has been loaded."""
    shared = ".shared .align 8 .b8 cells[1024]; mov.u64 %at, cells; mov.u32 %i, %tid.x; mad.wide.u32 %at, %i, 8, %at"
    operations = "add add.noftz min max inc dec and or xor exch cas"
    for (space, start), type in product(
        (("global", "mov.u64 %at, %in"), ("shared", shared)), f"{BITS} {INTEGERS} {FLOATS}".split()
    ):
        cell = f"volatile.{space}.b{width(type)}"
        for name, operation in product(("atom", "red"), operations.split()):
            operands = "%t, " * (name == "atom") + "[%at], " + "%c, " * (operation == "cas") + "%b"
            update = f"st.{cell} [%at], %a; {name}.{space}.{operation}.{type} {operands}; ld.{cell} %r, [%at]"
            yield Form.of(f".reg .b64 %at; .reg .b32 %i; {start}; {update}", f"{type} <- {type} {type} {type}")
    for operation, type in product(("add", "add.noftz", "min.noftz", "max.noftz"), f"f32 {HALVES}".split()):
        cell = f"volatile.global.v2.b{width(type)}"
        update = f"st.{cell} [%in], {{%a, %b}}; red.global.{operation}.v2.{type} [%in], {{%b, %a}}"
        for kept in ("%r, %t", "%t, %r"):
            yield Form.of(f"{update}; ld.{cell} {{{kept}}}, [%in]", f"{type} <- {type} {type}")


def warp():
    for mode in ("up", "down", "bfly", "idx"):
        for lane, clamp in product(("%b", "0", "3", "33", "-1"), ("%c", "0", "31", "0x1807")):
            shuffle = f"shfl.sync.{mode}.b32 %r|%p, %a, {lane}, {clamp}, -1"
            yield Form.of(f"{shuffle}; @%p not.b32 %r, %r", "b32 <- b32 b32 b32")
    for opcode in spellings("redux.sync", "add min max and or xor", "s32 u32 b32"):
        yield Form.of(f"{opcode} %r, %a, -1", "b32 <- b32")
    for source in ("%a", "!%a"):
        yield Form.of(f"vote.sync.ballot.b32 %r, {source}, -1", "b32 <- pred")
        for opcode in spellings("vote.sync", "all any uni", "pred"):
            yield Form.of(f"{opcode} %r, {source}, -1", "pred <- pred")
    for type in ("b32", "b64"):
        yield Form.of(f"match.any.sync.{type} %r, %a, -1", f"b32 <- {type}")
        yield Form.of(f"match.all.sync.{type} %r|%p, %a, -1; @%p xor.b32 %r, %r, 5", f"b32 <- {type}")


def video():
    """A seeded sample, since there are millions."""
    random = Random(0)

    def pick(*choices):
        return "".join(random.choice(choice.split()) for choice in choices).replace("_", "")

    sign, part, test = ".s32 .u32", "_ _ .b0 .b1 .b2 .b3 .h0 .h1", ".eq .ne .lt .le .gt .ge"
    for _ in range(300):
        a, b = pick("%a", part), pick("%b", part)
        for opcode in (
            pick("vadd vsub vabsdiff vmin vmax", sign, sign, sign, "_ .sat"),
            pick("vshl vshr", sign, sign, ".u32", "_ .sat", ".clamp .wrap"),
            pick("vset", sign, sign, test),
        ):
            second, merge = pick(".add .min .max"), pick(".b0 .b1 .b2 .b3 .h0 .h1")
            shapes = [f" %r, {a}, {b}", f"{second} %r, {a}, {b}, %c", f" %r{merge}, {a}, {b}, %c"]
            yield Form.of(opcode + random.choice(shapes), "b32 <- b32 b32 b32")
        opcode = pick("vmad", sign, sign, sign, "_ _ .po", "_ .sat", "_ .shr7 .shr15")
        minus = "_" if ".po" in opcode else "_ _ -"
        yield Form.of(f"{opcode} %r, {pick(minus)}{a}, {pick(minus)}{b}, {pick(minus)}%c", "b32 <- b32 b32 b32")
        for lanes, masks, selector in (
            ("2", "_ .h0 .h1 .h10", (".h", *["0 1 2 3"] * 2)),
            ("4", "_ .b0 .b21 .b3 .b310 .b3210", (".b", *["0 1 2 3 4 5 6 7"] * 4)),
        ):
            arithmetic = pick("vadd vsub vavrg vabsdiff vmin vmax", lanes, sign, sign, sign, "_ .sat .add")
            opcode = random.choice([arithmetic, arithmetic, pick("vset", lanes, sign, sign, test, "_ .add")])
            a, b = (name + random.choice(["", pick(*selector)]) for name in ("%a", "%b"))
            yield Form.of(f"{opcode} %r{pick(masks)}, {a}, {b}, %c", "b32 <- b32 b32 b32")


FAMILIES = (integer, carry, logic, compare, floating, approximate, convert, convert_bytes, fused)
FAMILIES += (literals, atomic, warp, video)
