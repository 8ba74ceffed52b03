"""PTX for ptxas to judge, after the manual's chapters on syntax, variables and directives. Some of it is wrong."""

# ruff: noqa: E501

from itertools import product
from random import Random

HEADER = ".version 9.0\n.target sm_90\n.address_size 64\n"
INTEGERS = "0 1 2 7 63 64 65 017 0b101 0x80000000 5U 0U WARP_SZ"
INTEGERS += " 0x7FFFFFFFFFFFFFFF 0x8000000000000000 18446744073709551615"
FLOATS = "0.1 1. .5 1e3 1.5E-3 1e39 1e-40 1e308 1e999 0.0 0f3FC00001 0F7FA00001 0d3FF8000010000001 0D7FF4000000000001"
TYPES = "b8 u8 s8 b16 u16 s16 f16 f16x2 b32 u32 s32 f32 b64 u64 s64 f64"
OPERATORS = "* / % + - << >> < > <= >= == != & ^ | && ||"

DECLARATIONS = """\
.u32 v
.u32 v[3]
.u32 v[]
.u32 v[] = {}
.u32 v[2] = {}
.u32 v[] = {1, 2, 3}
.u32 v[0] = {1, 2}
.u32 v[0x4] = {1}
.u32 v[010]
.u32 v[2U]
.u32 v[WARP_SZ]
.u32 v[1 + 1]
.u32 v[2] = {1, 2, 3}
.u32 v[2] = {1, 2,}
.u32 v[2] = 1
.u32 v = {1}
.u32 v[2][3] = {{1}, {2, 3}}
.u32 v[2][3] = {{}, {2, 3}}
.u32 v[3][2] = {{1}, {}, {2}}
.u32 v[2][2] = {1, 2, 3, 4}
.u32 v[2][2] = {{1, 2, 3}, {4}}
.u32 v[][2] = {{1, 2}, {3}, {5, 6}}
.u32 v[2][] = {{1, 2}, {3, 4}}
.u8 v[2][2][2] = {{{1}, {2, 3}}, {{4, 5}}}
.v2 .u32 v = {1, 2}
.v2 .u32 v = {1}
.v4 .u16 v[] = {{1, 2, 3, 4}, {5, 6, 7, 8}}
.v2 .f64 v[2] = {{1.0, 2.0}}
.v4 .f64 v
.v3 .u32 v
.u32 .v2 v
.align 16 .u8 v[3] = {1}
.align 0x10 .u8 v
.align 3 .u8 v
.align 0 .u8 v
.pred v
.u32 u = 1, v = 2
.u32 u[2] = {1, 2}, v[] = {3, 4, 5}, w
.u32 u, v[2] = {1 ? 2 : 3, 4}
.u32 u<3>, v = 4
.u32 v = 1 /* , */ + // ;\\n 2
.attribute(.managed) .u32 v = 3
.b8 v[] = "text"
.u8 v[] = {0xFF(0x1234), 0xFF00(0x1234), 0xFF00000000000000(-1), 0xFF0000(1000 * 1000)}
.u8 v[] = {0xF0(0x1234)}
.u8 v[] = {255(258), 0xFF}
.f32 v[] = {1.5, 0f40000000, 0d4008000000000000, -2.5, 1e-50}
.f32 v[] = {0.1, 16777217.0, 3.5e38, -0.0}
.f64 v[] = {0.1, -0.0, 1.0 / 3.0}
.b32 v[] = {1, 1.0, 0f3F800000}
.b64 v[] = {1, 1.0, 0f3F800000}
.u16 v[] = {65536, -32769, 0x12345}
.u64 v = 99999999999999999999
.u64 v = 0x1FFFFFFFFFFFFFFFF
.b128 v[] = {-2, 0x180000081}
.u64 v = 09
.u64 v = 1u
.u64 v = 1L
.u64 v = (.u32)1
.u64 v = 1 ? 1.0 : 2.0
.u64 v = (1 ? -1 : 0U) >> 60
.u64 v = -9223372036854775807 - 1 >> 60
.u64 v = 5 %3
.u64 v = 5 % 3"""

