# From a fetch's coordinates to the places of texels and their weights.

from libc.float cimport FLT_MIN
from libc.math cimport fabs, fabsf, isnan, log2
from libc.stdint cimport int32_t, int64_t, uint64_t

from fakecuda._executor.textures.table cimport BORDER, CLAMP, WRAP, AddressMode, Storage, Texture
from fakecuda._executor.textures.texels cimport ONE

cdef enum:
    OUTSIDE = -1
    FACES = 6


cdef struct Level:
    uint64_t address
    uint64_t pitch
    int32_t size[3]


cdef inline void find_level(const Storage *storage, int number, Level *level) noexcept nogil:
    cdef int axis
    for axis in range(3):
        level.size[axis] = storage.size[axis]
        if number and axis < storage.dimensions:
            level.size[axis] = max(storage.size[axis] >> number, 1)
    level.address = storage.addresses[number]
    level.pitch = level.size[0] * storage.format.channels * storage.format.channel_bytes if number else storage.pitch


cdef inline uint64_t row_address(const Level *level, int32_t y, int32_t z) noexcept nogil:
    return level.address + (<uint64_t>z * level.size[1] + y) * level.pitch


cdef inline int64_t fixed_point(double coordinate, int fraction_bits) noexcept nogil:
    """Rounded down. Subnormals and NaN count as zero, and what is huge is an even number."""
    cdef double bounded = max(min(coordinate, 2.0 ** 24), -(2.0 ** 24)) if fabs(coordinate) >= FLT_MIN else 0
    cdef double steps = bounded * (1 << fraction_bits)
    cdef int64_t whole = <int64_t>steps
    return whole - (whole > steps)


cdef inline int64_t half_steps(double coordinate, int32_t size, bint is_normalized) noexcept nogil:
    """The coordinate in texels, with one more bit of fraction than a weight has."""
    if not is_normalized:
        return fixed_point(coordinate, 9)
    cdef int bits = 21 if size <= 8192 else 22 if size <= 16384 else 23
    cdef int64_t fraction = fixed_point(coordinate, bits)
    return ((fraction >> bits) * size << 9) + ((fraction & ((1 << bits) - 1)) * size >> (bits - 9))


cdef inline int32_t place_on_axis(int64_t index, int32_t size, AddressMode mode) noexcept nogil:
    if 0 <= index < size:
        return <int32_t>index
    if mode == BORDER or size <= 0:
        return OUTSIDE
    if mode == CLAMP:
        return 0 if index < 0 else size - 1
    if mode == WRAP:
        return (index % size + size) % size
    index = (~index if index < 0 else index) % (2 * <int64_t>size)
    return index if index < size else 2 * size - 1 - index


