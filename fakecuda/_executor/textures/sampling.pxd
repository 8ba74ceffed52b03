# One lane's fetch from a texture.

from libc.stdint cimport int32_t, int64_t, uint32_t, uint64_t
from libc.string cimport memcpy

from fakecuda._executor.instructions.addressing cimport READ, translate
from fakecuda._executor.state.grid cimport GLOBAL
from fakecuda._executor.state.group cimport Group, Record
from fakecuda._executor.textures.geometry cimport (
    OUTSIDE, Level, cross_edge, find_level, half_steps, place_on_axis, replace_missing_corner, row_address, share,
    spread_weight
)
from fakecuda._executor.textures.table cimport CLAMP, Texture
from fakecuda._executor.textures.texels cimport (
    MAX_QUADS, ONE, Quad, blend, gathered_value, give_all_to_first, point_value, read_texel
)


# Is told of each texel before it is read, and returns whether it may be.
ctypedef bint (*TexelWatcher)(Group group, const Record *record, int lane, uint64_t address, int size) noexcept nogil


cdef struct Fetch:
    TexelWatcher watcher  # or NULL
    # What lasts while the handle is the same:
    Texture texture
    uint32_t border[4]
    uint32_t texel_bytes
    int axes  # that the coordinates address; along the others, `layer` does
    # What each lane sets:
    const Record *record
    int lane
    double coordinates[3]
    int32_t offsets[3]
    int32_t layer  # the slice, so with the face of a cube
    bint has_faulted


cdef inline void read_at(
    Group group, Fetch *fetch, const Level *level, const int32_t *place, uint32_t *texel
) noexcept nogil:
    if (place[0] | place[1] | place[2]) < 0:
        memcpy(texel, fetch.border, sizeof(fetch.border))
        return
    cdef uint64_t address = row_address(level, place[1], place[2]) + <uint64_t>place[0] * fetch.texel_bytes
    cdef const char *bytes = <const char *>address
    if fetch.watcher != NULL and not fetch.watcher(group, fetch.record, fetch.lane, address, fetch.texel_bytes):
        bytes = <const char *>fetch.border
    elif not group.site.range.start <= address < address + fetch.texel_bytes <= group.site.range.end:
        bytes = translate(group, fetch.record, fetch.lane, GLOBAL, address, fetch.texel_bytes, READ)
    if bytes == NULL:
        fetch.has_faulted = True
        bytes = <const char *>fetch.border
    read_texel(&fetch.texture.storage.format, bytes, texel)


cdef inline int64_t position(const Fetch *fetch, const Level *level, int axis) noexcept nogil:
    """In half steps."""
    cdef bint is_normalized = fetch.texture.sampler.normalized_coordinates
    return half_steps(fetch.coordinates[axis], level.size[axis], is_normalized) + fetch.offsets[axis] * 2 * ONE


cdef inline void read_nearest(Group group, Fetch *fetch, const Level *level, uint32_t *texel) noexcept nogil:
    cdef int32_t[3] place = [0, 0, fetch.layer]
    cdef int axis
    for axis in range(fetch.axes):
        place[axis] = place_on_axis(
            position(fetch, level, axis) >> 9, level.size[axis], fetch.texture.sampler.address_modes[axis]
        )
    read_at(group, fetch, level, place, texel)


