"""The shadow of each allocation, and the table in which handlers look them up."""

from libc.string cimport memmove, memset
from posix.mman cimport MADV_HUGEPAGE, madvise

from fakecuda._checker.shadow.pages cimport clear, grow, release, reserve
from fakecuda._executor.native cimport lock, unlock

cdef enum:
    MAX_ZONES = 1024
    # Huge pages make the first touch of the stamps much faster, but would be wasted on a vast, sparse array, and
    # on a small launch.
    MIN_HUGE = 1 << 20
    MAX_HUGE = 256 << 20

cdef int32_t _lock = 0
cdef Region **_table = NULL  # sorted by address
cdef size_t _count = 0
cdef uint64_t[MAX_ZONES][2] _zones
cdef int _zone_count = 0


cdef int32_t *table_lock() noexcept nogil:
    return &_lock


cdef size_t _count_up_to(uint64_t address) noexcept nogil:
    cdef size_t low = 0, high = _count, middle
    while low < high:
        middle = (low + high) // 2
        if _table[middle].start <= address:
            low = middle + 1
        else:
            high = middle
    return low


cdef Region *find_region(uint64_t address) noexcept nogil:
    """The caller holds the table's lock."""
    cdef size_t count = _count_up_to(address)
    return _table[count - 1] if count and address - _table[count - 1].start < _table[count - 1].size else NULL


def guard(uint64_t start, uint64_t size):
    """Only allocations lie in this zone, so any other address in it is an overflow of one of them."""
    global _zone_count
    _zones[_zone_count % MAX_ZONES][0], _zones[_zone_count % MAX_ZONES][1] = start, size
    _zone_count += 1


cdef bint is_guarded(uint64_t address) noexcept nogil:
    cdef int zone
    for zone in range(min(_zone_count, <int>MAX_ZONES)):
        if address - _zones[zone][0] < _zones[zone][1]:
            return True
    return False


def is_in_zone(uint64_t address):
    return is_guarded(address)


cdef inline size_t _stamp_bytes(const Region *region) noexcept nogil:
    return PLANES * region.plane_length * sizeof(uint64_t)


cdef bint prepare_stamps(Region *region, uint64_t era, bint is_large_launch) noexcept nogil:
    """Generations start again in each era, so the stamps of an earlier one must go."""
    cdef bint is_worth_it
    if region.stamps == NULL:
        region.stamps = <uint64_t *>reserve(_stamp_bytes(region))
        is_worth_it = is_large_launch and MIN_HUGE <= region.size <= MAX_HUGE and region.chunks == NULL
        if region.stamps != NULL and is_worth_it:
            madvise(region.stamps, _stamp_bytes(region), MADV_HUGEPAGE)
    elif region.era < era:
        clear(region.stamps, _stamp_bytes(region))
        memset(region.uses, 0, sizeof(region.uses))
    region.era = max(region.era, era)
    return region.stamps != NULL


cdef void free_planes(Region *region) noexcept nogil:
    cdef size_t granules = region.size // HEAP_GRANULE + 1
    release(region.undefined, region.size)
    release(region.origins, region.size + sizeof(uint32_t))
    release(region.stamps, _stamp_bytes(region))
    release(region.chunks, granules * sizeof(Chunk))
    release(region.owners, granules * sizeof(uint32_t))


cdef class Shadow:
    """It must be kept, even after `withdraw`, while a launch that may have seen it is running."""

    def __cinit__(self, uint64_t number, uint64_t start, uint64_t size, *, bint defined, bint opaque, bint may_race):
        cdef Region *region = &self.region
        region.number, region.start, region.size, region.plane_length = number, start, size, size
        region.valid_size, region.is_always_defined, region.may_race = size, opaque, may_race
        region.may_be_undefined = not (defined or opaque)
        region.flip = 0xFF * region.may_be_undefined
        region.undefined = <uint8_t *>reserve(size)
        if region.undefined == NULL:
            raise MemoryError(f"the host has no room for the shadow of {size} bytes")

    def __dealloc__(self):
        self._leave_table()
        free_planes(&self.region)

    def serve_as_heap(self):
        """Only the chunks that malloc gives out are valid."""
        cdef size_t granules = self.region.size // HEAP_GRANULE + 1
        self.region.owners = <uint32_t *>reserve(granules * sizeof(uint32_t))
        self.region.chunks = <Chunk *>reserve(granules * sizeof(Chunk))
        if self.region.owners == NULL or self.region.chunks == NULL:
            raise MemoryError("the host has no room for the shadow of the device heap")

    def publish(self):
        global _count
        lock(&_lock)
        cdef size_t place = _count_up_to(self.region.start)
        cdef bint has_room = grow(&_table, _count, sizeof(Region *))
        if has_room:
            memmove(_table + place + 1, _table + place, (_count - place) * sizeof(Region *))
            _table[place] = &self.region
            _count += 1
        unlock(&_lock)
        if not has_room:
            raise MemoryError()

    def withdraw(self):
        self._leave_table()

    cdef void _leave_table(self) noexcept:
        global _count
        lock(&_lock)
        cdef size_t end = _count_up_to(self.region.start)
        while end and _table[end - 1] != &self.region and _table[end - 1].start == self.region.start:
            end -= 1
        if end and _table[end - 1] == &self.region:
            memmove(_table + end - 1, _table + end, (_count - end) * sizeof(Region *))
            _count -= 1
        unlock(&_lock)

    @property
    def size(self):
        return self.region.size

    @property
    def valid_size(self):
        return self.region.valid_size

    def limit_to(self, uint64_t size):
        self.region.valid_size = min(size, self.region.size)

    @property
    def may_be_undefined(self):
        return self.region.may_be_undefined

    @property
    def is_always_defined(self):
        return self.region.is_always_defined

    def define_all(self):
        if self.region.may_be_undefined:
            self.region.may_be_undefined = False
            clear(self.region.undefined, self.region.size)
            self.region.flip = 0

    def make_opaque(self):
        """Something that the checker cannot see may write the memory."""
        self.define_all()
        self.region.is_always_defined = True

    def undefine_all(self):
        clear(self.region.undefined, self.region.size)
        self.region.may_be_undefined, self.region.flip = True, 0xFF

    def open_bits(self, uint64_t address):
        """For the host to change: where the undefined bits of an address are, and the byte that stands for none."""
        self.region.may_be_undefined = True
        return <uint64_t>self.region.undefined + address - self.region.start, self.region.flip

    def chunk_near(self, uint64_t address):
        """The heap's chunk that is nearest to an address: its start, size, and places of allocation and freeing."""
        cdef uint64_t granule = (address - self.region.start) // HEAP_GRANULE, first
        cdef const Chunk *chunk
        if self.region.owners == NULL:
            return None
        found = []
        for first in (self._owner_from(granule, -1), self._owner_from(granule, 1)):
            if first:
                chunk = &self.region.chunks[first - 1]
                start = self.region.start + (first - 1) * HEAP_GRANULE
                found.append((start, chunk.size, chunk.allocated_at, chunk.freed_at))
        return min(found, key=lambda near: max(near[0] - address, address - near[0] - near[1]), default=None)

    cdef uint32_t _owner_from(self, uint64_t granule, int step) noexcept:
        while granule <= self.region.size // HEAP_GRANULE:
            if self.region.owners[granule]:
                return self.region.owners[granule]
            granule += step
        return 0
