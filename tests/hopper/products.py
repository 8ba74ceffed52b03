"""Cases of wgmma. Each block multiplies its own registers and its own parts of one image of shared memory."""

import itertools
from typing import NamedTuple

import numpy as np

from hopper.driver import Dice, copy_tile

IMAGE_BYTES, IDENTITY = 48 * 1024, 44 * 1024
BITS = {"f16": 16, "bf16": 16, "tf32": 32, "e4m3": 8, "e5m2": 8, "s8": 8, "u8": 8, "b1": 1, "f32": 32, "s32": 32}
FLOATS = {"f16": (5, 10), "bf16": (8, 7), "tf32": (8, 23), "f32": (8, 23), "e4m3": (4, 3), "e5m2": (5, 2)}
FLAVOURS = ("near", "wide", "tiny", "huge", "any", "few", "special")
SWIZZLES = {0: 0, 128: 1, 64: 2, 32: 3}
TYPES = [
    *("f32.f16.f16", "f16.f16.f16", "f32.bf16.bf16", "f32.tf32.tf32"),
    *(".".join(names) for names in itertools.product(("f32", "f16"), ("e4m3", "e5m2"), ("e4m3", "e5m2"))),
    *(f"{limit}s32.{a}.{b}" for limit in ("", "satfinite.") for a in ("s8", "u8") for b in ("s8", "u8")),
    "s32.b1.b1.and.popc",
]
WAIT = "wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0;"
FENCE, COMMIT = "wgmma.fence.sync.aligned;", "wgmma.commit_group.sync.aligned;"


def vector(name, count):
    return "{" + ", ".join(f"{name}{index}" for index in range(count)) + "}"


