"""What differs for Triton's kernels: advice in its own words, and a race that its compiler makes."""

from __future__ import annotations

from fakecuda._checker.instrument.plan import Site
from fakecuda._checker.shadow.state import Mode

ADVICE = {
    "out-of-bounds": "give the access a mask, as in `mask=offsets < n`, and check the strides and the grid",
    "global-race": (
        "give each program its own elements, or use an atomic such as tl.atomic_add; within one program, put "
        "tl.debug_barrier() between a store and another access to the same elements"
    ),
    "uninitialized-read": "write each element before it is loaded, or mask the load: torch.empty() writes nothing",
}


def stores_replicas(one: Site, other: Site) -> bool:
    """Every thread that holds an element stores it to shared memory. Their sums may differ in the last bit."""
    return one.place == other.place and one.mode == other.mode == Mode.PLAIN_WRITE
