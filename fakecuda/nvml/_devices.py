"""Finding a device, and what it is."""

from __future__ import annotations

import os
from collections.abc import Callable
from typing import Any

from fakecuda._abi import Struct, needs
from fakecuda._hardware import PeerLink
from fakecuda._hardware.cards import Card, parse_bus_id
from fakecuda.nvml._library import Failure, Status, also, api, card_of, cards, check_version, fitted, handle_of, types

_DISPLAY_CONTROLLER, _3D_CONTROLLER = 3, 2  # a PCI class, and its subclass
_CLOCKS = ("CLOCK_RATE", "CLOCK_RATE", "MEMORY_CLOCK_RATE", None)  # graphics, SM, memory, video
# The links that give each capability: reads, writes, NVLink, atomics, PCIe.
_ANY_LINK, _NVLINK = (PeerLink.PCIE, PeerLink.NVLINK), (PeerLink.NVLINK,)
_PEER_CAPABILITIES = (_ANY_LINK, _ANY_LINK, _NVLINK, _NVLINK, _ANY_LINK)
_PEER_OK, _PEER_NOT_SUPPORTED = 0, 5


def _find(matches: Callable[[Card], bool], otherwise: int = Status.NVML_ERROR_NOT_FOUND) -> int:
    for card in filter(matches, cards()):
        return handle_of(card)
    raise Failure(otherwise)


@also("nvmlDeviceGetCount_v2")
def nvmlDeviceGetCount() -> int:
    return len(cards())


@also("nvmlDeviceGetHandleByIndex_v2")
def nvmlDeviceGetHandleByIndex(index: int) -> int:
    return _find(lambda card: card.number == index, Status.NVML_ERROR_INVALID_ARGUMENT)


@api
def nvmlDeviceGetHandleByUUID(uuid: bytes) -> int:
    return _find(lambda card: card.has_uuid(os.fsdecode(uuid)))


@also("nvmlDeviceGetHandleByPciBusId_v2")
def nvmlDeviceGetHandleByPciBusId(busId: bytes) -> int:
    if (place := parse_bus_id(os.fsdecode(busId))) is None:
        raise Failure(Status.NVML_ERROR_INVALID_ARGUMENT)
    return _find(lambda card: (*card.pci_place, 0) == place)


@also("nvmlDeviceGetMinorNumber")
def nvmlDeviceGetIndex(device: int) -> int:
    return card_of(device).number


@api
def nvmlDeviceGetName(device: int, length: int) -> bytes:
    return fitted(card_of(device).profile.name, length)


@api
def nvmlDeviceGetUUID(device: int, length: int) -> bytes:
    return fitted(card_of(device).uuid, length)


def _fill_pci(pci: Any, card: Card) -> None:
    pci.domain, pci.bus, pci.device = card.pci_place
    pci.pciDeviceId, pci.pciSubSystemId, pci.busId = card.profile["GPU_PCI_DEVICE_ID"], 0, card.bus_id.encode()


@api
def nvmlDeviceGetPciInfo_v3(device: int) -> Any:
    card = card_of(device)
    _fill_pci(pci := types.nvmlPciInfo_t(busIdLegacy=card.bus_id[4:].encode()), card)
    return pci


@api
def nvmlDeviceGetPciInfoExt(device: int, pci: Struct) -> None:
    check_version(pci, 1)
    _fill_pci(pci, card_of(device))
    pci.baseClass, pci.subClass = _DISPLAY_CONTROLLER, _3D_CONTROLLER


@api
def nvmlDeviceGetBrand(device: int) -> int:
    return card_of(device).brand[1]


@api
def nvmlDeviceGetArchitecture(device: int) -> int:
    return card_of(device).architecture[1]


@api
@needs("major")
@needs("minor")
def nvmlDeviceGetCudaComputeCapability(device: int) -> tuple[int, int]:
    return card_of(device).profile.compute_capability


@api
def nvmlDeviceGetNumGpuCores(device: int) -> int:
    profile = card_of(device).profile
    return profile["MULTIPROCESSOR_COUNT"] * profile.cores_per_multiprocessor


@api
def nvmlDeviceGetMemoryBusWidth(device: int) -> int:
    return card_of(device).profile["GLOBAL_MEMORY_BUS_WIDTH"]


@api
def nvmlDeviceGetMaxClockInfo(device: int, clock: int) -> int:
    if clock >= len(_CLOCKS):
        raise Failure(Status.NVML_ERROR_INVALID_ARGUMENT)
    if (attribute := _CLOCKS[clock]) is None:
        raise Failure(Status.NVML_ERROR_NOT_SUPPORTED)
    return card_of(device).profile[attribute] // 1000


@api
def nvmlDeviceGetP2PStatus(device: int, peer: int, capability: int) -> int:
    if capability >= len(_PEER_CAPABILITIES):
        raise Failure(Status.NVML_ERROR_INVALID_ARGUMENT)
    card = card_of(device)
    is_linked = card != card_of(peer) and card.profile.peer_link in _PEER_CAPABILITIES[capability]
    return _PEER_OK if is_linked else _PEER_NOT_SUPPORTED


@api
def nvmlDeviceGetComputeMode(device: int) -> int:
    return card_of(device).profile["COMPUTE_MODE"]


@also(
    "nvmlDeviceGetAccountingMode",
    "nvmlDeviceGetDisplayActive",
    "nvmlDeviceGetMaxMigDeviceCount",
    "nvmlDeviceGetMultiGpuBoard",
    "nvmlDeviceIsMigDeviceHandle",
)
def nvmlDeviceGetPersistenceMode(device: int) -> int:
    """No device has any of these."""
    card_of(device)
    return 0


@api
@needs("current")
@needs("pending")
def nvmlDeviceGetEccMode(device: int) -> tuple[int, int]:
    is_enabled = card_of(device).profile["ECC_ENABLED"]
    return is_enabled, is_enabled


@api
@needs("current")
@needs("pending")
def nvmlDeviceGetMigMode(device: int) -> tuple[int, int]:
    if not card_of(device).can_be_partitioned:
        raise Failure(Status.NVML_ERROR_NOT_SUPPORTED)
    return 0, 0
