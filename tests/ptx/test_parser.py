import struct

import numpy as np
import pytest
from support.bare import HEADER, Device, handwritten, run

from fakecuda import _executor, _ptx
from fakecuda._ptx.parsing.body import parse_body


@pytest.mark.parametrize(
    ("declaration", "expected"),
    [
        (".b8 v[4] = {1, 2, 255}", b"\1\2\xff"),
        (".b8 v[] = {010, 0xFF, -1}", b"\x08\xff\xff"),
        (".s16 v[2][2] = {{1}, {-2, 3}}", struct.pack("3h", 1, -2, 3)),
        (".f32 v[3] = {0.5, 0f40000000, 0d4008000000000000}", struct.pack("3f", 0.5, 2, 3)),
        (".v2 .u32 v = {1, 2}", struct.pack("2I", 1, 2)),
        (".u64 v = generic(other) + 4", struct.pack("Q", 0x1238)),
        (".u8 v[2] = {0xFF(other), 0xFF00(generic(other))}", b"\x34\x12"),
    ],
)
def test_initializers(declaration, expected):
    module = _ptx.parse(f"{HEADER}.global .u32 other;\n.global {declaration};")
    assert module.initial_bytes(module.variables["v"], {"other": 0x1234}) == expected


def test_parameters_are_aligned_and_limits_are_read():
    parameters = ".param .u8 a, .param .align 16 .b8 b[20], .param .u64 .ptr .global .align 1 c"
    kernel = _ptx.parse(f"{HEADER}.entry k({parameters}) .maxntid 64, 2 .maxnreg 40 {{ ret; }}").kernels["k"]
    assert [parameter.offset for parameter in kernel.parameters] == [0, 16, 40]
    assert (kernel.parameter_bytes, kernel.max_threads, kernel.max_registers) == (48, (64, 2, 1), 40)


def test_an_instruction_knows_every_line_that_it_was_inlined_through():
    body = """
        .loc 1 30 1
        .loc 2 20 1, function_name $a, inlined_at 1 30 1
        .loc 2 10 1, function_name $b+4, inlined_at 2 20 1
        ret;"""
    text = f'{HEADER}.entry k() {{{body}}}\n.file 1 "caf\\303\\251 // x.cu"\n.file 2 "b.h", 0, 0'
    (statement,) = parse_body(_ptx.parse(text).kernels["k"]).items
    assert statement.site == (8, "ret", (("b.h", 10), ("b.h", 20), ("café // x.cu", 30)))


@pytest.mark.parametrize(
    "save",
    [str, lambda text: text.replace("\n", "\r\n"), lambda text: "\ufeff" + text, lambda text: text + "\0"],
    ids=["clean", "crlf", "byte-order mark", "nul"],
)
def test_line_numbers_survive_comments_and_line_endings(save):
    text = f"{HEADER}/* caf\xe9 {{\n */ .entry k() {{ // }}\n\n  frobnicate.b32\n %r;\n}}"
    with pytest.raises(_ptx.UnsupportedPtxError, match=r"frobnicate\.b32 is not supported") as raised:
        _executor.load(_ptx.parse(save(text)), "k", {})
    assert raised.value.site.ptx_line == 7


def test_inner_scopes_shadow_registers_and_labels():
    block = "{ .reg .b32 %r1; mov.b32 %r1, 7; bra done; mov.b32 %r1, 9; done: add.s32 %r2, %r2, %r1; }"
    out = np.zeros(2, np.int32)
    run(handwritten(f"mov.b32 %r1, 1; mov.b32 %r2, 0; {block} {block} st.v2.b32 [%out], {{%r1, %r2}};"), out)
    assert out.tolist() == [1, 14]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("int main() {}", "not PTX"),
        ("", "not PTX"),
        (HEADER.replace("64", "32"), "64-bit"),
        (HEADER + ".entry k() { ret;", "middle of a function"),
        (HEADER + ".entry k() {" + "{" * 100 + "}" * 101, "nested more than 64"),
        (HEADER + ".global .b8 v = " + "(" * 100 + "1" + ")" * 100 + ";", "nested more than 64"),
        (HEADER + ".global .b8 v[0x4000000000000];", "more than the limit"),
        (HEADER + ".global .b8 v = 1 / 0;", "divides by zero"),
        (HEADER + ".global .align 3 .b8 v;", "power of two"),
        (HEADER + ".global .b8 v; .global .b8 v;", "defined twice"),
        (HEADER + ".global .b8 v[1] = {1, 2};", "longer than the variable"),
        (handwritten("add.s32 %r1, %nowhere, 1;"), "%nowhere is not declared"),
        (handwritten("add.s64 %d1, %r1, 1;"), "too narrow"),
        (handwritten("add.s32 %p1, %r1, 1;"), "cannot hold"),
        (handwritten("bra nowhere;"), "not a label"),
        (handwritten("ld.global.frob.u32 %r1, [%out];"), "not supported"),
        (handwritten(".local .b8 big[1000000];"), "bytes of local memory"),
        (handwritten("call f;", ".extern .func f();"), "undefined reference to 'f'"),
        (handwritten("tcgen05.fence::before_thread_sync;"), "tensor memory"),
    ],
    ids=lambda value: value[-30:],
)
def test_refusals_name_their_cause(text, message):
    with pytest.raises(_ptx.PtxError, match=message):
        Device(text).launch()
