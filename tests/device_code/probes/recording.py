"""What an H200 did with probes.cu. To record, in tests/: `python -m device_code.probes.recording`.

A key of recorded.json is a kernel, its `x`, its threads and its dynamic shared bytes. Add a key to add a probe.
"""

import ctypes
import json
import multiprocessing
import os
import tempfile
import zlib
from pathlib import Path

import numpy as np
from support import real_gpu

SOURCE = Path(__file__).with_name("probes.cu")
PATH = SOURCE.with_name("recorded.json")


def parse(probe):
    name, *numbers = probe.split()
    return name, *map(int, numbers), np.zeros(1024, np.int64)


def outcome(status, out, printed):
    return {"status": status, "crc": f"{zlib.crc32(out):08x}", "printed": printed}


def _record(image, probe):
    name, x, threads, shared, out = parse(probe)
    status = 0
    with tempfile.TemporaryFile() as printed:
        os.dup2(printed.fileno(), 1)
        try:
            real_gpu.launch(image, name, [out, x], 1, threads, shared)
        except real_gpu.DriverError as error:
            (status,) = error.args
        ctypes.CDLL(None).fflush(None)
        printed.seek(0)
        return outcome(status, out, printed.read().decode("latin-1"))


if __name__ == "__main__":
    cubin, probes = real_gpu.build(SOURCE), list(json.loads(PATH.read_text()))
    with multiprocessing.Pool(3, maxtasksperchild=1) as pool:  # a fault is sticky in its process
        outcomes = pool.starmap(_record, [(cubin, probe) for probe in probes], chunksize=1)
    rows = [f'  "{probe}": {json.dumps(found)}' for probe, found in zip(probes, outcomes, strict=True)]
    PATH.write_text("{\n" + ",\n".join(rows) + "\n}\n")