cdef inline int read_around(
    Group group, Fetch *fetch, const Level *level, int32_t weight, bint gathers, Quad *quads
) noexcept nogil:
    """The texels around the coordinates, which share `weight`. Returns how many quads they are."""
    cdef const Texture *texture = &fetch.texture
    cdef bint is_seamless = texture.storage.is_cubemap and texture.sampler.seamless_cubemap
    cdef int64_t[3] steps = [0, 0, 0]
    cdef int32_t[3][2] sides = [[0, 0], [0, 0], [fetch.layer, fetch.layer]]
    cdef int32_t[3] place
    cdef int axis, side, quad, corner, on_centre = 0  # a bit for each axis
    for axis in range(fetch.axes):
        steps[axis] = (position(fetch, level, axis) + 1 - ONE) >> 1  # from the centre of texel 0, rounded
        if texture.sampler.address_modes[axis] == CLAMP and not (gathers or is_seamless):
            steps[axis] = max(min(steps[axis], <int64_t>(level.size[axis] - 1) * ONE), 0)
        for side in range(2):
            sides[axis][side] = place_on_axis(
                (steps[axis] >> 8) + side, level.size[axis], texture.sampler.address_modes[axis]
            )
    for axis in range(3):
        on_centre |= (not steps[axis] & 255) << axis
    cdef int32_t near = share(weight, ONE - (steps[2] & 255))
    cdef int count = 2 if steps[2] & 255 else 1
    for quad in range(count):
        spread_weight(weight - near if quad else near, steps[0] & 255, steps[1] & 255, quads[quad].weights)
        if is_seamless:
            replace_missing_corner(sides[0], sides[1], quads[quad].weights)
        for corner in range(4):
            place[0], place[1], place[2] = sides[0][corner & 1], sides[1][corner >> 1], sides[2][quad]
            if is_seamless and (place[0] == OUTSIDE or place[1] == OUTSIDE):
                cross_edge(level.size[0], (steps[0] >> 8) + (corner & 1), (steps[1] >> 8) + (corner >> 1), place)
            quads[quad].is_used[corner] = not (corner | quad << 2) & on_centre
            if gathers or quads[quad].is_used[corner] or quads[quad].weights[corner]:
                read_at(group, fetch, level, place, quads[quad].texels[corner])
    return count


cdef inline void sample(Group group, Fetch *fetch, int32_t level_steps, uint32_t *out) noexcept nogil:
    cdef const Texture *texture = &fetch.texture
    cdef int32_t[2] weights = [ONE - level_steps % ONE, level_steps % ONE]
    cdef Quad[MAX_QUADS] quads
    cdef int channel, upper, count = 0
    cdef Level level
    if not (texture.sampler.linear_filter or weights[1]):
        find_level(&texture.storage, level_steps // ONE, &level)
        read_nearest(group, fetch, &level, out)
        for channel in range(texture.storage.format.channels):
            out[channel] = point_value(texture, channel, out[channel])
        return
    for upper in range(2 if weights[1] else 1):
        find_level(&texture.storage, level_steps // ONE + upper, &level)
        if texture.sampler.linear_filter:
            count += read_around(group, fetch, &level, weights[upper], False, quads + count)
        else:
            give_all_to_first(&quads[count], weights[upper])
            read_nearest(group, fetch, &level, quads[count].texels[0])
            count += 1
    for channel in range(texture.storage.format.channels):
        out[channel] = blend(texture, quads, count, channel)


cdef inline void gather(Group group, Fetch *fetch, int channel, uint32_t *out) noexcept nogil:
    """One channel of the four texels, anticlockwise from that at (x, y + 1)."""
    cdef int[4] corners = [2, 3, 1, 0]
    cdef Quad[2] quads
    cdef Level level
    cdef int index
    if channel < fetch.texture.storage.format.channels:
        find_level(&fetch.texture.storage, 0, &level)
        read_around(group, fetch, &level, ONE, True, quads)
        for index in range(4):
            out[index] = gathered_value(&fetch.texture, channel, quads[0].texels[corners[index]][channel])


cdef inline void load(
    Group group, Fetch *fetch, int32_t number, bint clamps, int32_t *place, uint32_t *out
) noexcept nogil:
    """Integer coordinates name one texel, whatever the sampler says. Outside there are zeros, unless it `clamps`."""
    cdef const Texture *texture = &fetch.texture
    cdef int axis, channel
    cdef Level level
    if not 0 <= number < texture.storage.levels:
        return
    find_level(&texture.storage, number, &level)
    for axis in range(3):
        if clamps:
            place[axis] = place_on_axis(place[axis], level.size[axis], CLAMP)
        if not 0 <= place[axis] < level.size[axis]:
            return
    read_at(group, fetch, &level, place, out)
    for channel in range(texture.storage.format.channels):
        out[channel] = point_value(texture, channel, out[channel])
