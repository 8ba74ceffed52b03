"""Prints seconds.json: the time of each kernel of products.cu, at each size. It needs a GPU and CuPy."""

import json
from pathlib import Path

SOURCE = Path(__file__).with_name("products.cu").read_text()
SHAPES = {  # the side of a block's tile, and its threads
    "by_columns": (32, 1024),
    "by_rows": (32, 1024),
    "with_conflicts": (32, 1024),
    "small_tiles": (16, 256),
    "large_tiles": (32, 1024),
    "column_in_registers": (64, 512),
    "square_in_registers": (64, 256),
    "large_square_in_registers": (128, 256),
}

if __name__ == "__main__":
    import cupy
    from cupyx.profiler import benchmark

    module, seconds = cupy.RawModule(code=SOURCE), {}
    for n in (256, 512, 4096):
        arguments = *(cupy.ones((n, n), "f") for _ in range(3)), cupy.int32(n)
        for name, (tile, threads) in SHAPES.items():
            launch = (n // tile, n // tile), (threads,), arguments
            times = benchmark(module.get_function(name), launch, n_repeat=5, n_warmup=2).gpu_times
            seconds.setdefault(n, {})[name] = float(f"{times.min():.3g}")
    card = cupy.cuda.runtime.getDeviceProperties(0)["name"].decode()
    print(json.dumps({"card": card, "seconds": seconds}, indent=1))
