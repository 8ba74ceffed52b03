"""Carries undefined bits between registers and memory."""

from libc.stdint cimport uint8_t, uint32_t, uint64_t
from libc.string cimport memcpy, memset

from fakecuda._checker.shadow.regions cimport Region
from fakecuda._checker.shadow.state cimport (
    COMPARES, COMPUTED, EXCHANGES, MASKS, UNDEFINED_RESULT, Origin, Site, Taint, low_bits, report, set_taint, taint_of
)
from fakecuda._executor.native cimport lowest_bit
from fakecuda._executor.state.grid cimport GLOBAL

cdef uint64_t EVERY_BYTE = 0x0101010101010101ULL


cdef inline uint64_t _bits_at(const Region *region, uint64_t offset, int size) noexcept nogil:
    cdef uint64_t bits = 0
    if size == 4:
        memcpy(&bits, region.undefined + offset, 4)
    else:
        memcpy(&bits, region.undefined + offset, size)
    return (bits ^ region.flip * EVERY_BYTE) & low_bits(8 * size)


cdef bint _any_undefined(const Access *access, const Part *part) noexcept nogil:
    cdef const Region *region = part.usage.region
    cdef const uint8_t *bits = region.undefined
    cdef uint32_t words = 0, flip = <uint32_t>(region.flip * EVERY_BYTE), at
    cdef uint8_t single = 0
    cdef int index
    if access.width == 4:
        for index in range(part.first, part.end):
            words |= (<const uint32_t *>(bits + access.offset[index]))[0] ^ flip
        return words != 0
    for index in range(part.first, part.end):
        for at in range(access.width):
            single |= bits[access.offset[index] + at] ^ region.flip
    return single != 0


cdef Taint _read(const Access *access, const Part *part, uint64_t offset) noexcept nogil:
    """What nothing has written has this access as its origin."""
    cdef const Region *region = part.usage.region
    cdef Taint taint = Taint(_bits_at(region, offset, access.site.size), 0)
    cdef Origin *first = access.block.watch.origins + access.site_index
    if taint.bits and region.origins != NULL:
        taint.origin = region.origins[offset // 4 + (<uint32_t>taint.bits == 0)]
    if taint.bits and not taint.origin:
        taint.origin = access.site_index << 1
        if not first.is_known:
            first[0] = Origin(True, part.space, region.start + offset)
    return taint


cdef void _write(const Access *access, const Part *part, uint64_t offset, Taint taint, int lane) noexcept nogil:
    cdef Region *region = part.usage.region
    cdef uint32_t size = access.site.size, word
    cdef uint64_t bits = taint.bits & low_bits(8 * size)
    if bits and part.space == GLOBAL and taint.origin & COMPUTED:
        report(access.block, UNDEFINED_RESULT, access.site_index, taint.origin >> 1, access.warp.first_thread + lane)
        bits = 0
    if region.is_always_defined or not (bits or region.may_be_undefined):
        return
    region.may_be_undefined = True
    for word in range((size + 3) // 4 if bits and region.origins != NULL else 0):
        region.origins[offset // 4 + word] = taint.origin
    bits ^= region.flip * EVERY_BYTE
    memcpy(region.undefined + offset, &bits, size)


cdef void load_definedness(Access *access, const Part *part) noexcept nogil:
    """The results have been marked as defined."""
    cdef const Site *site = access.site
    cdef uint32_t lanes = part.lanes, element
    cdef int index = part.first
    cdef Taint taint
    if not _any_undefined(access, part):
        return
    while lanes:
        for element in range(site.count):
            taint = _read(access, part, access.offset[index] + element * site.size)
            if site.is_signed and taint.bits >> (8 * site.size - 1):
                taint.bits |= ~low_bits(8 * site.size)
            set_taint(access.warp, site.result_slots[element], lowest_bit(lanes), taint.bits, taint.origin)
        index += not access.is_broadcast
        lanes &= lanes - 1


cdef void define(const Access *access, const Part *part) noexcept nogil:
    cdef Region *region = part.usage.region
    cdef uint32_t word = <uint32_t>(region.flip * EVERY_BYTE)
    cdef int index
    if access.is_dense:
        memset(region.undefined + access.offset[0], region.flip, access.width * part.end)
    elif access.width == 4:
        for index in range(part.first, part.end):
            (<uint32_t *>(region.undefined + access.offset[index]))[0] = word
    else:
        for index in range(part.first, part.end):
            memset(region.undefined + access.offset[index], region.flip, access.width)


cdef void store_definedness(Access *access, const Part *part) noexcept nogil:
    cdef const Site *site = access.site
    cdef uint32_t tainted = access.warp.in_tainted_branch, element
    cdef int index, lane
    cdef Taint taint
    for element in range(site.count):
        tainted |= access.warp.tainted[site.value_slots[element]]
    if not tainted & part.lanes:
        if part.usage.region.may_be_undefined:
            define(access, part)
        return
    for index in range(part.first, part.end):
        lane = access.lane[index]
        for element in range(site.count):
            if access.warp.in_tainted_branch >> lane & 1:
                taint = Taint(~0ULL, access.warp.branch_origins[lane])
            else:
                taint = taint_of(access.warp, site.value_slots[element], lane)
            _write(access, part, access.offset[index] + element * site.size, taint, lane)


cdef void update_definedness(Access *access, const Part *part) noexcept nogil:
    """An atomic. The first value slot is what it stores or combines, the second what it compares with."""
    cdef const Site *site = access.site
    cdef uint32_t tainted = access.warp.tainted[site.value_slots[0]] | access.warp.tainted[site.value_slots[1]]
    cdef uint32_t out = site.result_slots[0]
    cdef uint64_t whole = low_bits(8 * site.size)
    cdef Taint old, new
    cdef int index, lane
    if not (tainted & part.lanes or (part.usage.region.may_be_undefined and _any_undefined(access, part))):
        access.warp.tainted[out] &= ~part.lanes
        return
    for index in range(part.first, part.end):
        lane = access.lane[index]
        old, new = _read(access, part, access.offset[index]), taint_of(access.warp, site.value_slots[0], lane)
        # Narrow atomics and bit fields are built from wide ones that leave their neighbours as they are.
        if site.update == COMPARES and old.bits != whole and new.bits & whole != whole:
            old.bits = new.bits = 0
        elif site.update == MASKS and not new.bits:
            new = Taint(old.bits if part.space != GLOBAL else 0, old.origin)
        elif site.update != EXCHANGES and old.bits | new.bits:
            new = Taint(whole, (old.origin if old.bits else new.origin) | COMPUTED)
        _write(access, part, access.offset[index], new, lane)
        access.warp.tainted[out] &= ~(1U << lane)
        set_taint(access.warp, out, lane, old.bits, old.origin)


cdef void copy_definedness(const Access *target, const Access *source) noexcept nogil:
    """One lane's copy, whose target has been defined."""
    cdef uint64_t word
    cdef Taint taint
    if source.parts[0].usage.region.may_be_undefined and _any_undefined(source, source.parts):
        for word in range(source.width // 4):
            taint = _read(source, source.parts, source.offset[0] + 4 * word)
            _write(target, target.parts, target.offset[0] + 4 * word, taint, target.lane[0])
