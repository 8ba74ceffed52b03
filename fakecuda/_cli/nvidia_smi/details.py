"""`nvidia-smi -q`, as text and as XML. It has the entries that scripts read most, under NVIDIA's names."""

from __future__ import annotations

import time
from collections.abc import Iterator
from typing import NamedTuple

from fakecuda._cli.nvidia_smi.fields import CUDA_VERSION, Gpu
from fakecuda._hardware.cards import DRIVER_VERSION
from fakecuda._settings import settings

_LABEL_WIDTH = 55


class _Entry(NamedTuple):
    label: str  # an entry with none has no line of its own in the text
    tag: str
    value: object = "N/A"  # or a list of entries


def _of_machine() -> list[_Entry]:
    return [
        _Entry("Timestamp", "timestamp", time.ctime()),
        _Entry("Driver Version", "driver_version", DRIVER_VERSION),
        _Entry("CUDA Version", "cuda_version", CUDA_VERSION),
        _Entry("Attached GPUs", "attached_gpus", settings.devices),
    ]


def _of_gpu(gpu: Gpu, hex_prefix: str) -> list[_Entry]:
    def field(label: str, tag: str, name: str, unit: str = "") -> _Entry:
        return _Entry(label, tag, f"{gpu.fields[name]}{unit}" if name in gpu.fields else "N/A")

    def number(label: str, name: str) -> _Entry:
        return _Entry(label, name.replace(".", "_"), str(gpu.fields[name]).replace("0x", hex_prefix))

    def mode(label: str, name: str) -> _Entry:
        times = [field(when.title(), f"{when}_{name}", f"{name}.mode.{when}") for when in ("current", "pending")]
        return _Entry(label, f"{name}_mode", times)

    def clocks(label: str, tag: str, prefix: str) -> _Entry:
        kinds = {"Graphics": "graphics", "SM": "sm", "Memory": "mem", "Video": "video"}
        rates = [field(kind, f"{short}_clock", f"{prefix}.{kind.lower()}", " MHz") for kind, short in kinds.items()]
        return _Entry(label, tag, rates)

    places = [number("Bus", "pci.bus"), number("Device", "pci.device"), number("Domain", "pci.domain")]
    memory = [field(part.title(), part, f"memory.{part}", " MiB") for part in ("total", "reserved", "used", "free")]
    units = ("GPU", "Memory", "Encoder", "Decoder")
    use = [field(unit, f"{unit.lower()}_util", f"utilization.{unit.lower()}", " %") for unit in units]
    power = [
        _Entry("Average Power Draw", "average_power_draw"),
        _Entry("Instantaneous Power Draw", "instant_power_draw"),
        _Entry("Current Power Limit", "current_power_limit"),
    ]
    temperatures = [_Entry("GPU Current Temp", "gpu_temp"), _Entry("Memory Current Temp", "memory_temp")]
    return [
        field("Product Name", "product_name", "name"),
        _Entry("Product Brand", "product_brand", gpu.card.brand[0]),
        _Entry("Product Architecture", "product_architecture", gpu.card.architecture[0]),
        field("Display Active", "display_active", "display_active"),
        field("Persistence Mode", "persistence_mode", "persistence_mode"),
        mode("MIG Mode", "mig"),
        field("Accounting Mode", "accounting_mode", "accounting.mode"),
        _Entry("Serial Number", "serial"),
        field("GPU UUID", "uuid", "uuid"),
        field("Minor Number", "minor_number", "index"),
        _Entry("VBIOS Version", "vbios_version"),
        _Entry("MultiGPU Board", "multigpu_board", "No"),
        _Entry("PCI", "pci", [*places, number("Device Id", "pci.device_id"), number("Bus Id", "pci.bus_id")]),
        _Entry("Fan Speed", "fan_speed"),
        _Entry("Performance State", "performance_state"),
        _Entry("FB Memory Usage", "fb_memory_usage", memory),
        field("Compute Mode", "compute_mode", "compute_mode"),
        _Entry("Utilization", "utilization", use),
        mode("ECC Mode", "ecc"),
        _Entry("Temperature", "temperature", temperatures),
        _Entry("GPU Power Readings", "gpu_power_readings", power),
        clocks("Clocks", "clocks", "clocks.current"),
        clocks("Max Clocks", "max_clocks", "clocks.max"),
        _Entry("Processes", "processes", list(map(_of_process, gpu.processes))),
    ]


def _of_process(process: dict[str, object]) -> _Entry:
    entries = [
        _Entry("Process ID", "pid", process["pid"]),
        _Entry("    Type", "type", "C"),
        _Entry("    Name", "process_name", process["process_name"]),
        _Entry("    Used GPU Memory", "used_memory", f"{process['used_gpu_memory']} MiB"),
    ]
    return _Entry("", "process_info", entries)


def as_text(gpus: list[Gpu]) -> list[str]:
    *versions, count = _text(_of_machine(), "")
    lines = ["", "==============NVSMI LOG==============", "", *versions, "", count]
    for gpu in gpus:
        lines += [f"GPU {gpu.card.bus_id}", *_text(_of_gpu(gpu, "0x"), "    "), ""]
    return lines


def _text(entries: list[_Entry], indent: str) -> Iterator[str]:
    for label, _, value in entries:
        if not isinstance(value, list) or not value:
            yield f"{indent + label:{_LABEL_WIDTH}}: {'None' if value == [] else value}"
        elif label:
            yield from (indent + label, *_text(value, f"{indent}    "))
        else:
            yield from _text(value, indent)


def as_xml(gpus: list[Gpu]) -> list[str]:
    lines = ['<?xml version="1.0" ?>', '<!DOCTYPE nvidia_smi_log SYSTEM "nvsmi_device_v13.dtd">', "<nvidia_smi_log>"]
    lines += _xml(_of_machine(), "\t")
    for gpu in gpus:
        lines += [f'\t<gpu id="{gpu.card.bus_id}">', *_xml(_of_gpu(gpu, ""), "\t\t"), "\t</gpu>", ""]
    return [*lines, "</nvidia_smi_log>"]


def _xml(entries: list[_Entry], indent: str) -> Iterator[str]:
    from html import escape

    for _, tag, value in entries:
        if isinstance(value, list):
            yield from (f"{indent}<{tag}>", *_xml(value, f"{indent}\t"), f"{indent}</{tag}>")
        else:
            yield f"{indent}<{tag}>{escape(str(value))}</{tag}>"
