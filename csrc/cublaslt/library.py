"""libcublasLt. `Table` in csrc/bridge/generate.py explains each name."""

package = "fakecuda.cublas.lt"
sonames = ["libcublasLt.so.13", "libcublasLt.so.12"]
headers = ["cublasLt.h"]
status = "cublasStatus_t"
failure = "CUBLAS_STATUS_INTERNAL_ERROR"
not_started = "CUBLAS_STATUS_NOT_INITIALIZED"
unloaded = "CUBLAS_STATUS_EXECUTION_FAILED"
after_exit = {"cublasLt.*Destroy": "CUBLAS_STATUS_SUCCESS"}  # programs call them from destructors
