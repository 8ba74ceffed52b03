"""Hashes of what an H200 gave for every input of each approximate instruction.

To record, in tests/: `python -m instructions.every_input`.
"""

from pathlib import Path

import numpy as np
from support import real_gpu

PATH = Path(__file__).with_name("every_input.npz")
RANGES = 512  # one for each sign and exponent of an f32
BLOCKS, THREADS, STEPS = 64, 128, 1024  # of one range
FTZ = ("", ".ftz")
OPCODES = [
    *(f"{name}.approx{ftz}.f32" for name in ("rcp", "sqrt", "rsqrt", "ex2", "lg2", "sin", "cos") for ftz in FTZ),
    *(f"div.{kind}{ftz}.f32" for kind in ("approx", "full") for ftz in FTZ),
    *(f"tanh.approx.{type}" for type in ("f32", "f16", "f16x2", "bf16", "bf16x2")),
    *(f"ex2.approx.{type}" for type in ("f16", "f16x2", "ftz.bf16", "ftz.bf16x2")),
    *("rcp.approx.ftz.f64", "rsqrt.approx.ftz.f64", "rsqrt.approx.f64"),
]


def _apply(opcode):
    """PTX that computes %result from %input. A dividend, or the lower word of an f64, is the input scrambled."""
    scramble = "mul.lo.u32 %other, %input, 0x9E3779B1;"
    if opcode.startswith("div"):
        return f"{scramble} {opcode} %result, %other, %input;"
    if opcode.endswith("f64"):
        return f"""{scramble} mov.b64 %double, {{%other, %input}}; {opcode} %double, %double;
            mov.b64 {{%other, %result}}, %double; mad.lo.u32 %result, %other, 0x9E3779B1, %result;"""
    if opcode.endswith("f16"):
        return f"cvt.u16.u32 %half, %input; {opcode} %half, %half; cvt.u32.u16 %result, %half;"
    return f"{opcode} %result, %input;"


def module_text(opcode):
    """A kernel that adds the hash of the range `ranges[i]` to `hashes[i]`.

    It counts its steps, because ptxas makes an endless loop of one that runs until the input has passed 2^31.
    """
    return f""".version 9.0\n.target sm_90\n.address_size 64
        .visible .entry sweep(.param .u64 hashes, .param .u64 ranges) {{
            .reg .b64 %address, %double; .reg .b32 %block, %i, %input, %step, %other, %result, %hash;
            .reg .b16 %half; .reg .pred %more;
            mov.u32 %block, %ctaid.x; div.u32 %i, %block, {BLOCKS}; rem.u32 %block, %block, {BLOCKS};
            ld.param.u64 %address, [ranges]; mad.wide.u32 %address, %i, 4, %address; ld.u32 %input, [%address];
            mad.lo.u32 %block, %input, {BLOCKS}, %block; mov.u32 %input, %tid.x;
            mad.lo.u32 %input, %block, {THREADS * STEPS}, %input; mov.u32 %step, 0;
            mov.u32 %hash, %input;
        NEXT:
            {_apply(opcode)}
            mad.lo.u32 %hash, %result, 0x85EBCA6B, %hash; shf.l.wrap.b32 %hash, %hash, %hash, 13;
            mul.lo.u32 %hash, %hash, 0xC2B2AE35;
            add.u32 %input, %input, {THREADS};
            add.u32 %step, %step, 1; setp.lt.u32 %more, %step, {STEPS}; @%more bra NEXT;
            ld.param.u64 %address, [hashes]; mad.wide.u32 %address, %i, 4, %address; red.add.u32 [%address], %hash;
            ret;
        }}\n"""


def hashes(opcode, ranges, launch):
    sums = np.zeros(len(ranges), np.uint32)
    launch(module_text(opcode).encode(), "sweep", [sums, np.array(ranges, np.uint32)], len(ranges) * BLOCKS, THREADS)
    return sums


if __name__ == "__main__":
    np.savez_compressed(PATH, **{opcode: hashes(opcode, range(RANGES), real_gpu.launch) for opcode in OPCODES})
