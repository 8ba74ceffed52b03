"""Cases that are a few lines of PTX each: where a map may lie, stale maps, multicast, elect and setmaxnreg."""

from typing import NamedTuple

import numpy as np

from hopper.tensor_copies import Map

RELEASE = "fence.proxy.tensormap::generic.release.gpu;"
ACQUIRE = "fence.proxy.tensormap::generic.acquire.gpu [map], 128;"
MOVE = "add.u64 word, tensor, 1024; tensormap.replace.tile.global_address.global.b1024.b64 [map], word;"
START = "mbarrier.init.shared.b64 [barrier], 1; fence.proxy.async;"
EXPECT = "mbarrier.arrive.expect_tx.shared.b64 _, [barrier], 128;"
COPY = "cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes"
CLUSTER_SYNC = "barrier.cluster.arrive; barrier.cluster.wait;"


def wait(phase):
    """Then the tile's first word goes to the output."""
    return f"""{{
        mov.u32 v, 0;
    again:
        mbarrier.test_wait.parity.shared.b64 p, [barrier], {phase};
        add.u32 v, v, 1; setp.lt.and.u32 p, v, 20000, !p; @p bra again;
        ld.shared.u32 v, [tile]; st.global.u32 [out + {4 * phase}], v;
    }}"""


def load(phase, copy=COPY, ending=""):
    return f"{EXPECT} {copy} [tile], [map, {{zero, zero}}], [barrier]{ending}; {wait(phase)}"


class Kernel(NamedTuple):
    """Each thread has two words of output. `map` is the address of a map in global memory."""

    body: str
    threads: int = 1
    blocks: int = 1
    directives: str = ""
    shift: int = 0  # of the map

    def text(self):
        return f"""
        .entry run(.param .u64 map_, .param .u64 out_, .param .u64 tensor_) {self.directives} {{
            .reg .b64 map, out, tensor, word; .reg .b32 zero, t, u, v; .reg .b16 blocks; .reg .pred p;
            .shared .align 8 .b64 barrier; .shared .align 128 .b8 draft[128];
            ld.param.u64 map, [map_]; ld.param.u64 out, [out_]; ld.param.u64 tensor, [tensor_];
            mov.u32 zero, 0; mov.u32 t, %tid.x; mov.u32 u, %ctaid.x; mad.lo.u32 v, u, {self.threads}, t;
            mad.wide.u32 out, v, 8, out;
            {self.body}
        }}"""

    def run(self, driver):
        tensor, maps = driver.upload(np.arange(1, 2000, dtype=np.uint32)), np.zeros(256, np.uint8)
        maps[self.shift :][:128] = Map().encode(driver, tensor)
        out = np.zeros(2 * self.threads * self.blocks, np.uint32)
        arguments = driver.upload(maps) + self.shift, driver.upload(out), tensor
        driver.launch(self.text(), arguments, self.blocks, self.threads, 1024)
        return driver.download(arguments[1], out)


def places():
    yield from (Kernel(START + load(0), shift=shift) for shift in (0, 64, 16))
    yield Kernel(f"mov.u64 map, 0; {START} {load(0)}")
    pause = "mov.u32 v,0; sp: nanosleep.u32 1000; add.u32 v,v,1; setp.lt.u32 p,v,2000; @p bra sp;"  # its fault is late
    yield Kernel(f"mov.u64 map, 0; prefetch.tensormap [map]; {pause}")
    yield Kernel(START + load(0, COPY.replace("shared::cluster", "shared::cta")))
    yield Kernel(
        f"createpolicy.fractional.L2::evict_last.b64 word; {START} {load(0, COPY + '.L2::cache_hint', ', word')}"
    )
    for fences in ("", RELEASE, ACQUIRE, RELEASE + ACQUIRE, "fence.proxy.async;"):
        yield Kernel(START + load(0) + MOVE + fences + load(1))
    yield Kernel(START + load(0) + MOVE.replace(".global.", ".") + RELEASE + ACQUIRE + load(1))
    yield Kernel(f"prefetch.tensormap [map]; {START} {MOVE} {RELEASE} {ACQUIRE} {load(0)}")


def multicasts():
    for blocks, sender, mask in ((2, 0, 3), (4, 1, 0b1101), (4, 3, 0b1000)):
        body = f"""
            {START} st.shared.u32 [tile], 77; fence.proxy.async; {EXPECT} {CLUSTER_SYNC}
            mov.u32 v, %cluster_ctarank; setp.eq.u32 p, v, {sender}; mov.b16 blocks, {mask};
            @p {COPY}.multicast::cluster [tile], [map, {{zero, u}}], [barrier], blocks;
            {wait(0)} {CLUSTER_SYNC}"""
        yield Kernel(body, blocks=2 * blocks, directives=f".reqnctapercluster {blocks}")


def elections():
    for mask in (0xFFFFFFFF, 0xFFFF0000, 0x80, 0xAAAAAAAA):
        body = f"and.b32 v, t, 31; shr.u32 v, {mask}, v; and.b32 v, v, 1; setp.eq.u32 p, v, 0; @p ret;"
        yield Kernel(f"{body} elect.sync u|p, {mask}; selp.b32 v, 1, 0, p; st.global.v2.u32 [out], {{u, v}};", 64)


def register_counts():
    def steps(*counts):
        words = (f"setmaxnreg.{'inc' if count > 0 else 'dec'}.sync.aligned.u32 {abs(count)};" for count in counts)
        return "bar.sync 0;".join(words) + "st.global.u32 [out], t;"

    for counts in ((-40, 64), (40,), (-40, -48), (-64, 64)):
        yield Kernel(steps(*counts), 128, directives=".maxnreg 64")
    for directives in ("", ".maxntid 384", ".maxntid 384 .minnctapersm 1"):
        yield Kernel(steps(-40, -48), 128, directives=directives)
    roles = f"setp.ge.u32 p, t, 256; @p bra producer; {steps(232)} ret; producer: {steps(-40)}"
    yield Kernel(roles, 384, 2, ".maxntid 384 .minnctapersm 1")


FAMILIES = {family.__name__: family for family in (places, multicasts, elections, register_counts)}
