"""Why a native program cannot be built or started."""

from __future__ import annotations

from fakecuda._errors import UsageError

# By the name that follows `-l`; what each is, for a message.
MISSING_LIBRARIES = {
    "cublas": "cuBLAS",
    "cublasLt": "cuBLAS",
    "cufft": "cuFFT",
    "cufftw": "cuFFT",
    "cusparse": "cuSPARSE",
    "cusolver": "cuSOLVER",
    "cudnn": "cuDNN",
    "nccl": "NCCL",
    "nvjpeg": "nvJPEG",
}


class NativeError(UsageError):
    """The message says what to do about it."""


def missing_wheel(library: str) -> str | None:
    """What to install before our library of this file name can work. Until then it is not offered."""
    if not library.startswith("libnvJitLink"):
        return None
    from fakecuda._compile.wheels import NVJITLINK_LIBRARY, wheel_file

    return None if wheel_file(NVJITLINK_LIBRARY) else "nvidia-nvjitlink==13.0.*"


def refuse_missing_library(name: str) -> None:
    if wheel := missing_wheel(f"lib{name}"):
        raise NativeError(f"-l{name} needs NVIDIA's library, which fakecuda's wraps: pip install '{wheel}'")
    if what := "NPP" if name.startswith("npp") else MISSING_LIBRARIES.get(name.removesuffix("_static")):
        raise NativeError(
            f"fakecuda does not provide {what} (-l{name}). If the program never calls it, link without -l{name}"
        )
