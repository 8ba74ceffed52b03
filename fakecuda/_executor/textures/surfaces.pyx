"""Finds the bytes that a surface instruction names. Ordinary loads, stores and atomics then do most of the work."""

from libc.stdint cimport int32_t, int64_t, uint32_t, uint64_t
from libc.stdio cimport snprintf
from libc.string cimport memcpy, memset

from fakecuda._executor.instructions.addressing cimport READ, WRITE, translate
from fakecuda._executor.native cimport Register, mask_first, mask_next
from fakecuda._executor.state.grid cimport GLOBAL, ILLEGAL_ADDRESS, MISALIGNED_ADDRESS
from fakecuda._executor.state.group cimport Group, Record, interrupted
from fakecuda._executor.state.handlers cimport register_handler
from fakecuda._executor.state.operands cimport lane_value, own_row, result, set_lane, source
from fakecuda._executor.textures.geometry cimport Level, find_level, row_address
from fakecuda._executor.textures.table cimport FLOATING, SIGNED, Format, Texture, find_texture, is_out_of_table
from fakecuda._executor.textures.texels cimport as_f32, cut_to_half

cdef enum:  # the arguments of `locate`
    SIZE  # of the access; zero for a whole texel, and then x counts texels
    POLICY
    AXES
    IS_LAYERED

cdef enum:  # what happens outside the surface
    TRAP
    CLAMP
    ZERO

cdef enum:
    LARGEST_ACCESS = 16


cdef inline bint _has_axes(int axes, int dimensions) noexcept nogil:
    """A GPU treats a surface of another geometry as missing: loads give zeros, and stores are lost."""
    return axes == dimensions or (axes == 2 and dimensions == 3)


cdef inline bint _clamp(int64_t *place, const int64_t *last) noexcept nogil:
    """Whether the place was inside already."""
    cdef bint was_inside = True
    cdef int axis
    for axis in range(3):
        was_inside &= 0 <= place[axis] <= last[axis]
        place[axis] = max(min(place[axis], last[axis]), 0)
    return was_inside


cdef const Record *_fail(
    Group group, const Record *record, int lane, int kind, int size, const int64_t *place, const Level *level
) noexcept nogil:
    cdef char[120] detail
    if level.address:
        snprintf(
            detail, sizeof(detail), "%d-byte access at byte %lld, row %lld, slice %lld of a surface of %llu x %d x %d",
            size, <long long>place[0], <long long>place[1], <long long>place[2],
            <unsigned long long>level.pitch, level.size[1], level.size[2]
        )
    else:
        snprintf(detail, sizeof(detail), "access with a wild surface handle")
    return group.fail(record, lane, kind, detail)


cdef const Record *_locate(Group group, const Record *record) noexcept nogil:
    """From a handle and three coordinates to an address, which is zero if the access is to be dropped."""
    cdef Register *addresses = own_row(group, result(group, record, 0))
    cdef const Register *handles = source(group, record, 0)
    cdef int lane = mask_first(&group.active), axis, size = 1
    cdef uint64_t handle = ~lane_value(handles, lane)
    cdef int64_t[3] given, place, last
    cdef Texture surface
    cdef Level level
    while lane >= 0:
        if handle != lane_value(handles, lane):
            handle = lane_value(handles, lane)
            if not (find_texture(handle, &surface) and _has_axes(record.arguments[AXES], surface.storage.dimensions)):
                memset(&surface, 0, sizeof(surface))
            find_level(&surface.storage, 0, &level)
            size = record.arguments[SIZE] or surface.storage.format.channels * surface.storage.format.channel_bytes or 1
            last[:] = [(<int64_t>level.pitch & -size) - size, level.size[1] - 1, level.size[2] - 1]
        for axis in range(3):
            given[axis] = <int32_t>lane_value(source(group, record, 1 + axis), lane)
        given[0] *= 1 if record.arguments[SIZE] else size
        if record.arguments[IS_LAYERED]:
            given[2] &= 0xFFFF if surface.storage.dimensions < 3 else 0
        memcpy(place, given, sizeof(place))
        if given[0] & (size - 1):
            return _fail(group, record, lane, MISALIGNED_ADDRESS, size, given, &level)
        if _clamp(place, last) or (record.arguments[POLICY] == CLAMP and last[0] >= 0):
            set_lane(addresses, lane, row_address(&level, place[1], place[2]) + place[0])
        elif (record.arguments[POLICY] == TRAP and level.address) or is_out_of_table(handle):
            return _fail(group, record, lane, ILLEGAL_ADDRESS, size, given, &level)
        else:
            set_lane(addresses, lane, 0)
        lane = mask_next(&group.active, lane)
    return record + 1


cdef bint _move_bytes(Group group, const Record *record, int lane, char *bytes, int size, bint stores) noexcept nogil:
    """At the address in the first source, which need not be aligned."""
    cdef uint64_t address = lane_value(source(group, record, 0), lane)
    cdef char *place
    cdef int index
    for index in range(size):
        place = translate(group, record, lane, GLOBAL, address + index, 1, WRITE if stores else READ)
        if place == NULL:
            return False
        if stores:
            place[0] = bytes[index]
        else:
            bytes[index] = place[0]
    return True


cdef const Record *_move_unaligned(Group group, const Record *record) noexcept nogil:
    """Rows have no padding, so an access that is wider than a texel can be aligned in its row and not in memory."""
    cdef int lane = mask_first(&group.active), size = record.arguments[0], index
    cdef int count = record.result_count + record.source_count - 1
    cdef char[LARGEST_ACCESS] bytes
    cdef uint64_t value
    for index in range(<int>record.result_count):
        own_row(group, result(group, record, index))
    while lane >= 0:
        for index in range(<int>record.source_count - 1):
            value = lane_value(source(group, record, 1 + index), lane)
            memcpy(&bytes[index * size], &value, size)
        if not _move_bytes(group, record, lane, bytes, count * size, not record.result_count):
            return interrupted()
        for index in range(<int>record.result_count):
            value = 0
            memcpy(&value, &bytes[index * size], size)
            set_lane(result(group, record, index), lane, value)
        lane = mask_next(&group.active, lane)
    return record + 1


cdef uint32_t _narrowed(const Format *format, uint32_t value) noexcept nogil:
    cdef int32_t largest = (1 << (8 * format.channel_bytes - 1)) - 1
    if format.channel_bytes == 4:
        return value
    if format.kind == FLOATING:
        return cut_to_half(as_f32(value))
    if format.kind == SIGNED:
        return max(min(<int32_t>value, largest), -largest - 1)
    return min(value, <uint32_t>(2 * largest + 1))


cdef const Record *_store_texel(Group group, const Record *record) noexcept nogil:
    """The sources are the address, the handle and four channels, which are converted to the surface's format."""
    cdef int lane = mask_first(&group.active), channel
    cdef char[LARGEST_ACCESS] bytes
    cdef Texture surface
    cdef const Format *format = &surface.storage.format
    cdef uint32_t value
    while lane >= 0:
        if find_texture(lane_value(source(group, record, 1), lane), &surface):
            for channel in range(format.channels):
                value = _narrowed(format, <uint32_t>lane_value(source(group, record, 2 + channel), lane))
                memcpy(&bytes[channel * format.channel_bytes], &value, format.channel_bytes)
            if not _move_bytes(group, record, lane, bytes, format.channels * format.channel_bytes, True):
                return interrupted()
        lane = mask_next(&group.active, lane)
    return record + 1


register_handler("surfaces.locate", _locate)
register_handler("surfaces.move_unaligned", _move_unaligned)
register_handler("surfaces.store_texel", _store_texel)
