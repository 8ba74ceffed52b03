"""All that a profile holds, and its JSON form, which docs/profiler.md describes."""

from __future__ import annotations

import json
from dataclasses import dataclass, field
from typing import Any

from fakecuda._profiler.analysis.devices import Device
from fakecuda._profiler.counters import (
    COUNTER_NAMES,
    DERIVED_NAMES,
    Advice,
    Launch,
    Line,
    Listing,
    Occupancy,
    SourceLine,
)
from fakecuda._profiler.timeline.schedule import Step, Timeline

_FORMAT, _VERSION = "fakecuda-profile", 1


@dataclass
class Recording:
    launches: list[Launch] = field(default_factory=list)
    devices: dict[str, Device] = field(default_factory=dict)
    timelines: list[Timeline] = field(default_factory=list)  # one for each process
    run: str = ""  # processes add to a file only if it is from their own run

    def followed_by(self, later: Recording) -> Recording:
        return Recording(
            self.launches + later.launches, self.devices | later.devices, self.timelines + later.timelines, self.run
        )

    def to_json(self) -> str:
        listings: dict[Listing, int] = {}
        texts: dict[int, str] = {}  # a loop's launches are often one object
        for launch in self.launches:
            if id(launch) not in texts:
                texts[id(launch)] = json.dumps(
                    _launch_fields(launch, listings.setdefault(launch.listing, len(listings)))
                )
        parts = {
            "format": json.dumps(_FORMAT),
            "version": json.dumps(_VERSION),
            "run": json.dumps(self.run),
            "launches": "[" + ",".join(f"\n{texts[id(launch)]}" for launch in self.launches) + "\n]",
            "devices": json.dumps([device._asdict() for device in self.devices.values()]),
            "listings": json.dumps([[line._asdict() for line in listing] for listing in listings]),
            "timelines": json.dumps(
                [each._asdict() | {"steps": [step._asdict() for step in each.steps]} for each in self.timelines]
            ),
        }
        return "{" + ",\n".join(f'"{name}": {text}' for name, text in parts.items()) + "}\n"

    @classmethod
    def from_json(cls, text: str) -> Recording:
        """A ValueError if the text is not a profile of this version."""
        try:
            fields = json.loads(text)
            if (fields["format"], fields["version"]) != (_FORMAT, _VERSION):
                raise ValueError("not a profile of this version")
            listings = [tuple(SourceLine(**line) for line in listing) for listing in fields["listings"]]
            return cls(
                [_launch(each, listings) for each in fields["launches"]],
                {each["name"]: Device(**each) for each in fields["devices"]},
                [
                    Timeline(**each | {"steps": [Step(**step) for step in each["steps"]]})
                    for each in fields["timelines"]
                ],
                fields["run"],
            )
        except (KeyError, TypeError, IndexError) as error:
            raise ValueError(f"not a profile: {error!r}") from None


def _launch_fields(launch: Launch, listing: int) -> dict[str, Any]:
    return {
        **{name: launch[name] for name in ("kernel", "symbol", "grid", "block", "device", "completed")},
        **{name: launch[name] for name in COUNTER_NAMES + DERIVED_NAMES},
        **{name: launch[name] for name in ("footprint_bytes", "estimated_seconds")},
        "occupancy": launch.occupancy._asdict(),
        "advice": [advice._asdict() for advice in launch.advice],
        "listing": listing,
        "lines": [
            {name: line[name] for name in ("file", "line", "text")}
            | {name: value for name in COUNTER_NAMES + DERIVED_NAMES if (value := line[name])}
            for line in launch.lines
        ],
    }


def _launch(fields: dict[str, Any], listings: list[Listing]) -> Launch:
    def stored(fields: dict[str, Any]) -> dict[str, Any]:
        return {name: value for name, value in fields.items() if name not in DERIVED_NAMES}

    converted: dict[str, Any] = {
        "grid": tuple(fields["grid"]),
        "block": tuple(fields["block"]),
        "occupancy": Occupancy(**fields["occupancy"]),
        "advice": tuple(Advice(**advice) for advice in fields["advice"]),
        "listing": listings[fields["listing"]],
        "lines": tuple(Line(**stored(line)) for line in fields["lines"]),
    }
    return Launch(**stored(fields) | converted)
