from libc.stdint cimport int32_t, int64_t, uint32_t, uint64_t

from fakecuda._executor.native cimport AFFINE, CACHE_LINE, UNIFORM, WIDE_OFFSETS, Addresses, Register
from fakecuda._executor.state.grid cimport GLOBAL, SHARED
from fakecuda._executor.state.group cimport AccessSite, Group, Record

cdef enum:  # the arguments of every record that accesses memory
    SPACE
    OFFSET
    SIZE
    # If it is not zero, the last source is a 32-bit index, which is multiplied by this and added to the address.
    # The index is signed if the scale is negative.
    SCALE = 5

cdef enum Pattern:
    FAULTED
    SINGLE  # every lane has the address `base`
    STRIDED
    SCATTERED
    UNRELATED  # the group's `pointers` have each lane's address

cdef enum Intent:
    READ
    WRITE
    UPDATE


cdef int space_of(int space, uint64_t address) noexcept nogil
cdef Pattern resolve_together(
    Group group, const Record *record, uint32_t alignment, uint32_t width, Intent intent, Addresses *found
) noexcept nogil
cdef Pattern resolve_apart(
    Group group, const Record *record, int64_t offset, uint32_t width, Intent intent
) noexcept nogil
cdef void fetch_ahead(const Addresses *found, int64_t advance) noexcept nogil
cdef char *try_translate(
    Group group, int lane, int space, uint64_t address, uint64_t size, Intent intent
) noexcept nogil
cdef char *translate_span(
    Group group, const Record *record, int lane, int space, uint64_t address, uint32_t size, uint32_t alignment,
    Intent intent
) noexcept nogil


cdef inline char *translate(
    Group group, const Record *record, int lane, int space, uint64_t address, uint32_t size, Intent intent
) noexcept nogil:
    """For an element or a vector, which is aligned to its size."""
    return translate_span(group, record, lane, space, address, size, size, intent)


cdef inline uint64_t _reach(Group group, uint64_t x, uint64_t y, uint64_t z) noexcept nogil:
    cdef const int64_t *extent = group.geometry.extent
    return x * extent[0] + y * extent[1] + z * extent[2]


cdef inline Pattern _resolve_rising(
    Group group, const Record *record, uint32_t alignment, uint32_t width, Intent intent, Addresses *found
) noexcept nogil:
    """The usual case: shared memory, or the range that this access had last, at addresses that rise with the lane."""
    cdef const Register *base = &group.registers[record.sources[0]]
    cdef const Register *index
    cdef AccessSite *site = NULL
    cdef int64_t scale = record.arguments[SCALE], advance
    cdef uint64_t low = base.base + record.arguments[OFFSET], x, y, z, reach, position, room
    if not base.form & AFFINE:
        return UNRELATED
    if record.arguments[SPACE] == SHARED:
        low = <uint32_t>(low - group.shared_start)
        x, y, z = <uint32_t>base.step[0], <uint32_t>base.step[1], <uint32_t>base.step[2]
        if low >= group.shared_bytes:
            return UNRELATED
        reach, room, found.base = _reach(group, x, y, z), group.shared_bytes - low, group.shared + low
    elif record.arguments[SPACE] > GLOBAL:
        return UNRELATED
    else:
        if scale:
            index = &group.registers[record.operands[record.result_count + record.source_count - 1]]
            x, y, z = <uint32_t>index.step[0], <uint32_t>index.step[1], <uint32_t>index.step[2]
            position, reach, scale = <uint32_t>index.base, _reach(group, x, y, z), scale if scale > 0 else -scale
            if not (index.form & AFFINE and base.form & UNIFORM) or (position + reach) >> 31:
                return UNRELATED
            low, reach, x, y, z = low + position * scale, reach * scale, x * scale, y * scale, z * scale
        else:
            x, y, z = base.step[0], base.step[1], base.step[2]
            reach = _reach(group, x, y, z)
        site = &group.sites[record.site]
        if not site.range.start <= low < site.range.end or (intent != READ and not site.range.writable):
            return UNRELATED
        room, found.base = site.range.end - low, <char *>low
    if (x | y | z) >> 40 or (x | y | z | low) & (alignment - 1) or reach + width > room:
        return UNRELATED
    found.step[0], found.step[1], found.step[2] = x, y, z
    found.geometry, found.is_private = &group.geometry, site == NULL
    if not reach:
        return SINGLE
    if site != NULL:
        advance = low - site.address
        if advance == site.advance and advance >= CACHE_LINE:
            fetch_ahead(found, advance)
        site.address, site.advance = low, advance
    return STRIDED


cdef inline Pattern try_resolve(
    Group group, const Record *record, uint32_t alignment, uint32_t width, Intent intent, Addresses *found
) noexcept nogil:
    """Check `width` bytes at the address of every active lane, and find the cheapest description of them.

    UNRELATED means that they have none, or that one is bad: it is then for `resolve_apart` to tell.
    """
    cdef Pattern pattern = _resolve_rising(group, record, alignment, width, intent, found)
    return pattern if pattern != UNRELATED else resolve_together(group, record, alignment, width, intent, found)


cdef inline Pattern resolve(
    Group group, const Record *record, uint32_t width, Intent intent, Addresses *found
) noexcept nogil:
    cdef Pattern pattern = try_resolve(group, record, width, width, intent, found)
    return pattern if pattern != UNRELATED else resolve_apart(group, record, record.arguments[OFFSET], width, intent)


cdef inline char *displaced(const char *base, uint64_t offset) noexcept nogil:
    """As integers, since the base of scattered addresses may be negative."""
    return <char *>(<uint64_t>base + offset)


cdef inline char *lane_pointer(Group group, Pattern pattern, const Addresses *found, int lane) noexcept nogil:
    if pattern == SCATTERED and found.scattering == WIDE_OFFSETS:
        return displaced(found.base, (<const uint64_t *>found.offsets)[lane])
    if pattern == SCATTERED:
        return displaced(found.base, (<const uint32_t *>found.offsets)[lane] * <uint64_t>found.scale)
    if pattern == UNRELATED:
        return <char *>group.pointers[lane]
    return (
        found.base
        + found.step[0] * group.geometry.coordinates[0][lane]
        + found.step[1] * group.geometry.coordinates[1][lane]
        + found.step[2] * group.geometry.coordinates[2][lane]
    )
