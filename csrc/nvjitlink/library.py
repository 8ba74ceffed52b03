"""libnvJitLink. `Table` in csrc/bridge/generate.py explains each name."""

package = "fakecuda._nvjitlink"
sonames = ["libnvJitLink.so.13"]
headers = ["nvjitlink_api.h"]
status = "nvJitLinkResult"
failure = "NVJITLINK_ERROR_INTERNAL"
after_exit = {r"\w*nvJitLinkDestroy\w*": "NVJITLINK_SUCCESS"}  # clients call it from destructors
