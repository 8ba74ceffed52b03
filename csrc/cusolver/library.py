"""libcusolver. `Table` in csrc/bridge/generate.py explains each name."""

package = "fakecuda.cusolver"
sonames = ["libcusolver.so.12", "libcusolver.so.11"]
headers = ["cusolver_common.h", "cusolverDn.h", "cusolverSp.h", "cusolverSp_LOWLEVEL_PREVIEW.h", "cusolverRf.h"]
status = "cusolverStatus_t"
failure = "CUSOLVER_STATUS_INTERNAL_ERROR"
not_started = "CUSOLVER_STATUS_NOT_INITIALIZED"
unloaded = "CUSOLVER_STATUS_NOT_INITIALIZED"
after_exit = {r"cusolver(Dn|Sp)Destroy\w*": "CUSOLVER_STATUS_SUCCESS"}  # programs call them from destructors
# CUDA 12's library has these too.
undeclared = [
    *(f"cusolverDn{name}" for name in ("Potrs", "Getrs")),
    *(
        f"cusolverDn{name}{suffix}"
        for name in ("Potrf", "Geqrf", "Getrf", "Syevd", "Syevdx", "Gesvd")
        for suffix in ("", "_bufferSize")
    ),
]
