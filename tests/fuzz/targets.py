"""Each target builds one input from a random source and feeds it in. Only a refusal may come back, never a crash."""

import contextlib
import re
import struct
import zlib
from functools import cache
from pathlib import Path

import numpy as np
from support.bare import Device, handwritten
from support.fatbins import PACKERS, container, entry

from fakecuda import _compile, _executor, _ptx

NUMBERS = [0, 1, -1, 3, 16, 31, 32, 33, 255, 1024, 65536, 2**31 - 1, 2**31, 2**32, 2**47, 2**63, 2**64 - 1, 10**30]
TOKEN = re.compile(r"[\w$%]+|\s+|.", re.DOTALL)
BLOCKS = [1, 32, 45, 256, (16, 16), (8, 3, 5), (32, 3), 1024]


@cache
def images():
    source = Path(__file__).with_name("seeds.cu").read_text()
    return [_compile.compile_source(source, ["-arch=sm_90", f"-DSEED={seed}"]) for seed in range(6)]


@cache
def seed_texts():
    return [re.sub(r"(?m)^\s*(\.loc.*|//.*)?\n", "", image.ptx.partition(".section")[0]) for image in images()]


def mutate_text(rng, text):
    lines = text.splitlines(keepends=True)
    for _ in range(rng.choice([1, 1, 2, 5])):
        at, other = rng.randrange(len(lines)), rng.choice(lines)
        tokens, choice = TOKEN.findall(lines[at]) or [""], rng.random()
        spot = rng.randrange(len(tokens))
        if choice < 0.25:
            tokens = [rng.choice(["", other, lines[at] + other])]
        elif choice < 0.5:  # still well formed, so that it reaches the executor
            tokens = [re.sub(r"(?<=[ +])-?\d+\b", lambda _: str(rng.choice(NUMBERS)), lines[at])]
        elif choice < 0.75:
            tokens = [re.sub(r"(%[a-z]+)\d+", lambda found: f"{found[1]}{rng.randrange(1, 6)}", lines[at], count=2)]
        else:
            tokens[spot] = rng.choice([rng.choice(TOKEN.findall(other) or [""]), "", chr(rng.randrange(300))])
        lines[at] = "".join(tokens)
    return "".join(lines)


def mutate_bytes(rng, data):
    data = bytearray(data)
    for _ in range(rng.choice([1, 1, 3])):
        at, choice = rng.randrange(min(len(data), rng.choice([96, 1 << 30])) + 1), rng.random()
        if choice < 0.2:
            del data[at:]
        elif choice < 0.6:
            data[at : at + 1] = [rng.randrange(256)]
        else:
            data[at & -4 : (at & -4) + 8] = struct.pack("Q", rng.choice(NUMBERS) % 2**64)
    return bytes(data)


def run_briefly(rng, device, *arguments):
    """The guards on either side of the mapped memory must stay as they are."""
    memory = np.full(3 << 12, 0x5A5A5A5A, np.uint32)
    data, heap = memory[4096:6144], memory[6144:8192]
    data[:] = np.random.default_rng(rng.getrandbits(32)).integers(rng.choice([2, 64, 2048, 2**32]), size=data.size)
    options = {"grid": rng.choice([1, 3]), "block": rng.choice(BLOCKS), "optimise": rng.random() < 0.8}
    options |= {"heap": _executor.Heap(device.map(heap), heap.nbytes), "threads": 2, "resident_blocks": 2}
    options["stressed"] = rng.random() < 0.5
    launch = device.launch(data, *arguments, dynamic_shared=rng.choice([0, 100]), **options)
    status = launch.run(0.005)
    launch.positions()
    assert (memory[:4096] == 0x5A5A5A5A).all() and (memory[8192:] == 0x5A5A5A5A).all()
    return status.name


def ptx(rng):
    text = mutate_text(rng, rng.choice(seed_texts()))
    try:
        module = _ptx.link([_ptx.parse(text)])
        if sum(variable.size for variable in module.variables.values()) > 1 << 24:
            return "too large to allocate"
        return run_briefly(rng, Device(text), np.int32(rng.choice([0, 3, 100])))
    except _ptx.PtxError:
        return "refused"


