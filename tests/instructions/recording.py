"""What an H200 gave for each form that ptxas accepts. To record, in tests/: `python -m instructions.recording`.

For each family the file has rows of two CRC-32s: of a form, and of its results.
"""

import zlib
from pathlib import Path

import numpy as np
from support import real_gpu

from . import all_constant, folded_forms, forms
from .kernels import BLOCK, evaluate
from .operands import COUNT
from .ptxas import existing

PATH = Path(__file__).with_name("recorded.npz")
FAMILIES = forms.FAMILIES + folded_forms.FAMILIES


def _key(form):
    return zlib.crc32(" ".join([form.text, form.result, *form.sources]).encode())


def recorded(family, prefix=""):
    """The checksum of each form's results. With the prefix "constant_", of those on constants alone."""
    with np.load(PATH) as file:
        checksums = dict(file[prefix + family.__name__].tolist())
    found = {form: checksums[_key(form)] for form in family() if _key(form) in checksums}
    assert len(found) == len(checksums), f"{family.__name__} has changed since it was recorded"
    return found


def _launch(text, results, operands):
    real_gpu.launch(text.encode(), "apply", [results, operands], COUNT // BLOCK, BLOCK)


def _launch_one_thread(text, results):
    real_gpu.launch(text.encode(), "apply", [results], 1, 1)


def _rows(results):
    return np.array([(_key(form), zlib.crc32(bits)) for form, bits in results.items()], np.uint32)


if __name__ == "__main__":
    tables = {family.__name__: _rows(evaluate(existing(family()), _launch)) for family in FAMILIES}
    for family in all_constant.FAMILIES:
        plain = list(filter(all_constant.is_plain, existing(family())))
        tables[f"constant_{family.__name__}"] = _rows(all_constant.evaluate(plain, _launch_one_thread))
    np.savez_compressed(PATH, **tables)
