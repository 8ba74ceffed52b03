// The interface of cublas.h: it has one hidden handle, takes letters and scalars by value, and keeps its last error.
#include <pthread.h>
#include <string.h>

#include "stub.h"

#define _FAKECUDA_PLAIN_NAMES
#include "cublas_api.h"

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static cublasHandle_t hidden_handle;
static _Thread_local cublasStatus_t last_error;

EXPORT cublasStatus_t cublasInit(void) {
    pthread_mutex_lock(&mutex);
    cublasStatus_t status = hidden_handle ? CUBLAS_STATUS_SUCCESS : cublasCreate_v2(&hidden_handle);
    pthread_mutex_unlock(&mutex);
    return status;
}

EXPORT cublasStatus_t cublasShutdown(void) {
    pthread_mutex_lock(&mutex);
    cublasHandle_t ended = hidden_handle;
    hidden_handle = NULL;
    pthread_mutex_unlock(&mutex);
    return ended ? cublasDestroy_v2(ended) : CUBLAS_STATUS_SUCCESS;
}

static cublasHandle_t handle(void) {
    cublasInit();
    return hidden_handle;
}

EXPORT cublasStatus_t cublasGetError(void) {
    cublasStatus_t status = last_error;
    last_error = CUBLAS_STATUS_SUCCESS;
    return status;
}

EXPORT cublasStatus_t cublasGetVersion(int *version) { return cublasGetVersion_v2(NULL, version); }
EXPORT cublasStatus_t cublasSetKernelStream(cudaStream_t stream) { return cublasSetStream_v2(handle(), stream); }

// A letter that is not among the choices becomes a value that the function refuses.
static int choice(const char *choices, char letter) {
    const char *found = memchr(choices, letter & ~0x20, strlen(choices));
    return found ? found - choices : -1;
}

#define OP(letter) choice("NTC", letter)
#define UPLO choice("LU", uplo)
#define SIDE choice("LR", side)
#define DIAG choice("NU", diag)
#define _FAKECUDA_LEGACY(name, parameters, ...) \
    EXPORT void name parameters { last_error = name##_v2(handle(), __VA_ARGS__); }
#define _FAKECUDA_LEGACY_RESULT(type, name, parameters, ...)    \
    EXPORT type name parameters {                               \
        type result = {0};                                      \
        last_error = name##_v2(handle(), __VA_ARGS__, &result); \
        return result;                                          \
    }
#include "cublas.h"