# Before the kernel, after its parameters, and in its body, which leaves 7 in `o` if it is right.
PROGRAMS = """\
|.maxntid 0x100, 1, 1|
|.maxntid 32 .minnctapersm 2 .maxnreg 040|
|.reqntid 1U|
|.maxntid 32 .reqntid 1|
|.maxnctapersm 2|
|.pragma "nounroll";|
|.reqnctapercluster 1 .explicitcluster|
|.maxclusterrank 8|
|.noreturn|
.pragma "nounroll";||.pragma "nounroll", "used_bytes_mask 0xf";
.pragma "a;b{";||.pragma "c;}";
.file 1 "a;{.cu", 1339013327, 64118||.loc 1 2 3\\n mov.u64 o, 7;
.file 0x1 "a.cu"||.loc 01 0x2 0\\n mov.u64 o, 7;
.section .debug_str { L: .b8 1, 2\\n .b32 L }||
.global .u64 x<3>;||st.global.u64 [x2], 7; st.global.u64 [x1], 1; ld.global.u64 o, [x2];
.global .u64 %x = 3, $y = 2, _z = 7;||ld.global.u64 o, [_z];
.global .u64 x[2] = {1, 7}; .global .u64 p = x + 8;||ld.global.u64 o, [p]; ld.global.u64 o, [o];
.const .u64 x[2] = {1, 7}; .global .u64 p = generic(x) + 2 * 4;||ld.global.u64 o, [p]; ld.u64 o, [o];
.const .u64 x[2] = {1, 7}; .const .u64 p[] = {0, x + 8};||ld.const.u64 o, [p + 8]; ld.const.u64 o, [o];
.global .u64 x[2] = {1, 7}; .global .u64 p = x[1];||ld.global.u64 o, [p]; ld.global.u64 o, [o];
.global .u64 x[2] = {1, 7};||ld.global.u64 o, x[1];
.global .u64 x[2] = {1, 7};||mov.u64 o, x[1]; ld.global.u64 o, [o];
.global .u64 x[2] = {1, 7};||.reg .u32 i; mov.u32 i, 0; ld.global.u64 o, x[i + 1];
.global .u64 x[2] = {7, 1};||mov.u64 o, x + 8; ld.global.u64 o, [o + -8];
.global .u64 x[2] = {7, 1};||mov.u64 o, x + 8; ld.global.u64 o, [o - 8];
.shared .u64 s; .global .u64 p = s;||
.shared .u64 s = 1;||
.common .global .u64 x;||st.global.u64 [x], 7; ld.global.u64 o, [x];
.weak .global .u64 x = 7;||ld.global.u64 o, [x];
.extern .global .u64 x; .visible .global .u64 x = 7;||ld.global.u64 o, [x];
.extern .func f(); .global .u64 p = f;||
.global .u64 x = 1;||.global .u64 x = 7; ld.global.u64 o, [x];
.global .u64 x = 7;||ld.global.u64 o, [x]; .reg .u64 x; mov.u64 x, 1;
.local .u64 x;||
.reg .u64 x;||
.global .texref t; .global .surfref s;||
.global .u64 x; .global .u64 x;||
.func (.reg .u64 r) f() { mov.u64 r, 7; } .global .u64 p = f;||P: .callprototype (.reg .u64 _) _ (); ld.global.u64 o, [p]; call (o), o, P;
.func (.reg .u64 r) f() { mov.u64 r, 7; } .global .u64 p[] = {f};||ld.global.u64 o, [p]; call (o), o, p;
.func (.reg .u64 r) f() { mov.u64 r, 7; }||T: .calltargets f; mov.u64 o, f; call (o), o, T;
.func (.reg .u64 r) f { mov.u64 r, 7; }||call (o), f;
.func (.reg .u64 r, .reg .u32 s) f() { mov.u64 r, 7; mov.u32 s, 1; }||.reg .u32 i; call (o, i), f;
.func (.reg .u64 r) f(.reg .v2 .u64 x) { add.u64 r, x.x, x.g; }||.reg .v2 .u64 w; mov.v2.u64 w, {3, 4}; call (o), f, (w);
.func (.reg .u64 r) f(.reg .pred x) { selp.u64 r, 7, 1, x; }||.reg .pred p; mov.pred p, 1; call (o), f, (p);
.func (.param .u64 r) f(.param .u64 x) { .reg .u64 y; ld.param.u64 y, [x]; st.param.u64 [r], y; }||call (o), f, (3 + 4);
.func (.reg .v2 .u32 r) f() { mov.v2.u32 r, {1, 7}; }||.reg .v2 .u32 w; call (w), f; cvt.u64.u32 o, w.y;
.func (.reg .b128 r) f(.reg .b128 x) { mov.b128 r, x; }||.reg .b128 w, z; mov.b128 w, {0, o}; call (z), f, (w); mov.b128 {a, o}, z;
.func f() .noreturn { exit; }||
.func f() {} .func g(); .alias g, f;||call g;
.func (.reg .u64 r) f() { .global .u64 n = 5; atom.global.add.u64 r, [n], 2; }||call (o), f; call (o), f;
||.const .u64 inner[2] = {12, 7}; ld.const.u64 o, [inner + 8];
||.global .u64 x = 7; .global .u64 p = x; ld.global.u64 o, [p]; ld.global.u64 o, [o];
||.reg .u64 q<0x10>; mov.u64 q15, 7; mov.u64 o, q15;
||.reg .u64 q<2>; mov.u64 q2, 7;
||.reg .u64 q<2>, q2; mov.u64 q2, 7; mov.u64 q1, 1; mov.u64 o, q2;
||.reg .u64 q[2];
||.reg .u64 q = 7;
||.reg .v4 .u16 w; mov.v4.u16 w, {0, 0, 7, 0}; cvt.u64.u16 o, w.b;
||.reg .v2 .u64 w<2>; mov.u64 w1.y, 7; mov.u64 w0.y, 1; mov.v2.u64 {_, o}, w1;
||.reg .align 8 .u64 q; mov.u64 q, 7; mov.u64 o, q;
||.local .u64 l<2>; st.local.u64 [l1], 7; st.local.u64 [l0], 1; ld.local.u64 o, [l1];
||.local .u64 l[2][2]; st.local.u64 l[3], 7; ld.local.u64 o, [l + 24];
||.shared .u64 s, t[2]; st.shared.u64 [t + 8], 7; st.shared.u64 [s], 1; ld.shared.u64 o, t[1];
||{ .reg .u64 o; mov.u64 o, 1; }
||.reg .u64 add, ret; mov.u64 add, 7; mov.u64 o, add;
||.reg .u32 r; mov.u32 r, 1; T: .branchtargets L<2>; brx.idx r, T; L0: mov.u64 o, 5; L1:
||.reg .pred p; setp.eq.u64 p, o, 7; @ ! p mov.u64 o, 1;
||mov .u64 o,(~0>>61);
||mov.u64 o, -1 < 1U ? 1 : 7;
||mov.u64 o, 7.0;
||mov.u32 o, 7;
||bra Nowhere;"""


