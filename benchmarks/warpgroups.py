"""The CPU time of a matrix product by wgmma, over that of the same product by mma.sync. The target is at most 1.

Both kernels have their tiles in shared memory, and give the same bits.
"""

from __future__ import annotations

import sys
import time

import numpy as np

import fakecuda.autoinit  # noqa: F401
from fakecuda import driver
from fakecuda.compiler import SourceModule

BLOCKS, STEPS, ROUNDS = 32, 64, 3
SHAPES = {"f16": "k16", "bf16": "k16", "tf32": "k8", "s8": "k32"}
# A tile is core matrices of 8 lines and 16 bytes: two along the depth, and then the next eight lines.
SOURCE = """
extern "C" __global__ void {name}(const unsigned *in, unsigned *out, int steps) {{
    __shared__ alignas(128) unsigned a[64 * 8], b[{n} * 8];
    unsigned d[{n} / 2] = {{}};
    for (int step = 0; step < steps; step++) {{
        for (int i = threadIdx.x; i < 64 * 8; i += 128) a[i] = in[step + i];
        for (int i = threadIdx.x; i < {n} * 8; i += 128) b[i] = in[2 * step + i];
        asm volatile("fence.proxy.async;" ::: "memory");
        __syncthreads();
        {product}
        __syncthreads();
    }}
#pragma unroll
    for (int i = 0; i < {n} / 2; i++) out[(blockIdx.x * {n} / 2 + i) * 128 + threadIdx.x] = d[i];
}}"""
BY_WGMMA = """
    unsigned long long offsets = 8 << 16 | 16ull << 32;
    asm volatile("wgmma.fence.sync.aligned;"
                 "wgmma.mma_async.sync.aligned.m64n{n}{k}.{d}.{t}.{t} {{{places}}}, %{a}, %{b}, 1{rest};"
                 "wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0;" : {sums}
                 : "l"(__cvta_generic_to_shared(a) >> 4 | offsets), "l"(__cvta_generic_to_shared(b) >> 4 | offsets)
                 : "memory");
"""
BY_MMA = """
    unsigned lane = threadIdx.x % 32, warp = threadIdx.x / 32;
    const unsigned *left = a + 128 * warp + lane;
    unsigned a0 = left[0], a1 = left[64], a2 = left[32], a3 = left[96];
#pragma unroll
    for (int i = 0; i < {n} / 2; i += 4)
        asm("mma.sync.aligned.m16n8{k}.row.col.{d}.{t}.{t}.{d}"
            " {{%0, %1, %2, %3}}, {{%4, %5, %6, %7}}, {{%8, %9}}, {{%0, %1, %2, %3}};"
            : "+r"(d[i]), "+r"(d[i + 1]), "+r"(d[i + 2]), "+r"(d[i + 3])
            : "r"(a0), "r"(a1), "r"(a2), "r"(a3), "r"(b[16 * i + lane]), "r"(b[16 * i + 32 + lane]));
"""


def source(element: str, columns: int) -> str:
    count = columns // 2
    fields = {
        **{"n": columns, "k": SHAPES[element], "t": element, "d": "s32" if element == "s8" else "f32"},
        **{"a": count, "b": count + 1, "rest": {"s8": "", "tf32": ", 1, 1"}.get(element, ", 1, 1, 0, 0")},
        "places": ", ".join(f"%{index}" for index in range(count)),
        "sums": ", ".join(f'"+r"(d[{index}])' for index in range(count)),
    }
    products = {"by_wgmma": BY_WGMMA, "by_mma": BY_MMA}
    return "".join(
        SOURCE.format(name=name, n=columns, product=text.format(**fields)) for name, text in products.items()
    )


def main() -> None:
    numbers = driver.to_device(np.random.default_rng(0).uniform(0.5, 2, 8192).astype(np.float16))
    for element, columns in [("f16", 8), ("f16", 64), *((element, 256) for element in SHAPES)]:
        module = SourceModule(source(element, columns), arch="sm_90a", no_extern_c=True)
        outputs = {name: np.empty(BLOCKS * 64 * columns, np.uint32) for name in ("by_wgmma", "by_mma")}
        best = dict.fromkeys(outputs, float("inf"))
        for name in [*outputs] * ROUNDS:
            kernel, started = module.get_function(name), time.process_time()
            kernel(numbers, driver.Out(outputs[name]), np.int32(STEPS), block=(128, 1, 1), grid=(BLOCKS, 1))
            best[name] = min(best[name], time.process_time() - started)
        if not np.array_equal(*outputs.values()):
            sys.exit(f"{element}: the outputs differ")
        ours, other = best.values()
        label = f"{element}, {columns} columns"
        print(f"  {label:28} {ours * 1e3:10.4f} ms / {other * 1e3:10.4f} ms = {ours / other:6.2f}")


if __name__ == "__main__":
    main()
