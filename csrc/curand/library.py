"""libcurand. `Table` in csrc/bridge/generate.py explains each name."""

package = "fakecuda.curand"
sonames = ["libcurand.so.10"]
headers = ["curand.h"]
status = "curandStatus_t"
failure = "CURAND_STATUS_INTERNAL_ERROR"
not_started = "CURAND_STATUS_INITIALIZATION_FAILED"
unloaded = "CURAND_STATUS_INITIALIZATION_FAILED"
after_exit = {r"curandDestroy\w+": "CURAND_STATUS_SUCCESS"}  # programs call these from destructors
