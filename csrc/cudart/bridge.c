// Carries API calls from any host thread to fakecuda.cudart._native_calls.
#include "python.h"

#include <fenv.h>
#include <pthread.h>
#include <stdarg.h>

#include "libcudart.h"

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

// Calls a function of `module`, with the GIL held. Returns its integer result, or -1 if it raised.
static long call_function(PyObject *module, const char *name, const char *format, ...) {
    va_list values;
    va_start(values, format);
    PyObject *arguments = python.Py_VaBuildValue(format, values);
    va_end(values);
    PyObject *function = arguments ? python.PyObject_GetAttrString(module, name) : NULL;
    PyObject *result = function ? python.PyObject_CallObject(function, arguments) : NULL;
    long value = result ? python.PyLong_AsLong(result) : -1;
    if (value == -1) report_exception();
    python.Py_DecRef(result);
    python.Py_DecRef(function);
    python.Py_DecRef(arguments);
    return value;
}

// Threads may race here, since importing releases the GIL; `connect` can be repeated.
static bool import_module(void) {
    start_workers_here(true);  // NumPy's BLAS has some
    PyObject *imported = python.PyImport_ImportModule("fakecuda.cudart._native_calls");
    start_workers_here(false);
    if (!imported) {
        python.PyErr_Print();
        return false;
    }
    unsigned long long finder = (uintptr_t)find_symbol;
    if (call_function(imported, "connect", "(Ki)", finder, interpreter == EMBEDDED) < 0) return false;
    module = imported;
    return true;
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
    call_function(module, "finish", "()");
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

cudaError_t call_python(const char *name, void *frame, bool per_thread) {
    pthread_once(&started, start);
    if (!python_is_usable())
        return interpreter == NO_INTERPRETER ? cudaErrorInitializationError : cudaErrorCudartUnloading;
    struct caller caller = enter_python();
    cudaError_t failure = cudaErrorInitializationError;
    if (module || import_module()) {
        unsigned long long address = (uintptr_t)frame;
        long refusal = call_function(module, "call", "(sKi)", name, address, per_thread);
        failure = refusal < 0 ? cudaErrorUnknown : (cudaError_t)refusal;
    }
    leave_python(caller);
    return failure;
}
