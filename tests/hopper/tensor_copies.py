"""Cases of tensor maps: their encoding, and the copies that use them."""

import ctypes
import itertools
import math
from typing import NamedTuple

import numpy as np

from hopper.driver import Dice, copy_tile

U8, U16, U32, S32, U64, S64, F16, F32, F64, BF16, F32_FTZ, TF32, TF32_FTZ = range(13)
SIZES = (1, 2, 4, 4, 8, 8, 2, 4, 8, 2, 4, 4, 4)
FLOATS = {F16: (5, 10), BF16: (8, 7), F64: (11, 20), **dict.fromkeys((F32, F32_FTZ, TF32, TF32_FTZ), (8, 23))}
TILE_BYTES, MEMORY_BYTES, MARGIN = 32 * 1024, 256 * 1024, 4096
REDUCTIONS = ("add", "min", "max", "inc", "dec", "and", "or", "xor")


class Map(NamedTuple):
    element: int = U32
    sizes: tuple = (40, 10)
    strides: tuple = (160,)
    box: tuple = (8, 4)  # for im2col, the channels and the pixels
    steps: tuple = (1,) * 6
    interleave: int = 0
    swizzle: int = 0
    fill: int = 0
    corners: tuple | None = None  # of im2col: the lower and the upper
    promotion: int = 0
    shift: int = 0  # of the tensor's address
    misalignment: int = 0  # of the map's own

    def encode(self, driver, address):
        def array(values, dtype):
            return np.array([*values, *[0] * 6], dtype).ctypes

        room = np.zeros(384, np.uint8)
        encoded = room[-room.ctypes.data % 128 + self.misalignment :][:128]
        start = [encoded.ctypes, self.element, len(self.sizes), ctypes.c_uint64(address + self.shift)]
        start += [array(self.sizes, np.uint64), array(self.strides, np.uint64)]
        end = [array(self.steps, np.uint32), self.interleave, self.swizzle, self.promotion, self.fill]
        if self.corners is None:
            driver.call("cuTensorMapEncodeTiled", *start, array(self.box, np.uint32), *end)
        else:
            corners = [array(corner, np.int32) for corner in self.corners]
            driver.call("cuTensorMapEncodeIm2col", *start, *corners, *self.box, *end)
        return encoded

    def run(self, driver):
        self.encode(driver, driver.upload(np.zeros(64)))


