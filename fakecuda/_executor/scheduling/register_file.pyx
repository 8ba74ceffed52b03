"""Lays out a group's registers and threads for a launch, and fills the registers that no operation writes."""

from libc.stdint cimport int64_t, uint64_t
from libc.string cimport memcmp, memcpy, memset

from fakecuda._executor cimport program as presets
from fakecuda._executor.buffers cimport allocate
from fakecuda._executor.native cimport AFFINE, GROUP_LANES, WARP, Geometry, Register, mask_clear, mask_summarise
from fakecuda._executor.program cimport Slot
from fakecuda._executor.state.cluster cimport RANK_SHIFT
from fakecuda._executor.state.grid cimport WORKSPACE_BYTES, Grid
from fakecuda._executor.state.group cimport Split
from fakecuda._executor.state.operands cimport set_uniform

cdef enum:
    PREDICATE_BYTES = 32  # for its row, and as much before that
    SCRATCH_BYTES = 8 * GROUP_LANES

cdef uint64_t JUNK = 0xCDCDCDCDCDCDCDCDULL


cdef inline size_t _slot_bytes(const Slot *slot, int warp_count) noexcept nogil:
    if not slot.bytes:
        return 2 * PREDICATE_BYTES
    cdef bint is_uniform = slot.preset != presets.NONE and slot.preset != presets.THREAD_INDEX
    return slot.bytes * WARP * (1 if is_uniform else 1 + warp_count)


cdef size_t storage_bytes(Program program, int warp_count) noexcept nogil:
    cdef size_t size = SCRATCH_BYTES + program.slot_count * sizeof(Register) + warp_count * WARP * sizeof(Split)
    cdef uint32_t index
    for index in range(program.slot_count):
        size += _slot_bytes(&program.slots[index], warp_count)
    return size


cdef reserve_registers(Group group, Program program, int warp_count):
    cdef size_t size = storage_bytes(program, warp_count)
    if group.scratch == NULL:
        group.offsets = memoryview(allocate(4 * GROUP_LANES))[:4 * GROUP_LANES].cast("I")
        group.pointers = memoryview(allocate(8 * GROUP_LANES))[:8 * GROUP_LANES].cast("Q")
    if group.scratch == NULL or <size_t>group.storage.shape[0] < size:
        group.storage = allocate(size)
        group.scratch = <char *>&group.storage[0]


