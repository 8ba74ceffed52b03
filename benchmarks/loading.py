"""The CPU time to load compiled modules and get their kernels: with those cached, over decoding them."""

from __future__ import annotations

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import more_workloads
import workloads

import fakecuda
import fakecuda.autoinit
from fakecuda import compiler, driver


def load_all(folder: Path) -> float:
    images = [path.read_bytes() for path in sorted(folder.glob("*.cubin"))]
    start = time.process_time()
    for image in images:
        driver.module_from_buffer(image).get_function("k")
    return time.process_time() - start


def in_new_process(folder: Path, cache: str) -> list[float]:
    """The first and the second load."""
    done = subprocess.run([sys.executable, __file__, folder, folder / cache], check=True, stdout=subprocess.PIPE)
    return [float(word) for word in done.stdout.split()]


def compare(folder: Path) -> None:
    for name, make in (workloads.named(workloads) | workloads.named(more_workloads)).items():
        (folder / f"{name}.cubin").write_bytes(compiler.compile(make().source))
    rounds = [(in_new_process(folder, cache)[0], *in_new_process(folder, cache)) for cache in "abc"]
    cold, warm, again = map(min, zip(*rounds, strict=True))
    for name, seconds in (("from the disk", warm), ("again in one process", again)):
        print(f"  {name:28} {seconds * 1e3:10.4f} ms / {cold * 1e3:10.4f} ms = {seconds / cold:6.2f}")


if __name__ == "__main__":
    if sys.argv[1:]:
        with fakecuda.configure(cache_dir=sys.argv[2]):
            print(load_all(Path(sys.argv[1])), load_all(Path(sys.argv[1])))
    else:
        with tempfile.TemporaryDirectory() as scratch:
            compare(Path(scratch))
