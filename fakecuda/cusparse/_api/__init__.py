"""cuSPARSE's functions, by subject."""

from fakecuda.cusparse._api import (  # noqa: F401
    banded,
    conversions,
    descriptors,
    handles,
    incomplete_factors,
    products,
    sorting,
    sparse_results,
    triangular,
    vectors,
)
