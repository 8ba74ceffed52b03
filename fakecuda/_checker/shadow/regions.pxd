from libc.stdint cimport int32_t, uint8_t, uint32_t, uint64_t

cdef enum:  # the planes of stamps. Two reads and two atomics are remembered, since any number may be concurrent.
    WRITES
    READS
    OTHER_READS
    ATOMICS
    OTHER_ATOMICS
    PLANES

cdef enum:
    HEAP_GRANULE = 16


cdef struct Chunk:
    # What device malloc gave out. It is kept at the chunk's first granule.
    uint64_t size
    uint32_t allocated_at  # a site's place
    uint32_t freed_at  # zero until then


cdef struct Region:
    # An allocation, a block's shared memory or a block's stacks.
    uint64_t start
    uint64_t size
    uint64_t valid_size  # less, in the block of a memory pool
    uint64_t number

    uint8_t *undefined  # XORed with `flip`, a bit for each bit that has no value; so fresh pages serve either way
    uint8_t flip
    bint may_be_undefined
    bint is_always_defined  # something that the checker cannot see writes it
    uint32_t *origins  # for each word; only shared and local memory have them

    bint may_race
    uint64_t *stamps  # the planes, each of `plane_length`
    uint64_t plane_length
    bint uses[PLANES]
    uint64_t era  # of the stamps' generations

    Chunk *chunks  # the rest is the device heap's
    uint32_t *owners  # for each granule, one more than the first granule of its chunk

    void *recent_usage
    uint64_t recent_launch


cdef class Shadow:
    cdef Region region

    cdef void _leave_table(self) noexcept
    cdef uint32_t _owner_from(self, uint64_t granule, int step) noexcept


cdef int32_t *table_lock() noexcept nogil
cdef Region *find_region(uint64_t address) noexcept nogil
cdef bint is_guarded(uint64_t address) noexcept nogil
cdef bint prepare_stamps(Region *region, uint64_t era, bint is_large_launch) noexcept nogil
cdef void free_planes(Region *region) noexcept nogil
