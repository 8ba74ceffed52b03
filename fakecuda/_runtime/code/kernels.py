"""A kernel of a loaded module: its attributes, its occupancy, and the launches that it refuses."""

from __future__ import annotations

import bisect
import enum
import functools
import math
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from fakecuda import _executor, _ptx
from fakecuda._hardware import (
    DeviceProfile,
    OccupancyLimits,
    occupancy,
    resident_clusters,
    round_up,
    warps_by_registers,
)
from fakecuda._ptx.pointer_parameters import pointer_parameters
from fakecuda._runtime.code.clusters import NO_CLUSTER, Clusters, warn_of_small_device
from fakecuda._runtime.context.devices import apply_cpu_level
from fakecuda._runtime.context.features import Feature, require_architecture, require_feature
from fakecuda._runtime.errors import Code, CudaError, invalid_value
from fakecuda._runtime.handles import Handled
from fakecuda._runtime.state import handles
from fakecuda._settings import settings

if TYPE_CHECKING:
    from fakecuda._runtime.code.legacy_launches import LegacyLaunch
    from fakecuda._runtime.code.modules import Module

Dim3 = tuple[int, int, int]

_MOST_REGISTERS = 255
_CARVEOUT_OF_CACHE_CONFIG = (-1, 100, 0, 50)  # for no preference, shared memory, L1, and equal parts
_LOCAL_WINDOW_BYTES = 512 << 10


class KernelAttribute(enum.IntEnum):
    MAX_THREADS_PER_BLOCK = 0
    SHARED_SIZE_BYTES = 1
    CONST_SIZE_BYTES = 2
    LOCAL_SIZE_BYTES = 3
    NUM_REGS = 4
    PTX_VERSION = 5
    BINARY_VERSION = 6
    CACHE_MODE_CA = 7
    MAX_DYNAMIC_SHARED_SIZE_BYTES = 8
    PREFERRED_SHARED_MEMORY_CARVEOUT = 9
    CLUSTER_SIZE_MUST_BE_SET = 10
    REQUIRED_CLUSTER_WIDTH = 11
    REQUIRED_CLUSTER_HEIGHT = 12
    REQUIRED_CLUSTER_DEPTH = 13
    NON_PORTABLE_CLUSTER_SIZE_ALLOWED = 14
    CLUSTER_SCHEDULING_POLICY_PREFERENCE = 15


_REQUIRED_CLUSTER = range(KernelAttribute.REQUIRED_CLUSTER_WIDTH, KernelAttribute.REQUIRED_CLUSTER_DEPTH + 1)


