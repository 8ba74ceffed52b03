from typing import Any

from numpy.typing import NDArray

def add_product(
    a: NDArray[Any], a_is_e5m2: bool, b: NDArray[Any], b_is_e5m2: bool, interval: int, sums: NDArray[Any]
) -> None: ...
