"""Which threads may touch device memory, and what becomes of a segmentation fault in memory that CUDA knows of.

Device pages get one of the processor's protection keys, and a thread unlocks it only while it does a device's work.
"""

from libc.stdint cimport uintptr_t
from libc.stdlib cimport calloc
from posix.mman cimport (
    MAP_ANONYMOUS, MAP_FAILED, MAP_FIXED, MAP_PRIVATE, PROT_NONE, PROT_READ, PROT_WRITE, mmap, mprotect
)

from fakecuda._executor.scheduling.thread_pool import use_protection_key

cdef extern from "Python.h" nogil:
    void *PyGILState_GetThisThreadState()

cdef extern from "<unistd.h>" nogil:
    int getpagesize()

cdef extern from "<sys/mman.h>" nogil:
    enum: PKEY_DISABLE_ACCESS
    int pkey_alloc(unsigned flags, unsigned rights)
    int pkey_get(int key)
    int pkey_set(int key, unsigned rights)
    int pkey_mprotect(void *address, size_t size, int protection, int key)

cdef extern from "<signal.h>" nogil:
    enum: SIGSEGV, SIGBUS, SEGV_ACCERR, SEGV_PKUERR, SA_SIGINFO, SA_ONSTACK, SA_NODEFER
    ctypedef struct siginfo_t:
        int si_code
        int si_pkey
        void *si_addr
    struct Action "sigaction":
        void (*sa_handler)(int) noexcept nogil
        void (*sa_sigaction)(int, siginfo_t *, void *) noexcept nogil
        int sa_flags
    void (*SIG_DFL)(int) noexcept nogil
    void (*SIG_IGN)(int) noexcept nogil
    int sigaction(int number, const Action *wanted, Action *earlier)
    int raise_signal "raise"(int number)

cdef enum:
    MOST_PROTECTED = 8192  # ranges; each can split a mapping in three, and Linux gives a process 65530
    MOST_GUARDED = 1 << 20


cdef struct Range:
    uintptr_t start
    uintptr_t end
    bint has_traps


cdef int _key = 0  # the key of ordinary memory, until `protect_from_host` has another
cdef object _explain = None
cdef object _on_touch = None
cdef set _protected = set()
cdef list _opened = []  # page ranges that have lost the key for a while
cdef int _threads_at_work = 0
cdef Range *_guarded = NULL  # it never moves, since the handler reads it on any thread
cdef int _guarded_count = 0
cdef list _free_slots = []
cdef uintptr_t _lost_address = 0
cdef bint _is_handling = False
cdef Action _earlier_segv, _earlier_bus


def protect_from_host(explain):
    """Does nothing where the processor or the system has no protection keys."""
    global _key, _explain
    if _explain is None:
        _explain, _key = explain, max(0, pkey_alloc(0, PKEY_DISABLE_ACCESS))
        if _key:
            use_protection_key(_key)
            _handle_faults()


def has_key():
    return bool(_key)


def protect(uintptr_t address, size_t size):
    if _key and len(_protected) < MOST_PROTECTED:
        _protected.add(address)
        pkey_mprotect(<void *>address, size, PROT_READ | PROT_WRITE, _key)


def forget_protection(uintptr_t address):
    """The range is no longer in use. It keeps its key for as long as it is mapped."""
    _protected.discard(address)


def enter_device():
    """Returns what `leave_device` takes."""
    global _threads_at_work
    _threads_at_work += 1
    if not _key:
        return 0
    rights = pkey_get(_key)
    pkey_set(_key, 0)
    return rights


def leave_device(unsigned rights):
    global _threads_at_work
    _threads_at_work -= 1
    if _key:
        pkey_set(_key, rights)


def open_to_all_threads(uintptr_t address, size_t size):
    """For worker threads that we cannot unlock, such as those of BLAS. Returns whether there was a key to remove."""
    if _key:
        start, end = _pages_of(address, size)
        _opened.append((start, end))
        pkey_mprotect(<void *><uintptr_t>start, end - start, PROT_READ | PROT_WRITE, 0)
    return bool(_key)


def close_to_other_threads(uintptr_t address, size_t size):
    """Pages that other work still has open are closed with those."""
    start, end = _pages_of(address, size)
    _opened.remove((start, end))
    for other_start, other_end in [*sorted(_opened), (end, end)]:
        if start < min(other_start, end):
            pkey_mprotect(<void *><uintptr_t>start, min(other_start, end) - start, PROT_READ | PROT_WRITE, _key)
        start = max(start, other_end)


cdef tuple _pages_of(uintptr_t address, size_t size):
    cdef size_t page = getpagesize()
    return address - address % page, (address + size + page - 1) // page * page


def become_host_thread():
    """For a thread that was started during a device's work, and is about to run the program's own code."""
    if _key:
        pkey_set(_key, PKEY_DISABLE_ACCESS)


