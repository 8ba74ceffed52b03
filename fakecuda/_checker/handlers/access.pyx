"""Wraps each load, store and atomic: checks it, and runs it in the lanes that are in bounds."""

from libc.stdint cimport uint32_t, uint64_t

from fakecuda._checker.handlers.registers cimport require_defined
from fakecuda._checker.shadow.bounds cimport locate
from fakecuda._checker.shadow.early_reads cimport note_early_use
from fakecuda._checker.shadow.footprints cimport leave_marks
from fakecuda._checker.shadow.order cimport acquire, publish, shared_key
from fakecuda._checker.shadow.races cimport changing_lanes, check_shared_use, check_write, stamp_write
from fakecuda._checker.shadow.state cimport (
    COMPARES, FLAG, LATE_FLAG, NO_WRITES, PLAIN_WRITE, STRONG_READ, STRONG_WRITE, UNDEFINED_ADDRESS, VOLATILE_READ,
    VOLATILE_WRITE, Access, Part, Site, active_lanes, block_of, low_bits, warp_of
)
from fakecuda._checker.shadow.undefined cimport load_definedness, store_definedness, update_definedness
from fakecuda._executor.native cimport WARP, Register, lowest_bit
from fakecuda._executor.state.grid cimport GLOBAL, LOCAL, SHARED
from fakecuda._executor.state.group cimport Group, Record, interrupted
from fakecuda._executor.state.handlers cimport register_handler
from fakecuda._executor.state.operands cimport lane_value, own_row, result, set_lane, source, warp_lanes


cdef inline bint _begin(Group group, const Record *record, Access *access) noexcept nogil:
    cdef const Part *part
    cdef int index
    access.block, access.warp, access.instruction = block_of(group), warp_of(group), record + 1
    access.site_index = record.arguments[0]
    access.site = access.block.watch.sites + access.site_index
    access.width = access.site.size * access.site.count
    if access.warp.tainted[access.site.address_slot]:
        require_defined(
            access.block, access.warp, access.site.address_slot, active_lanes(group), UNDEFINED_ADDRESS,
            access.site_index
        )
    if not locate(group, record, access):
        return False
    for index in range(access.part_count):
        part = &access.parts[index]
        if part.usage != NULL and part.usage.marks != NULL:
            leave_marks(access, part)
        if part.usage != NULL and access.site.mode >= PLAIN_WRITE and not part.usage.was_written:
            part.usage.was_written = True
        if access.block.watch.is_dependent and part.usage != NULL and part.space == GLOBAL:
            note_early_use(group, access, part)
    return True


cdef inline bint _run(Group group, const Access *access) noexcept nogil:
    """A lane that is out of bounds stores nothing and loads zero."""
    cdef const Record *instruction = access.instruction
    cdef uint32_t active = active_lanes(group), invalid, index
    cdef bint succeeded = True
    cdef Register *out
    if access.lanes == active:
        return instruction.handler(group, instruction) != interrupted()
    if access.lanes:
        group.active.lanes[0] = access.lanes
        succeeded = instruction.handler(group, instruction) != interrupted()
        group.active.lanes[0] = active
    for index in range(instruction.result_count):
        out, invalid = own_row(group, result(group, instruction, index)), active & ~access.lanes
        while invalid:
            set_lane(out, lowest_bit(invalid), 0)
            invalid &= invalid - 1
    return succeeded


cdef inline bint _may_race(const Part *part) noexcept nogil:
    return part.usage != NULL and part.usage.shift != NO_WRITES


cdef void _synchronize(const Access *access, const Part *part, uint32_t acquiring, uint32_t publishing) noexcept nogil:
    cdef uint64_t key
    cdef int index, lane
    if access.block.watch.order == NULL or part.space == LOCAL:
        return
    for index in range(part.first, part.end):
        lane, key = access.lane[index], access.offset[index]
        key = shared_key(part.usage.block, key) if part.space == SHARED else <uint64_t>part.host + key
        if acquiring >> lane & 1:
            acquire(access.block, access.warp, lane, key)
        if (publishing & access.warp.fenced) >> lane & 1:
            publish(access.block, access.warp, lane, key)


cdef void _check_read(Access *access, const Part *part) noexcept nogil:
    cdef const Site *site = access.site
    cdef Access narrow
    cdef uint32_t element
    cdef int index
    if site.read_elements == low_bits(site.count):
        check_shared_use(access, part, site.mode, part.lanes)
        return
    for element in range(site.count):
        if site.read_elements >> element & 1:
            narrow = access[0]
            narrow.width = site.size
            for index in range(part.first, part.end):
                narrow.offset[index] += element * site.size
            check_shared_use(&narrow, part, site.mode, part.lanes)


cdef const Record *_load(Group group, const Record *record) noexcept nogil:
    cdef Access access
    cdef const Part *part
    cdef uint32_t element
    cdef int index
    if not (_begin(group, record, &access) and _run(group, &access)):
        return interrupted()
    for element in range(access.site.count):
        access.warp.tainted[access.site.result_slots[element]] &= ~active_lanes(group)
    for index in range(access.part_count):
        part = &access.parts[index]
        if part.usage != NULL and part.usage.region.may_be_undefined:
            load_definedness(&access, part)
        if _may_race(part):
            _check_read(&access, part)
        if access.site.acquires:
            _synchronize(&access, part, part.lanes, 0)
        if access.site.mode <= VOLATILE_READ and _may_race(part):
            access.warp.just_fenced &= ~part.lanes
    return record + 2


