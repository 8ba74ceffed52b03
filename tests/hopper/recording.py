"""Records every case on a GPU of compute capability 9.0, in recorded.json. It needs only the driver and NumPy:

cd tests && python -m hopper.recording
"""

import ctypes
import hashlib
import json
import multiprocessing
from pathlib import Path

from hopper import products, small_kernels, tensor_copies
from hopper.driver import Driver, DriverError

PATH = Path(__file__).with_name("recorded.json")
FAMILIES = products.FAMILIES | tensor_copies.FAMILIES | small_kernels.FAMILIES
FIRST_FAULT = 700


def outcome(case, driver):
    """A hash of the results, or the CUresult of the call that failed. It is zero if there are no results."""
    try:
        results = case.run(driver)
    except DriverError as error:
        return error.args[0]
    driver.free_all()
    return 0 if results is None else hashlib.sha256(results.tobytes()).hexdigest()[:10]


def record_until_a_fault(cases):
    library, context = ctypes.CDLL("libcuda.so.1"), ctypes.c_void_p()
    driver, outcomes = Driver(library), []
    driver.call("cuInit", 0)
    driver.call("cuDevicePrimaryCtxRetain", ctypes.byref(context), 0)
    driver.call("cuCtxSetCurrent", context)
    for case in cases:
        outcomes.append(outcome(case, driver))
        if isinstance(outcomes[-1], int) and outcomes[-1] >= FIRST_FAULT:
            break
    return outcomes


def record(cases):
    """A fault takes the GPU from its whole process."""
    outcomes = []
    while len(outcomes) < len(cases):
        with multiprocessing.Pool(1) as pool:
            outcomes += pool.apply(record_until_a_fault, [cases[len(outcomes) :]])
    return outcomes


def save(recorded):
    lines = (f'"{name}": {json.dumps(outcomes)}' for name, outcomes in recorded.items())
    PATH.write_text("{\n" + ",\n".join(lines) + "\n}\n")


if __name__ == "__main__":
    save({name: record(list(family())) for name, family in FAMILIES.items()})
