"""%tid, %clock and the other special registers."""

from __future__ import annotations

from collections.abc import Callable

from fakecuda._ptx.ir import RESERVED_SHARED_BYTES, Preset, ReadClock, Register
from fakecuda._ptx.lowering.emitter import Emitter

_BY_AXIS = {
    "%tid": Preset.THREAD_INDEX,
    "%ntid": Preset.BLOCK_SIZE,
    "%ctaid": Preset.BLOCK_INDEX,
    "%nctaid": Preset.GRID_SIZE,
    "%cluster_nctaid": Preset.CLUSTER_SIZE,
}
# These come from dividing by the cluster's size.
_BY_CLUSTER = {
    "%clusterid": ("div.u32", Preset.BLOCK_INDEX),
    "%cluster_ctaid": ("rem.u32", Preset.BLOCK_INDEX),
    "%nclusterid": ("div.u32", Preset.GRID_SIZE),
}
_AXES = {"x": 0, "y": 1, "z": 2, "r": 0, "g": 1, "b": 2}
_CONSTANTS = {
    "%nwarpid": 64,
    **{f"{name}.w": 0 for name in (*_BY_AXIS, *_BY_CLUSTER)},
    **{f"%envreg{number}": 0 for number in (0, *range(3, 32))},
    **{f"%pm{number}{wide}": 0 for number in range(8) for wide in ("", "_64")},  # no counter is switched on
    "%current_graph_exec": 0,
    "%reserved_smem_offset_begin": 0,
    "%reserved_smem_offset_0": 0,
    "%reserved_smem_offset_1": 0,
    "%reserved_smem_offset_end": 288,
    "%reserved_smem_offset_cap": RESERVED_SHARED_BYTES,
}


def _thread(emitter: Emitter) -> Register:
    return emitter.kernel.preset(32, Preset.THREAD_INDEX, 3)


def lane_number(emitter: Emitter) -> Register:
    return emitter.compute("and.b32", _thread(emitter), 31)


def _lane_mask(emitter: Emitter, bits: int, inverted: bool = False) -> Register:
    mask = emitter.compute("shl.b32", bits, lane_number(emitter))
    return emitter.compute("not.b32", mask) if inverted else mask


def _multiprocessor(emitter: Emitter) -> Register:
    block = emitter.kernel.preset(32, Preset.BLOCK_INDEX, 3)
    return emitter.compute("rem.u32", block, emitter.kernel.preset(32, Preset.MULTIPROCESSORS))


def _shared_bytes_plus(emitter: Emitter, more: int) -> Register:
    dynamic = emitter.kernel.preset(32, Preset.DYNAMIC_SHARED_BYTES)
    return emitter.compute("add.s32", emitter.compute("add.s32", emitter.kernel.shared_size, dynamic), more)


def _time(emitter: Emitter, since_epoch: bool) -> Register:
    nanoseconds = Register(64)
    emitter.emit(ReadClock(since_epoch), [nanoseconds])
    return nanoseconds


def _high_word(emitter: Emitter, value: Register) -> Register:
    return emitter.resize(emitter.compute("shr.u64", value, 32), 32)


def _workspace(emitter: Emitter) -> Register:
    return emitter.kernel.preset(64, Preset.WORKSPACE_ADDRESS)


_COMPUTED: dict[str, Callable[[Emitter], Register]] = {
    "%laneid": lane_number,
    "%warpid": lambda emitter: emitter.compute("shr.u32", _thread(emitter), 5),
    "%lanemask_eq": lambda emitter: _lane_mask(emitter, 1),
    "%lanemask_ge": lambda emitter: _lane_mask(emitter, -1),
    "%lanemask_gt": lambda emitter: _lane_mask(emitter, -2),
    "%lanemask_lt": lambda emitter: _lane_mask(emitter, -1, inverted=True),
    "%lanemask_le": lambda emitter: _lane_mask(emitter, -2, inverted=True),
    "%smid": _multiprocessor,
    "%nsmid": lambda emitter: emitter.kernel.preset(32, Preset.MULTIPROCESSORS),
    "%gridid": lambda emitter: emitter.kernel.preset(64, Preset.GRID_NUMBER),
    "%is_explicit_cluster": lambda emitter: emitter.kernel.preset(1, Preset.HAS_CLUSTERS),
    "%cluster_ctarank": lambda emitter: emitter.kernel.preset(32, Preset.CLUSTER_RANK),
    "%cluster_nctarank": lambda emitter: emitter.kernel.preset(32, Preset.CLUSTER_SIZE, 3),
    "%dynamic_smem_size": lambda emitter: emitter.kernel.preset(32, Preset.DYNAMIC_SHARED_BYTES),
    "%total_smem_size": lambda emitter: emitter.compute("and.b32", _shared_bytes_plus(emitter, 127), -128),
    "%aggr_smem_size": lambda emitter: _shared_bytes_plus(emitter, RESERVED_SHARED_BYTES),
    "%clock": lambda emitter: emitter.resize(_time(emitter, False), 32),
    "%clock_hi": lambda emitter: _high_word(emitter, _time(emitter, False)),
    "%clock64": lambda emitter: _time(emitter, False),
    "%globaltimer": lambda emitter: _time(emitter, True),
    "%globaltimer_lo": lambda emitter: emitter.resize(_time(emitter, True), 32),
    "%globaltimer_hi": lambda emitter: _high_word(emitter, _time(emitter, True)),
    # Cooperative groups find the grid's barrier here.
    "%envreg1": lambda emitter: _high_word(emitter, _workspace(emitter)),
    "%envreg2": lambda emitter: emitter.resize(_workspace(emitter), 32),
}
NAMES = {name.partition(".")[0] for name in (*_BY_AXIS, *_CONSTANTS, *_COMPUTED)}


def read_special(emitter: Emitter, name: str) -> Register | None:
    vector, _, axis = name.partition(".")
    if vector in _BY_AXIS and axis in _AXES:
        return emitter.kernel.preset(32, _BY_AXIS[vector], _AXES[axis])
    if vector in _BY_CLUSTER and axis in _AXES:
        opcode, preset = _BY_CLUSTER[vector]
        whole, size = (emitter.kernel.preset(32, each, _AXES[axis]) for each in (preset, Preset.CLUSTER_SIZE))
        return emitter.compute(opcode, whole, size)
    if name in _CONSTANTS:
        return emitter.constant(_CONSTANTS[name])
    return _COMPUTED[name](emitter) if name in _COMPUTED else None
