// Records the fat binaries, kernels and variables that a program registers before main(). Python starts only at
// the first API call, and then asks about them with find_symbol.
#include <cuda_runtime_api.h>
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#include "bridge.h"

// A kernel, variable or reference that a program has registered. Python has the same layout, as `_SymbolInfo`.
struct symbol_info {
    uint64_t image_number;  // never reused, unlike the addresses of a library that was unloaded
    const void *fatbin_wrapper;
    const char *device_name;
    uint64_t kind;
};

enum symbol_kind { VARIABLE, KERNEL, MANAGED_VARIABLE, TEXTURE, NORMALIZED_TEXTURE, SURFACE };

struct symbol {
    struct symbol *next;
    const void *host_address;  // of a managed variable: the pointer through which host code reaches it
    const char *device_name;
    enum symbol_kind kind;
};

struct image {
    struct image *next;
    struct symbol *symbols;
    const void *fatbin_wrapper;
    uint64_t number;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct image *images;
static uint64_t images_registered;

static void *allocate(size_t size) {
    void *memory = malloc(size);
    if (memory) return memory;
    fputs("fakecuda: out of memory while registering device code\n", stderr);
    abort();
}

static void add_symbol(void **handle, const void *host_address, const char *device_name, enum symbol_kind kind) {
    struct image *image = (struct image *)handle;
    struct symbol *symbol = allocate(sizeof *symbol);
    pthread_mutex_lock(&lock);
    *symbol = (struct symbol){image->symbols, host_address, device_name, kind};
    image->symbols = symbol;
    pthread_mutex_unlock(&lock);
}

bool find_symbol(const void *host_address, struct symbol_info *info) {
    bool found = false;
    pthread_mutex_lock(&lock);
    // Each object file that instantiates a template registers it; the last match here was registered first.
    for (struct image *image = images; image; image = image->next)
        for (struct symbol *symbol = image->symbols; symbol; symbol = symbol->next) {
            bool is_its_memory =
                symbol->kind == MANAGED_VARIABLE && *(void *const *)symbol->host_address == host_address;
            if (!host_address || (symbol->host_address != host_address && !is_its_memory)) continue;
            *info = (struct symbol_info){image->number, image->fatbin_wrapper, symbol->device_name, symbol->kind};
            found = true;
        }
    pthread_mutex_unlock(&lock);
    return found;
}

EXPORT void **__cudaRegisterFatBinary(void *fatbin_wrapper) {
    struct image *image = allocate(sizeof *image);
    pthread_mutex_lock(&lock);
    *image = (struct image){images, NULL, fatbin_wrapper, ++images_registered};
    images = image;
    pthread_mutex_unlock(&lock);
    return (void **)image;
}

EXPORT void __cudaRegisterFatBinaryEnd(void **handle) {}

EXPORT void __cudaUnregisterFatBinary(void **handle) {
    struct image *image = (struct image *)handle, **link = &images;
    pthread_mutex_lock(&lock);
    while (*link != image) link = &(*link)->next;
    *link = image->next;
    pthread_mutex_unlock(&lock);
    for (struct symbol *symbol = image->symbols, *next; symbol; symbol = next) {
        next = symbol->next;
        free(symbol);
    }
    free(image);
}

// Callers pass further arguments to these, which say nothing that the PTX does not.
EXPORT void __cudaRegisterFunction(void **handle, const char *stub, char *unused, const char *device_name) {
    add_symbol(handle, stub, device_name, KERNEL);
}

EXPORT void __cudaRegisterVar(void **handle, char *shadow, char *unused, const char *device_name) {
    add_symbol(handle, shadow, device_name, VARIABLE);
}

EXPORT void __cudaRegisterManagedVar(void **handle, void **pointer, char *unused, const char *device_name) {
    add_symbol(handle, pointer, device_name, MANAGED_VARIABLE);
}

EXPORT void __cudaRegisterTexture(void **handle, const void *reference, const char *device_name, char *unused,
                                  int geometry, int is_normalized) {
    add_symbol(handle, reference, device_name, is_normalized ? NORMALIZED_TEXTURE : TEXTURE);
}

EXPORT void __cudaRegisterSurface(void **handle, const void *reference, const char *device_name) {
    add_symbol(handle, reference, device_name, SURFACE);
}

// Host code calls this before it first touches a __managed__ variable of the image.
EXPORT char __cudaInitModule(void **handle) {
    for (struct symbol *symbol = ((struct image *)handle)->symbols; symbol; symbol = symbol->next) {
        if (symbol->kind != MANAGED_VARIABLE) continue;
        if (cudaGetSymbolAddress((void **)symbol->host_address, symbol->host_address) != cudaSuccess) return false;
    }
    return true;
}