class Product(NamedTuple):
    types: str = "f32.f16.f16"
    n: int = 32
    selector: int | None = None  # None if A is dense
    a_is_shared: bool = False
    scales: tuple = (1, 1)
    transposes: tuple = (0, 0)
    flavour: str = "near"  # "a_places" and "b_places" give the places of the elements of A or B
    swizzles: tuple = (0, 32, 64, 128)  # of each block
    is_canonical: bool = True  # or else the descriptors have any start, offsets and base offset
    body: str = f"{FENCE} PRODUCT {WAIT}"
    threads: int = 128

    @property
    def elements(self):
        return [word for word in self.types.split(".") if word in BITS]

    @property
    def sums(self):
        return self.n * BITS[self.elements[0]] // 64

    def instruction(self):
        _, a, _ = self.elements
        is_sparse = self.selector is not None
        operands = [vector("d", self.sums), "left" if self.a_is_shared else vector("a", 4), "right"]
        operands += ["metadata", self.selector] * is_sparse + ["adds"]
        operands += self.scales * (a in FLOATS) + self.transposes[not self.a_is_shared :] * (BITS[a] == 16)
        shape = f"m64n{self.n}k{256 // BITS[a] << is_sparse}"
        return f"wgmma.mma_async{'.sp' * is_sparse}.sync.aligned.{shape}.{self.types} {', '.join(map(str, operands))};"

    def text(self):
        names = ["metadata", *(f"a{n}" for n in range(4)), *(f"d{n}" for n in range(self.sums))]
        loads = "".join(f"ld.global.b32 {name}, [own + {4 * n}];" for n, name in enumerate(names))
        stores = "".join(f"st.global.b32 [own + {20 + 4 * n}], d{n};" for n in range(self.sums))
        return f"""
        .entry run(.param .u64 image_, .param .u64 registers_, .param .u64 settings_) {{
            .reg .b32 metadata, a<4>, d<{self.sums}>, t, u, v; .reg .b64 image, own, settings, left, right, wide;
            .reg .pred adds, p;
            ld.param.u64 image, [image_]; ld.param.u64 own, [registers_]; ld.param.u64 settings, [settings_];
            {copy_tile(IMAGE_BYTES, True)}
            fence.proxy.async; bar.sync 0;
            mov.u32 u, %ctaid.x; mad.wide.u32 settings, u, 24, settings;
            mov.u32 t, %tid.x; mad.lo.u32 u, u, {self.threads}, t; mad.wide.u32 own, u, {4 * len(names)}, own;
            ld.global.b64 left, [settings]; ld.global.b64 right, [settings + 8];
            ld.global.b32 u, [settings + 16]; setp.ne.u32 adds, u, 0;
            mov.u32 u, tile; shr.u32 u, u, 4; mad.wide.u32 left, u, 1, left; mad.wide.u32 right, u, 1, right;
            {loads}
            {self.body.replace("PRODUCT", self.instruction())}
            {stores}
        }}"""

    def values(self, dice, element, words, power=1):
        if element not in FLOATS:
            bits = dice.words(words)
            return bits if power == 1 or self.flavour != "huge" else (1 << 31) + (bits >> 14) - (1 << 17)
        exponent_bits, fraction_bits = FLOATS[element]
        bits = dice.floats(words * 32 // BITS[element], exponent_bits, fraction_bits, self.flavour, power)
        return bits.astype(f"u{BITS[element] // 8}").view(np.uint32)

    def descriptor(self, dice, swizzle, first):
        if self.is_canonical:
            leading, stride = (1024, 512) if swizzle in (32, 64) else (1024, 1024) if swizzle else (128, 512)
            start, base = first + 1024 * dice.between(0, 3), 0
            if swizzle == 128 and not any(self.transposes):
                start += 64 * dice.between(0, 1)
        else:
            leading, stride = 16 * dice.between(0, 100), 16 * dice.between(0, 100)
            start, base = first + 16 * dice.between(0, 127), dice.between(0, 7)
        return start >> 4 | leading << 12 | stride << 28 | base << 49 | SWIZZLES[swizzle] << 62

    def inputs(self):
        """The image; each thread's metadata, A and C; and each block's descriptors and scale-d."""
        dice, (d, a, b), blocks = Dice(tuple(self)), self.elements, len(self.swizzles)
        threads, third = blocks * self.threads, IMAGE_BYTES // 12
        image = np.concatenate([self.values(dice, b, 2 * third), self.values(dice, a, third)])
        pairs = [4, 14] if a == "tf32" else [4, 8, 12, 9, 13, 14, 1, 6] if self.is_canonical else range(16)
        pairs = np.array(pairs, np.uint32)[dice.words(8 * threads) % len(pairs)].reshape(threads, 8)
        parts = [(pairs << 4 * np.arange(8, dtype=np.uint32)).sum(1, np.uint32), self.values(dice, a, 4 * threads)]
        parts.append(self.values(dice, d, self.sums * threads, 2))
        registers = np.hstack([part.reshape(threads, -1) for part in parts])
        settings = [
            [self.descriptor(dice, swizzle, 8 * third), self.descriptor(dice, swizzle, 0), block % 4 != 3]
            for block, swizzle in enumerate(self.swizzles)
        ]
        settings = np.array(settings, np.uint64)
        if self.flavour.endswith("places"):
            halves = (0x400 + np.arange(IMAGE_BYTES // 2)).astype(np.uint16)
            n, k = np.divmod(np.arange(32 * 32), 32)
            halves[IDENTITY // 2 + n // 8 * 256 + k // 8 * 64 + n % 8 * 8 + k % 8] = 0x3C00 * (n == k)
            thread, place = np.divmod(np.arange(8 * threads), 8)
            is_one = thread % 32 // 4 + place // 2 % 2 * 8 == place // 4 * 8 + thread % 4 * 2 + place % 2
            registers[:, 1:5] = (0x3C00 * is_one).astype(np.uint16).view(np.uint32).reshape(threads, 4)
            image, settings[:, 2] = halves.view(np.uint32), 0
            if self.flavour == "a_places":
                settings[:, 1] = IDENTITY >> 4 | 128 << 12 | 512 << 28
        return image, registers, settings

    def run(self, driver):
        image, registers, settings = self.inputs()
        addresses = [driver.upload(array) for array in (image, registers, settings)]
        driver.launch(self.text(), addresses, len(settings), self.threads, IMAGE_BYTES)
        return driver.download(addresses[1], registers)[:, 5:]


def arithmetic():
    for types, selector in itertools.product(TYPES, (None, 0)):
        if "b1" not in types or selector is None:
            for flavour in ("near", "huge") if "s32" in types else FLAVOURS:
                yield Product(types, selector=selector, flavour=flavour)


def forms():
    for index, types in enumerate(TYPES):
        scales = [(-1, 1), (1, -1), (-1, -1)][index % 3]
        yield Product(types, 16, a_is_shared=True, scales=scales, flavour="few")
        if "b1" not in types:
            yield Product(types, 16, selector=int(index < 4), a_is_shared=True, scales=scales)
    for n, types in zip((8, 24, 40, 72, 136, 200, 248, 256), itertools.cycle(TYPES[:5])):
        yield Product(types, n, a_is_shared=n > 100, threads=384 if n == 24 else 128, swizzles=(0, 32, 64))
    yield Product("s32.s8.u8", 224, swizzles=(128,))
    yield Product("f16.f16.f16", 256, 1, True, transposes=(1, 1), swizzles=(64,))
    yield Product("f32.bf16.bf16", 128, None, True, transposes=(1, 1))


def layouts():
    for is_canonical, selector, transposed in itertools.product((True, False), (None, 0), (0, 1)):
        swizzles = (0, 32, 64, 128) * (1 if is_canonical else 6)
        form = Product(selector=selector, is_canonical=is_canonical, swizzles=swizzles)
        yield form._replace(flavour="a_places", a_is_shared=True, transposes=(transposed, 0))
        yield form._replace(flavour="b_places", n=80, transposes=(0, transposed))
    for types, selector in itertools.product(("f32.tf32.tf32", "s32.s8.s8"), (None, 0)):
        yield Product(types, 16, selector, True, is_canonical=False, swizzles=(0, 32, 64, 128) * 2)


def loop(inside, unfinished=1):
    return (
        f"mov.u32 v, 0; again: {FENCE} {'PRODUCT ' * 8} {COMMIT} wgmma.wait_group.sync.aligned {unfinished}; "
        f"{inside} add.u32 v, v, 1;setp.lt.u32 p, v, 3; @p bra again;"
    )


def missing_steps():
    """Kernels that break the rules for registers, which ptxas repairs."""
    many = "PRODUCT " * 8
    for body in (
        f"{FENCE} {many}",
        f"{FENCE} {many} {COMMIT}",
        f"{FENCE} {many} wgmma.wait_group.sync.aligned 0;",
        f"{FENCE} {many} {COMMIT} wgmma.wait_group.sync.aligned 1;",
        f"{FENCE} {many} {COMMIT} mov.b32 u, d31; wgmma.wait_group.sync.aligned 0; xor.b32 d0, d0, u;",
        f"{FENCE} {many} xor.b32 d31, d31, 0x10000; PRODUCT {WAIT}",
        f"{many} {WAIT}",
        f"{FENCE} {many} xor.b32 a0, a0, 0x80008000; PRODUCT {WAIT}",
        loop("xor.b32 d31, d31, 0x10000;") + WAIT,
        loop("xor.b32 a0, a0, 0x80008000;", unfinished=0),
    ):
        yield Product(n=64, body=body, swizzles=(128, 0))


FAMILIES = {"arithmetic": arithmetic, "forms": forms, "layouts": layouts, "missing_steps": missing_steps}
