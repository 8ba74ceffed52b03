# How a handler reads its sources and writes its results.

from libc.stdint cimport int32_t, int64_t, uint32_t, uint64_t

from fakecuda._executor.native cimport AFFINE, LANES, ROW, UNIFORM, Geometry, Register, lanes_of_warp
from fakecuda._executor.state.group cimport Group, Record


cdef inline Register *with_lanes(Group group, Register *value) noexcept nogil:
    if not value.form & LANES:
        if value.form & UNIFORM:
            group.simd.broadcast(value)
        else:
            group.simd.spread(value, &group.geometry, group.warp_count)
    return value


cdef inline Register *source(Group group, const Record *record, int index) noexcept nogil:
    """A source, ready for `lane_value` and `warp_lanes`."""
    return with_lanes(group, &group.registers[record.operands[record.result_count + index]])


cdef inline Register *result(Group group, const Record *record, int index) noexcept nogil:
    return &group.registers[record.operands[index]]


cdef inline const char *warp_lanes(const Register *value, int warp) noexcept nogil:
    """The 32 lanes of one warp, or for a predicate their one word."""
    return lanes_of_warp(value, warp)


cdef inline uint64_t lane_value(const Register *value, uint32_t lane) noexcept nogil:
    cdef const char *lanes = lanes_of_warp(value, lane >> 5)
    if value.bytes == 4:
        return (<const uint32_t *>lanes)[lane & 31]
    if value.bytes == 8:
        return (<const uint64_t *>lanes)[lane & 31]
    return (<const uint32_t *>lanes)[0] >> (lane & 31) & 1


cdef inline bint is_kept(Group group, const Register *value) noexcept nogil:
    """Whether a write must leave the inactive lanes as they are."""
    return value.bit & group.kept != 0


cdef inline void set_uniform(Register *value, uint64_t bits) noexcept nogil:
    """Only for a register that is not kept."""
    value.base = bits
    value.step[0] = value.step[1] = value.step[2] = 0
    value.form = UNIFORM | AFFINE


cdef inline void set_row(Register *value) noexcept nogil:
    value.lanes = value.row
    value.stride = value.row_stride
    value.form = LANES | ROW


cdef inline Register *own_row(Group group, Register *value) noexcept nogil:
    """Prepare a result for `set_lane`. Its other lanes keep their values; take the sources after this."""
    if not value.form & ROW:
        group.simd.spread(value, &group.geometry, group.warp_count)
    set_row(value)
    return value


cdef inline void set_lane(Register *value, uint32_t lane, uint64_t bits) noexcept nogil:
    cdef uint32_t *words = <uint32_t *>value.row
    if value.bytes == 4:
        words[lane] = <uint32_t>bits
    elif value.bytes == 8:
        (<uint64_t *>value.row)[lane] = bits
    else:
        words[lane >> 5] = words[lane >> 5] & ~(1U << (lane & 31)) | <uint32_t>(bits & 1) << (lane & 31)


cdef inline char *begin_result(Group group, Register *value) noexcept nogil:
    """A row in which all lanes of the active warps may be written. One result at a time, then `end_result`."""
    return group.scratch if is_kept(group, value) else value.row


cdef inline void merge_scratch(Group group, Register *value) noexcept nogil:
    group.simd.merge(own_row(group, value), group.scratch, value.row_stride, &group.active)


cdef inline void end_result(Group group, Register *value) noexcept nogil:
    if is_kept(group, value):
        merge_scratch(group, value)
    else:
        set_row(value)


cdef struct Linear:
    # An affine register's values as plain integers, with no wrapping in any lane.
    int64_t base
    int64_t step[3]
    int64_t low
    int64_t high


cdef inline void find_bounds(Linear *linear, const Geometry *geometry) noexcept nogil:
    cdef int64_t x = linear.step[0] * geometry.extent[0]
    cdef int64_t y = linear.step[1] * geometry.extent[1]
    cdef int64_t z = linear.step[2] * geometry.extent[2]
    if x | y | z >= 0:
        linear.low, linear.high = linear.base, linear.base + x + y + z
        return
    linear.low = linear.base + min(x, 0) + min(y, 0) + min(z, 0)
    linear.high = linear.base + max(x, 0) + max(y, 0) + max(z, 0)


cdef inline bint as_linear(Group group, const Register *value, bint is_signed, Linear *linear) noexcept nogil:
    """False if the affine `value`, read as a signed or an unsigned number, wraps around in some lane or is huge."""
    cdef uint64_t reach = 1ULL << 44, sizes
    if value.bytes == 4:
        linear.base = <int64_t><int32_t>value.base if is_signed else <int64_t><uint32_t>value.base
        linear.step[0], linear.step[1], linear.step[2] = (
            <int32_t>value.step[0], <int32_t>value.step[1], <int32_t>value.step[2]
        )
        find_bounds(linear, &group.geometry)
        if is_signed:
            return linear.low == <int32_t>linear.low and linear.high == <int32_t>linear.high
        return linear.low >= 0 and linear.high >> 32 == 0
    linear.base = <int64_t>value.base
    linear.step[0], linear.step[1], linear.step[2] = value.step[0], value.step[1], value.step[2]
    sizes = (value.step[0] + reach) | (value.step[1] + reach) | (value.step[2] + reach)
    if sizes >= 2 * reach or (value.base + (1ULL << 60)) >> 61:
        return False
    find_bounds(linear, &group.geometry)
    return is_signed or linear.low >= 0
