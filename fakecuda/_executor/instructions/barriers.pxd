cdef bint open_barriers(void **groups, int group_count) noexcept nogil
