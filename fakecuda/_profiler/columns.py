"""How counters are written for people, in the terminal and on the page alike."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

from fakecuda._profiler.counters import Counters

_PREFIXES = ("", "k", "M", "G", "T", "P")


def short(number: float) -> str:
    """Exact below 100,000, and otherwise three digits."""
    return f"{number:,.0f}" if number < 1e5 else scaled(number, "").replace(" ", "")


def scaled(number: float, unit: str) -> str:
    power = 0
    while number >= 999.5 and power < len(_PREFIXES) - 1:
        number, power = number / 1000, power + 1
    return f"{number:.3g} {_PREFIXES[power]}{unit}"


def duration(seconds: float) -> str:
    unit, size = next((each for each in (("s", 1), ("ms", 1e-3)) if seconds >= each[1]), ("µs", 1e-6))
    return f"{seconds / size:.3g} {unit}"


def shape(sizes: tuple[int, ...]) -> str:
    return "x".join(map(str, sizes)).removesuffix("x1").removesuffix("x1")


def plural(count: int, noun: str, ending: str = "s") -> str:
    return f"{count:,} {noun}{ending * (count != 1)}"


class Column(NamedTuple):
    counter: str
    title: str
    meaning: str
    write: Callable[[float], str] = short

    def text(self, counters: Counters) -> str:
        """Empty for nothing at all."""
        value = counters[self.counter]
        return self.write(value) if value else ""


COLUMNS = {
    column.counter: column
    for column in (
        Column("global_requests", "requests", "Loads, stores and atomics of global memory, one for each warp"),
        Column("global_sectors", "sectors", "The 32-byte sectors that those requests move"),
        Column("global_efficiency", "used", "The share of the moved bytes that threads asked for", "{:.0%}".format),
        Column("shared_requests", "accesses", "Loads, stores and atomics of shared memory, one for each warp"),
        Column("shared_bank_conflicts", "conflicts", "Extra turns, because threads wanted different words of a bank"),
        Column("instructions", "instructions", "PTX instructions, one for each warp"),
        Column("mean_active_lanes", "lanes", "Active lanes, of 32, in the mean instruction", "{:.1f}".format),
        Column("divergent_branches", "divergent", "Branches at which a warp's threads went different ways"),
        Column("flops", "flops", "Floating-point operations; a fused multiply-add is two"),
        Column("tensor_flops", "tensor flops", "Floating-point operations on the tensor cores"),
        Column("arithmetic_intensity", "flop/byte", "Flops for each byte of global memory moved", "{:.3g}".format),
        Column("atomics", "atomics", "Atomic operations, one for each thread"),
        Column("barriers", "barriers", "Arrivals at a block's barrier, one for each warp"),
    )
}
