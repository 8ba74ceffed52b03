// Carries the calls of every library's stub, from any host thread, to fakecuda._abi.bridge.
#include "python.h"

#include <fenv.h>
#include <pthread.h>

#include "bridge.h"
#include "last_thread.h"

static pthread_once_t started = PTHREAD_ONCE_INIT;
static enum interpreter interpreter;
static bool is_forked_child;
static pthread_key_t thread_state;
static PyObject *module;  // guarded by the GIL

// Ctrl-C cannot pass through C. The call fails, and Python code gets the interrupt when it runs again.
static void report_exception(void) {
    if (!python.PyErr_ExceptionMatches(*python.PyExc_KeyboardInterrupt)) return python.PyErr_Print();
    python.PyErr_Clear();
    python.PyErr_SetInterrupt();
}

static bool succeeded(PyObject *result) {
    if (!result) report_exception();
    python.Py_DecRef(result);
    return result;
}

// Threads may race here and in `bind_entry`, since importing releases the GIL; both can be repeated.
static bool connect_module(void) {
    PyObject *imported = python.PyImport_ImportModule("fakecuda._abi.bridge");
    if (!succeeded(imported ? python.PyObject_CallMethod(imported, "connect", "i", interpreter == EMBEDDED) : NULL))
        return false;
    module = imported;
    return true;
}

// By name, so that a stub also fits the Python side of another build.
static bool bind_entry(const struct library *library, struct entry *entry) {
    start_workers_here(true);  // importing NumPy starts those of its BLAS
    if (module || connect_module()) {
        PyObject *function = python.PyObject_CallMethod(module, "bind", "ssiK", library->package, entry->name,
                                                        entry->per_thread, (unsigned long long)library->attachment);
        if (function) entry->function = function;
        else report_exception();
    }
    start_workers_here(false);
    return entry->function;
}

static bool run_entry(const struct entry *entry, void *frame) {
    PyObject *address = python.PyLong_FromVoidPtr(frame);
    bool ran = succeeded(address ? python.PyObject_CallFunctionObjArgs(entry->function, address, NULL) : NULL);
    python.Py_DecRef(address);
    return ran;
}

static bool python_is_usable(void) {
    return interpreter != NO_INTERPRETER && python.Py_IsInitialized();
}

static void drop_thread_state(void *state) {
    if (!python_is_usable()) return;
    // The C library may have cleared Python's own note of this thread first; the state is then left behind.
    if (python.PyGILState_GetThisThreadState() != state) return;
    python.PyEval_RestoreThread(state);
    python.PyGILState_Release(PyGILState_UNLOCKED);
}

// What a thread gets back when it leaves Python.
struct caller {
    PyGILState_STATE gil;
    fenv_t floating_point;
};

static struct caller enter_python(void) {
    struct caller caller;
    // Python expects the default rounding and no traps, whatever the program has set.
    fegetenv(&caller.floating_point);
    fesetenv(FE_DFL_ENV);
    hide_from_leak_sanitizer(true);
    // Python would forget a thread that it did not create after every call, and with it the last error and the device.
    if (!python.PyGILState_GetThisThreadState()) {
        python.PyGILState_Ensure();
        pthread_setspecific(thread_state, python.PyEval_SaveThread());
    }
    caller.gil = python.PyGILState_Ensure();
    return caller;
}

static void leave_python(struct caller caller) {
    python.PyGILState_Release(caller.gil);
    hide_from_leak_sanitizer(false);
    fesetenv(&caller.floating_point);
}

// The interpreter is never finalised: destructors of globals may still make calls after this, and must be refused.
static void finish(void) {
    if (!module || is_forked_child) return;
    struct caller caller = enter_python();
    succeeded(python.PyObject_CallMethod(module, "finish", NULL));
    leave_python(caller);
}

// What os.fork() does. The child then gets a GPU's refusal from the runtime, and not a deadlock on the GIL.
static _Thread_local struct caller forking;

static void before_fork(void) {
    forking = enter_python();
    python.PyOS_BeforeFork();
}

static void after_fork_in_parent(void) {
    python.PyOS_AfterFork_Parent();
    leave_python(forking);
}

static void after_fork_in_child(void) {
    is_forked_child = true;
    python.PyOS_AfterFork_Child();
    leave_python(forking);
}

static void start(void) {
    pthread_key_create(&thread_state, drop_thread_state);
    fenv_t programs_own;
    fegetenv(&programs_own);
    fesetenv(FE_DFL_ENV);
    hide_from_leak_sanitizer(true);
    interpreter = start_python();
    hide_from_leak_sanitizer(false);
    fesetenv(&programs_own);
    if (interpreter != EMBEDDED) return;
    atexit(finish);
    pthread_atfork(before_fork, after_fork_in_parent, after_fork_in_child);
}

static enum outcome call(const struct library *library, int index, void *frame) {
    pthread_once(&started, start);
    if (!python_is_usable()) return interpreter == NO_INTERPRETER ? NOT_STARTED : UNLOADED;
    struct caller caller = enter_python();
    struct entry *entry = &library->entries[index];
    enum outcome outcome = NOT_STARTED;
    // An extension's destructor may call while an exception is on its way, since NVIDIA's libraries never touch Python.
    PyObject *type, *value, *traceback;
    python.PyErr_Fetch(&type, &value, &traceback);
    if (entry->function || bind_entry(library, entry)) outcome = run_entry(entry, frame) ? RAN : RAISED;
    python.PyErr_Restore(type, value, traceback);
    leave_python(caller);
    return outcome;
}

EXPORT const struct bridge fakecuda_bridge = {use_python, call};
