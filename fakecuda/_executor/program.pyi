from fakecuda._ptx.interpreter.encoding import Listing
from fakecuda._ptx.syntax import Statement

class Program:
    record_count: int
    shared_bytes: int
    local_bytes: int
    parameter_bytes: int
    register_count: int  # an estimate, for PTX that ptxas has not seen
    uses_heap: bool
    polls: bool
    has_loops: bool
    has_dynamic_stack: bool
    statements: list[Statement | None]  # of each record
    def __init__(self, listing: Listing, optimise: bool) -> None: ...
