// Preloaded, it stands in for the processor's protection keys with mprotect(). Real keys are unlocked for one thread at
// a time; this one is unlocked for all while any thread has asked.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { KEY = 1, MOST_RANGES = 1 << 16 };

static struct { char *start; size_t size; } ranges[MOST_RANGES];
static int range_count, unlocking_threads;
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static __thread unsigned rights = PKEY_DISABLE_ACCESS;
static void (*handler)(int, siginfo_t *, void *);

// The executor's threads never lock the key again, but they work only while a thread of the runtime waits for them.
static bool is_device_thread(void) {
    sigset_t blocked;
    pthread_sigmask(SIG_BLOCK, NULL, &blocked);
    return sigismember(&blocked, SIGUSR1);
}

static int protection(void) { return unlocking_threads ? PROT_READ | PROT_WRITE : PROT_NONE; }

int pkey_alloc(unsigned flags, unsigned initial_rights) { return KEY; }

int pkey_get(int key) { return rights; }

int pkey_set(int key, unsigned wanted) {
    if (wanted == rights || is_device_thread()) return 0;
    pthread_mutex_lock(&mutex);
    int before = protection();
    rights = wanted;
    unlocking_threads += wanted ? -1 : 1;
    for (int i = 0; i < range_count && protection() != before; i++) mprotect(ranges[i].start, ranges[i].size, protection());
    return pthread_mutex_unlock(&mutex);
}

static void forget(char *start, size_t size) {
    for (int i = range_count; i--;)
        if (start <= ranges[i].start && ranges[i].start < start + size) ranges[i] = ranges[--range_count];
}

int pkey_mprotect(void *start, size_t size, int ignored, int key) {
    pthread_mutex_lock(&mutex);
    forget(start, size);
    int result = range_count < MOST_RANGES ? mprotect(start, size, protection()) : -1;
    if (!result) ranges[range_count].start = start, ranges[range_count++].size = size;
    pthread_mutex_unlock(&mutex);
    return result;
}

int munmap(void *start, size_t size) {
    pthread_mutex_lock(&mutex);
    forget(start, size);
    pthread_mutex_unlock(&mutex);
    return syscall(SYS_munmap, start, size);
}

static void on_fault(int number, siginfo_t *fault, void *context) {
    for (int i = 0; i < range_count; i++)
        if ((size_t)((char *)fault->si_addr - ranges[i].start) < ranges[i].size) fault->si_code = SEGV_PKUERR, fault->si_pkey = KEY;
    handler(number, fault, context);
}

int sigaction(int number, const struct sigaction *wanted, struct sigaction *earlier) {
    int (*real)(int, const struct sigaction *, struct sigaction *) = dlsym(RTLD_NEXT, "sigaction");
    if (number != SIGSEGV || !wanted || !(wanted->sa_flags & SA_SIGINFO) || handler) return real(number, wanted, earlier);
    struct sigaction wrapped = *wanted;
    handler = wanted->sa_sigaction;
    wrapped.sa_sigaction = on_fault;
    return real(number, &wrapped, earlier);
}
