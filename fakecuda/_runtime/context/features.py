"""What a card may lack. A call that needs such a feature is refused as that card would refuse it."""

from __future__ import annotations

import enum
from typing import TYPE_CHECKING

from fakecuda._runtime.errors import Code, CudaError

if TYPE_CHECKING:
    from fakecuda._hardware import DeviceProfile


class Feature(enum.Enum):
    """Each is named as the device attribute that announces it."""

    MANAGED_MEMORY = "managed memory"
    MEMORY_POOLS_SUPPORTED = "stream-ordered allocation"
    VIRTUAL_MEMORY_MANAGEMENT_SUPPORTED = "virtual memory management"
    COOPERATIVE_LAUNCH = "cooperative launch"
    READ_ONLY_HOST_REGISTER_SUPPORTED = "read-only registration of host memory"


def require_feature(profile: DeviceProfile, feature: Feature) -> None:
    if not profile[feature.name]:
        raise CudaError(Code.NOT_SUPPORTED, f"a {profile.name} has no {feature.value}")


def require_architecture(profile: DeviceProfile, first: int, what: str) -> None:
    """For a feature that no attribute announces."""
    if profile.architecture < first:
        raise CudaError(Code.NOT_SUPPORTED, f"a {profile.name} has no {what}, which came with sm_{first}")
