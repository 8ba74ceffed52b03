"""`--query-gpu` and `--query-compute-apps`."""

from __future__ import annotations

import os

from fakecuda._cli.nvidia_smi.fields import Gpu, Refusal

# A field is its name, its other names, and its unit if it has one. gpu_fields.txt has the same form.
_PROCESS_FIELDS = [
    *("timestamp", "gpu_name", "gpu_bus_id", "gpu_serial", "gpu_uuid", "pid"),
    *("process_name name", "used_gpu_memory used_memory [MiB]"),
]


def gpu_field_list() -> list[str]:
    with open(os.path.join(os.path.dirname(__file__), "gpu_fields.txt")) as file:
        return file.read().splitlines()


def of_gpus(gpus: list[Gpu], names: str, style: str) -> list[str]:
    return _csv([gpu.fields for gpu in gpus], gpu_field_list(), names, style)


def of_processes(gpus: list[Gpu], names: str, style: str) -> list[str]:
    return _csv([process for gpu in gpus for process in gpu.processes], _PROCESS_FIELDS, names, style)


def _csv(rows: list[dict[str, object]], fields: list[str], names: str, style: str) -> list[str]:
    known: dict[str, tuple[str, str]] = {}
    for field in fields:
        spellings, _, unit = field.removesuffix("]").partition(" [")
        known |= dict.fromkeys(spellings.split(), (spellings.split()[0], unit))
    try:
        columns = [known[name] for name in names.split(",")]
    except KeyError as unknown:
        raise Refusal(f'Field "{unknown.args[0]}" is not a valid field to query.\n') from None
    modifiers = {modifier.strip() for modifier in style.split(",")}
    if modifiers - {"csv", "noheader", "nounits"}:
        raise Refusal("Format modifier is not recognized.")

    def cell(row: dict[str, object], name: str, unit: str) -> str:
        if name not in row:
            return "[N/A]"
        return f"{row[name]} {unit}" if unit and "nounits" not in modifiers else str(row[name])

    header = [", ".join(f"{name} [{unit}]" if unit else name for name, unit in columns)]
    lines = [", ".join(cell(row, *column) for column in columns) for row in rows]
    return lines if "noheader" in modifiers else header + lines
