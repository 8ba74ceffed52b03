"""PyCUDA's own rough model of a device. Programs choose launch sizes by it, so its figures are kept."""

from __future__ import annotations

from fakecuda.driver import Context, Device

_WARPS_PER_MULTIPROCESSOR = [((3, 0), 64), ((2, 0), 48), ((1, 2), 32), ((0, 0), 24)]
_COALESCED_BYTES = {4: 64, 8: 128, 16: 128}
_HALF_WARP = 16


def _round_up(value: int, multiple: int) -> int:
    return int(-(-value // multiple) * multiple)


class DeviceData:
    """Limits and alignments of `dev`, by default the current context's device."""

    def __init__(self, dev: Device | None = None) -> None:
        device = Context.get_device() if dev is None else dev
        capability = device.compute_capability()
        before_fermi = capability < (2, 0)
        self.max_threads = device.max_threads_per_block
        self.warp_size = device.warp_size
        self.warps_per_mp = next(warps for oldest, warps in _WARPS_PER_MULTIPROCESSOR if capability >= oldest)
        self.thread_blocks_per_mp = 8
        self.registers = device.max_registers_per_block
        self.shared_memory = device.max_shared_memory_per_block
        self.smem_alloc_granularity = 512 if before_fermi else 128
        self.smem_granularity = 16 if before_fermi else 32
        self.register_allocation_unit = "block" if before_fermi else "warp"

    def align_bytes(self, word_size: int = 4) -> int:
        """The alignment, in bytes, at which accesses of `word_size` bytes coalesce."""
        if word_size not in _COALESCED_BYTES:
            raise ValueError(f"no alignment possible for fetches of size {word_size}")
        return _COALESCED_BYTES[word_size]

    def align_words(self, word_size: int) -> int:
        return self.align_bytes(word_size) // word_size

    def align(self, bytes: int, word_size: int = 4) -> int:
        return _round_up(bytes, self.align_bytes(word_size))

    def align_dtype(self, elements: int, dtype_size: int) -> int:
        return _round_up(elements, self.align_words(dtype_size))

    def coalesce(self, thread_count: int) -> int:
        return _round_up(thread_count, _HALF_WARP)

    @staticmethod
    def make_valid_tex_channel_count(size: int) -> int:
        if size > 4:
            raise ValueError("could not enlarge argument to valid channel count")
        return min(channels for channels in (1, 2, 4) if channels >= size)


class OccupancyRecord:
    """How many blocks of a kernel fit on a multiprocessor, and which resource decides that."""

    def __init__(self, devdata: DeviceData, threads: int, shared_mem: int = 0, registers: int = 0) -> None:
        warps = _round_up(threads, devdata.warp_size) // devdata.warp_size
        charged_warps = _round_up(warps, 2) if devdata.register_allocation_unit == "block" else warps
        block_registers = charged_warps * devdata.warp_size * registers
        block_shared = _round_up(shared_mem, devdata.smem_alloc_granularity)
        if threads > devdata.max_threads:
            raise ValueError("too many threads")
        if block_registers > devdata.registers:
            raise ValueError("too many registers")
        if block_shared > devdata.shared_memory:
            raise ValueError("too much smem")

        self.tb_per_mp_limits = [(devdata.thread_blocks_per_mp, "device"), (devdata.warps_per_mp // warps, "warps")]
        optional = {"regs": (devdata.registers, block_registers), "smem": (devdata.shared_memory, block_shared)}
        self.tb_per_mp_limits += [(total // used, name) for name, (total, used) in optional.items() if used > 0]
        self.tb_per_mp, self.limited_by = min(self.tb_per_mp_limits)
        self.warps_per_mp = self.tb_per_mp * warps
        self.occupancy = self.warps_per_mp / devdata.warps_per_mp
