"""Which registers are computed from which, on any path."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable

from fakecuda._ptx.ir import Register, Routine


class Dependence:
    def __init__(self, routine: Routine) -> None:
        self.results_of: defaultdict[Register, list[Register]] = defaultdict(list)
        for op in routine.ops():
            for source in op.sources:
                self.results_of[source] += op.results

    def reached(self, start: Iterable[Register]) -> set[Register]:
        found = set(start)
        pending = list(found)
        while pending:
            results = set(self.results_of.get(pending.pop(), ())) - found
            found |= results
            pending += results
        return found
