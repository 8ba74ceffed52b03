"""libcufft. `Table` in csrc/bridge/generate.py explains each name."""

package = "fakecuda.cufft"
sonames = ["libcufft.so.12", "libcufft.so.11"]
headers = ["cufft.h", "cufftXt.h"]
status = "cufftResult"
failure = "CUFFT_INTERNAL_ERROR"
not_started = "CUFFT_SETUP_FAILED"
unloaded = "CUFFT_SETUP_FAILED"
undeclared = ["__cufftXtSetJITCallback_12_7"]  # CUDA 12's symbol
after_exit = {"cufftDestroy": "CUFFT_SUCCESS"}  # programs call it from destructors
