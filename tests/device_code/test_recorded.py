"""CUDA C++ and its libraries give a GPU's bits."""

import json

import pycuda.driver as cuda
import pytest
from pycuda.compiler import SourceModule

from .recording import BLOCKS, BUILDS, FOLDER, PATH, THREADS, checksums

RECORDED = json.loads(PATH.read_text())


def checksums_here(build):
    name, *options = build.split()
    source = FOLDER / name
    module = SourceModule(source.read_text(), no_extern_c=True, options=["-w", *options], include_dirs=[str(FOLDER)])

    def launch(kernel, out, words):
        module.get_function(kernel)(cuda.InOut(out), cuda.In(words), grid=(BLOCKS, 1), block=(THREADS, 1, 1))

    return checksums(source, launch)


@pytest.mark.parametrize("build", BUILDS)
@pytest.mark.parametrize("is_stressed", [True, False], ids=["stressed", "lockstep"])
def test_results_are_those_of_a_gpu(fresh_context, request, build, is_stressed):
    if not is_stressed:
        request.getfixturevalue("in_lockstep")
    assert checksums_here(build) == RECORDED[build]
