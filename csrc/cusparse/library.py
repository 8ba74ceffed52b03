"""libcusparse. `Table` in csrc/bridge/generate.py explains each name."""

package = "fakecuda.cusparse"
sonames = ["libcusparse.so.12"]
headers = ["cusparse.h"]
status = "cusparseStatus_t"
failure = "CUSPARSE_STATUS_INTERNAL_ERROR"
not_started = "CUSPARSE_STATUS_NOT_INITIALIZED"
unloaded = "CUSPARSE_STATUS_NOT_INITIALIZED"
after_exit = {r"cusparse\w*[dD]estroy\w*": "CUSPARSE_STATUS_SUCCESS"}  # programs call them from destructors
