"""The limits that a program can set in a context, and the values that each accepts."""

from __future__ import annotations

import enum
from typing import TYPE_CHECKING

from fakecuda._hardware import DeviceProfile, round_up
from fakecuda._runtime.errors import Code, CudaError, invalid_value
from fakecuda._runtime.streams.capture_modes import refuse_unsafe_call

if TYPE_CHECKING:
    from fakecuda._runtime.context.contexts import Context

_MOST_STACK_BYTES = 523712  # a thread's 512 KiB of local memory, less what the driver keeps
_MOST_L2_FETCH_BYTES = 128
_L2_WAYS = 16  # the cache is set aside a way at a time
_PERSISTING_WAYS_AT_FIRST = 3


class Limit(enum.IntEnum):
    STACK_SIZE = 0
    PRINTF_FIFO_SIZE = 1
    MALLOC_HEAP_SIZE = 2
    DEV_RUNTIME_SYNC_DEPTH = 3
    DEV_RUNTIME_PENDING_LAUNCH_COUNT = 4
    MAX_L2_FETCH_GRANULARITY = 5
    PERSISTING_L2_CACHE_SIZE = 6
    SHMEM_SIZE = 7
    CIG_ENABLED = 8
    CIG_SHMEM_FALLBACK_ENABLED = 9


DEFAULT_LIMITS = {
    Limit.STACK_SIZE: 1024,
    Limit.PRINTF_FIFO_SIZE: 8650752,
    Limit.MALLOC_HEAP_SIZE: 8 << 20,
    Limit.DEV_RUNTIME_PENDING_LAUNCH_COUNT: 2048,
    Limit.MAX_L2_FETCH_GRANULARITY: 64,
    Limit.CIG_ENABLED: 0,
}
_FIRST_ARCHITECTURE = {
    Limit.STACK_SIZE: 20,
    Limit.PRINTF_FIFO_SIZE: 20,
    Limit.MALLOC_HEAP_SIZE: 20,
    Limit.DEV_RUNTIME_PENDING_LAUNCH_COUNT: 35,
    Limit.MAX_L2_FETCH_GRANULARITY: 30,
    Limit.PERSISTING_L2_CACHE_SIZE: 30,
    Limit.SHMEM_SIZE: 30,
    Limit.CIG_ENABLED: 30,
}
# What a value is rounded up to, and the least and the most that it becomes.
_ROUNDING = {
    Limit.STACK_SIZE: (16, 0, _MOST_STACK_BYTES),
    Limit.PRINTF_FIFO_SIZE: (256, 512 << 10, 1 << 31),
    Limit.MALLOC_HEAP_SIZE: (64 << 10, 4 << 20, 17681179680),
    Limit.DEV_RUNTIME_PENDING_LAUNCH_COUNT: (1, 32, 599186),
}


def _l2_way(profile: DeviceProfile) -> int:
    return profile["L2_CACHE_SIZE"] // _L2_WAYS


def get_limit(context: Context, limit: int) -> int:
    context.check()
    profile = context.device.profile
    if limit not in range(len(Limit)):
        raise invalid_value(f"there is no limit {int(limit)}")
    limit = Limit(limit)
    if limit not in _FIRST_ARCHITECTURE or profile.architecture < _FIRST_ARCHITECTURE[limit]:
        raise CudaError(Code.UNSUPPORTED_LIMIT, f"sm_{profile.architecture} has no limit {limit.name}")
    if limit is Limit.SHMEM_SIZE:
        return profile["MAX_SHARED_MEMORY_PER_BLOCK_OPTIN"]
    if limit is Limit.PERSISTING_L2_CACHE_SIZE:
        at_first = _PERSISTING_WAYS_AT_FIRST * _l2_way(profile)
        return min(context.limits.get(limit, at_first), profile["MAX_PERSISTING_L2_CACHE_SIZE"])
    return context.limits[limit]


def set_limit(context: Context, limit: int, value: int) -> None:
    refuse_unsafe_call()
    get_limit(context, limit)
    limit = Limit(limit)
    if limit in (Limit.SHMEM_SIZE, Limit.CIG_ENABLED):
        raise CudaError(Code.NOT_PERMITTED, f"the limit {limit.name} can only be read")
    context.wait_until_idle()
    if limit is Limit.STACK_SIZE and value > _MOST_STACK_BYTES:
        raise invalid_value(f"a thread's stack has at most {_MOST_STACK_BYTES} bytes")
    if limit is Limit.MALLOC_HEAP_SIZE and context.heap_memory is not None:
        raise invalid_value("the heap's size is fixed once a kernel that uses it has been launched")
    if limit is Limit.PRINTF_FIFO_SIZE and context.has_printed:
        raise invalid_value("the size of printf's buffer is fixed once a kernel that prints has been launched")
    if limit is Limit.MAX_L2_FETCH_GRANULARITY and value > _MOST_L2_FETCH_BYTES:
        raise invalid_value(f"the L2 cache fetches at most {_MOST_L2_FETCH_BYTES} bytes at a time")
    if limit is Limit.PERSISTING_L2_CACHE_SIZE:
        value = _persisting_bytes(context.device.profile, value)
    elif limit in _ROUNDING:
        step, least, most = _ROUNDING[limit]
        value = min(most, round_up(max(least, value), step) % (1 << 64))  # the driver's rounding overflows too
    if limit in (Limit.MALLOC_HEAP_SIZE, Limit.PRINTF_FIFO_SIZE) and value > context.device.free_memory:
        raise CudaError(Code.OUT_OF_MEMORY, f"the device has {context.device.free_memory} bytes free, not {value}")
    context.limits[limit] = value


def _persisting_bytes(profile: DeviceProfile, asked: int) -> int:
    if not (most := profile["MAX_PERSISTING_L2_CACHE_SIZE"]):
        raise CudaError(Code.UNSUPPORTED_LIMIT, f"a {profile.name} cannot set L2 cache aside")
    if asked > most:
        raise invalid_value(f"at most {most} bytes of the L2 cache can be set aside, not {asked}")
    return round_up(asked, _l2_way(profile))
