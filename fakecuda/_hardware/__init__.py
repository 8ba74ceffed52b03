"""Facts about real cards: their attributes, and the occupancy that follows from them."""

from fakecuda._hardware.occupancy import OccupancyLimits, occupancy, resident_clusters, round_up, warps_by_registers
from fakecuda._hardware.profiles import PROFILE_NAMES, DeviceProfile, PeerLink, host_memory, profile_named

__all__ = [
    "PROFILE_NAMES",
    "DeviceProfile",
    "OccupancyLimits",
    "PeerLink",
    "host_memory",
    "occupancy",
    "profile_named",
    "resident_clusters",
    "round_up",
    "warps_by_registers",
]
