"""cuBLAS's functions, by subject."""

from fakecuda.cublas._api import handles, products  # noqa: F401