cdef const Record *_read(Group group, const Record *record) noexcept nogil:
    """Where a speculative load's value is used: by the lanes in which the second source equals the fourth argument."""
    cdef uint32_t active = active_lanes(group), guard = (<const uint32_t *>warp_lanes(source(group, record, 1), 0))[0]
    cdef uint32_t lanes = active & (guard if record.arguments[3] else ~guard)
    cdef Access access
    if not lanes:
        return record + 1
    group.active.lanes[0] = lanes
    cdef bint succeeded = _begin(group, record, &access)
    group.active.lanes[0] = active
    if succeeded and access.part_count and _may_race(&access.parts[0]):
        check_shared_use(&access, &access.parts[0], access.site.mode, access.lanes)
    return record + 1 if succeeded else interrupted()


cdef struct Writers:
    # The lanes of a store, by the Mode that it has in each.
    uint32_t flags
    uint32_t late_flags
    uint32_t others


cdef inline Writers _sort_writers(const Access *access, const Part *part) noexcept nogil:
    """Where threads wait in loops, even a plain store that comes right after a fence may be what they wait for."""
    cdef bint is_volatile = access.site.mode == VOLATILE_WRITE
    cdef uint32_t flags = part.lanes & access.warp.just_fenced if is_volatile or access.block.watch.polls else 0
    cdef uint32_t need_no_fence = access.warp.fenced | (~access.warp.wrote_data if part.space == GLOBAL else 0)
    cdef uint32_t late_flags = part.lanes & need_no_fence & ~flags if is_volatile else 0
    return Writers(flags, late_flags, part.lanes & ~flags & ~late_flags)


cdef inline bint _run_store(Group group, const Access *access) noexcept nogil:
    """A store that changes nothing is no progress, so a wait that repeats one can be seen to stand still."""
    cdef uint64_t side_effects = group.block.side_effects
    cdef bint is_idle = (
        access.site.is_in_wait and access.part_count == 1 and access.parts[0].space != LOCAL
        and not changing_lanes(group, access, &access.parts[0])
    )
    cdef bint succeeded = _run(group, access)
    if is_idle:
        group.block.side_effects = side_effects
    return succeeded


cdef const Record *_store(Group group, const Record *record) noexcept nogil:
    cdef Access access
    cdef Writers writers
    cdef Part *part
    cdef int index
    if not _begin(group, record, &access):
        return interrupted()
    cdef int mode = access.site.mode
    for index in range(access.part_count):
        part = &access.parts[index]
        if part.usage != NULL:
            store_definedness(&access, part)
        if _may_race(part) and access.site.may_keep:
            part.lanes = changing_lanes(group, &access, part)
        if _may_race(part) and mode != STRONG_WRITE:
            writers = _sort_writers(&access, part)
            check_write(group, &access, part, mode, writers.others)
            if writers.others != part.lanes:
                check_write(group, &access, part, FLAG, writers.flags)
                check_write(group, &access, part, LATE_FLAG, writers.late_flags)
    if not _run_store(group, &access):
        return interrupted()
    for index in range(access.part_count):
        part = &access.parts[index]
        writers = _sort_writers(&access, part)
        if _may_race(part) and mode == STRONG_WRITE:
            check_shared_use(&access, part, mode, part.lanes)
        elif _may_race(part):
            stamp_write(group, &access, part, mode, writers.others)
            if writers.others != part.lanes:
                stamp_write(group, &access, part, FLAG, writers.flags)
                stamp_write(group, &access, part, LATE_FLAG, writers.late_flags)
        if access.warp.fenced:
            _synchronize(&access, part, 0, writers.flags if mode == PLAIN_WRITE else part.lanes)
        if mode == PLAIN_WRITE and part.space != LOCAL:
            access.warp.just_fenced &= ~part.lanes
        if mode == PLAIN_WRITE and part.space == GLOBAL:
            access.warp.wrote_data |= part.lanes
    return record + 2


cdef const Record *_atomic(Group group, const Record *record) noexcept nogil:
    cdef const Record *instruction = record + 1
    cdef uint64_t[WARP] expected
    cdef uint32_t failed = 0
    cdef Access access
    cdef const Part *part
    cdef int index, lane
    if not _begin(group, record, &access):
        return interrupted()
    cdef bint compares = access.site.update == COMPARES and instruction.result_count == 1
    for index in range(access.part_count):
        if access.parts[index].usage != NULL:
            update_definedness(&access, &access.parts[index])
    for lane in range(WARP * compares):
        expected[lane] = lane_value(source(group, instruction, 1), lane)
    if not _run(group, &access):
        return interrupted()
    for lane in range(WARP * compares):
        expected[lane] ^= lane_value(own_row(group, result(group, instruction, 0)), lane)
        failed |= <uint32_t>(expected[lane] & low_bits(8 * access.site.size) != 0) << lane
    for index in range(access.part_count):
        part = &access.parts[index]
        if access.site.acquires:
            _synchronize(&access, part, part.lanes, 0)
        if _may_race(part):
            check_shared_use(&access, part, access.site.mode, part.lanes & ~failed)
            check_shared_use(&access, part, STRONG_READ, part.lanes & failed)
        _synchronize(&access, part, part.lanes * access.site.acquires, part.lanes & ~failed)
    return record + 2


register_handler("check.load", _load)
register_handler("check.read", _read)
register_handler("check.store", _store)
register_handler("check.atomic", _atomic)
