cdef void *reserve(size_t size) noexcept nogil
cdef void clear(void *start, size_t size) noexcept nogil
cdef void release(void *start, size_t size) noexcept nogil
cdef bint grow(void *array, size_t count, size_t item_size) noexcept nogil
