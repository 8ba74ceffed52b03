"""The timeline of copies and kernels by stream, with what forces each wait."""

from __future__ import annotations

import math
import os
from collections import Counter
from collections.abc import Iterator, Sequence

from fakecuda._profiler.columns import duration, plural, scaled
from fakecuda._profiler.output.html.markup import ESTIMATE, Content, tag
from fakecuda._profiler.timeline import schedule as model
from fakecuda._profiler.timeline.operations import Kind
from fakecuda._profiler.timeline.ordering import Cause
from fakecuda._profiler.timeline.schedule import Step, Timeline

_WIDTH, _LEFT, _RIGHT = 1160, 120, 1150
_ROW, _BAR, _AXIS = 32, 22, 24
_CHARACTER = 6.4
_MAX_HINTS = 6
_STYLES = {Kind.KERNEL.value: "kernel", Kind.TO_DEVICE.value: "upload", Kind.TO_HOST.value: "download"}
_LEGEND = {
    "kernel": "kernel",
    "upload": "copy to device",
    "download": "copy to host",
    "other": "other work",
    "waiting": "the host waits",
    "needless": "waits, but could overlap",
}
_METHOD = (
    "The order and the waits are the program's own. Lengths are a model: the slowest roof for kernels, "
    f"{scaled(model.PINNED_BYTES_PER_SECOND, 'B/s')} for copies ({scaled(model.PAGEABLE_BYTES_PER_SECOND, 'B/s')} "
    f"from pageable memory), {model.LATENCY_SECONDS * 1e6:g} µs for each operation, and no time for host code."
)


def section(timeline: Timeline, names_process: bool) -> Content:
    hints = [
        hint + f" ({count:,} times)" * (count > 1) for hint, count in Counter(_hints(timeline.steps)).most_common()
    ]
    omitted = f" The last {plural(timeline.omitted, 'operation')} are not drawn." * bool(timeline.omitted)
    return tag(
        "section.timeline",
        tag("h2", f"Timeline of process {timeline.process}" if names_process else "Timeline", ESTIMATE),
        tag("div.scroll", _Chart(timeline.steps).svg()),
        tag("ul.legend", (tag("li", tag(f"i.{style}"), meaning) for style, meaning in _LEGEND.items())),
        (tag("p.hint", hint) for hint in hints[:_MAX_HINTS]),
        tag("p.note", _METHOD + omitted),
    )


def _named(step: Step) -> str:
    return f"{step.name} ({os.path.basename(step.called_at)})" if step.called_at else step.name


def _reason(step: Step, earlier: Step) -> str:
    reasons = {
        Cause.STREAM: f"both are in {'the ' * step.stream.startswith('default')}{step.stream}",
        Cause.DEFAULT_STREAM: "work in the default stream never overlaps that of other blocking streams",
        Cause.EVENT: "it waits for an event",
        Cause.HOST: f"the host waits at {os.path.basename(earlier.awaited_at or 'a later call')}",
        Cause.ENGINE: "both need the same hardware",
    }
    return reasons[Cause(step.cause)]


def _hints(steps: Sequence[Step]) -> Iterator[str]:
    for step in steps:
        if step.could_overlap and step.waits_for is not None:
            earlier = steps[step.waits_for]
            fact = f"{_named(step)} could overlap {_named(earlier)}, as neither writes memory that the other uses"
            yield f"{fact}, but {_reason(step, earlier)}"
        if step.pageable and step.kind in model.TRANSFERS and not step.stream.endswith("default stream"):
            yield f"{_named(step)} uses pageable memory, which holds up the host: use page-locked memory"


class _Chart:
    def __init__(self, steps: Sequence[Step]) -> None:
        self._steps = steps
        self._rows = ["host", *dict.fromkeys(step.stream for step in steps)]
        self._tops = {name: _AXIS + row * _ROW + (_ROW - _BAR) / 2 for row, name in enumerate(self._rows)}
        self._span = max(step.estimated_end for step in steps)
        self._height = _AXIS + _ROW * len(self._rows)

    def svg(self) -> Content:
        parts = self._axes(), self._host_waits(), map(self._bar, self._steps), map(self._wait, self._steps)
        return tag("svg", parts, viewBox=f"0 0 {_WIDTH} {self._height}", role="img", aria_label="Work by stream")

    def _x(self, seconds: float) -> float:
        return _LEFT + (_RIGHT - _LEFT) * seconds / self._span

    def _axes(self) -> Iterator[Content]:
        power = 10 ** math.floor(math.log10(self._span / 10))
        interval = next(power * factor for factor in (1, 2, 5, 10) if self._span / (power * factor) <= 10)
        for tick in range(int(0.98 * self._span / interval) + 1):
            x = self._x(tick * interval)
            yield tag("line.grid", x1=x, x2=x, y1=_AXIS - 4, y2=self._height)
            yield tag("text.middle", duration(tick * interval) if tick else "0", x=x, y=_AXIS - 10)
        for name, top in self._tops.items():
            yield tag("text.end.strong", name, x=_LEFT - 10, y=top + _BAR / 2 + 4)

    def _box(self, style: str, row: str, start: float, end: float, labels: Sequence[str], title: str) -> Content:
        """It shows the first of the labels that fits."""
        left, top = self._x(start), self._tops[row]
        width = max(self._x(end) - left - 1, 0.6)
        room = int((width - 8) / _CHARACTER)
        text = next((label for label in labels if len(label) <= room), labels[-1][: room - 1] + "…")
        return tag(
            f"g.{style}",
            tag("title", title),
            tag("rect", x=left, y=top, width=width, height=_BAR, rx=min(3, width / 2)),
            tag("text", text, x=left + 5, y=top + _BAR / 2 + 4) if room > 3 else None,
        )

    def _host_waits(self) -> Iterator[Content]:
        start = 0.0
        for step in sorted(self._steps, key=lambda step: step.estimated_end):
            if step.awaited_at and step.estimated_end > start:
                place = os.path.basename(step.awaited_at)
                labels = f"waits at {place}", f"line {place.rpartition(':')[2]}"
                yield self._box("waiting", "host", start, step.estimated_end, labels, f"{labels[0]} for {_named(step)}")
                start = step.estimated_end

    def _bar(self, step: Step) -> Content:
        facts = [_named(step), f"an estimated {duration(step.estimated_seconds)}"]
        size = scaled(step.bytes, "B")
        if step.bytes:
            facts.append(size + ", pageable" * step.pageable)
        if step.waits_for is not None:
            earlier = self._steps[step.waits_for]
            facts.append(f"starts after {_named(earlier)}: {_reason(step, earlier)}")
        style, title = _STYLES.get(step.kind, "other"), "\n".join(facts)
        labels = [f"{step.name}, {size}", size] if step.bytes else [step.name]
        return self._box(style, step.stream, step.estimated_start, step.estimated_end, labels, title)

    def _wait(self, step: Step) -> Content:
        if step.waits_for is None:
            return None
        earlier, x = self._steps[step.waits_for], self._x(step.estimated_start) - 0.5
        if not step.could_overlap and (earlier.stream == step.stream or step.cause == Cause.ENGINE):
            return None
        tops = self._tops[earlier.stream], self._tops[step.stream]
        style = "line.needless" if step.could_overlap else "line.wait"
        return tag(style, tag("title", _reason(step, earlier)), x1=x, x2=x, y1=min(tops) - 3, y2=max(tops) + _BAR + 3)
