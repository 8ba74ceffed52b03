// After main() has called pthread_exit(), a process ends with its last thread. Our idle workers must not count.
#define _GNU_SOURCE
#include <dirent.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "last_thread.h"

#define WORKER_NAME "fakecuda worker"  // fakecuda/_executor/scheduling/thread_pool.pyx gives the same
enum { THREAD_NAME_SIZE = 16, PAUSE_MICROSECONDS = 10000 };

static _Atomic int renamed_threads;  // the program's own, which have a worker's name for a while

// A new thread inherits its creator's name.
void start_workers_here(bool on) {
    static _Thread_local char own_name[THREAD_NAME_SIZE];
    if (on) {
        ++renamed_threads;
        pthread_getname_np(pthread_self(), own_name, sizeof own_name);
    }
    pthread_setname_np(pthread_self(), on ? WORKER_NAME : own_name);
    if (!on) --renamed_threads;
}

static bool is_programs_own(long thread) {
    char path[64], name[THREAD_NAME_SIZE + 1] = "";
    snprintf(path, sizeof path, "/proc/self/task/%ld/comm", thread);
    FILE *file = fopen(path, "re");
    if (!file) return true;  // it has just ended, and may have started another first
    bool is_worker = fgets(name, sizeof name, file) && !strcmp(name, WORKER_NAME "\n");
    fclose(file);
    return !is_worker;
}

static bool program_has_threads(void) {
    DIR *threads = opendir("/proc/self/task");
    bool found = !threads;
    for (struct dirent *entry; !found && (entry = readdir(threads));) {
        long thread = atol(entry->d_name);
        found = thread && thread != getpid() && is_programs_own(thread);
    }
    if (threads) closedir(threads);
    return found;
}

static void *exit_after_last_thread(void *unused) {
    pthread_setname_np(pthread_self(), WORKER_NAME);
    // Twice, since a listing can skip a thread while another is ending, or miss one that was renamed.
    do usleep(PAUSE_MICROSECONDS);
    while (program_has_threads() || renamed_threads || program_has_threads());
    exit(0);
}

// Another thread does the waiting, since the program may join its main thread.
static void main_thread_ends(void *unused) {
    if (access("/proc/self/task", R_OK)) return;
    sigset_t every;
    sigfillset(&every);
    pthread_sigmask(SIG_SETMASK, &every, NULL);
    pthread_t waiter;
    if (!pthread_create(&waiter, NULL, exit_after_last_thread, NULL)) pthread_detach(waiter);
}

// A key's destructor runs at pthread_exit(), and not at exit() or a return from main().
__attribute__((constructor)) static void follow_main_thread(void) {
    static pthread_key_t key;
    if (syscall(SYS_gettid) == getpid() && !pthread_key_create(&key, main_thread_ends)) pthread_setspecific(key, &key);
}
