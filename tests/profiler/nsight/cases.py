"""The launches that record.py puts to Nsight Compute, and that the tests repeat."""

import random
import re
from pathlib import Path

import numpy as np

HERE = Path(__file__).parent
BLOCKS = 2
ELEMENTS = 1 << 14
DYNAMIC_SHARED_BYTES = {"patterns.cu": 1 << 10, "lanes.cu": 32 << 10}
UNLIKELY = 0x9E3779B9


def patterns():
    """The name, element type and block of each kernel of patterns.cu."""
    found = re.findall(r"^KERNEL\((\w+), (\w+), (\d+), (\d+)\)", (HERE / "patterns.cu").read_text(), re.MULTILINE)
    return [(name, element, (int(x), int(y), 1)) for name, element, x, y in found]


def inputs(element):
    values = 1 + np.arange(ELEMENTS) * 7 % 13 / 8
    return values if element == "double" else values.astype(np.float32)


def indices():
    return (np.arange(ELEMENTS) ** 3 * 37 % 1021).astype(np.int32)


def lane_arguments(kernel, elements, memory):
    """The parameters of a kernel of lanes.cu, packed."""
    last_word = kernel.rpartition("_")[2]
    width = int(last_word) if last_word.isdigit() else 4
    packed = np.array(elements, np.int16).tobytes() + np.uint64(memory).tobytes()
    for value, size in ((3, width), (UNLIKELY, 4)):
        packed += bytes(-len(packed) % size) + value.to_bytes(size, "little")
    return packed


def lane_cases():
    """A kernel of lanes.cu and each lane's element."""
    rng = random.Random(1)
    for kernel in ("load", "store", "atomic"):
        for width in (4, 8) if kernel == "atomic" else (1, 2, 4, 8, 16):
            for space in ("shared", "global"):
                count = 110 if space == "shared" and width > 4 and kernel != "atomic" else 12
                for elements in [*_regular(count > 12), *(_irregular(rng) for _ in range(count))]:
                    yield f"{space}_{kernel}_{width}", elements
    for elements in [*_regular(False), *(_irregular(rng) for _ in range(12))]:
        yield "shared_atomic_increment", elements


def _regular(in_depth):
    rules = [lambda t: 0, lambda t: t, lambda t: 2 * t + 1, lambda t: t // 2, lambda t: t % 8, lambda t: t // 4 * 32]
    if in_depth:
        rules += [lambda t, n=n: t % n for n in (2, 4, 16)] + [lambda t, n=n: t // n for n in (4, 8, 16)]
        rules += [lambda t, n=n: t // n * 16 for n in (1, 2, 8, 16)] + [lambda t, n=n: t % n * 16 for n in (2, 4)]
        rules += [lambda t, n=n, s=s: t * s if t < n else -1 for n in (1, 2, 8, 9, 16, 17, 24) for s in (1, 16)]
        rules += [lambda t, n=n, s=s: -1 if t % n else t * s for n in (2, 4, 8, 16) for s in (1, 4)]
    return [[rule(lane) for lane in range(32)] for rule in rules]


def _irregular(rng):
    """Wide shared loads depend on whether neighbouring lanes agree, so many cases have pairs that nearly all do."""
    spread, scale = rng.choice([2, 4, 16, 32, 64]), rng.choice([1, 1, 2, 8, 16])
    elements = [rng.randrange(spread) * scale for _ in range(32)]
    partners = rng.choice([(0, 0), (0, 0), (1, 1), (1, 1), (2, 2), (2, 2), (3, 3), (1, 2), (1, 0), (4, 4)])
    elements = [elements[min(lane, lane ^ partners[lane // 16])] for lane in range(32)]
    if rng.random() < 0.15:
        elements[rng.randrange(32)] += 1
    active = rng.choice([~0, ~0, rng.getrandbits(32), 0xFFFF, 0xFFFF0000, 0xFF00FF, 0xFF0000FF, 0xFFFFFF00, 0xFF00])
    return [element if active >> lane & 1 else -1 for lane, element in enumerate(elements)]
