"""The runtime API as a library of the kit. csrc/cudart/library.py has what the build needs."""

from __future__ import annotations

from fakecuda._abi import Library
from fakecuda.cudart import _contexts, _errors, _images
from fakecuda.cudart._types import types

library = Library(
    types,
    status_of=lambda error: error.code,
    on_failure=_errors.set_last_error,
    initialize=_contexts.initialize,
    without_initializing={
        "cudaCreateChannelDesc",
        "cudaDriverGetVersion",
        "cudaGetErrorName",
        "cudaGetErrorString",
        "cudaRuntimeGetVersion",
    },
    attach=_images.add_library,
)
api = library.api
