"""NVIDIA's libraries that fakecuda does not provide, and what a build finds in their place.

Builds name more libraries than they call, and one missing CMake target stops a whole project. So each library of the
toolkit is there, and empty. Its headers refuse by name, and a call that gets past them is an undefined symbol.
"""

from __future__ import annotations

from typing import NamedTuple


class Absent(NamedTuple):
    libraries: str  # the names that follow `-l`
    headers: str = ""


IN_TOOLKIT = {
    "CUPTI": Absent("cupti nvperf_host nvperf_target pcsamplingutil", "cupti.h"),
    "cuDLA": Absent("cudla", "cudla.h"),
    "cuFFT's FFTW interface": Absent("cufftw", "cufftw.h"),
    "cuFile": Absent("cufile cufile_rdma", "cufile.h"),
    "cuSOLVERMg": Absent("cusolverMg", "cusolverMg.h"),
    "NPP": Absent(
        "nppc nppial nppicc nppidei nppif nppig nppim nppist nppisu nppitc npps",
        "npp.h nppcore.h nppdefs.h nppi.h npps.h",
    ),
    "NVBLAS": Absent("nvblas", "nvblas.h"),
    "nvFatbin": Absent("nvfatbin", "nvFatbin.h"),
    "nvJPEG": Absent("nvjpeg", "nvjpeg.h"),
    "the PTX compiler library": Absent("nvptxcompiler", "nvPTXCompiler.h"),
    "the demangler": Absent("cufilt", "nv_decode.h"),
}
# These come apart from the toolkit, so a project that can do without them must not find them.
_OUTSIDE_TOOLKIT = {"cudnn": "cuDNN", "nccl": "NCCL"}
# No program calls these: they are parts of NVIDIA's static libraries, or their functions are in headers now.
_UNCALLED = ("culibos", "cusolver_lapack", "cusolver_metis", "metis", "nvrtc-builtins", "nvToolsExt")
EMPTY_IN_TOOLKIT = (*_UNCALLED, *(name for absent in IN_TOOLKIT.values() for name in absent.libraries.split()))


def title_outside_toolkit(library: str) -> str | None:
    return _OUTSIDE_TOOLKIT.get(library.removesuffix("_static"))


def title_of(library: str) -> str | None:
    """What a message calls a library that we lack."""
    titles = (title for title, absent in IN_TOOLKIT.items() if library in absent.libraries.split())
    return next(titles, title_outside_toolkit(library))
