// Python's C API, found at run time: a Python process has it already, and a native one must first load it.
#pragma once

#include <Python.h>
#include <stdbool.h>

#define PYTHON_FUNCTIONS(X)                                                                                          \
    X(PyConfig_Clear) X(PyConfig_InitIsolatedConfig) X(PyConfig_SetBytesString) X(PyErr_Clear)                       \
    X(PyErr_ExceptionMatches) X(PyErr_Print) X(PyErr_SetInterrupt) X(PyEval_RestoreThread) X(PyEval_SaveThread)      \
    X(PyExc_KeyboardInterrupt) X(PyGILState_Ensure) X(PyGILState_GetThisThreadState) X(PyGILState_Release)           \
    X(PyImport_ImportModule) X(PyList_Append) X(PyLong_FromVoidPtr) X(PyOS_AfterFork_Child) X(PyOS_AfterFork_Parent) \
    X(PyOS_BeforeFork) X(PyObject_CallFunctionObjArgs) X(PyObject_CallMethod) X(PyPreConfig_InitIsolatedConfig)      \
    X(PyStatus_Exception) X(PySys_GetObject) X(PyUnicode_DecodeFSDefault) X(Py_DecRef) X(Py_InitializeFromConfig)    \
    X(Py_IsInitialized) X(Py_PreInitialize) X(PyErr_Fetch) X(PyErr_Restore)

#define DECLARE(name) __typeof__(name) *name;
extern struct python_api {
    PYTHON_FUNCTIONS(DECLARE)
} python;
#undef DECLARE

// The first installation that is named is the one to start.
void use_python(const char *installation);

enum interpreter { NO_INTERPRETER, JOINED, EMBEDDED };

// Fills `python`, and starts an interpreter unless the process has one. The GIL is left as it was. Says why on
// stderr if it returns NO_INTERPRETER.
enum interpreter start_python(void);

// For what the calling thread allocates. The interpreter is never finalised, and that is no leak of the program's.
void hide_from_leak_sanitizer(bool hidden);
