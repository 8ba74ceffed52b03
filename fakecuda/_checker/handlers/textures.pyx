"""Checks each texel that a fetch reads, as a load of its lane. Surfaces have ordinary loads and stores."""

from libc.stdint cimport uint32_t, uint64_t

from fakecuda._checker.handlers.registers cimport require_defined
from fakecuda._checker.shadow.bounds cimport locate_span
from fakecuda._checker.shadow.early_reads cimport note_early_use
from fakecuda._checker.shadow.footprints cimport leave_marks
from fakecuda._checker.shadow.races cimport check_shared_use
from fakecuda._checker.shadow.regions cimport Region
from fakecuda._checker.shadow.state cimport (
    NO_WRITES, PLAIN_READ, UNDEFINED_ADDRESS, Access, Origin, Site, Usage, Watch, active_lanes, block_of, find_usage,
    set_taint, warp_of
)
from fakecuda._executor.native cimport lowest_bit
from fakecuda._executor.state.grid cimport GLOBAL
from fakecuda._executor.state.group cimport Group, Record, interrupted
from fakecuda._executor.state.handlers cimport register_handler
from fakecuda._executor.state.operands cimport lane_value, source
from fakecuda._executor.textures.fetches cimport fetch_texels

cdef enum:
    CHANNELS = 4


cdef void _take_definedness(const Access *access, const Region *region) noexcept nogil:
    """A texel of which some byte was written counts as defined, since the kernel may use only that channel."""
    cdef Origin *first = access.block.watch.origins + access.site_index
    cdef uint32_t index
    for index in range(access.width):
        if region.undefined[access.offset[0] + index] == region.flip:
            return
    if not first.is_known:
        first[0] = Origin(True, GLOBAL, region.start + access.offset[0])
    for index in range(CHANNELS):
        set_taint(access.warp, access.site.result_slots[index], access.lane[0], 0xFFFFFFFFU, access.site_index << 1)


cdef bint _watch_texel(Group group, const Record *instruction, int lane, uint64_t address, int size) noexcept nogil:
    cdef Access access
    access.block, access.warp, access.instruction = block_of(group), warp_of(group), instruction
    access.site_index, access.width = (instruction - 1).arguments[0], size
    access.site = access.block.watch.sites + access.site_index
    if not locate_span(group, &access, address, lane, True):
        return False
    cdef const Usage *usage = access.parts[0].usage
    if usage == NULL:
        return True
    if usage.marks != NULL:
        leave_marks(&access, access.parts)
    if access.block.watch.is_dependent:
        note_early_use(group, &access, access.parts)
    if usage.shift != NO_WRITES:
        check_shared_use(&access, access.parts, PLAIN_READ, access.lanes)
    if usage.region.may_be_undefined:
        _take_definedness(&access, usage.region)
    return True


cdef const Record *_fetch(Group group, const Record *record) noexcept nogil:
    """It stands before the fetch, which it runs. The argument is the site."""
    cdef const Site *site = block_of(group).watch.sites + record.arguments[0]
    cdef int channel
    require_defined(
        block_of(group), warp_of(group), site.address_slot, active_lanes(group), UNDEFINED_ADDRESS, record.arguments[0]
    )
    for channel in range(CHANNELS):
        warp_of(group).tainted[site.result_slots[channel]] &= ~active_lanes(group)
    return interrupted() if fetch_texels(group, record + 1, _watch_texel) == interrupted() else record + 2


cdef const Record *_trust_array(Group group, const Record *record) noexcept nogil:
    """Before a surface's store that is not followed. The arrays at the source's addresses count as defined for good."""
    cdef Watch *watch = block_of(group).watch
    cdef uint32_t lanes = active_lanes(group)
    cdef Usage *usage
    while lanes:
        usage = find_usage(watch, lane_value(source(group, record, 0), lowest_bit(lanes)), watch.unnamed_shift)
        if usage != NULL:
            usage.region.is_always_defined, usage.region.may_be_undefined = True, False
        lanes &= lanes - 1
    return record + 1


register_handler("check.fetch", _fetch)
register_handler("check.trust_array", _trust_array)
