"""What nvidia-smi knows of a device, by the names of `--query-gpu`."""

from __future__ import annotations

import time

from fakecuda._hardware.cards import CUDA_RELEASE, DRIVER_VERSION, Card
from fakecuda._hardware.usage import User, process_name
from fakecuda._settings import settings

CUDA_VERSION = "{}.{}".format(*CUDA_RELEASE)
_MIB = 1 << 20


class Refusal(Exception):
    def __init__(self, message: str, status: int = 2) -> None:
        self.message, self.status = message, status


class Gpu:
    """`fields` lacks what only a real card can measure. `processes` have the names of `--query-compute-apps`."""

    def __init__(self, card: Card, user: User | None) -> None:
        profile, (domain, bus, device) = card.profile, card.pci_place
        used_bytes = user.used.get(card.number) if user else None
        total = settings.memory // _MIB
        used = min(total, -(-(used_bytes or 0) // _MIB))
        ecc = "Enabled" if profile["ECC_ENABLED"] else "Disabled"
        self.card = card
        self.fields: dict[str, object] = {
            "timestamp": _timestamp(),
            "driver_version": DRIVER_VERSION,
            "count": settings.devices,
            "index": card.number,
            "name": profile.name,
            "uuid": card.uuid,
            "pci.bus_id": card.bus_id,
            "pci.domain": f"0x{domain:04X}",
            "pci.bus": f"0x{bus:02X}",
            "pci.device": f"0x{device:02X}",
            "pci.device_id": f"0x{profile['GPU_PCI_DEVICE_ID']:08X}",
            "display_active": "Disabled",
            "persistence_mode": "Disabled",
            "accounting.mode": "Disabled",
            "compute_mode": "Default",
            "compute_cap": "{}.{}".format(*profile.compute_capability),
            "memory.total": total,
            "memory.reserved": 0,
            "memory.used": used,
            "memory.free": total - used,
            "utilization.gpu": 0,
            "utilization.memory": 0,
            "ecc.mode.current": ecc,
            "ecc.mode.pending": ecc,
            "clocks.max.graphics": profile["CLOCK_RATE"] // 1000,
            "clocks.max.sm": profile["CLOCK_RATE"] // 1000,
            "clocks.max.memory": profile["MEMORY_CLOCK_RATE"] // 1000,
        }
        if card.can_be_partitioned:
            self.fields |= {"mig.mode.current": "Disabled", "mig.mode.pending": "Disabled"}
        self.processes: list[dict[str, object]] = []
        if user and used_bytes is not None:
            own = {"pid": user.process, "process_name": process_name(user.process), "used_gpu_memory": used}
            of_card = {"gpu_name": profile.name, "gpu_uuid": card.uuid, "gpu_bus_id": card.bus_id}
            self.processes.append({"timestamp": self.fields["timestamp"], **own, **of_card})


def _timestamp() -> str:
    seconds, milliseconds = divmod(time.time_ns() // 1_000_000, 1000)
    return f"{time.strftime('%Y/%m/%d %H:%M:%S', time.localtime(seconds))}.{milliseconds:03}"
