"""The roofline plot: the most that a card can do at each arithmetic intensity."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from fakecuda._profiler.analysis.devices import Device
from fakecuda._profiler.columns import scaled
from fakecuda._profiler.counters import WARP
from fakecuda._profiler.output.html.markup import ESTIMATE, Content, tag
from fakecuda._profiler.output.summaries import Summary

_WIDTH, _HEIGHT = 560, 280
_LEFT, _RIGHT, _TOP, _BOTTOM = 52, 540, 8, 238
_BADGE = 19


class _Point(NamedTuple):
    intensity: float
    speed: float
    number: int
    description: str


class _Axis(NamedTuple):
    """Logarithmic, from 10**low to 10**high."""

    low: int
    high: float
    start: float
    end: float

    def __call__(self, value: float) -> float:
        return self.start + (self.end - self.start) * (math.log10(value) - self.low) / (self.high - self.low)

    def ticks(self) -> list[float]:
        return [10.0**power for power in range(self.low, math.floor(self.high) + 1)]


def section(device: Device, summaries: Mapping[int, Summary]) -> Content:
    own = {number: summary for number, summary in summaries.items() if summary.largest.device == device.name}
    points = sorted(_point(device, *item) for item in own.items() if item[1].largest.arithmetic_intensity)
    ridge = device.flops_per_second / device.bytes_per_second
    intensities = [0.1, 4 * ridge, *(point.intensity * margin for point in points for margin in (0.8, 1.25))]
    x = _Axis(math.floor(math.log10(min(intensities))), math.ceil(math.log10(max(intensities))), _LEFT, _RIGHT)
    least = min(10.0**x.low * device.bytes_per_second, device.double_flops_per_second, *(each.speed for each in points))
    y = _Axis(math.floor(math.log10(least)), math.log10(3 * device.flops_per_second), _BOTTOM, _TOP)
    parts = _grid(x, y), _roofs(device, x, y), _marks(points, x, y)
    note = "Each kernel is drawn at the most that it could reach on a full card. "
    note += "One below the roof has a lower roof of its own, such as shared memory: point at it to see which."
    if len(points) < len(own):
        note += " Kernels with no flops, or no global access, are left out."
    return tag(
        "section.roofline",
        tag("h2", "Roofline", ESTIMATE),
        tag("svg", parts, viewBox=f"0 0 {_WIDTH} {_HEIGHT}", role="img", aria_label=f"Roofline of the {device.name}"),
        tag("p.note", f"{device.name}. {note}"),
    )


def _point(device: Device, number: int, summary: Summary) -> _Point:
    launch, roofs = summary.largest, device.roofs(summary.largest)
    bound = max(roofs, key=roofs.__getitem__)
    intensity, speed = launch.flops / (roofs["memory"] * device.bytes_per_second), launch.flops / roofs[bound]
    limit = f"{intensity:.3g} flop/byte, bound by {bound} to an estimated {scaled(speed, 'flop/s')}"
    return _Point(intensity, speed, number, f"{summary.largest.kernel}: {limit}")


def _grid(x: _Axis, y: _Axis) -> Iterator[Content]:
    for tick in x.ticks():
        yield tag("line.grid", x1=x(tick), x2=x(tick), y1=_TOP, y2=_BOTTOM)
        yield tag("text.middle", f"{tick:g}", x=x(tick), y=_BOTTOM + 16)
    for tick in y.ticks():
        yield tag("line.grid", x1=_LEFT, x2=_RIGHT, y1=y(tick), y2=y(tick))
        yield tag("text.end", scaled(tick, ""), x=_LEFT - 6, y=y(tick) + 4)
    yield tag("text.middle", "flops for each byte of global memory touched", x=(_LEFT + _RIGHT) / 2, y=_HEIGHT - 6)
    yield tag("text.middle", "flop/s", transform=f"translate(10 {(_TOP + _BOTTOM) / 2}) rotate(-90)")


def _roofs(device: Device, x: _Axis, y: _Axis) -> Iterator[Content]:
    bandwidth, first = device.bytes_per_second, 10.0**x.low
    single, double = device.flops_per_second, device.double_flops_per_second
    corner = x(single / bandwidth), y(single)
    outline = f"{_LEFT},{y(first * bandwidth):.1f} {corner[0]:.1f},{corner[1]:.1f} {_RIGHT},{corner[1]:.1f}"
    yield tag("polygon.under", points=f"{_LEFT},{_BOTTOM} {outline} {_RIGHT},{_BOTTOM}")
    yield tag("polyline.roof", points=outline)
    yield tag("line.roof.double", x1=x(max(double / bandwidth, first)), x2=_RIGHT, y1=y(double), y2=y(double))
    yield tag("text.end.strong", f"float, {scaled(single, 'flop/s')}", x=_RIGHT - 4, y=y(single) - 14)
    label = f"double, {scaled(double, 'flop/s')}"
    if double > 10 * first * bandwidth:
        yield tag("text.end", label, x=x(double / bandwidth) - 12, y=y(double))
    else:  # there is no room on its left
        yield tag("text.end", label, x=_RIGHT - 4, y=y(double) + 18)
    shared = 2 * WARP / device.cycle_seconds  # if each multiply-add takes one operand from there
    yield tag("line.roof.double", x1=x(max(shared / bandwidth, first)), x2=_RIGHT, y1=y(shared), y2=y(shared))
    label = f"shared memory, {scaled(shared, 'flop/s')}"
    yield tag("text.end", label, x=x(max(shared / bandwidth, first)) - 12, y=y(shared))
    start = _LEFT, y(first * bandwidth)
    angle = math.degrees(math.atan2(corner[1] - start[1], corner[0] - start[0]))
    place = f"translate({(3 * start[0] + corner[0]) / 4:.1f} {(3 * start[1] + corner[1]) / 4:.1f}) rotate({angle:.1f})"
    yield tag("text.middle.strong", f"memory, {scaled(bandwidth, 'B/s')}", y=-14, transform=place)


def _marks(points: list[_Point], x: _Axis, y: _Axis) -> Iterator[Content]:
    """A number that would hide another moves to the left, so that its height stays true."""
    taken: list[tuple[float, float]] = []
    for point in points:
        place = across, down = x(point.intensity), y(point.speed)
        while any(math.dist((across, down), other) < _BADGE for other in taken) and down < _BOTTOM:
            across, down = (across - 4, down) if across > _LEFT + _BADGE else (across, down + 4)
        taken.append((across, down))
        yield tag("line.leader", x1=place[0], y1=place[1], x2=across, y2=down)
    for point, (across, down) in zip(points, taken, strict=True):
        mark = tag("circle", cx=across, cy=down, r=_BADGE / 2), tag("text", str(point.number), x=across, y=down + 4)
        yield tag("a.mark", tag("title", point.description), mark, href=f"#kernel-{point.number}")
