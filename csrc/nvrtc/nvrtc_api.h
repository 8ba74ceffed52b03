// NVRTC's documented functions. NVIDIA's header lies in a wheel of 90 MB, which the build does without.
// A pointer that only the real library follows is `void *` here, and its statuses pass through as numbers.
#include <stddef.h>

typedef enum { NVRTC_SUCCESS = 0, NVRTC_ERROR_INVALID_INPUT = 3, NVRTC_ERROR_INTERNAL_ERROR = 11 } nvrtcResult;

const char *nvrtcGetErrorString(int result);
nvrtcResult nvrtcVersion(void *major, void *minor);
nvrtcResult nvrtcGetNumSupportedArchs(void *count);
nvrtcResult nvrtcGetSupportedArchs(void *architectures);

nvrtcResult nvrtcCreateProgram(void **program, const char *source, const char *name, int count, const char **headers,
                               const char **names);
nvrtcResult nvrtcDestroyProgram(void **program);
nvrtcResult nvrtcAddNameExpression(void *program, void *expression);
nvrtcResult nvrtcSetFlowCallback(void *program, void *callback, void *payload);
nvrtcResult nvrtcCompileProgram(void *program, int count, const char **options);
nvrtcResult nvrtcGetLoweredName(void *program, void *expression, void *name);

#define OUTPUT(name) \
    nvrtcResult nvrtcGet##name##Size(void *program, size_t *size), nvrtcGet##name(void *program, void *buffer)
OUTPUT(PTX);
OUTPUT(CUBIN);
OUTPUT(LTOIR);
OUTPUT(OptiXIR);
OUTPUT(ProgramLog);

nvrtcResult nvrtcGetPCHHeapSize(void *size);
nvrtcResult nvrtcSetPCHHeapSize(size_t size);
nvrtcResult nvrtcGetPCHCreateStatus(void *program);
nvrtcResult nvrtcGetPCHHeapSizeRequired(void *program, void *size);
