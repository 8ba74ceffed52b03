"""libcublas. `Table` in csrc/bridge/generate.py explains each name."""

package = "fakecuda.cublas"
sonames = ["libcublas.so.13", "libcublas.so.12"]
headers = ["cublas_api.h", "cublasXt.h", "legacy_memory.h"]
status = "cublasStatus_t"
failure = "CUBLAS_STATUS_INTERNAL_ERROR"
not_started = "CUBLAS_STATUS_NOT_INITIALIZED"
unloaded = "CUBLAS_STATUS_EXECUTION_FAILED"
after_exit = {"cublasDestroy": "CUBLAS_STATUS_SUCCESS"}  # programs call it from destructors
