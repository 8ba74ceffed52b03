"""The host threads that run blocks. They never touch Python, so they do not delay the interpreter's exit."""

from libc.signal cimport SIGBUS, SIGSEGV
from libc.stdint cimport int32_t, int64_t
from libc.string cimport memset
from posix.signal cimport SIG_SETMASK, sigdelset, sigfillset, sigset_t

from fakecuda._executor.native cimport claim_flag, load_flag, nanoseconds, spin_pause, store_flag

cdef extern from "<pthread.h>" nogil:
    ctypedef struct pthread_t:
        pass
    ctypedef struct pthread_mutex_t:
        pass
    ctypedef struct pthread_cond_t:
        pass

    int pthread_create(pthread_t *thread, void *attributes, void *(*start)(void *) noexcept, void *argument)
    int pthread_detach(pthread_t thread)
    int pthread_setname_np(pthread_t thread, const char *name)
    int pthread_sigmask(int how, const sigset_t *wanted, sigset_t *old)
    int pthread_atfork(void (*prepare)() noexcept, void (*parent)() noexcept, void (*child)() noexcept)
    int pthread_mutex_init(pthread_mutex_t *mutex, void *attributes)
    int pthread_mutex_lock(pthread_mutex_t *mutex)
    int pthread_mutex_unlock(pthread_mutex_t *mutex)
    int pthread_cond_init(pthread_cond_t *condition, void *attributes)
    int pthread_cond_wait(pthread_cond_t *condition, pthread_mutex_t *mutex)
    int pthread_cond_signal(pthread_cond_t *condition)

cdef extern from "<sys/mman.h>" nogil:
    int pkey_set(int key, unsigned rights)

cdef enum:
    SPIN_NANOSECONDS = 50000  # launches often come in bursts, and waking a thread takes about as long


cdef struct Pool:
    pthread_mutex_t mutex
    pthread_cond_t has_work
    pthread_cond_t is_done
    int32_t is_taken  # one launch has the pool at a time; another runs on its own thread meanwhile
    int32_t vacancies
    int32_t working
    int thread_count
    Task task
    void *argument


cdef Pool _pool
cdef int _protection_key = 0


def use_protection_key(int key):
    """Device memory has this key, which these threads unlock."""
    global _protection_key
    _protection_key = key


cdef void _reset() noexcept nogil:
    memset(&_pool, 0, sizeof(_pool))
    pthread_mutex_init(&_pool.mutex, NULL)
    pthread_cond_init(&_pool.has_work, NULL)
    pthread_cond_init(&_pool.is_done, NULL)


cdef void _spin_until(const int32_t *count, bint is_positive) noexcept nogil:
    cdef int64_t deadline = nanoseconds(False) + SPIN_NANOSECONDS
    while (load_flag(count) > 0) != is_positive and nanoseconds(False) < deadline:
        spin_pause()


cdef void *_serve(void *unused) noexcept nogil:
    while True:
        _spin_until(&_pool.vacancies, True)
        pthread_mutex_lock(&_pool.mutex)
        while not _pool.vacancies:
            pthread_cond_wait(&_pool.has_work, &_pool.mutex)
        store_flag(&_pool.vacancies, _pool.vacancies - 1)
        store_flag(&_pool.working, _pool.working + 1)
        if _pool.vacancies:
            pthread_cond_signal(&_pool.has_work)
        pthread_mutex_unlock(&_pool.mutex)
        if _protection_key:
            pkey_set(_protection_key, 0)
        _pool.task(_pool.argument)
        pthread_mutex_lock(&_pool.mutex)
        store_flag(&_pool.working, _pool.working - 1)
        pthread_cond_signal(&_pool.is_done)
        pthread_mutex_unlock(&_pool.mutex)


cdef void _grow(int wanted) noexcept nogil:
    """With every signal blocked, so that Ctrl-C reaches a thread that can act on it."""
    cdef sigset_t every, old
    cdef pthread_t thread
    sigfillset(&every)
    sigdelset(&every, SIGSEGV)  # but for faults, which the runtime repairs in registered memory
    sigdelset(&every, SIGBUS)
    pthread_sigmask(SIG_SETMASK, &every, &old)
    while _pool.thread_count < wanted and pthread_create(&thread, NULL, _serve, NULL) == 0:
        pthread_setname_np(thread, "fakecuda worker")  # by which libcudart tells it from the program's threads
        pthread_detach(thread)
        _pool.thread_count += 1
    pthread_sigmask(SIG_SETMASK, &old, NULL)


cdef void run_on_threads(Task task, void *argument, int threads) noexcept nogil:
    """Run `task` here, and on up to `threads` - 1 others that arrive before it ends here. Waits for them all."""
    if threads < 2 or not claim_flag(&_pool.is_taken):
        task(argument)
        return
    if _pool.thread_count < threads - 1:
        _grow(threads - 1)
    pthread_mutex_lock(&_pool.mutex)
    _pool.task, _pool.argument = task, argument
    store_flag(&_pool.vacancies, threads - 1)
    pthread_mutex_unlock(&_pool.mutex)
    pthread_cond_signal(&_pool.has_work)
    task(argument)
    pthread_mutex_lock(&_pool.mutex)
    store_flag(&_pool.vacancies, 0)
    pthread_mutex_unlock(&_pool.mutex)
    _spin_until(&_pool.working, False)
    pthread_mutex_lock(&_pool.mutex)
    while _pool.working:
        pthread_cond_wait(&_pool.is_done, &_pool.mutex)
    pthread_mutex_unlock(&_pool.mutex)
    store_flag(&_pool.is_taken, False)


_reset()
pthread_atfork(NULL, NULL, _reset)  # a child has none of the threads
