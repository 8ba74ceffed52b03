"""cuSOLVER's functions, by subject."""

from fakecuda.cusolver._api import (  # noqa: F401
    cholesky,
    eigenvalues,
    handles,
    pivoted,
    refinement,
    reflectors,
    singular_values,
    sparse,
)
