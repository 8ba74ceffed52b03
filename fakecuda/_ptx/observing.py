"""How the profiler and the verifier take part in decoding. A kernel that they watch is always decoded afresh."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING, Protocol

if TYPE_CHECKING:
    from fakecuda._ptx.ir import Kernel


class Probes(Protocol):
    """Operations that count, and change nothing. They go in first, so a kernel can be profiled and checked at once."""

    def before_layout(self, kernel: Kernel) -> None:
        """The layout drops the instructions that only jump."""

    def after_layout(self, kernel: Kernel) -> None: ...


def is_verifying() -> bool:
    """It is switched by the environment, so that the programs which tests start have it too."""
    return os.environ.get("FAKECUDA_VERIFY_IR") == "1"
