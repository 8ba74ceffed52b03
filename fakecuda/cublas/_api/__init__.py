"""cuBLAS's functions, by subject."""

from fakecuda.cublas._api import (  # noqa: F401
    copies,
    extensions,
    factorizations,
    handles,
    level1,
    level2,
    level3,
    products,
    rotations,
)