def addresses(rng):
    """Accesses of every kind, at addresses that are linear, scattered, nearly valid or wild."""
    steps = [".shared .align 16 .b8 s[200]; .local .align 16 .b8 l[64]; ld.b32 %r2, [%out]; mov.u32 %r3, %tid.y;"]
    steps.append("and.b32 %r4, %t, 1023; mad.wide.u32 %d1, %r4, 4, %out; ld.b32 %r4, [%d1];")
    for _ in range(rng.randint(1, 3)):
        space, start = rng.choice([("global", "%out"), ("shared", "s"), ("local", "l")] * 3 + [("global", "0")])
        is_generic, (shape, size, value) = rng.random() < 0.3, rng.choice(SHAPES)
        scale = rng.choice([size, size, size, -size, 0, 1, 3 * size, 4096, 2**30])
        offset = rng.choice([0, 0, 0, size, -size, 192, 8176, 8192, 1, 2**31, -(2**40)])
        prefix = "" if is_generic else f".{space}"
        access = rng.choice([f"ld{prefix}.{shape} {value}, AT", f"st{prefix}.{shape} AT, {value}"] * 2 + ATOMICS)
        if rng.random() < 0.2:
            access = neighbours(rng, prefix, offset)
        steps += [
            f"mov.u64 %d2, {start};" + f"cvta.{space}.u64 %d2, %d2;" * is_generic,
            f"add.s32 %r1, {rng.choice(['%t', '%r2', '%r3', '%r4'])}, {rng.choice([0, 0, 0, *NUMBERS[:14]])};",
            f"mul.wide.{rng.choice('su')}32 %d3, %r1, {scale}; add.s64 %d3, %d2, %d3;",
            f"setp.lt.u32 %p1, {rng.choice(['%t', '%r4', '%r1'])}, {rng.choice([1, 7, 40, 2048])};",
            rng.choice(["", "@%p1 "]) + access.replace("AT", f"[%d3+{offset}]").replace(".SPACE", prefix) + ";",
        ]
    return run_briefly(rng, Device(handwritten("\n".join(steps))))


def neighbours(rng, prefix, offset):
    """Loads of one line that the decoder merges."""
    (size, name), gap = rng.choice([(4, "%f"), (4, "%f"), (8, "%d")]), rng.choice([1, 1, 3, 500])
    return "; ".join(f"ld{prefix}.b{8 * size} {name}{4 + k}, [%d3+{offset + k * gap * size}]" for k in range(4))


SHAPES = [
    ("s8", 1, "%r5"),
    ("u16", 2, "%r5"),
    ("b32", 4, "%r4"),
    ("b64", 8, "%d4"),
    ("v4.b32", 16, "{%r5,%r6,%r7,%r8}"),
]
ATOMICS = ["red.SPACE.add.u32 AT, 1", "atom.SPACE.cas.b64 %d4, AT, 0, 1"]


def read(data):
    with contextlib.suppress(_compile.ImageError, _ptx.PtxError):
        for image in _compile.read_images(data):
            _ptx.parse(image.ptx)
        return "read"
    return "refused"


def image(rng):
    data = rng.choice(images()).to_bytes()
    start = 24
    if rng.random() < 0.5:  # past the compression's checksum, to the fields
        body = zlib.compress(mutate_bytes(rng, zlib.decompress(data[start:])), 1)
        return read(data[:16] + (start + len(body)).to_bytes(8, "little") + body)
    return read(mutate_bytes(rng, data))


def fat_binary(rng):
    text = rng.choice(seed_texts()).encode()
    entries = [entry(text, rng.choice([1, 1, 2]), flags=rng.choice(list(PACKERS))) for _ in range(rng.randint(1, 2))]
    return read(mutate_bytes(rng, container(*entries)))


TARGETS = {target.__name__: target for target in (ptx, addresses, image, fat_binary)}