cdef void _place_threads(Group group) noexcept nogil:
    cdef const uint32_t *size = group.grid.block_size
    cdef uint32_t count = min(<uint32_t>(group.warp_count * WARP), group.grid.block_threads - group.first_thread)
    cdef uint32_t first = group.first_thread, last = first + count - 1, lane
    cdef uint32_t[3] index = [first % size[0], first // size[0] % size[1], first // size[0] // size[1]]
    cdef int axis
    for axis in range(3):
        if first // size[axis] == last // size[axis]:
            group.origin[axis], group.geometry.extent[axis] = first % size[axis], last - first
        else:
            group.origin[axis], group.geometry.extent[axis] = 0, size[axis] - 1
        first, last = first // size[axis], last // size[axis]
    memset(group.geometry.coordinates, 0, sizeof(group.geometry.coordinates))
    for lane in range(count):
        for axis in range(3):
            group.geometry.coordinates[axis][lane] = index[axis] - group.origin[axis]
        for axis in range(3):
            index[axis] += 1
            if index[axis] < size[axis]:
                break
            index[axis] = 0
    cdef Geometry *geometry = &group.geometry
    geometry.run, geometry.run_axis = min(size[0] & -size[0], <uint32_t>WARP), -1
    if not geometry.extent[1] and not geometry.extent[2]:
        geometry.run, geometry.run_axis = WARP, 0
    elif geometry.run < 8:
        geometry.run = 1
    elif geometry.run == size[0] and not geometry.extent[2]:
        geometry.run_axis = 1
    geometry.warps_in_runs = (1U << count // WARP) - 1 if geometry.run > 1 else 0
    mask_clear(&group.threads)
    for lane in range(count):
        group.threads.lanes[lane >> 5] |= 1U << (lane & 31)
    mask_summarise(&group.threads)


cdef void _set_thread_index(Group group, Register *value, int wanted) noexcept nogil:
    """`wanted` is an axis, or 3 for the linear index."""
    cdef int64_t weight, stride = 1
    cdef int axis
    set_uniform(value, 0)
    for axis in range(3):
        weight = stride if wanted == 3 else <int64_t>(axis == wanted)
        value.base += weight * group.origin[axis]
        if weight and group.geometry.extent[axis]:
            value.step[axis], value.form = weight, AFFINE
        stride *= group.grid.block_size[axis]


cdef uint64_t _launch_value(Grid grid, uint32_t rank, const Slot *slot) noexcept nogil:
    cdef uint64_t value = 0
    cdef int size = slot.value >> 16 & 0xFF
    if slot.preset == presets.CONSTANT:
        return slot.value
    if slot.preset == presets.PARAMETER:
        memcpy(&value, grid.workspace + WORKSPACE_BYTES + (slot.value & 0xFFFF), size)
        return <uint64_t>(<int64_t>(value << (64 - 8 * size)) >> (64 - 8 * size)) if slot.value >> 24 else value
    if slot.preset == presets.BLOCK_SIZE:
        return grid.block_size[slot.value]
    if slot.preset == presets.GRID_SIZE:
        return grid.size[slot.value]
    if slot.preset == presets.PARAMETER_ADDRESS:
        return <uint64_t>(grid.workspace + WORKSPACE_BYTES)
    if slot.preset == presets.WORKSPACE_ADDRESS:
        return <uint64_t>grid.workspace if grid.is_cooperative else 0
    if slot.preset == presets.DYNAMIC_SHARED_BYTES:
        return grid.dynamic_shared_bytes
    if slot.preset == presets.MULTIPROCESSORS:
        return grid.multiprocessors
    if slot.preset == presets.CLUSTER_SIZE:
        return grid.cluster_size[slot.value] if slot.value < 3 else grid.cluster_blocks
    if slot.preset == presets.CLUSTER_RANK:
        return rank
    if slot.preset == presets.HAS_CLUSTERS:
        return grid.has_clusters
    return grid.number if slot.preset == presets.GRID_NUMBER else JUNK


cdef void bind_registers(Group group, Program program, uint32_t first_thread, int warp_count) noexcept nogil:
    cdef uint32_t[5] shape = [
        group.grid.block_size[0], group.grid.block_size[1], group.grid.block_size[2], first_thread, warp_count
    ]
    cdef const Slot *slot
    cdef Register *value
    cdef uint32_t index
    group.first_thread, group.warp_count, group.simd = first_thread, warp_count, program.simd
    if memcmp(shape, group.shape, sizeof(shape)):
        memcpy(group.shape, shape, sizeof(shape))
        _place_threads(group)
    group.registers = <Register *>(group.scratch + SCRATCH_BYTES)
    group.block_index_count = 0
    group.shared, group.shared_bytes = <char *>&group.block.shared[0], group.grid.shared_bytes
    group.shared_start = group.block.rank << RANK_SHIFT if group.grid.maps_shared else 0
    cdef char *row = <char *>(group.registers + program.slot_count)
    for index in range(program.slot_count):
        slot, value = &program.slots[index], &group.registers[index]
        value.row = row + (slot.bytes * WARP if slot.bytes else PREDICATE_BYTES)
        value.bytes, value.bit = slot.bytes, slot.bit
        value.row_stride = WARP * slot.bytes if slot.bytes else 4
        row += _slot_bytes(slot, warp_count)
        if slot.preset == presets.THREAD_INDEX:
            _set_thread_index(group, value, slot.value)
            continue
        set_uniform(value, _launch_value(group.grid, group.block.rank, slot))
        if slot.preset == presets.BLOCK_INDEX:
            group.block_index_slots[group.block_index_count] = index
            group.block_index_count += 1
    group.splits = <Split *>row
