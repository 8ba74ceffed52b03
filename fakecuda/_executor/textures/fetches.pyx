"""tex, tld4 and txq. fakecuda/_ptx/lowering/textures/textures.py puts the operands in the order that is used here."""

from libc.stdint cimport int32_t, uint32_t, uint64_t
from libc.string cimport memset

from fakecuda._executor.native cimport Register, mask_first, mask_next
from fakecuda._executor.state.grid cimport ILLEGAL_ADDRESS, ILLEGAL_INSTRUCTION
from fakecuda._executor.state.group cimport Group, Record, interrupted
from fakecuda._executor.state.handlers cimport register_handler
from fakecuda._executor.state.operands cimport lane_value, own_row, result, set_lane, source
from fakecuda._executor.textures.geometry cimport (
    FACES, Level, choose_level, cube_face, find_level, level_of_gradients, project, unfold
)
from fakecuda._executor.textures.sampling cimport Fetch, gather, load, sample
from fakecuda._executor.textures.table cimport (
    BORDER, CLAMP, SIGNED, Sampler, Storage, Texture, find_texture, is_out_of_table
)
from fakecuda._executor.textures.texels cimport as_f32, border_channel

cdef enum:  # the arguments
    AXES  # as `_axes` counts them
    IS_CUBE
    METHOD
    CHANNEL  # to gather

cdef enum:  # the methods
    AT_LEVEL
    BY_GRADIENTS
    BY_INDEX
    BY_INDEX_AT_LEVEL
    GATHER

cdef enum:  # the sources
    HANDLE = 0
    LAYER = 1
    COORDINATES = 2
    OFFSETS = 5  # four bits for each axis; six to gather
    DETAIL = 6  # the level, or two gradients of three words
    MAX_SOURCES = 12


cdef enum:
    HAS_SIGNS = 3  # a txq query, numbered after those for the sizes along the three axes


cdef inline int _axes(const Storage *storage) noexcept nogil:
    """To the GPU, a plain array of one dimension has two, and is read at y = 0."""
    return storage.dimensions if storage.is_buffer or storage.is_layered else max(storage.dimensions, 2)


cdef bint _prepare(Fetch *fetch, uint64_t handle, const Record *record) noexcept nogil:
    """False if every fetch gives zeros: the handle stands for nothing, or for a texture of another geometry."""
    if not find_texture(handle, &fetch.texture):
        return False
    cdef const Storage *storage = &fetch.texture.storage
    cdef Sampler *sampler = &fetch.texture.sampler
    cdef bint is_cube = record.arguments[IS_CUBE]
    cdef int axis, channel
    fetch.axes = _axes(storage)
    fetch.texel_bytes = storage.format.channels * storage.format.channel_bytes
    for axis in range(3):
        if is_cube and sampler.seamless_cubemap and sampler.linear_filter:
            sampler.address_modes[axis] = BORDER
        elif is_cube and not (sampler.linear_filter or storage.levels > 1 or record.arguments[METHOD] == GATHER):
            sampler.address_modes[axis] = CLAMP
        elif not (sampler.normalized_coordinates or is_cube) and sampler.address_modes[axis] != BORDER:
            sampler.address_modes[axis] = CLAMP
    sampler.normalized_coordinates |= is_cube or storage.is_mipmapped
    for channel in range(4):
        fetch.border[channel] = border_channel(&fetch.texture, channel) if channel < storage.format.channels else 0
    if storage.is_buffer and record.arguments[METHOD] != BY_INDEX:
        return False
    return record.arguments[AXES] == fetch.axes and is_cube == storage.is_cubemap


cdef inline void _read_floats(const Register **sources, int lane, float *values) noexcept nogil:
    cdef int axis
    for axis in range(3):
        values[axis] = as_f32(<uint32_t>lane_value(sources[axis], lane))


cdef inline float _level_of_pixel(const Fetch *fetch, const Register **sources, const float *direction) noexcept nogil:
    cdef float[2][3] gradients
    cdef double[2] moved
    cdef int side, axis
    for side in range(2):
        _read_floats(sources + DETAIL + 3 * side, fetch.lane, gradients[side])
        if fetch.texture.storage.is_cubemap:  # how far the step moves the place on the face
            for axis in range(3):
                gradients[side][axis] += direction[axis]
            unfold(fetch.layer % FACES, gradients[side])
            project(fetch.layer % FACES, gradients[side], moved)
            for axis in range(2):
                gradients[side][axis] = moved[axis] - fetch.coordinates[axis]
    return level_of_gradients(&fetch.texture.storage, gradients[0], gradients[1])


