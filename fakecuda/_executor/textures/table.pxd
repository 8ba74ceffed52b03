from libc.stdint cimport int32_t, uint32_t, uint64_t

cdef enum:
    MAX_LEVELS = 18

cdef enum AddressMode:
    WRAP, CLAMP, MIRROR, BORDER

cdef enum ChannelKind:
    UNSIGNED, SIGNED, FLOATING

cdef struct Format:
    ChannelKind kind
    int32_t channel_bytes
    int32_t channels

cdef struct Storage:
    Format format
    int32_t dimensions  # those that mipmaps halve; layers and cube faces are slices of one or two dimensions
    int32_t size[3]  # width, rows and slices of the first level
    uint32_t pitch  # of the first level; the others have no padding
    int32_t levels
    uint64_t addresses[MAX_LEVELS]
    bint is_buffer
    bint is_mipmapped
    bint is_layered
    bint is_cubemap

cdef struct Sampler:
    AddressMode address_modes[3]
    bint linear_filter
    bint normalized_coordinates
    bint normalized_values
    bint srgb
    float border[4]
    bint linear_mipmap_filter
    float level_bias
    float min_level
    float max_level
    uint32_t max_anisotropy
    bint seamless_cubemap

cdef struct Texture:
    Storage storage
    Sampler sampler

cdef bint is_out_of_table(uint64_t handle) noexcept nogil
cdef bint find_texture(uint64_t handle, Texture* texture) noexcept nogil
