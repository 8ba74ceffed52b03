from collections.abc import Callable, Sequence

from fakecuda._executor.memory.address_space import AddressSpace
from fakecuda._executor.memory.heap import Heap
from fakecuda._executor.program import Program
from fakecuda._executor.reports import Fault, Position, Status

class Launch:
    fault: Fault | None
    blocks_done: int
    def __init__(
        self,
        program: Program,
        space: AddressSpace,
        grid: Sequence[int],
        block: Sequence[int],
        arguments: bytes,
        dynamic_shared: int = 0,
        *,
        heap: Heap | None = None,
        threads: int = 1,
        multiprocessors: int = 1,
        resident_blocks: int = 1,
        stack_bytes: int = 1024,
        printf_bytes: int = ...,
        cooperative: bool = False,
        seed: int | None = None,
        one_warp: bool = False,
        stressed: bool = True,
        observer: object = None,
        new_counters: Callable[[], int] | None = None,
        cluster: Sequence[int] | None = None,
        early: bool = False,
        holds_at_trigger: bool = False,
    ) -> None: ...
    def release(self) -> None: ...
    def run(self, seconds: float) -> Status: ...
    def take_output(self) -> bytes: ...
    def take_assertions(self) -> bytes: ...
    def positions(self) -> list[Position]: ...
