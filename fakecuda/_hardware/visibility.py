"""Which devices CUDA_VISIBLE_DEVICES shows, by their indices or their UUIDs."""

from __future__ import annotations

import re


def device_uuid(physical: int) -> bytes:
    return b"fakecuda".ljust(15, b"\0") + bytes([physical])


def visible_devices(value: str | None, count: int) -> list[int]:
    """The devices that a value of CUDA_VISIBLE_DEVICES lists, up to its first entry that names none."""
    if value is None:
        return list(range(count))
    listed = []
    for entry in value.split(","):
        if value.startswith("GPU-"):  # indices and UUIDs do not mix
            start = re.match(r"GPU-([0-9a-fA-F-]+)", entry)
            digits = start[1].replace("-", "").lower()[:32] if start else ""
            named = [physical for physical in range(count) if digits and device_uuid(physical).hex().startswith(digits)]
        else:
            index = re.match(r"\s*[+-]?[0-9]{1,20}", entry)
            named = [physical for physical in range(count) if index and physical == int(index[0])]
        if len(named) != 1:
            break
        listed += named
    return listed
