"""Which bytes of a tensor its map and an instruction's coordinates select, and which of those a GPU refuses."""

from libc.string cimport memcpy

from fakecuda._ptx.tensor_maps import Element

cdef enum:
    ELEMENTS = 13
    LONGEST_AXIS = 0x7FFFFFFF  # the driver encodes longer ones

cdef uint8_t[ELEMENTS] ELEMENT_BYTES = [element.size for element in Element]
cdef uint32_t FLOATS = sum([element.is_float << element for element in Element])


cdef inline int _slice_axis(const Box *box) noexcept nogil:
    """An interleaved tensor counts its slices of channels on the last axis but one."""
    return box.rank - 2 if box.map.interleave else 0


cdef inline bint _is_pixel_axis(const Box *box, uint32_t axis) noexcept nogil:
    return axis + 1 < box.rank and <int>axis != _slice_axis(box)


cdef inline int _corner(const Box *box, uint32_t axis) noexcept nogil:
    return axis - (not box.map.interleave)


cdef inline int64_t _step(const Box *box, uint32_t axis) noexcept nogil:
    return (box.map.skipped[axis] & 7) + 1 if axis or box.map.interleave else 1


cdef inline int64_t _last_pixel(const Box *box, uint32_t axis) noexcept nogil:
    return <int64_t>box.map.last_indices[axis] + box.map.upper_corner[_corner(box, axis)]


cdef const char *_check_map(const Box *box, bint is_im2col) noexcept nogil:
    cdef const TensorMap *map = &box.map
    cdef uint32_t axis
    if map.last_axis + 1U != box.rank:
        return "a tensor map of another rank than the instruction's, or no tensor map"
    if map.element >= ELEMENTS or map.interleave > 2 or map.swizzle > 3 or (map.interleave and box.rank < 3):
        return "a tensor map that is not valid"
    if map.is_im2col != is_im2col:
        return "a tiled tensor map in im2col mode, or the reverse"
    if map.fills_with_nan and not FLOATS >> map.element & 1:
        return "a tensor map that fills integers with NaN"
    for axis in range(box.rank):
        if map.last_indices[axis] > LONGEST_AXIS:
            return "a tensor map with a dimension of 0, or above 2^31"
    return NULL


cdef const char *_check_start(const Box *box, bint writes) noexcept nogil:
    cdef uint32_t axis
    if box.start[0] * box.unit % CHUNK:
        return "a box that does not start at a multiple of 16 bytes in its row"
    for axis in range(box.rank):
        if writes and box.start[axis] < 0:
            return "a store to a tensor at a negative coordinate"
        if not (box.map.is_im2col and _is_pixel_axis(box, axis)):
            continue
        if not box.map.lower_corner[_corner(box, axis)] <= box.start[axis] <= _last_pixel(box, axis):
            return "an im2col copy that starts outside its bounding box"
        if writes and (box.map.lower_corner[_corner(box, axis)] < 0 or box.map.upper_corner[_corner(box, axis)] > 0):
            return "an im2col store whose bounding box is not inside its tensor"
    return NULL


cdef const char *measure(Box *box, bint is_im2col, bint writes) noexcept nogil:
    """Works out the rest from the map, the rank and the start. Returns what is wrong, or NULL."""
    cdef const char *problem = _check_map(box, is_im2col)
    cdef uint32_t axis
    if problem != NULL:
        return problem
    box.element_bytes = ELEMENT_BYTES[box.map.element]
    box.unit = 8U << box.map.interleave if box.map.interleave else box.element_bytes
    box.span, box.rows = CHUNK << box.map.swizzle, 1
    for axis in range(box.rank):
        box.counts[axis] = box.map.last_in_box[axis] // _step(box, axis) + 1
        if box.map.interleave and (is_im2col or <int>axis == _slice_axis(box)):
            box.counts[axis] = 1
        box.rows *= box.counts[axis] if axis else 1
    if is_im2col:
        box.rows = box.map.last_pixel + 1
    box.row_bytes = box.pitch = box.counts[0] * box.unit
    if box.map.swizzle and not box.map.interleave:
        box.pitch = box.span
    if box.row_bytes % CHUNK or box.row_bytes > box.pitch:
        return "a box whose rows are no multiple of 16 bytes, or are wider than its swizzle"
    return _check_start(box, writes)


cdef uint64_t most_runs(const Box *box) noexcept nogil:
    return box.rows * (box.counts[0] if _step(box, 0) > 1 else 1)


cdef void _advance(const Box *box, int64_t *at) noexcept nogil:
    """To the next row of the box."""
    cdef uint32_t axis
    for axis in range(box.rank):
        if not box.map.is_im2col and axis:
            at[axis] += _step(box, axis)
            if at[axis] < box.start[axis] + box.counts[axis] * _step(box, axis):
                return
            at[axis] = box.start[axis]
        elif box.map.is_im2col and <int>axis != _slice_axis(box):
            at[axis] += _step(box, axis)
            if not _is_pixel_axis(box, axis) or at[axis] <= _last_pixel(box, axis):
                return
            at[axis] = box.map.lower_corner[_corner(box, axis)]


cdef uint32_t _find_in_row(const Box *box, const int64_t *at, uint32_t offset, Run *runs) noexcept nogil:
    cdef uint64_t address = box.map.address
    cdef int64_t index, first, end, length = box.counts[0] if _step(box, 0) == 1 else 1
    cdef uint32_t axis, piece, count = 0
    for axis in range(1, box.rank):
        index = at[axis] + box.offsets[axis]
        if not 0 <= index <= box.map.last_indices[axis]:
            return 0
        address += index * (box.map.strides[axis - 1] & (1ULL << 40) - CHUNK)
    for piece in range(box.counts[0] // length):
        index = at[0] + box.offsets[0] + piece * _step(box, 0)
        first, end = max(index, 0), min(index + length, box.map.last_indices[0] + 1LL)
        if first < end:
            runs[count].address, runs[count].size = address + first * box.unit, (end - first) * box.unit
            runs[count].offset = offset + (piece + first - index) * box.unit
            count += 1
    return count


cdef uint32_t find_runs(const Box *box, Run *runs) noexcept nogil:
    """Those inside the tensor. Returns their number."""
    cdef int64_t[MAX_RANK] at
    cdef uint32_t row, count = 0
    memcpy(at, box.start, sizeof(at))
    for row in range(box.rows):
        count += _find_in_row(box, at, row * box.pitch, runs + count)
        _advance(box, at)
    return count
