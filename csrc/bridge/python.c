// Finds the process's Python interpreter, or starts one.
#include "python.h"

#include <dlfcn.h>

struct python_api python;

static const char *linked_installation;

void use_python(const char *installation) {
    if (!linked_installation) linked_installation = installation;
}

static enum interpreter give_up(const char *problem, const char *detail) {
    fprintf(stderr, "fakecuda: %s: %s\n", problem, detail);
    return NO_INTERPRETER;
}

static bool find_functions(void *library) {
#define FIND(name) \
    if (!(python.name = (__typeof__(python.name))dlsym(library, #name))) return false;
    PYTHON_FUNCTIONS(FIND)
    return true;
}

// Defined if the program was built with -fsanitize=address or -fsanitize=leak.
void __lsan_disable(void) __attribute__((weak)), __lsan_enable(void) __attribute__((weak));

void hide_from_leak_sanitizer(bool hidden) {
    if (__lsan_disable) hidden ? __lsan_disable() : __lsan_enable();
}

// Isolated: the program's signals, locale and streams stay as they are, and PYTHON* variables do not apply.
static PyStatus initialize(const char *executable) {
    PyPreConfig encoding;
    python.PyPreConfig_InitIsolatedConfig(&encoding);
    encoding.utf8_mode = 1;
    // The sanitizer cannot follow pointers through Python's own arenas, to what our threads have allocated.
    if (__lsan_disable) encoding.allocator = PYMEM_ALLOCATOR_MALLOC;
    PyStatus status = python.Py_PreInitialize(&encoding);
    if (python.PyStatus_Exception(status)) return status;

    PyConfig config;
    python.PyConfig_InitIsolatedConfig(&config);
    status = python.PyConfig_SetBytesString(&config, &config.program_name, executable);
    if (!python.PyStatus_Exception(status)) status = python.Py_InitializeFromConfig(&config);
    python.PyConfig_Clear(&config);
    return status;
}

static void append_to_path(const char *folder) {
    PyObject *entry = python.PyUnicode_DecodeFSDefault(folder);
    if (!entry || python.PyList_Append(python.PySys_GetObject("path"), entry)) python.PyErr_Print();
    python.Py_DecRef(entry);
}

static enum interpreter embed(char *installation) {
    const char *library_path = strsep(&installation, "\n"), *executable = strsep(&installation, "\n");
    if (!executable || !*library_path)
        return give_up("this Python has no shared libpython", "run `fakecuda nvcc` to see what to install");
    // Extension modules such as NumPy's look for Python's symbols in the global scope.
    void *library = dlopen(library_path, RTLD_NOW | RTLD_GLOBAL);
    if (!library || !find_functions(library)) return give_up("cannot load libpython; rebuild the program", dlerror());

    PyStatus status = initialize(executable);
    if (python.PyStatus_Exception(status))
        return give_up("cannot start Python", status.err_msg ? status.err_msg : executable);
    while (installation) append_to_path(strsep(&installation, "\n"));
    python.PyEval_SaveThread();
    return EMBEDDED;
}

enum interpreter start_python(void) {
    if (find_functions(RTLD_DEFAULT) && python.Py_IsInitialized()) return JOINED;
    const char *installation = linked_installation ? linked_installation : getenv("_FAKECUDA_PYTHON");
    if (!installation)
        return give_up("the program does not say which Python to use",
                       "link the program with `fakecuda nvcc`, or start it with `fakecuda run`");
    char *lines = strdup(installation);
    enum interpreter interpreter = lines ? embed(lines) : give_up("cannot start Python", "out of memory");
    free(lines);
    return interpreter;
}