class Copy(NamedTuple):
    """Gives what changed in shared and global memory, and whether the mbarrier counted the expected bytes."""

    map: Map
    start: tuple
    action: str = "load"  # or "store", "prefetch" or a reduction
    offsets: tuple = ()  # of im2col
    place: int = 1024  # in shared memory
    edits: tuple = ()  # of tensormap.replace: the field, and its operands
    rank: int = 0  # of the instruction, if it is not that of `start`
    mode: str = ""  # likewise

    def instruction(self):
        rank = self.rank or len(self.start)
        tensor = "[map, {" + ", ".join(f"c{axis}" for axis in range(rank)) + "}]"
        mode, offsets = self.mode or ("tile" if self.map.corners is None else "im2col"), ""
        if mode == "im2col":
            offsets = ", {" + ", ".join(f"o{axis}" for axis in range(rank - 2)) + "}"
        if self.action == "load":
            spaces = f"shared::cluster.global.{mode}.mbarrier::complete_tx::bytes"
            return f"cp.async.bulk.tensor.{rank}d.{spaces} [place], {tensor}, [barrier]{offsets};"
        if self.action == "prefetch":
            return f"cp.async.bulk.prefetch.tensor.{rank}d.L2.global.{mode} {tensor}{offsets};"
        mode = mode.replace("im2col", "im2col_no_offs")
        if self.action == "store":
            return f"cp.async.bulk.tensor.{rank}d.global.shared::cta.{mode}.bulk_group {tensor}, [place];"
        return (
            f"cp.reduce.async.bulk.tensor.{rank}d.global.shared::cta.{self.action}.{mode}.bulk_group {tensor}, [place];"
        )

    def editing(self):
        """Edits a copy of the map in shared memory, or zeros if the rank is among the edits, and publishes that."""
        if not self.edits:
            return ""
        is_new = any(field == "rank" for field, *_ in self.edits)
        replacements = "".join(
            f"tensormap.replace.tile.{field}.shared::cta.b1024"
            f".b{64 if field in ('global_address', 'global_stride') else 32}"
            f" [draft], {', '.join(map(str, operands))};"
            for field, *operands in self.edits
        )
        return f"""
            setp.lt.u32 p, t, 32; @!p bra edited;
            mad.wide.u32 word, t, 4, map; {"mov.u32 u, 0" if is_new else "ld.u32 u, [word]"};
            mov.u32 v, draft; mad.lo.u32 v, t, 4, v; st.shared.u32 [v], u; bar.warp.sync -1;
            ld.param.u64 word, [other_]; setp.ne.u32 p, t, 0; @p bra replaced;
            {replacements}
        replaced:
            bar.warp.sync -1; add.u64 map, settings, 128;
            tensormap.cp_fenceproxy.global.shared::cta.tensormap::generic.release.gpu.sync.aligned [map], [draft], 128;
            fence.proxy.tensormap::generic.acquire.gpu [map], 128;
        edited:"""

    def text(self):
        settings = "".join(f"ld.global.b32 c{axis}, [settings + {4 * axis}];" for axis in range(5))
        settings += "".join(f"ld.global.b16 o{axis}, [settings + {20 + 4 * axis}];" for axis in range(3))
        return f"""
        .entry run(.param .align 64 .b8 map_[128], .param .u64 image_, .param .u64 settings_, .param .u64 other_) {{
            .reg .b32 c<5>, place, t, u, v; .reg .b16 o<3>; .reg .b64 image, settings, map, word; .reg .pred p;
            .shared .align 8 .b64 barrier; .shared .align 128 .b8 draft[128];
            ld.param.u64 image, [image_]; ld.param.u64 settings, [settings_];
            mov.u64 map, map_; cvta.param.u64 map, map; mov.u32 t, %tid.x;
            {copy_tile(TILE_BYTES, True)}
            {self.editing()}
            fence.proxy.async; bar.sync 0;
            setp.ne.u32 p, t, 0; @p bra copied;
            {settings}
            ld.global.b32 u, [settings + 32]; mov.u32 place, tile; add.u32 place, place, u;
            mbarrier.init.shared.b64 [barrier], 1; fence.proxy.async;
            {self.instruction()}
            cp.async.bulk.commit_group; cp.async.bulk.wait_group 0;
            ld.global.b32 u, [settings + 36]; mbarrier.arrive.expect_tx.shared.b64 _, [barrier], u; mov.u32 v, 0;
        waiting:
            mbarrier.test_wait.parity.shared.b64 p, [barrier], 0;
            add.u32 v, v, 1; setp.lt.and.u32 p, v, 2000, !p; @p bra waiting;
            mbarrier.test_wait.parity.shared.b64 p, [barrier], 0; selp.b32 u, 1, 0, p; st.global.b32 [settings + 40], u;
        copied:
            bar.sync 0;
            {copy_tile(TILE_BYTES, False)}
        }}"""

    def expected_bytes(self):
        shape = self.map
        if self.action != "load":
            return 0
        counts = list(shape.box)
        if shape.corners is None:
            steps = (shape.steps[0] if shape.interleave else 1, *shape.steps[1:])
            counts = [-(-length // step) for length, step in zip(shape.box, steps, strict=False)]
        if shape.interleave:
            counts[-2] = 1
        return math.prod(counts) * (8 << shape.interleave if shape.interleave else SIZES[shape.element])

    def inputs(self):
        dice, element = Dice(tuple(self)), self.map.element
        count = (TILE_BYTES + MEMORY_BYTES) // 4
        words = dice.words(count)
        if element in FLOATS and (self.action in REDUCTIONS or element >= F32_FTZ):
            halves = SIZES[element] == 2
            flavours = [dice.floats(count << halves, *FLOATS[element], name) for name in ("special", "any")]
            flavours.append(dice.floats(count << halves, *FLOATS[element], "tiny", 2))
            words = np.choose(np.arange(count << halves) // 2 % 3, flavours).astype("u2" if halves else "u4").view("u4")
            if element >= TF32:
                words[::5] &= 0xFFFFF000
        elif self.action in ("inc", "dec"):
            words = words % 5
        return words[: TILE_BYTES // 4], words[TILE_BYTES // 4 :]

    def run(self, driver):
        image, memory = self.inputs()
        settings = np.zeros(64, np.int32)
        settings[: len(self.start)], settings[5 : 5 + len(self.offsets)] = self.start, self.offsets
        settings[8:10] = self.place, self.expected_bytes()
        addresses = [driver.upload(array) for array in (image, settings, memory)]
        encoded = self.map.encode(driver, addresses[2] + MARGIN)
        driver.launch(self.text(), [encoded, *addresses[:2], addresses[2] + 2 * MARGIN], 1, 128, TILE_BYTES)
        image_after, settings, memory_after = map(driver.download, addresses, (image, settings, memory))
        return np.concatenate([image ^ image_after, memory ^ memory_after, settings[10:12].view(np.uint32)])


def strides_for(dice, row_bytes, sizes):
    strides = [-(-row_bytes // 32) * 32 + 32 * dice.between(0, 1)]
    for size in sizes[1:-1]:
        strides.append(strides[-1] * size + 32 * dice.between(0, 1))
    return tuple(strides[: len(sizes) - 1])


def random_tiled(dice, action, element=None, is_narrow=False):
    rank, swizzle = dice.between(1, 5), dice.between(1 + is_narrow, 3) if is_narrow else dice.between(0, 3)
    element = dice.between(0, 12) if element is None else element
    unit, most = 16 // SIZES[element], (0, 0, 20, 6, 4, 3)[rank]
    row = dice.between(1, 2**swizzle - 1) if is_narrow else 2**swizzle if swizzle else dice.between(1, 9)
    box = (row * unit, *(dice.between(1, most) for _ in range(rank - 1)))
    sizes = (dice.between(2 * unit, 14 * unit), *(dice.between(2, most + 3) for _ in range(rank - 1)))
    steps = (1, *(dice.choice((1, 1, 1, 2, 3)) for _ in range(rank - 1)))
    low = -(action in ("load", "prefetch"))
    start = (unit * dice.between(2 * low, sizes[0] // unit - 1), *(dice.between(low, size - 2) for size in sizes[1:]))
    fill = dice.between(0, 1) * (element in FLOATS)
    strides = strides_for(dice, sizes[0] * SIZES[element], sizes)
    shape = Map(element, sizes, strides, box, steps, 0, swizzle, fill, promotion=dice.between(0, 3))
    return Copy(shape, start, action, place=128 * dice.between(8, 15))


def tiles():
    dice = Dice("tiles")
    for action, count in (("load", 90), ("store", 50), ("prefetch", 5)):
        yield from (random_tiled(dice, action) for _ in range(count))
    for action in ("load", "store") * 8:
        yield random_tiled(dice, action, is_narrow=True)
    for action, element in itertools.product(("load", "store"), FLOATS):
        yield Copy(Map(element, (50, 30), (512,), (32, 32), fill=1), (24, 1), action)
    for action, step, element in itertools.product(("load", "store"), (2, 3, 8), (U16, U32)):
        yield Copy(Map(element, (60, 10), (256,), (32, 4), (step, 2)), (32, 1), action)
    for start in ((400, 0), (0, 10), (-400, -400), (2**31 - 4, 2**31 - 1), (-(2**31), -(2**31))):
        yield Copy(Map(), start)
    yield Copy(Map(), (40, 10), "store")
    yield Copy(Map(sizes=(37, 10)), (32, 2), "add")
    yield Copy(Map(strides=(0,)), (4, 2))
    yield Copy(Map(strides=(16,)), (4, 2))
    yield Copy(Map(U8, (300, 300), (304,), (256, 100), shift=16), (64, 250))
    yield Copy(Map(U8, (300, 300), (304,), (64, 256), swizzle=2), (64, 50), "store")


def reductions():
    integers, halves = (U32, S32, U64), (F16, BF16)
    elements = {"add": (*integers, *FLOATS), "min": (*integers, S64, *halves), "max": (*integers, S64, *halves)}
    elements |= {"inc": (U32,), "dec": (U32,), "and": integers, "or": integers, "xor": integers}
    dice = Dice("reductions")
    for action in REDUCTIONS:
        for element in elements[action]:
            yield Copy(Map(element, (61, 40), (512,), (64, 32)), (0, 9), action)
            if element in (U32, F16):
                yield random_tiled(dice, action, element)


def interleaved():
    dice = Dice("interleaved")
    for index, (interleave, rank, action) in enumerate(
        itertools.product((1, 2), (3, 4, 5), ("load",) * 4 + ("store",) * 2)
    ):
        is_plain, element = index % 2 == 0, dice.choice((U8, F16, U32))
        sizes = (dice.between(9, 20), *(dice.between(3, 5) for _ in range(rank - 1)))
        box = (
            dice.choice((8, 16)) if is_plain else dice.between(3, 12),
            *(dice.between(1, 3) for _ in range(rank - 1)),
        )
        steps = tuple(1 if is_plain else dice.between(1, 2) for _ in range(rank))
        start = tuple(0 if is_plain else dice.between(-(action == "load"), 2) for _ in range(rank))
        swizzle = 1 if interleave == 2 else 0 if is_plain else dice.between(0, 3)
        shape = Map(element, sizes, strides_for(dice, 32 * sizes[0], sizes), box, steps, interleave, swizzle)
        yield Copy(shape, start, action)
    for interleave, swizzle, action, _ in itertools.product((1, 2), range(4), ("load", "load", "store"), range(2)):
        rank, element = dice.between(3, 5), dice.choice((U32, F32, U64))
        sizes = (dice.between(9, 20), *(dice.between(2, 4) for _ in range(rank - 1)))
        box = (16 // SIZES[element] * dice.between(1, 3), *(dice.between(1, 3) for _ in range(rank - 1)))
        steps, start = (tuple(dice.between(low, 2) for _ in range(rank)) for low in (1, -(action == "load")))
        strides = strides_for(dice, 32 * sizes[0], sizes)
        yield Copy(Map(element, sizes, strides, box, steps, interleave, swizzle, int(element == F32)), start, action)
    for interleave, rank, action, _ in itertools.product((1, 2), (3, 4, 5), ("load", "store"), range(2)):
        sizes = (*(dice.between(3, 5) for _ in range(rank - 2)), 3, 4)
        steps, swizzle = tuple(dice.between(1, 2) for _ in range(rank)), dice.between(0, 3) if interleave == 1 else 1
        corners = tuple(tuple(dice.between(-1, 0) * (action == "load") for _ in range(rank - 2)) for _ in range(2))
        shape = Map(F16, sizes, strides_for(dice, 160, sizes), (16, 27), steps, interleave, swizzle, 0, corners)
        yield Copy(shape, (*[1] * (rank - 1), 0), action, (1,) * (rank - 2))


def random_im2col(dice, action, interleave=0):
    rank, swizzle, element = dice.between(3, 5), dice.between(0, 3), dice.choice((U8, F16, F32, TF32, U64))
    unit, is_load = 16 // SIZES[element], action in ("load", "prefetch")
    sizes = (unit * dice.between(2, 9), *(dice.between(4, 7) for _ in range(rank - 2)), dice.between(1, 3))
    lower = tuple(dice.between(-2, 1) if is_load else dice.between(0, 1) for _ in range(rank - 2))
    upper = tuple(dice.between(-2, 2 * is_load) for _ in range(rank - 2))
    steps = (1, *(dice.choice((1, 1, 2, 3)) for _ in range(rank - 2)), dice.choice((1, 1, 1, 2)))
    pixel = [dice.between(low, size - 1 + high) for low, high, size in zip(lower, upper, sizes[1:], strict=False)]
    box = unit * (2**swizzle if swizzle else dice.between(1, 6)), dice.between(1, 70)
    fill, strides = dice.between(0, 1) * (element in FLOATS), strides_for(dice, sizes[0] * SIZES[element], sizes)
    shape = Map(
        element, sizes, strides, box, steps, interleave, 1 if interleave == 2 else swizzle, fill, (lower, upper)
    )
    offsets = tuple(dice.between(0, 2) for _ in range(rank - 2))
    return Copy(shape, (unit * dice.between(0, 1), *pixel, 0), action, offsets)


def im2col():
    dice = Dice("im2col")
    for action, count in (("load", 60), ("store", 12), ("prefetch", 2)):
        yield from (random_im2col(dice, action) for _ in range(count))
    shape = Map(F16, (16, 5, 4, 2), (32, 160, 640), (16, 24), corners=((0, 0), (0, 0)))
    yield Copy(shape, (0, 1, 1, 0), "add")
    yield Copy(shape._replace(swizzle=3), (0, 1, 1, 0))
    yield Copy(shape._replace(steps=(2, 1, 1, 1)), (0, 1, 1, 0))
    for start in ((-8, 1, 1, 0), (0, 1, 1, -1), (0, 1, 1, 2)):
        yield Copy(shape, start)
    for offsets in ((200, 0), (257, 0), (0, 65535)):
        yield Copy(shape._replace(sizes=(16, 300, 4, 2), strides=(32, 9600, 38400)), (0, 1, 1, 0), offsets=offsets)
    for sizes, offsets in (((16, 300, 2), (290,)), ((16, 40, 2, 2, 2), (33, 0, 32))):
        corners, strides = ((0,) * len(offsets),) * 2, strides_for(dice, 32, sizes)
        yield Copy(Map(F16, sizes, strides, (16, 24), corners=corners), (0,) * len(sizes), offsets=offsets)
    for interleave, box in itertools.product((1, 2), ((8, 12), (16, 12), (32, 5))):
        shape = Map(F16, (6, 5, 4, 2), (192, 960, 3840), box, interleave=interleave, swizzle=interleave - 1)
        yield Copy(shape._replace(corners=((-1, 0), (0, 0))), (1, 1, 1, 0), offsets=(1, 0))


def edits():
    dice = Dice("edits")
    for _ in range(13):
        copy = random_tiled(dice, dice.choice(("load", "load", "store")))
        shape = copy.map
        fields = [("global_address", "word"), ("rank", len(shape.sizes) - 1)]
        for field, values in zip(
            ("box_dim", "global_dim", "global_stride", "element_stride"),
            (shape.box, shape.sizes, shape.strides, shape.steps),
            strict=True,
        ):
            fields += [(field, axis, value) for axis, value in enumerate(values)]
        fields += [("elemtype", {F64: 9, BF16: 10, F32_FTZ: 8}.get(shape.element, shape.element))]
        fields += [("interleave_layout", 0), ("swizzle_mode", shape.swizzle), ("fill_mode", shape.fill)]
        yield copy._replace(edits=tuple(fields))
    for edit in (
        ("global_address", "word"), ("global_dim", 0, 7), ("global_dim", 1, 3), ("global_dim", 1, 0),
        ("global_stride", 0, 320), ("global_stride", 0, 168), ("box_dim", 1, 2), ("box_dim", 1, 258),
        ("element_stride", 1, 2), ("element_stride", 1, 10), ("elemtype", 11), ("swizzle_mode", 1), ("fill_mode", 1),
        ("global_dim", 4, 9),
    ):  # fmt: skip
        yield Copy(Map(F32), (4, 1 if edit[0] != "fill_mode" else 8), edits=(edit,))


def faults():
    """Copies that the manual forbids, or says nothing of. Not all of them fault."""
    yield from (Copy(Map(), start, action) for start in ((1, 0), (2, 0)) for action in ("load", "store"))
    yield Copy(Map(), (1, 0), "prefetch")
    yield from (Copy(Map(), start, "store") for start in ((-4, 0), (0, -1)))
    yield Copy(Map(), (0, -1), "add")
    yield from (Copy(Map(), (0, 0), action, place=place) for place in (1040, 1088) for action in ("load", "store"))
    yield from (Copy(Map(), (0, 0), action, place=60 * 1024) for action in ("load", "store"))
    yield Copy(Map(box=(32, 10)), (0, 0), place=TILE_BYTES - 128)
    yield from (Copy(Map(), (0, 0), rank=rank) for rank in (1, 3))
    yield from (Copy(Map(strides=(2**39,)), (0, 0), action) for action in ("load", "store", "prefetch"))
    yield Copy(Map(sizes=(2**32, 10)), (2**31 - 4, 20))
    yield Copy(Map(sizes=(2**32, 10)), (-4, 0))
    yield from (Copy(Map(sizes=sizes), (-4, 0)) for size in (2**31, 2**31 + 1) for sizes in ((size, 10), (40, size)))
    yield Copy(Map(sizes=(2**31, 10)), (2**31 - 4, 20))
    yield Copy(Map(), (0, 0), edits=(("global_address", "word + 4"),))
    yield Copy(Map(), (0, 0), edits=(("interleave_layout", 1),))
    shape = Map(F16, (16, 5, 4, 2), (32, 160, 640), (16, 24), corners=((0, 0), (-1, -1)))
    yield Copy(shape, (0, 0, 0, 0), mode="tile")
    yield Copy(shape._replace(box=(16, 2, 2, 2), corners=None), (0, 0, 0, 0), mode="im2col")
    yield from (Copy(shape, start) for start in ((0, -1, 0, 0), (0, 4, 0, 0), (0, 0, 3, 0), (4, 0, 0, 0)))
    yield Copy(shape._replace(corners=((-1, 0), (0, 0))), (0, 0, 0, 0), "store")
    yield Copy(shape._replace(corners=((0, 0), (1, 0))), (0, 0, 0, 0), "store")
    for action, elements in {
        "add": (U8, U16, S64),
        "min": (U16, F32, F64, TF32),
        "inc": (S32, U64),
        "and": (U8, U16, S64, F16, F32),
    }.items():
        yield from (Copy(Map(element, box=(16, 4), strides=(320,)), (0, 0), action) for element in elements)
    for edit in (("box_dim", 0, 7), ("elemtype", 0), ("global_address", 0)):
        yield Copy(Map(), (0, 0), edits=(edit,))
    yield Copy(Map(box=(32, 4)), (0, 0), edits=(("swizzle_mode", 1),))
    yield Copy(Map(), (36, 8), edits=(("fill_mode", 1),))


def encodings():
    cube = Map(F16, (16, 8, 8), (32, 256), (16, 2, 2))
    windows = [
        Map(F16, (16, *[40] * axes, 2), (32,) * (axes + 1), (16, 8), corners=((0,) * axes,) * 2) for axes in range(5)
    ]
    changes = {
        "element": range(-1, 18), "interleave": range(-1, 4), "swizzle": range(-1, 8), "promotion": range(-1, 5),
        "fill": range(-1, 3), "shift": (1, 8, 16, 32, 2**48, 2**56, 2**57, 2**63), "misalignment": (8, 32, 64),
        "strides": [(stride, 256) for stride in (0, 8, 16, 48, 2**40 - 32, 2**40)] + [(32, 24), (32, 2**40)],
        "steps": [(0, 1, 1), (1, 0, 1), (1, 1, 0), (2, 1, 1), (8, 8, 8), (9, 1, 1), (1, 1, 9)],
    }  # fmt: skip
    for base in (cube, windows[1], cube._replace(interleave=1), cube._replace(interleave=2, swizzle=1)):
        yield from (base._replace(**{field: value}) for field, values in changes.items() for value in values)
        yield from (base._replace(element=element, fill=1) for element in range(13))
        for axis, size in itertools.product(range(3), (0, 1, 2**31, 2**32, 2**32 + 1)):
            yield base._replace(sizes=(*base.sizes[:axis], size, *base.sizes[axis + 1 :]))
        for row, swizzle in itertools.product((0, 1, 4, 8, 16, 24, 32, 40, 64, 72, 256, 264), range(4)):
            yield base._replace(box=(row, *base.box[1:]), swizzle=swizzle)
        yield from (base._replace(box=(16, rows, *base.box[2:])) for rows in (0, 256, 257, 1024, 1025))
    for rank, interleave in itertools.product(range(7), (0, 1)):
        yield Map(F16, (16,) * rank, (32,) * rank, (8,) * min(rank, 2) + (1,) * 5, interleave=interleave)
    for rows in (*range(222, 232), 256):
        yield from (Map(U32, (999, 999), (4000,), (256, rows), (1, step)) for step in (1, 2))
        yield windows[1]._replace(element=U32, box=(256, rows))
    yield from (cube._replace(box=box) for box in ((256, 256, 256), (8, 256, 56), (8, 256, 58), (8, 256, 64)))
    yield from (cube._replace(box=(8, 256, rows), swizzle=3) for rows in (7, 8, 56, 58))
    yield from (cube._replace(box=(8, 256, rows), interleave=1) for rows in (7, 8, 56, 58))
    for rows, step in itertools.product((114, 115, 116), (1, 2)):
        yield Map(U32, (999, 999, 9), (4000, 16), (256, 4, rows), (step, 1, 2))
    yield from (Map(U32, (999, 999, 9), (4000, 16), (256, 256, 1), (1, 1, step)) for step in (1, 2))
    yield from (Map(U32, (999, 999, 9), (4000, 16), (256, rows, 4), (3, 1, 1)) for rows in (169, 171, 172))
    yield from (windows[1]._replace(element=U32, box=(256, 229), steps=steps) for steps in ((2, 1, 1), (1, 2, 2)))
    yield from windows
    for interleave, sizes in itertools.product((0, 1), ((4, 40, 2), (40, 4, 2))):
        yield windows[1]._replace(sizes=sizes, interleave=interleave, corners=((3,), (-2,)))
    for axes, limit in ((1, 32768), (2, 128), (3, 16)):
        for low, high in (
            (-limit, limit - 1),
            (-limit - 1, 0),
            (0, limit),
            (limit, limit - 1),
            (-limit, -limit),
            (-limit, -limit - 1),
            (15, -16),
            (0, -9),
            (0, -10),
            (0, -11),
            (10, 0),
            (5, -4),
            (5, -5),
        ):
            for axis in {0, axes - 1}:
                corners = tuple(tuple(value * (n == axis) for n in range(axes)) for value in (low, high))
                yield windows[axes]._replace(sizes=(16, *[10, 40, 40][:axes], 2), corners=corners)


FAMILIES = {family.__name__: family for family in (tiles, reductions, interleaved, im2col, edits, faults, encodings)}