def _expression(random, depth):
    if not depth:
        return random.choice(INTEGERS.split())
    a, b, c = (_expression(random, random.randrange(depth)) for _ in range(3))
    sign, other = random.choices(OPERATORS.split(), k=2)
    prefix = random.choice(["-", "-", "+", "!", "~", "(.s64)", "(.u64)"])
    return random.choice([f"({a} {sign} {b})", f"{a} {sign} {b} {other} {c}", f"{prefix}({a})", f"({a} ? {b} : {c})"])


def declarations():
    """Each declares a global `v`."""
    yield from DECLARATIONS.splitlines()
    for type, literal in product(TYPES.split(), ("-2", "0x180000081", "0.1", "0f3FC00001", "0d3FF8000010000001")):
        yield f".{type} v = {literal}"
    for type, literal, sign in product(("f32", "f64"), FLOATS.split(), ("", "-")):
        yield f".{type} v = {sign}{literal}"
    for sign in OPERATORS.split():
        # Shifting the result shows whether it is signed.
        pairs = product(("-7", "-7U", "7"), ("2", "-2", "2U", "65"))
        yield ".u64 v[] = {" + ", ".join(f"{a} {sign} {b}, ({a} {sign} {b}) - 99 >> 60" for a, b in pairs) + "}"
        for operands in (f"1.5 {sign} 0.1", f"1.5 {sign} 2", f"1.5 {sign} 0.0", f"0d7FF8000000000001 {sign} 1.0"):
            yield f".b64 v = {operands}"
    random = Random(0)
    for _ in range(150):
        yield f".u64 v = {_expression(random, 4)}"


def declaration_text(case):
    return f"{HEADER}.visible .global {case};\n".replace("\\n", "\n")


def program_text(case):
    before, tuning, body = case.replace("\\n", "\n").split("|")
    return f"""{HEADER}{before}\n.visible .entry k(.param .u64 out) {tuning}
    {{ .reg .b64 o, a; mov.u64 o, 7;\n{body}\nld.param.u64 a, [out]; st.u64 [a], o; ret; }}"""
