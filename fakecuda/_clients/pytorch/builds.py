"""Which builds of PyTorch can be served. A release that was not tested is served if it has what the adapter uses."""

from __future__ import annotations

import operator
import os
import re
import sys
from importlib.util import find_spec
from typing import Any

TESTED = "2.14.1"
ADVICE = f"pip install torch=={TESTED}, which is the release that fakecuda was tested with"
CPU_ONLY = (
    "this PyTorch is built without CUDA, so it sees no GPU. Install PyPI's ordinary build, which needs no driver: "
    f"pip install --force-reinstall torch=={TESTED}"
)
# By the major version of CUDA. Extensions call the math libraries with PyTorch's handles, and CuPy may share them.
_SONAMES = {
    "12": "cudart.so.12 nvrtc.so.12 cublas.so.12 cublasLt.so.12 cufft.so.11 cusolver.so.11",
    "13": "cudart.so.13 nvrtc.so.13 cublas.so.13 cublasLt.so.13 cufft.so.12 cusolver.so.12 nvJitLink.so.13",
}
LIBRARIES = {
    major: [f"lib{name}" for name in (*names.split(), "curand.so.10", "cusparse.so.12")]
    for major, names in _SONAMES.items()
}

_PRIVATE_PARTS = (
    "_C.DisableTorchFunction",
    "_C._ForceDispatchKeyGuard",
    "_C._construct_storage_from_data_pointer",
    "_C._cuda_cudaCachingAllocator_enable",
    "_C._cuda_getCurrentRawStream",
    "_C._dispatch_get_registrations_for_dispatch_key",
    "_C._dispatch_has_kernel_for_dispatch_key",
    "_C._dispatch_library",
    "_C._dynamo.eval_frame._FrameAction",
    "_C._dynamo.eval_frame._FrameExecStrategy",
    "_C._dynamo.eval_frame.set_code_exec_strategy",
    "_C._set_conj",
    "_C._set_cudnn_enabled",
    "_C._set_neg",
    "_C._should_allow_numbers_as_tensors",
    "_ops.OpOverload.redispatch",
    "Generator.set_offset",
)


def cuda_version() -> str | None:
    """That PyTorch was built for. It must be known before the import, which loads the libraries."""
    if (version := sys.modules.get("torch.version")) is not None:
        return getattr(version, "cuda", None)
    spec = find_spec("torch")
    try:
        with open(os.path.join(os.path.dirname((spec and spec.origin) or ""), "version.py")) as file:
            found = re.search(r"""^cuda\b.*= *['"]([\d.]+)""", file.read(), re.MULTILINE)
    except FileNotFoundError:
        return None
    return found[1] if found else None


def missing_parts(torch: Any) -> str:
    return ", ".join(f"torch.{path}" for path in _PRIVATE_PARTS if not _has(torch, path))


def _has(torch: Any, path: str) -> bool:
    try:
        operator.attrgetter(path)(torch)
    except AttributeError:
        return False
    return True
