"""How NVML and nvidia-smi describe a device. They number all of the machine's, whatever CUDA_VISIBLE_DEVICES says."""

from __future__ import annotations

from typing import NamedTuple

from fakecuda._hardware.profiles import DeviceProfile
from fakecuda._hardware.visibility import device_uuid

DRIVER_VERSION = "580.65.06"  # the first for CUDA 13.0
CUDA_RELEASE = (13, 0)
# The first compute capability of each, and NVML's number for it.
_ARCHITECTURES = {"Hopper": (90, 9), "Ada Lovelace": (89, 8), "Ampere": (80, 7), "Turing": (75, 6), "Volta": (70, 5)}


class Card(NamedTuple):
    number: int
    profile: DeviceProfile

    @property
    def uuid(self) -> str:
        digits = device_uuid(self.number).hex()
        return f"GPU-{digits[:8]}-{digits[8:12]}-{digits[12:16]}-{digits[16:20]}-{digits[20:]}"

    @property
    def pci_place(self) -> tuple[int, int, int]:
        """Its domain, bus and device."""
        return self.profile["PCI_DOMAIN_ID"], self.number, self.profile["PCI_DEVICE_ID"]

    @property
    def bus_id(self) -> str:
        return "{:08X}:{:02X}:{:02X}.0".format(*self.pci_place)

    @property
    def architecture(self) -> tuple[str, int]:
        """Its name, and NVML's number."""
        own = self.profile.architecture
        known = ((name, number) for name, (first, number) in _ARCHITECTURES.items() if own >= first)
        return next(known, ("Unknown", 0xFFFF_FFFF))

    @property
    def brand(self) -> tuple[str, int]:
        """Its name, and NVML's number."""
        if "GeForce" in self.profile.name:
            return "GeForce", 5
        return ("Tesla", 2) if "V100" in self.profile.name else ("NVIDIA", 14)

    @property
    def can_be_partitioned(self) -> bool:
        """Whether it has MIG, which is always off."""
        return self.profile.architecture in (80, 90)

    def has_uuid(self, text: str) -> bool:
        return text in (self.uuid, self.uuid.removeprefix("GPU-"))


def parse_bus_id(text: str) -> tuple[int, ...] | None:
    """The domain, bus, device and function in `domain:bus:device.function`, whose first or last may be left out."""
    place, _, function = text.partition(".")
    try:
        numbers = [int(part, 16) for part in (*place.split(":"), function or "0")]
    except ValueError:
        return None
    return (0, *numbers)[-4:] if len(numbers) in (3, 4) else None
