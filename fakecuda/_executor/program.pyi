from collections.abc import Mapping

from fakecuda._ptx.interpreter.listing import Listing

class Program:
    record_count: int
    shared_bytes: int
    local_bytes: int
    parameter_bytes: int
    register_count: int  # an estimate, for PTX that ptxas has not seen
    uses_heap: bool
    launches_dependents: bool
    polls: bool
    has_loops: bool
    has_dynamic_stack: bool
    barriers: int
    def __init__(self, listing: Listing, addresses: Mapping[str, int], optimise: bool) -> None: ...