cdef class device_access:
    cdef unsigned _rights

    def __enter__(self):
        self._rights = enter_device()

    def __exit__(self, *exception):
        leave_device(self._rights)


def guard(uintptr_t address, size_t size, bint has_traps=False):
    """A device's work survives if the program takes these pages away. Returns what `unguard` takes.

    Only in a range that `has_traps` may one be set.
    """
    global _guarded, _guarded_count
    if _guarded == NULL:
        _guarded = <Range *>calloc(MOST_GUARDED, sizeof(Range))
    if _guarded == NULL or (_guarded_count == MOST_GUARDED and not _free_slots):
        raise MemoryError
    _handle_faults()
    if not _free_slots:
        _free_slots.append(_guarded_count)
        _guarded_count += 1
    cdef int slot = _free_slots.pop()
    _guarded[slot] = Range(address, address + size, has_traps)
    return slot


def unguard(int slot):
    _guarded[slot] = Range(0, 0, False)
    _free_slots.append(slot)


def set_trap(uintptr_t address, size_t size, on_touch):
    """The next touch of these pages clears all traps of their range. If it is the host's, `on_touch` gets the address.

    Does nothing if the program has put a handler of its own in the place of ours.
    """
    global _on_touch
    cdef Action current
    sigaction(SIGSEGV, NULL, &current)
    if current.sa_sigaction != _on_fault:
        return
    if current.sa_flags & SA_ONSTACK:
        current.sa_flags &= ~SA_ONSTACK
        sigaction(SIGSEGV, &current, NULL)
    _on_touch = on_touch
    mprotect(<void *>address, size, PROT_NONE)


def clear_trap(uintptr_t address, size_t size):
    mprotect(<void *>address, size, PROT_READ | PROT_WRITE)


cdef bint _spring_trap(uintptr_t address) noexcept nogil:
    cdef Range found
    cdef int slot
    for slot in range(_guarded_count):
        found = _guarded[slot]
        if found.has_traps and found.start <= address < found.end:
            if mprotect(<void *>found.start, found.end - found.start, PROT_READ | PROT_WRITE):
                return False
            # A library's worker cannot take the GIL: the thread that waits for it may hold that.
            if not _threads_at_work and PyGILState_GetThisThreadState() != NULL:
                with gil:
                    _on_touch(address)
            return True
    return False


def take_lost_address():
    """Where a device's work has found guarded memory gone since the last call, or 0."""
    global _lost_address
    address, _lost_address = _lost_address, 0
    return address


cdef void _handle_faults() noexcept:
    global _is_handling
    cdef Action ours
    if not _is_handling:
        _is_handling = True
        sigaction(SIGSEGV, NULL, &ours)
        # An alternate stack, such as faulthandler's, is too small for the Python that explains a key's fault.
        ours.sa_flags = SA_SIGINFO | SA_NODEFER | (0 if _key else SA_ONSTACK)
        ours.sa_sigaction = _on_fault
        sigaction(SIGSEGV, &ours, &_earlier_segv)
        sigaction(SIGBUS, &ours, &_earlier_bus)


cdef void _on_fault(int number, siginfo_t *fault, void *context) noexcept nogil:
    cdef Action *earlier = &_earlier_segv if number == SIGSEGV else &_earlier_bus
    cdef bint is_protection = number == SIGSEGV and fault.si_code == SEGV_ACCERR
    if is_protection and _spring_trap(<uintptr_t>fault.si_addr):
        return
    if number == SIGSEGV and fault.si_code == SEGV_PKUERR and fault.si_pkey == _key:
        with gil:  # the fault is in the program's own code, so no lock of ours is held
            _explain(<uintptr_t>fault.si_addr)
    elif fault.si_code > 0 and _threads_at_work and _repair(<uintptr_t>fault.si_addr, is_protection):
        return
    if earlier.sa_handler == SIG_DFL or earlier.sa_handler == SIG_IGN:
        sigaction(number, earlier, NULL)
        raise_signal(number)
    elif earlier.sa_flags & SA_SIGINFO:
        earlier.sa_sigaction(number, fault, context)
    else:
        earlier.sa_handler(number)


cdef bint _repair(uintptr_t address, bint is_protection) noexcept nogil:
    """A GPU holds on to the pages themselves, so it does not see the program's mprotect() or munmap()."""
    global _lost_address
    cdef size_t size = getpagesize()
    cdef void *page = <void *>(address - address % size)
    cdef int slot
    for slot in range(_guarded_count):
        if _guarded[slot].start <= address < _guarded[slot].end:
            if is_protection and mprotect(page, size, PROT_READ | PROT_WRITE) == 0:
                return True
            _lost_address = address
            page = mmap(page, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0)
            return page != MAP_FAILED
    return False