cdef inline int32_t share(int32_t weight, int32_t fraction) noexcept nogil:
    return (weight * fraction + ONE // 2) >> 8


cdef inline void spread_weight(int32_t weight, int32_t x, int32_t y, int32_t *weights) noexcept nogil:
    """The weights stay whole numbers with the same sum, so each split rounds."""
    cdef int32_t right = share(weight, x), left = weight - right
    weights[0], weights[3] = share(left, ONE - y), share(right, y)
    weights[1], weights[2] = right - weights[3], left - weights[0]


cdef inline int cube_face(const float *direction) noexcept nogil:
    cdef float x = fabsf(direction[0]), y = fabsf(direction[1]), z = fabsf(direction[2])
    cdef int axis = 2 if z >= x and z >= y else 1 if y >= x else 0
    return 2 * axis + (direction[axis] < 0)


cdef inline double face_coordinate(float ratio) noexcept nogil:
    return (fixed_point(ratio, 30) + (1 << 30)) / 2.0 ** 31


cdef inline void project(int face, const float *direction, double *place) noexcept nogil:
    """Where a direction meets the plane of a face, from 0 to 1 inside the face."""
    cdef float scale = <float>1 / fabsf(direction[face // 2]), sign = -1 if face % 2 else 1
    cdef float across = -sign * direction[2] if face < 2 else direction[0] if face < 4 else sign * direction[0]
    cdef float down = sign * direction[2] if face // 2 == 1 else -direction[1]
    place[0], place[1] = face_coordinate(across * scale), face_coordinate(down * scale)


cdef inline void unfold(int face, float *direction) noexcept nogil:
    """If a direction meets a neighbour of the face, lay that neighbour flat beside the face."""
    cdef int own = face // 2, met = cube_face(direction) // 2
    cdef float reach = fabsf(direction[met]), sign = -1 if face % 2 else 1
    if met != own:
        direction[met] *= 2 - sign * direction[own] / reach
        direction[own] = sign * reach


cdef inline void cross_edge(int32_t size, int64_t x, int64_t y, int32_t *place) noexcept nogil:
    """Replace the face in place[2], just outside which (x, y) lies, by its neighbour, and find the texel there."""
    cdef int face = place[2] % FACES, axis
    cdef float across = <float>(2 * x + 1) / size - 1, down = <float>(2 * y + 1) / size - 1
    cdef float sign = -1 if face % 2 else 1
    cdef float[3] direction
    cdef double[2] found
    direction[0] = sign if face < 2 else across if face < 4 else sign * across
    direction[1] = sign if face // 2 == 1 else -down
    direction[2] = -sign * across if face < 2 else sign * down if face < 4 else sign
    place[2] += cube_face(direction) - face
    project(place[2] % FACES, direction, found)
    for axis in range(2):
        place[axis] = place_on_axis(half_steps(found[axis], size, True) >> 9, size, CLAMP)


cdef inline void replace_missing_corner(const int32_t *xs, const int32_t *ys, int32_t *weights) noexcept nogil:
    """Only three texels meet at a corner of a cube. They share the weight of the fourth."""
    if OUTSIDE not in (xs[0], xs[1]) or OUTSIDE not in (ys[0], ys[1]):
        return
    cdef int missing = (xs[1] == OUTSIDE) + 2 * (ys[1] == OUTSIDE)
    cdef int32_t third = (weights[missing] + 1) // 3
    weights[missing ^ 1] += third
    weights[missing ^ 2] += third
    weights[missing ^ 3] += weights[missing] - 2 * third
    weights[missing] = 0


cdef inline double rough_length(double x, double y, double z) noexcept nogil:
    """The texture unit takes no square root."""
    x, y, z = fabs(x), fabs(y), fabs(z)
    return max(x, y, z) + 11.0 / 32 * max(min(x, y), min(max(x, y), z)) + min(x, y, z) / 4


cdef inline float level_of_gradients(const Storage *storage, const float *by_x, const float *by_y) noexcept nogil:
    """From the longest side or diagonal of a pixel, in texels."""
    cdef double[3] u, v
    cdef int axis
    for axis in range(3):
        u[axis] = by_x[axis] * storage.size[axis] if axis < storage.dimensions and not isnan(by_x[axis]) else 0
        v[axis] = by_y[axis] * storage.size[axis] if axis < storage.dimensions and not isnan(by_y[axis]) else 0
    return <float>log2(max(
        rough_length(u[0], u[1], u[2]),
        rough_length(v[0], v[1], v[2]),
        11.0 / 16 * rough_length(u[0] + v[0], u[1] + v[1], u[2] + v[2]),
        11.0 / 16 * rough_length(u[0] - v[0], u[1] - v[1], u[2] - v[2]),
    ))


cdef inline int32_t level_steps(float level) noexcept nogil:
    return <int32_t>(max(min(level, <float>64), <float>-64) * ONE) if level == level else 0


cdef inline int32_t choose_level(const Texture *texture, float wanted) noexcept nogil:
    """In steps of 1 / ONE."""
    cdef int32_t steps = level_steps(wanted) + level_steps(texture.sampler.level_bias)
    steps = min(max(steps, level_steps(texture.sampler.min_level)), level_steps(texture.sampler.max_level))
    steps = min(max(steps, 0), (texture.storage.levels - 1) * ONE)
    return steps if texture.sampler.linear_mipmap_filter else (steps + ONE // 2) & -ONE
