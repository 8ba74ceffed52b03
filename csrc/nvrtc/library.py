"""libnvrtc. `Table` in csrc/bridge/generate.py explains each name."""

package = "fakecuda._nvrtc"
sonames = ["libnvrtc.so.13", "libnvrtc.so.12"]
headers = ["nvrtc_api.h"]
status = "nvrtcResult"
failure = "NVRTC_ERROR_INTERNAL_ERROR"
after_exit = {"nvrtcDestroyProgram": "NVRTC_SUCCESS"}  # clients call it from destructors
