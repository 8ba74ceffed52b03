"""The packages that we know to use CUDA's C libraries.

A client's adapter is a module of this package, with one or both of these functions:

- `serve()` runs just before the client's module is imported, once its libraries are loaded. It sets what the client
  reads at import, and changes the client's modules with `import_hook.after_import`. If the client was imported before
  `install()`, it runs then.
- `refuse(reason)` runs in its place if the client is not served, is turned off, or has a version that we do not know.
  It makes the client see no GPU. Without one, the client's libraries are hidden from `ctypes`.

The native code of a client that is not served finds no device in any case (`_native/unserved_packages.py`).
"""

from __future__ import annotations

DRIVER = "libcuda.so.1"
RUNTIME = "libcudart.so.13"
NVML = "libnvidia-ml.so.1"
COMPILERS = ("libnvrtc.so.13", "libnvJitLink.so.13")


class Client:
    def __init__(
        self,
        name: str,
        module: str,
        distribution: str,
        *,
        adapter: str | None = None,
        libraries: tuple[str, ...] = (),
        versions: tuple[str, str] | None = None,
        other_packages: tuple[str, ...] = (),
        other_distributions: tuple[str, ...] = (),
    ) -> None:
        self.name = name  # in settings and messages
        self.module = module  # importing it activates the client
        self.distribution = distribution
        self.other_distributions = other_distributions  # of the same module
        self.adapter = adapter
        self.libraries = libraries  # a client with none is not served
        self.versions = versions  # the first that is served, and the first that is not
        self.other_packages = other_packages  # that hold native code of a client that is not served


CLIENTS = (
    Client(
        "numba",
        "numba.cuda",
        "numba-cuda",
        adapter="numba_cuda",
        libraries=(DRIVER, *COMPILERS),
        versions=("0.30", "0.31"),
    ),
    Client(
        "cuda.bindings",
        "cuda.bindings",
        "cuda-bindings",
        adapter="cuda_bindings",
        libraries=(DRIVER, *COMPILERS),
        versions=("13", "14"),
    ),
    Client(
        "cuda.core",
        "cuda.core",
        "cuda-core",
        adapter="cuda_core",
        libraries=(DRIVER, *COMPILERS),
        versions=("0.5", "2"),
    ),
    Client("pynvml", "pynvml", "nvidia-ml-py", libraries=(NVML,)),
    Client(
        "cupy",
        "cupy",
        "cupy-cuda13x",
        adapter="cupy_arrays",
        libraries=(DRIVER, "libnvrtc.so.13"),
        versions=("13.6", "15"),
        other_packages=("cupy_backends",),
        other_distributions=("cupy-cuda12x", "cupy"),
    ),
    Client("torch", "torch", "torch", adapter="pytorch", libraries=(DRIVER, NVML)),
    Client(
        "triton",
        "triton",
        "triton",
        adapter="triton_jit",
        libraries=(DRIVER,),
        versions=("3.6", "3.9"),
        other_distributions=("pytorch-triton",),
    ),
    Client("JAX", "jaxlib", "jaxlib", other_packages=("jax_plugins", "jax_cuda12_plugin", "jax_cuda13_plugin")),
    Client("TensorFlow", "tensorflow", "tensorflow"),
    Client("Warp", "warp", "warp-lang"),
)
