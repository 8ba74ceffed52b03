"""Advice in Triton's words, for the findings whose usual advice is in CUDA C++."""

from __future__ import annotations

ADVICE = {
    "out-of-bounds": "give the access a mask, as in `mask=offsets < n`, and check the strides and the grid",
    "global-race": (
        "give each program its own elements, or use an atomic such as tl.atomic_add; within one program, put "
        "tl.debug_barrier() between a store and another access to the same elements"
    ),
    "uninitialized-read": "write each element before it is loaded, or mask the load: torch.empty() writes nothing",
}
