# Where wgmma finds a matrix in shared memory. It reads chunks of 16 bytes: each is a part of one line (a row of A or a
# column of B), or one element of eight lines if the matrix is transposed.

from libc.stdint cimport uint32_t, uint64_t

cdef enum:
    CHUNK = 16
    CORE_LINES = 8  # of a core matrix, which is one chunk deep


cdef struct SharedMatrix:
    uint32_t start, leading_offset, stride_offset, base_offset
    uint32_t span  # the bytes within which chunks are swizzled
    bint is_transposed
    uint32_t first_line, lines
    uint32_t depth  # the chunks of each line


cdef struct Reads:
    # The payload of a product. The chunks of B follow, and then those of A.
    SharedMatrix a, b
    uint64_t register_hashes[4]  # of each warp's A, if that is in registers
    bint is_disturbed  # its registers were used too soon
    bint is_reported  # by the checker


cdef inline SharedMatrix described_by(
    uint64_t descriptor, bint is_transposed, uint32_t first_line, uint32_t lines, uint32_t depth
) noexcept nogil:
    cdef uint32_t swizzle = descriptor >> 62
    return SharedMatrix(
        (descriptor & 0x3FFF) * CHUNK, (descriptor >> 16 & 0x3FFF) * CHUNK, (descriptor >> 32 & 0x3FFF) * CHUNK,
        descriptor >> 49 & 7, 256U >> swizzle if swizzle else <uint32_t>CHUNK, is_transposed, first_line, lines, depth
    )


cdef inline uint32_t core_offset(const SharedMatrix *matrix, uint32_t line, uint32_t chunk) noexcept nogil:
    """Of the core matrix with these eight lines, at this depth."""
    cdef uint32_t core = (matrix.first_line + line) // CORE_LINES, run = matrix.span // CHUNK
    if not matrix.is_transposed or run == 1:
        return matrix.start + core * matrix.stride_offset + chunk // run * matrix.leading_offset + chunk % run * CHUNK
    return matrix.start + chunk * matrix.stride_offset + core // run * matrix.leading_offset + core % run * CHUNK


cdef inline uint32_t chunk_offset(const SharedMatrix *matrix, uint32_t core, uint32_t index) noexcept nogil:
    """Of one of the eight chunks of the core matrix at an offset."""
    cdef uint32_t offset = core + index * matrix.span & 0x3FFFF
    return offset ^ ((offset >> 7) - matrix.base_offset) * CHUNK & (matrix.span - 1)
