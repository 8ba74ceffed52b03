from libc.stdint cimport int16_t, int64_t, uint8_t, uint16_t, uint32_t, uint64_t

cdef enum:
    MAX_RANK = 5
    CHUNK = 16


cdef struct TensorMap:
    # This mirrors _ptx/tensor_maps.py. A kernel may have put anything in it.
    uint64_t address
    uint8_t last_axis, element
    uint16_t unused
    uint8_t interleave, swizzle, fills_with_nan, is_im2col
    uint64_t strides[MAX_RANK]
    uint32_t last_indices[MAX_RANK]
    uint8_t last_in_box[MAX_RANK]
    uint8_t skipped[MAX_RANK]
    uint16_t last_pixel
    int16_t lower_corner[3]
    int16_t upper_corner[3]


cdef struct Box:
    # The part of a tensor that one instruction copies. In shared memory it is `rows` of `row_bytes`, `pitch` apart.
    TensorMap map
    uint32_t rank
    int64_t start[MAX_RANK]
    int64_t offsets[MAX_RANK]  # of im2col, by axis
    uint32_t element_bytes
    uint32_t unit  # the bytes from one index to the next on the first axis: an element, or an interleaved slice
    uint32_t counts[MAX_RANK]  # of the indices on each axis
    uint64_t rows
    uint32_t row_bytes, pitch, span


cdef struct Run:
    # Bytes that lie together in the tensor, and in shared memory before it is swizzled.
    uint64_t address
    uint32_t offset, size


cdef const char *measure(Box *box, bint is_im2col, bint writes) noexcept nogil
cdef uint64_t most_runs(const Box *box) noexcept nogil
cdef uint32_t find_runs(const Box *box, Run *runs) noexcept nogil
