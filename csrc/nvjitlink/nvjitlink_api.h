// nvJitLink's documented functions. NVIDIA's header lies in a wheel of 40 MB, which the build does without.
// A pointer that only the real library follows is `void *` here, and its statuses pass through as numbers.
#include <stddef.h>

typedef enum { NVJITLINK_SUCCESS = 0, NVJITLINK_ERROR_INVALID_INPUT = 3, NVJITLINK_ERROR_INTERNAL = 6 } nvJitLinkResult;

// Programs that include NVIDIA's header call each by a symbol with the toolkit's version.
#define FUNCTION(name, ...) nvJitLinkResult nvJitLink##name(__VA_ARGS__), __nvJitLink##name##_13_0(__VA_ARGS__)
FUNCTION(Create, void **handle, unsigned count, const char **options);
FUNCTION(Destroy, void **handle);
FUNCTION(AddData, void *handle, int kind, void *data, size_t size, const char *name);
FUNCTION(AddFile, void *handle, int kind, const char *path);
FUNCTION(Complete, void *handle);

#define OUTPUT(name) \
    FUNCTION(Get##name##Size, void *handle, size_t *size); FUNCTION(Get##name, void *handle, void *buffer)
OUTPUT(LinkedCubin);
OUTPUT(LinkedPtx);
OUTPUT(ErrorLog);
OUTPUT(InfoLog);

nvJitLinkResult nvJitLinkVersion(void *major, void *minor);
