// How programs tell this library from NVIDIA's, and how cuGetProcAddress finds its functions.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stddef.h>

#include "bridge.h"

EXPORT int fakecudaMarker(void) { return 1; }

// Never another library's, although NVIDIA's may have been loaded first.
void *own_symbol(const char *name) {
    static void *_Atomic self;
    Dl_info info;
    if (!self && dladdr((void *)own_symbol, &info)) self = dlopen(info.dli_fname, RTLD_NOW | RTLD_NOLOAD);
    return self ? dlsym(self, name) : NULL;
}