cdef inline void _fetch_lane(Group group, Fetch *fetch, const Register **sources, uint32_t *out) noexcept nogil:
    cdef const Storage *storage = &fetch.texture.storage
    cdef int lane = fetch.lane, method = fetch.record.arguments[METHOD], axis, width = 6 if method == GATHER else 4
    cdef uint32_t faces = FACES if storage.is_cubemap else 1, layer = <uint32_t>lane_value(sources[LAYER], lane)
    cdef uint32_t offsets = <uint32_t>lane_value(sources[OFFSETS], lane)
    cdef int32_t[3] place
    cdef float[3] direction
    cdef float detail
    for axis in range(3):
        fetch.offsets[axis] = <int32_t>(offsets << (32 - width * (axis + 1))) >> (32 - width)
    if method == BY_INDEX or method == BY_INDEX_AT_LEVEL:
        for axis in range(3):
            place[axis] = <int32_t>lane_value(sources[COORDINATES + axis], lane) + fetch.offsets[axis]
        place[2] += min(layer, 0xFFFFU)
        load(group, fetch, <int32_t>lane_value(sources[DETAIL], lane), method == BY_INDEX_AT_LEVEL, place, out)
        return
    fetch.layer = min(layer, storage.size[2] // faces - 1) * faces if layer else 0
    _read_floats(sources + COORDINATES, lane, direction)
    fetch.coordinates[:] = [direction[0], direction[1], direction[2]]
    if storage.is_cubemap:
        fetch.layer += cube_face(direction)
        project(fetch.layer % FACES, direction, fetch.coordinates)
    if method == GATHER:
        gather(group, fetch, fetch.record.arguments[CHANNEL], out)
    elif storage.levels == 1:
        sample(group, fetch, 0, out)
    else:
        if method == BY_GRADIENTS:
            detail = _level_of_pixel(fetch, sources, direction)
        else:
            detail = as_f32(<uint32_t>lane_value(sources[DETAIL], lane))
        sample(group, fetch, choose_level(&fetch.texture, detail), out)


cdef const Record *fetch_texels(Group group, const Record *record, TexelWatcher watcher) noexcept nogil:
    cdef const Register *sources[MAX_SOURCES]
    cdef uint32_t *rows[4]
    cdef uint32_t[4] out
    cdef uint32_t index
    cdef Fetch fetch
    for index in range(4):
        rows[index] = <uint32_t *>own_row(group, result(group, record, index)).row
    for index in range(record.source_count):
        sources[index] = source(group, record, index)
    fetch.watcher = watcher
    fetch.record, fetch.lane, fetch.has_faulted = record, mask_first(&group.active), False
    cdef uint64_t handle = ~lane_value(sources[HANDLE], fetch.lane)
    cdef bint is_readable = False
    while fetch.lane >= 0:
        if handle != lane_value(sources[HANDLE], fetch.lane):
            handle = lane_value(sources[HANDLE], fetch.lane)
            if is_out_of_table(handle):
                return group.fail(record, fetch.lane, ILLEGAL_ADDRESS, "fetch with a wild texture handle")
            is_readable = _prepare(&fetch, handle, record)
            if is_readable and record.arguments[METHOD] == BY_GRADIENTS and fetch.texture.sampler.max_anisotropy > 1:
                return group.fail(record, fetch.lane, ILLEGAL_INSTRUCTION, "unsupported anisotropic filtering")
        memset(out, 0, sizeof(out))
        if is_readable:
            _fetch_lane(group, &fetch, sources, out)
        if fetch.has_faulted:
            return interrupted()
        for index in range(4):
            rows[index][fetch.lane] = out[index]
        fetch.lane = mask_next(&group.active, fetch.lane)
    return record + 1


cdef const Record *_fetch(Group group, const Record *record) noexcept nogil:
    return fetch_texels(group, record, NULL)


cdef uint32_t _query_value(const Storage *storage, int axis, bint is_surface, uint32_t number) noexcept nogil:
    cdef Level level
    if axis == HAS_SIGNS:
        return storage.format.kind == SIGNED
    cdef int axes = storage.dimensions if is_surface else _axes(storage)
    if number >= <uint32_t>storage.levels:
        return 0
    if axis == axes and storage.is_layered:  # the layers come after the last axis
        return storage.size[2] // (FACES if storage.is_cubemap else 1)
    find_level(storage, number, &level)
    return level.size[axis] if axis < axes else 0


cdef const Record *_query(Group group, const Record *record) noexcept nogil:
    cdef Register *out = own_row(group, result(group, record, 0))
    cdef const Register *handles = source(group, record, 0)
    cdef const Register *levels = source(group, record, 1)
    cdef int lane = mask_first(&group.active)
    cdef Texture texture
    cdef uint32_t level
    while lane >= 0:
        if find_texture(lane_value(handles, lane), &texture):
            level = <uint32_t>lane_value(levels, lane)
            set_lane(out, lane, _query_value(&texture.storage, record.arguments[0], record.arguments[1], level))
        else:
            set_lane(out, lane, 0)
        lane = mask_next(&group.active, lane)
    return record + 1


register_handler("textures.fetch", _fetch)
register_handler("textures.query", _query)
