// The part of every library's stub that is not generated: it finds the bridge.
#define _GNU_SOURCE
#include "stub.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define BRIDGE_NAME "libfakecuda_bridge.so.1"

static const struct bridge *_Atomic bridge;

// A run path of $ORIGIN would miss it when the stub is reached through a link, as in the toolkit's lib64.
static void *open_installed_bridge(void) {
    Dl_info stub;
    char path[PATH_MAX + sizeof "/../by_name/" BRIDGE_NAME];
    if (!dladdr(&bridge, &stub) || !realpath(stub.dli_fname, path)) return NULL;
    strcpy(strrchr(path, '/'), "/../by_name/" BRIDGE_NAME);
    return dlopen(path, RTLD_NOW);
}

// At once, since the bridge follows the main thread, and the stub's path may be relative. A preloaded stub can be
// called even earlier, by the constructors of other libraries.
__attribute__((constructor)) static void load_bridge(void) {
    void *library = dlopen(BRIDGE_NAME, RTLD_NOW | RTLD_NOLOAD);
    if (!library) library = open_installed_bridge();
    if (!library) library = dlopen(BRIDGE_NAME, RTLD_NOW);  // for a copy of the stub, under `fakecuda run`
    if (library) bridge = dlsym(library, "fakecuda_bridge");
    dlerror();  // the program must not find our failures there
}

static bool has_bridge(void) {
    if (!bridge) load_bridge();
    return bridge;
}

// Every program that `fakecuda nvcc` links calls this before main(), so its name and format must never change.
EXPORT void fakecudaUsePython(const char *installation) {
    if (has_bridge()) bridge->use_python(installation);
}

enum outcome call_bridge(const struct library *library, int index, void *frame) {
    if (has_bridge()) return bridge->call(library, index, frame);
    static _Atomic int refusals;
    if (!refusals++)
        fputs("fakecuda: cannot load " BRIDGE_NAME ": use fakecuda's libraries where they are installed, "
              "or start the program with `fakecuda run`\n", stderr);
    return NOT_STARTED;
}
