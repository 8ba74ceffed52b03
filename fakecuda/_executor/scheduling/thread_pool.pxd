ctypedef void (*Task)(void *argument) noexcept nogil


cdef void run_on_threads(Task task, void *argument, int threads) noexcept nogil
