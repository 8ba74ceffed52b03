"""Uses of a value that nothing has written, or that a shuffle took from an absent lane."""

from __future__ import annotations

from fakecuda._checker.explain.checked_launch import CheckedLaunch, Explained, MemoryLocation, Report
from fakecuda._checker.shadow.state import Problem
from fakecuda._ptx.ir import Shuffle, Space

_USES: dict[int, tuple[str, str]] = {
    Problem.UNDEFINED_DECISION: ("branches on", "branches on it"),
    Problem.UNDEFINED_ADDRESS: ("computes an address from", "uses it in an address"),
    Problem.UNDEFINED_RESULT: ("stores a result computed from", "stores the result"),
    Problem.UNDEFINED_OUTPUT: ("prints a value that comes from", "prints it"),
}
_ADVICE: dict[int, str] = {
    Space.GLOBAL: "copy data to the allocation or memset it first; Out() and empty() leave it as it was",
    Space.SHARED: "shared memory starts as junk: write each element that is read, then __syncthreads()",
    Space.LOCAL: "initialise the array, as in `int counts[10] = {0};`",
}


def use(launch: CheckedLaunch, report: Report) -> Explained:
    (action, note), source = _USES[report.problem], launch.site(report.other_site)
    lines, origin = launch.lines(report, note), launch.watch.origin(report.other_site)
    branches = [one.site for one in launch.reports(Problem.TAINTED_BRANCH) if one.other_site == report.other_site]
    steered = launch.program.lines(launch.site(branches[0]), "it is used here") if branches else []
    if isinstance(source.op, Shuffle) and origin:
        mask, lane, partner = origin[1] >> 16, origin[1] >> 8 & 255, origin[1] & 255
        why = "has exited or does not exist" if mask >> partner & 1 else f"is not in the mask {mask:#010x}"
        causes = launch.program.lines(source, f"lane {lane} reads from lane {partner}, which {why}")
        advice = "use the shuffled value only where its source lane takes part, or let the whole warp take part"
        message = f"{action} a value that was shuffled from a lane which did not take part"
        return launch.finding("warp-mask", message, advice, causes + lines, report, causes=steered)
    if origin is None:
        location, advice = MemoryLocation("a variable", []), "give the variable a value on every path"
    else:
        location, advice = launch.describe_address(*origin), _ADVICE[origin[0]]
    causes = launch.program.lines(source, "the value is read here") + steered
    message = f"{action} {location.text}, which was never initialised"
    # The origin does not identify the finding, or each step of a reduction would be a new one.
    return launch.finding(
        "uninitialized-read", message, advice, lines, report, causes=causes, related=location.allocation_site
    )
