"""The cards that fakecuda can stand in for. Each is written as its differences from an H100."""

from __future__ import annotations

import enum
import functools
import os
from typing import Any

from fakecuda._hardware.attributes import LAST_ATTRIBUTE_NUMBER, PYCUDA_ATTRIBUTES, RUNTIME_ATTRIBUTES

_KIB, _MIB, _GIB = 1 << 10, 1 << 20, 1 << 30
_ATTRIBUTES = PYCUDA_ATTRIBUTES | RUNTIME_ATTRIBUTES
_NAME_OF_NUMBER = {number: name for name, (number, _) in _ATTRIBUTES.items()}
_H100_VALUES = {name: value for name, (_, value) in _ATTRIBUTES.items()}
_CGROUP_MEMORY_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")


class PeerLink(enum.Enum):
    """How two cards of one model reach each other's memory."""

    NONE = enum.auto()
    PCIE = enum.auto()  # which carries no atomics
    NVLINK = enum.auto()


class DeviceProfile:
    """One model of card. `profile["WARP_SIZE"]` is a device attribute."""

    def __init__(
        self,
        name: str,
        memory: int | None,
        capability: tuple[int, int],
        cores: int,
        peer_link: PeerLink = PeerLink.NVLINK,
        **attributes: int,
    ) -> None:
        self.name = name
        self._memory = memory
        self.compute_capability = capability
        self.cores_per_multiprocessor = cores
        self.peer_link = peer_link
        self._attributes = _H100_VALUES | attributes
        self._attributes["COMPUTE_CAPABILITY_MAJOR"], self._attributes["COMPUTE_CAPABILITY_MINOR"] = capability

    def __getitem__(self, name: str) -> int:
        return self._attributes[name]

    def attribute(self, number: int) -> int | None:
        """The value of a CUdevice_attribute, or None if CUDA has no such attribute."""
        if number in _NAME_OF_NUMBER:
            return self._attributes[_NAME_OF_NUMBER[number]]
        return 0 if 0 < number <= LAST_ATTRIBUTE_NUMBER else None

    @property
    def memory(self) -> int:
        return self._memory or min(16 * _GIB, host_memory() * 3 // 4 // _MIB * _MIB)

    @property
    def priority_range(self) -> tuple[int, int]:
        """The least and the greatest priority of a stream."""
        return 0, -5 if self["STREAM_PRIORITIES_SUPPORTED"] else 0

    def linear_texture_width(self, texel_bytes: int) -> int:
        """The most texels of a texture over linear memory. From Volta on, the attribute is for the largest texel."""
        most = self["MAXIMUM_TEXTURE1D_LINEAR_WIDTH"]
        return most * min(4, 16 // texel_bytes) if self.architecture >= 70 else most

    @property
    def architecture(self) -> int:
        """The compute capability as in `sm_90`."""
        major, minor = self.compute_capability
        return major * 10 + minor


@functools.cache
def host_memory() -> int:
    """The bytes of RAM that this process may use."""
    limits = [os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")]
    for path in _CGROUP_MEMORY_LIMITS:
        try:
            with open(path, "rb") as file:
                limits.append(int(file.read()))
        except (OSError, ValueError):  # no such cgroup, or "max"
            continue
    return min(limits)


def _extents(shape: str, *sizes: int, last: str = "DEPTH") -> dict[str, int]:
    """The attributes for the largest texture or surface of a shape."""
    sides = ("WIDTH", last if len(sizes) == 2 and last != "DEPTH" else "HEIGHT", last)
    return {f"MAXIMUM_{shape}_{side}": size for side, size in zip(sides, sizes, strict=False)}


def _none_of(*words: str) -> dict[str, int]:
    return {name: 0 for word in words for name in _ATTRIBUTES if word in name}


_BEFORE_AMPERE: dict[str, Any] = {
    "RESERVED_SHARED_MEMORY_PER_BLOCK": 0,
    "MAX_PERSISTING_L2_CACHE_SIZE": 0,
    "MAX_ACCESS_POLICY_WINDOW_SIZE": 0,
    "GENERIC_COMPRESSION_SUPPORTED": 0,
    "MEM_SYNC_DOMAIN_COUNT": 1,
    "CLUSTER_LAUNCH": 0,
}
_FERMI: dict[str, Any] = {
    **_BEFORE_AMPERE,
    "MAX_GRID_DIM_X": 65535,
    "MAX_BLOCKS_PER_MULTIPROCESSOR": 8,
    "ASYNC_ENGINE_COUNT": 1,
    "ECC_ENABLED": 0,
    **_none_of("COOPERATIVE", "MANAGED", "POOLS", "HANDLE_TYPE", "PRIORITIES", "PREEMPTION", "READ_ONLY_HOST"),
    **_none_of("HOST_POINTER_FOR_REGISTERED", "MIPMAPPED", "ALTERNATE", "VIRTUAL_MEMORY", "MEM_OPS", "WAIT_VALUE"),
    **_extents("TEXTURE1D", 65536),
    **_extents("TEXTURE2D", 65536, 65535),
    **_extents("TEXTURE3D", 2048, 2048, 2048),
    **_extents("TEXTURE1D_LINEAR", 1 << 27),
    **_extents("TEXTURE2D_LINEAR", 65000, 65000, 1048544, last="PITCH"),
    **_extents("TEXTURE1D_LAYERED", 16384),
    **_extents("TEXTURE2D_ARRAY", 16384, 16384),
    **_extents("TEXTURE2D_GATHER", 16384, 16384),
    **_extents("TEXTURECUBEMAP", 16384),
    **_extents("TEXTURECUBEMAP_LAYERED", 16384),
    **_extents("SURFACE1D", 65536),
    **_extents("SURFACE2D", 65536, 32768),
    **_extents("SURFACE3D", 65536, 32768, 2048),
    **_extents("SURFACE1D_LAYERED", 65536),
    **_extents("SURFACE2D_LAYERED", 65536, 32768),
}
_TESLA: dict[str, Any] = {
    **_FERMI,
    **_none_of("MAXIMUM_SURFACE", "CUBEMAP", "GATHER", "UNIFIED_ADDRESSING", "L1_CACHE", "CONCURRENT_KERNELS"),
    "IPC_EVENT_SUPPORTED": 0,
    **_extents("TEXTURE1D", 8192),
    **_extents("TEXTURE2D", 65536, 32768),
    **_extents("TEXTURE1D_LAYERED", 8192, 512, last="LAYERS"),
    **_extents("TEXTURE2D_ARRAY", 8192, 8192, 512, last="NUMSLICES"),
    "TEXTURE_ALIGNMENT": 256,
}

_PROFILES = {
    # Programs size their grids by the number of multiprocessors, so few of them keep runs short.
    "default": DeviceProfile("fakecuda", None, (9, 0), cores=128, MULTIPROCESSOR_COUNT=4),
    "h100": DeviceProfile("NVIDIA H100 80GB HBM3", 85017493504, (9, 0), cores=128),
    "h200": DeviceProfile(
        "NVIDIA H200",
        150109880320,
        (9, 0),
        cores=128,
        GPU_PCI_DEVICE_ID=0x2335_10DE,
        MEMORY_CLOCK_RATE=3201000,
        GLOBAL_MEMORY_BUS_WIDTH=6016,
        L2_CACHE_SIZE=60 * _MIB,
        MAX_PERSISTING_L2_CACHE_SIZE=39321600,
    ),
    "rtx4090": DeviceProfile(
        "NVIDIA GeForce RTX 4090",
        24 * _GIB,
        (8, 9),
        cores=128,
        peer_link=PeerLink.NONE,
        GPU_PCI_DEVICE_ID=0x2684_10DE,
        MULTIPROCESSOR_COUNT=128,
        CLOCK_RATE=2520000,
        MEMORY_CLOCK_RATE=10501000,
        GLOBAL_MEMORY_BUS_WIDTH=384,
        L2_CACHE_SIZE=72 * _MIB,
        MAX_PERSISTING_L2_CACHE_SIZE=51904512,
        MAX_THREADS_PER_MULTIPROCESSOR=1536,
        MAX_BLOCKS_PER_MULTIPROCESSOR=24,
        MAX_SHARED_MEMORY_PER_MULTIPROCESSOR=100 * _KIB,
        MAX_SHARED_MEMORY_PER_BLOCK_OPTIN=99 * _KIB,
        SINGLE_TO_DOUBLE_PRECISION_PERF_RATIO=64,
        ASYNC_ENGINE_COUNT=2,
        ECC_ENABLED=0,
        MEM_SYNC_DOMAIN_COUNT=1,
        CLUSTER_LAUNCH=0,
    ),
    "a100": DeviceProfile(
        "NVIDIA A100-SXM4-40GB",
        40 * _GIB,
        (8, 0),
        cores=64,
        GPU_PCI_DEVICE_ID=0x20B0_10DE,
        MULTIPROCESSOR_COUNT=108,
        CLOCK_RATE=1410000,
        MEMORY_CLOCK_RATE=1215000,
        L2_CACHE_SIZE=40 * _MIB,
        MAX_PERSISTING_L2_CACHE_SIZE=25 * _MIB,
        MAX_SHARED_MEMORY_PER_MULTIPROCESSOR=164 * _KIB,
        MAX_SHARED_MEMORY_PER_BLOCK_OPTIN=163 * _KIB,
        MEM_SYNC_DOMAIN_COUNT=1,
        CLUSTER_LAUNCH=0,
    ),
    "v100": DeviceProfile(
        "Tesla V100-SXM2-16GB",
        16 * _GIB,
        (7, 0),
        cores=64,
        GPU_PCI_DEVICE_ID=0x1DB1_10DE,
        MULTIPROCESSOR_COUNT=80,
        CLOCK_RATE=1530000,
        MEMORY_CLOCK_RATE=877000,
        GLOBAL_MEMORY_BUS_WIDTH=4096,
        L2_CACHE_SIZE=6 * _MIB,
        MAX_SHARED_MEMORY_PER_MULTIPROCESSOR=96 * _KIB,
        MAX_SHARED_MEMORY_PER_BLOCK_OPTIN=96 * _KIB,
        **_BEFORE_AMPERE,
    ),
    "t4": DeviceProfile(
        "Tesla T4",
        15 * _GIB,
        (7, 5),
        cores=64,
        peer_link=PeerLink.PCIE,
        GPU_PCI_DEVICE_ID=0x1EB8_10DE,
        MULTIPROCESSOR_COUNT=40,
        CLOCK_RATE=1590000,
        MEMORY_CLOCK_RATE=5001000,
        GLOBAL_MEMORY_BUS_WIDTH=256,
        L2_CACHE_SIZE=4 * _MIB,
        MAX_THREADS_PER_MULTIPROCESSOR=1024,
        MAX_BLOCKS_PER_MULTIPROCESSOR=16,
        MAX_SHARED_MEMORY_PER_MULTIPROCESSOR=64 * _KIB,
        MAX_SHARED_MEMORY_PER_BLOCK_OPTIN=64 * _KIB,
        SINGLE_TO_DOUBLE_PRECISION_PERF_RATIO=32,
        **_BEFORE_AMPERE,
    ),
    "sm_20": DeviceProfile(
        "GeForce GTX 480",
        1536 * _MIB,
        (2, 0),
        cores=32,
        peer_link=PeerLink.PCIE,
        GPU_PCI_DEVICE_ID=0x06C0_10DE,
        MULTIPROCESSOR_COUNT=15,
        CLOCK_RATE=1401000,
        MEMORY_CLOCK_RATE=1848000,
        GLOBAL_MEMORY_BUS_WIDTH=384,
        L2_CACHE_SIZE=768 * _KIB,
        MAX_THREADS_PER_MULTIPROCESSOR=1536,
        MAX_REGISTERS_PER_BLOCK=32768,
        MAX_REGISTERS_PER_MULTIPROCESSOR=32768,
        MAX_SHARED_MEMORY_PER_MULTIPROCESSOR=48 * _KIB,
        MAX_SHARED_MEMORY_PER_BLOCK_OPTIN=48 * _KIB,
        SINGLE_TO_DOUBLE_PRECISION_PERF_RATIO=8,
        **_FERMI,
    ),
    "sm_13": DeviceProfile(
        "GeForce GTX 280",
        _GIB,
        (1, 3),
        cores=8,
        peer_link=PeerLink.NONE,
        GPU_PCI_DEVICE_ID=0x05E1_10DE,
        MULTIPROCESSOR_COUNT=30,
        CLOCK_RATE=1296000,
        MEMORY_CLOCK_RATE=1107000,
        GLOBAL_MEMORY_BUS_WIDTH=512,
        L2_CACHE_SIZE=0,
        MAX_THREADS_PER_BLOCK=512,
        MAX_BLOCK_DIM_X=512,
        MAX_BLOCK_DIM_Y=512,
        MAX_GRID_DIM_Z=1,
        MAX_THREADS_PER_MULTIPROCESSOR=1024,
        MAX_REGISTERS_PER_BLOCK=16384,
        MAX_REGISTERS_PER_MULTIPROCESSOR=16384,
        MAX_SHARED_MEMORY_PER_BLOCK=16 * _KIB,
        MAX_SHARED_MEMORY_PER_MULTIPROCESSOR=16 * _KIB,
        MAX_SHARED_MEMORY_PER_BLOCK_OPTIN=16 * _KIB,
        SINGLE_TO_DOUBLE_PRECISION_PERF_RATIO=8,
        **_TESLA,
    ),
}

PROFILE_NAMES = tuple(_PROFILES)


def profile_named(name: str) -> DeviceProfile:
    try:
        return _PROFILES[name.lower()]
    except KeyError:
        raise ValueError(f"expected one of {', '.join(PROFILE_NAMES)}") from None
