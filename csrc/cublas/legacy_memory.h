// The two functions of cublas.h that are not wrappers of the newer interface.
#include "cublas_api.h"

cublasStatus_t cublasAlloc(int n, int elemSize, void **devicePtr);
cublasStatus_t cublasFree(void *devicePtr);
