"""Each limit on PTX, at the limit and one past it."""

import tracemalloc

import pytest
from support.bare import HEADER, Device, handwritten

from fakecuda import _executor, _ptx
from fakecuda._ptx import limits


def decode(text):
    return _executor.load(_ptx.link([_ptx.parse(text)]), "k", {})


def loops(depth):
    heads = "".join(f"L{level}: add.s32 %r1, %r1, 1;" for level in range(depth))
    return handwritten(heads + "".join(f"@%p1 bra L{level}; st.b32 [%out], %r1;" for level in reversed(range(depth))))


def variadic_call(size):
    callee = ".func f(.param .align 8 .b8 rest[]) { ret; }"
    return handwritten(f".param .align 8 .b8 rest[{size}]; call f, (rest);", callee)


LIMITS = {
    "braces": (64, "nested more than 64", lambda n: handwritten("{" * (n - 1) + "}" * (n - 1))),
    "parentheses": (64, "nested more than 64", lambda n: handwritten(f"mov.b32 %r1, {'(' * n}1{')' * n};")),
    "initializer": (64, "nested more than 64", lambda n: handwritten("", f".global .b8 v[1] = {'{' * n}1{'}' * n};")),
    "loops": (200, "nested more than 200", loops),
    "variable": (1 << 40, "more than the limit", lambda n: handwritten("", f".global .b8 v[{n}];")),
    "numbered names": (65536, "more than 65536 names", lambda n: handwritten(f"T: .branchtargets L<{n}>;")),
    "alignment": (16, "up to 65536", lambda n: handwritten("", f".global .align {1 << n} .b8 v;")),
    "parameters": (32764, "32764 bytes of parameters", lambda n: f"{HEADER}.entry k(.param .b8 p[{n}]) {{ ret; }}"),
    "local memory": (512 << 10, "local memory", lambda n: handwritten(f".local .b8 v[{n}]; st.local.b8 [v], 1;")),
    "shared memory": (1 << 20, "shared data", lambda n: handwritten(f".shared .b8 v[{n}]; st.shared.b8 [v], 1;")),
    "variadic arguments": (512, "512 bytes of variadic", variadic_call),
}


@pytest.mark.parametrize("name", LIMITS)
def test_the_limit_is_accepted_and_one_more_is_refused(name):
    limit, message, text = LIMITS[name]
    decode(text(limit))
    with pytest.raises(_ptx.PtxError, match=message):
        decode(text(limit + 1))


def test_the_limit_on_text(monkeypatch):
    monkeypatch.setattr(limits, "TEXT_BYTES", 1000)
    decode(handwritten("").ljust(1000))
    with pytest.raises(_ptx.PtxError, match="1001 bytes, more than the limit of 1000"):
        decode(handwritten("").ljust(1001))


@pytest.mark.parametrize("callees", [0, 2])
def test_four_million_operations_are_counted_without_decoding(callees):
    def text(count):
        functions = "".join(f".func f{number}() {{ {'ret;' * 1_000_000} }}" for number in range(callees))
        calls = "".join(f"call f{number};" for number in range(callees))
        return f"{HEADER}{functions}.entry k() {{ {calls}{'ret;' * (count - callees * 1_000_001)} }}"

    assert "k" in _ptx.link([_ptx.parse(text(4_000_000))]).kernels
    with pytest.raises(_ptx.PtxError, match="k has more than 4000000 operations"):
        _ptx.link([_ptx.parse(text(4_000_001))])


def test_guards_count_as_operations():
    with pytest.raises(_ptx.PtxError, match="k has more than 4000000 operations"):
        _ptx.parse(handwritten("@%p1 ret;" * 1_400_000))


def test_an_instruction_counts_as_the_operations_that_it_becomes(monkeypatch):
    monkeypatch.setattr(limits, "OPERATIONS", 100)
    decode(handwritten("div.full.f32 %f1, %f1, %f2;" * 20))
    with pytest.raises(_ptx.PtxError, match="k has more than 100 operations"):
        decode(handwritten("div.full.f32 %f1, %f1, %f2;" * 30))


@pytest.mark.parametrize(
    ("type", "element", "data"),
    [("b8", "7", b"\7"), ("s16", "-2", b"\xfe\xff"), ("f32", "0f3F800000", b"\0\0\x80?"), ("f32", "1.0", b"\0\0\x80?")],
)
def test_a_large_initializer_takes_a_few_times_its_text(type, element, data):
    count = 1_500_000 // (len(element) + 2)
    text = f"{HEADER}.global .{type} v[{count}] = {{{', '.join([element] * count)}}};"
    tracemalloc.start()
    try:
        device = Device(text)
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert device.variables["v"].tobytes().startswith(data * count)
    assert peak < 10 * len(text)
