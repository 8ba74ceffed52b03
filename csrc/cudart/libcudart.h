// What the parts of libcudart share. The API itself is in Python, in fakecuda/cudart.
#pragma once

#include <cuda_runtime_api.h>
#include <stdbool.h>
#include <stdint.h>

#define EXPORT __attribute__((visibility("default")))
#define NO_PYTHON_TEXT "fakecuda's Python interpreter is not available"

// While this is on, the threads that the calling one starts do not keep the process alive.
void start_workers_here(bool on);

// Runs the API function `name`. `frame` holds its result, then its arguments. `per_thread` makes stream 0 the
// calling thread's own. Returns an error only if the function did not run to its end.
cudaError_t call_python(const char *name, void *frame, bool per_thread);

// A kernel or variable that a program has registered. fakecuda/cudart/_images.py has the same layout.
struct symbol_info {
    uint64_t image_number;  // never reused, unlike the addresses of a library that was unloaded
    const void *fatbin_wrapper;
    const char *device_name;
    uint64_t is_kernel;
};

bool find_symbol(const void *host_address, struct symbol_info *info);
