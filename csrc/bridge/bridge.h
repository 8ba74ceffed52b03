// Between a library's stub and the bridge. A process has one bridge, even with stubs from several installations, so
// a change here needs a new number in the bridge's soname (CMakeLists.txt).
#pragma once

#include <stdbool.h>

#define EXPORT __attribute__((visibility("default")))

struct entry {
    const char *name;  // of the Python function
    bool per_thread;   // stream 0 is the calling thread's own
    void *function;    // the bridge's: found at the first call, and guarded by the GIL
};

struct library {
    const char *package;
    struct entry *entries;
    const void *attachment;  // for the package's `Library(attach=...)`
};

enum outcome { RAN, NOT_STARTED, UNLOADED, RAISED };

struct bridge {
    // Lines of text: libpython, the interpreter, then the folders that hold fakecuda and its dependencies.
    void (*use_python)(const char *installation);
    // `frame` holds the function's result, then its arguments, each at a multiple of 8 bytes.
    enum outcome (*call)(const struct library *library, int index, void *frame);
};