class Kernel(Handled):
    noun = "a kernel"
    alias: int | None = None  # the host function or library kernel by which the program last named it
    legacy_launch: LegacyLaunch | None = None

    def __init__(self, module: Module, name: str) -> None:
        handles.add(self)
        self.module = module
        self.name = name
        self.function = module.ptx.kernels[name]
        self.parameter_bytes: int = self.function.parameter_bytes
        apply_cpu_level()
        try:
            self.program = _executor.load(module.ptx, name, module.addresses, cache=module.cache)
        except _ptx.PtxError as error:
            raise module.refusal(error) from None
        assembled = next((image.kernels[name] for image in module.images if name in image.kernels), None)
        if assembled is not None:
            self.registers, self.local_bytes = assembled.registers, assembled.stack_bytes
        else:
            # An estimate must not refuse a launch that ptxas would have made fit.
            self.registers = min(self.program.register_count, self.function.max_registers or _MOST_REGISTERS, 64)
            self.local_bytes = self.program.local_bytes
        self.shared_bytes: int = self.program.shared_bytes
        self._opted_in_shared: int | None = None
        self._carveout = -1
        self._cache_config = 0
        self.clusters = Clusters(self.function)
        self._last_checked: tuple[Any, ...] = ()
        if self.shared_bytes > (most := self.profile["MAX_SHARED_MEMORY_PER_BLOCK"]):
            raise CudaError(
                Code.INVALID_PTX, f"{name} has {self.shared_bytes} bytes of static shared memory, of {most}"
            )

    @property
    def profile(self) -> DeviceProfile:
        return settings.device

    @property
    def max_threads(self) -> int:
        bounds = self.function.max_threads
        most = min(self.profile["MAX_THREADS_PER_BLOCK"], self._threads_by_registers)
        return min(most, math.prod(bounds)) if bounds else most

    @property
    def _threads_by_registers(self) -> int:
        # The count is from a modern ptxas, and says nothing about the code for an old card's small register file.
        return 32 * warps_by_registers(max(self.profile["MAX_REGISTERS_PER_BLOCK"], 65536), self.registers)

    @property
    def max_dynamic_shared(self) -> int:
        if self._opted_in_shared is not None:
            return self._opted_in_shared
        return self.profile["MAX_SHARED_MEMORY_PER_BLOCK"] - self.shared_bytes

    @functools.cached_property
    def pointer_parameters(self) -> dict[int, bool]:
        return pointer_parameters(self.function)

    def parameter(self, index: int) -> tuple[int, int]:
        """Its offset and its size."""
        parameters = self.function.parameters
        if index >= len(parameters):
            raise invalid_value(f"the kernel has {len(parameters)} parameters")
        return parameters[index].offset, parameters[index].size

    def attribute(self, number: int) -> int:
        values = {
            KernelAttribute.MAX_THREADS_PER_BLOCK: self.max_threads,
            KernelAttribute.SHARED_SIZE_BYTES: self.shared_bytes,
            KernelAttribute.CONST_SIZE_BYTES: self.module.constant_bytes,
            KernelAttribute.LOCAL_SIZE_BYTES: self.local_bytes,
            KernelAttribute.NUM_REGS: self.registers,
            KernelAttribute.PTX_VERSION: self.module.ptx.target,
            KernelAttribute.BINARY_VERSION: self.profile.architecture,
            KernelAttribute.CACHE_MODE_CA: 0,
            KernelAttribute.MAX_DYNAMIC_SHARED_SIZE_BYTES: self.max_dynamic_shared,
            KernelAttribute.PREFERRED_SHARED_MEMORY_CARVEOUT: self._carveout,
            KernelAttribute.CLUSTER_SIZE_MUST_BE_SET: self.function.needs_clusters,
            **dict(zip(map(KernelAttribute, _REQUIRED_CLUSTER), self.clusters.required, strict=True)),
            KernelAttribute.NON_PORTABLE_CLUSTER_SIZE_ALLOWED: not self.clusters.is_portable,
            KernelAttribute.CLUSTER_SCHEDULING_POLICY_PREFERENCE: self.clusters.scheduling_policy,
        }
        if number not in values:
            raise invalid_value(f"{int(number)} is not a function attribute")
        return int(values[KernelAttribute(number)])

    def set_attribute(self, number: int, value: int) -> None:
        if number == KernelAttribute.MAX_DYNAMIC_SHARED_SIZE_BYTES:
            most = self.profile["MAX_SHARED_MEMORY_PER_BLOCK_OPTIN"] - self.shared_bytes
            if not 0 <= value <= most:
                raise invalid_value(f"{self.name} can have at most {most} bytes of dynamic shared memory")
            self._opted_in_shared, self._last_checked = value, ()
        elif number == KernelAttribute.PREFERRED_SHARED_MEMORY_CARVEOUT and -1 <= value <= 100:
            self._carveout, self._last_checked = value, ()
        elif number == KernelAttribute.NON_PORTABLE_CLUSTER_SIZE_ALLOWED:
            self._set_cluster_attribute(number, int(bool(value)))
        elif (number == KernelAttribute.CLUSTER_SCHEDULING_POLICY_PREFERENCE and 0 <= value <= 2) or (
            number in _REQUIRED_CLUSTER and value >= 0
        ):
            self._set_cluster_attribute(number, value)
        else:
            raise invalid_value(f"function attribute {int(number)} cannot be set to {value}")

    def _set_cluster_attribute(self, number: int, value: int) -> None:
        require_architecture(self.profile, 90, "clusters")
        self._last_checked = ()
        if number in _REQUIRED_CLUSTER:
            self.clusters.require(_REQUIRED_CLUSTER.index(number), value)
        elif number == KernelAttribute.NON_PORTABLE_CLUSTER_SIZE_ALLOWED:
            self.clusters.is_portable = not value
        else:
            self.clusters.scheduling_policy = value

    def set_cache_config(self, config: int) -> None:
        if config not in range(len(_CARVEOUT_OF_CACHE_CONFIG)):
            raise invalid_value(f"{config} is not a cache configuration")
        self._cache_config, self._last_checked = config, ()

    def occupancy(self, threads: int, dynamic_shared: int = 0) -> OccupancyLimits:
        """How many blocks of this size fit on one multiprocessor."""
        if threads <= 0:
            raise invalid_value(f"a block cannot have {threads} threads")
        carveout = self._carveout
        if carveout < 0:
            carveout = _CARVEOUT_OF_CACHE_CONFIG[self._cache_config or self.module.context.cache_config]
        shared = self.shared_bytes + dynamic_shared
        limits = occupancy(self.profile, threads, self.registers, shared, carveout, self.program.barriers)
        return limits._replace(by_shared_memory=0) if dynamic_shared > self.max_dynamic_shared else limits

    def available_dynamic_shared(self, blocks: int, threads: int) -> int:
        """The most bytes that each of so many resident blocks can ask for."""
        if not 0 < blocks <= self.occupancy(threads).blocks:
            raise invalid_value(f"a multiprocessor cannot hold {blocks} blocks of {threads} threads")
        overlooked = self.profile["RESERVED_SHARED_MEMORY_PER_BLOCK"]  # by NVIDIA's driver too
        sizes = range(self.max_dynamic_shared + 1)
        return bisect.bisect(sizes, False, key=lambda n: self.occupancy(threads, n - overlooked).blocks < blocks) - 1

    def fullest_launch(self, dynamic_shared: Callable[[int], int], most_threads: int = 0) -> tuple[int, int]:
        """The blocks that fill the device, and the largest size of them that keeps the most threads resident."""
        if most_threads < 0:
            raise invalid_value(f"a block cannot be limited to {most_threads} threads")
        limit, best = min(most_threads or self.max_threads, self.max_threads), (0, 0)
        for threads in (min(limit, size) for size in range(round_up(limit, 32), 0, -32)):
            blocks = self.occupancy(threads, dynamic_shared(threads)).blocks
            best = max(best, (blocks, threads), key=math.prod)
            if math.prod(best) == self.profile["MAX_THREADS_PER_MULTIPROCESSOR"]:
                break
        return best[0] * self.profile["MULTIPROCESSOR_COUNT"], best[1]

    def cluster_occupancy(self, grid: Dim3, block: Dim3, dynamic_shared: int, asked: Dim3) -> tuple[int, int]:
        """How many of a launch's clusters the device holds at once, and the most blocks that one could have."""
        require_architecture(self.profile, 90, "clusters")
        self._check_dimensions("grid", grid)
        blocks = self.occupancy(math.prod(block), dynamic_shared).blocks
        shape = self.clusters.shape_for(grid, asked, is_query=True)
        if shape is None and self.function.needs_clusters:
            raise self.clusters.lack_of_shape()
        active = resident_clusters(self.profile, blocks, math.prod(shape)) if shape else 0
        if active and shape and math.prod(shape) > (multiprocessors := self.profile["MULTIPROCESSOR_COUNT"]):
            warn_of_small_device(multiprocessors)
        return active, self.clusters.most_blocks if blocks else 0

    def check_launch(
        self, grid: Dim3, block: Dim3, dynamic_shared: int, cooperative: bool = False, cluster: Dim3 = NO_CLUSTER
    ) -> tuple[int, Dim3 | None]:
        """Refuse what the device would; returns how many such blocks it holds, and the shape of their clusters."""
        asked = (grid, block, dynamic_shared, cooperative, cluster, self.profile, self.module.context.cache_config)
        checked = self._last_checked
        if not checked or checked[0] != asked:
            self.check_shape(grid, block)
            self._check_registers(math.prod(block))
            shape = self.clusters.shape_for(grid, cluster)
            blocks_each = self.occupancy(math.prod(block), dynamic_shared).blocks
            resident = blocks_each * self.profile["MULTIPROCESSOR_COUNT"]
            if shape:
                resident = resident_clusters(self.profile, blocks_each, math.prod(shape)) * math.prod(shape)
            if cooperative:
                self._check_cooperative(math.prod(grid), resident)
            self._check_local_memory()
            if dynamic_shared > self.max_dynamic_shared:
                raise invalid_value(
                    f"{self.name} is allowed {self.max_dynamic_shared} bytes of dynamic shared memory, "
                    f"not {dynamic_shared}; MAX_DYNAMIC_SHARED_SIZE_BYTES can raise that"
                )
            checked = self._last_checked = (asked, resident or self.profile["MULTIPROCESSOR_COUNT"], shape)
        return checked[1], checked[2]

    def _check_cooperative(self, blocks: int, resident: int) -> None:
        require_feature(self.profile, Feature.COOPERATIVE_LAUNCH)
        if blocks > resident:
            detail = f"{self.name} was launched with {blocks} blocks, and {resident} can be resident"
            raise CudaError(Code.COOPERATIVE_LAUNCH_TOO_LARGE, detail)

    def check_shape(self, grid: Dim3, block: Dim3) -> None:
        self._check_dimensions("grid", grid)
        self.check_block(block)

    def _check_dimensions(self, what: str, shape: Dim3) -> None:
        most = tuple(self.profile[f"MAX_{what.upper()}_DIM_{axis}"] for axis in "XYZ")
        if not all(0 < size <= limit for size, limit in zip(shape, most, strict=True)):
            raise invalid_value(f"the {what} of {self.name} is {shape}, and must be from (1, 1, 1) to {most}")

    def check_block(self, block: Dim3) -> None:
        """Refuse a block that the device or the kernel's declaration does not allow."""
        self._check_dimensions("block", block)
        threads, bounds = math.prod(block), self.function.max_threads
        asked = f"{self.name} was launched with {threads} threads in a block"
        if threads > (most := self.profile["MAX_THREADS_PER_BLOCK"]):
            raise invalid_value(f"{asked}, and the device allows {most}")
        if bounds and threads > math.prod(bounds):
            raise invalid_value(f"{asked}, and its launch bounds allow {math.prod(bounds)}")
        if self.function.required_threads not in (None, block):
            raise invalid_value(f"{asked}, and it requires the shape {self.function.required_threads}")

    def _check_local_memory(self) -> None:
        """The driver sets it aside for as many threads as the device holds, however few are launched."""
        uses = f"{self.name} has {self.local_bytes} bytes of local memory for each thread"
        if self.local_bytes >= _LOCAL_WINDOW_BYTES:
            raise invalid_value(f"{uses}, and must have less than {_LOCAL_WINDOW_BYTES}")
        threads = self.profile["MULTIPROCESSOR_COUNT"] * self.profile["MAX_THREADS_PER_MULTIPROCESSOR"]
        if self.local_bytes * threads > self.module.context.device.total_memory:
            raise CudaError(Code.OUT_OF_MEMORY, f"{uses}, which the device cannot hold for its {threads} threads")

    def _check_registers(self, threads: int) -> None:
        if threads > (most := self._threads_by_registers):
            detail = f"{self.name} has {self.registers} registers, so a block holds {most} threads and not {threads}"
            raise CudaError(Code.LAUNCH_OUT_OF_RESOURCES, detail)
