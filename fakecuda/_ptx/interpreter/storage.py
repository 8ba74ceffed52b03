"""A listing as bytes: compressed JSON, with a column for each field of the records and of the slots."""

from __future__ import annotations

import json
import zlib
from collections.abc import Iterable, Sequence
from functools import partial
from typing import Any, TypeVar

from fakecuda._ptx.interpreter.listing import Listing, Record, Slot
from fakecuda._ptx.machine import Entry
from fakecuda._ptx.registers import Preset
from fakecuda._ptx.syntax import Site, SourceLine

_Row = TypeVar("_Row", Record, Slot, Site)
_PRESETS = {None: None} | {preset.value: preset for preset in Preset}


def pack_listing(listing: Listing) -> bytes:
    records = _columns(Record, listing.records)
    for name in ("handler", "arguments", "entry", "site"):
        records[name] = _numbered(records[name])
    sites = _columns(Site, records["site"][0])
    sites["frames"] = _numbered(sites["frames"])
    records["site"][0] = sites
    fields = listing._asdict() | {
        "records": records,
        "slots": _columns(Slot, listing.slots),
        "relocations": list(listing.relocations.items()),
        "race_roles": listing.race_roles.hex(),
    }
    return zlib.compress(json.dumps(fields, separators=(",", ":")).encode(), 1)


def unpack_listing(data: bytes) -> Listing:
    """`data` must be just what this decoder's `pack_listing` gave: nothing is checked, and handlers trust records."""
    fields = json.loads(zlib.decompress(data))
    records, slots = fields["records"], fields["slots"]
    sites, site_numbers = records["site"]
    frames, numbers = sites["frames"]
    sites["frames"] = _looked_up((tuple(map(SourceLine._make, lines)) for lines in frames), numbers)
    records["site"] = _looked_up(_rows(Site, sites), site_numbers)
    entries, numbers = records["entry"]
    records["entry"] = _looked_up((Entry._make((*head, tuple(sources))) for *head, sources in entries), numbers)
    arguments, numbers = records["arguments"]
    records["arguments"] = _looked_up(map(tuple, arguments), numbers)
    records["handler"] = _looked_up(*records["handler"])
    slots["preset"] = map(_PRESETS.__getitem__, slots["preset"])
    fields["records"], fields["slots"] = _rows(Record, records), _rows(Slot, slots)
    fields["relocations"], fields["race_roles"] = dict(fields["relocations"]), bytes.fromhex(fields["race_roles"])
    return Listing(**fields)


def _columns(kind: type[_Row], rows: Sequence[_Row]) -> dict[str, Any]:
    return {name: [row[index] for row in rows] for index, name in enumerate(kind._fields)}


def _rows(kind: type[_Row], columns: dict[str, Any]) -> list[_Row]:
    make = partial(tuple.__new__, kind)  # `_make`, without a Python call for each row
    return list(map(make, zip(*(columns[name] for name in kind._fields), strict=True)))


def _numbered(column: Iterable[object]) -> list[Any]:
    """The distinct values, and the number of each item among them. They count from 1, and None is 0."""
    numbers: dict[object, int] = {None: 0}
    items = [numbers.setdefault(value, len(numbers)) for value in column]
    return [list(numbers)[1:], items]


def _looked_up(values: Iterable[object], numbers: Iterable[int]) -> Iterable[object]:
    return map([None, *values].__getitem__, numbers)
