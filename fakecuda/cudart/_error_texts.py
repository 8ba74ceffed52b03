"""What cudaGetErrorString says. Programs print and compare these texts, so they are NVIDIA's to the letter."""

from __future__ import annotations

from fakecuda._runtime import Code

ERROR_TEXTS = {code.value: code.text for code in Code} | {
    0: "no error",
    16: "invalid host pointer",
    17: "invalid device pointer",
    22: "invalid address of constant",
    23: "fetch from texture failed",
    24: "cannot fetch from a texture that is not bound",
    25: "incorrect use of __syncthreads()",
    28: "device emulation mode and device execution mode cannot be mixed",
    31: "feature not yet implemented",
    32: "memory size or pointer value too large to fit in 32 bit",
    35: "CUDA driver version is insufficient for CUDA runtime version",
    43: "duplicate global variable looked up by string name",
    44: "duplicate texture looked up by string name",
    45: "duplicate surface looked up by string name",
    49: "incompatible driver context",
    52: "__global__ function call is not configured",
    53: "unspecified launch failure in prior launch",
    65: "launch would exceed maximum depth of nested launches",
    66: "launch failed because kernel uses unsupported, file-scoped textures (texture objects are supported)",
    67: "launch failed because kernel uses unsupported, file-scoped surfaces (surface objects are supported)",
    68: "cudaDeviceSynchronize failed because caller's grid depth exceeds cudaLimitDevRuntimeSyncDepth",
    69: "launch failed because launch would exceed cudaLimitDevRuntimePendingLaunchCount",
    103: "integrity checks failed",
    127: "startup failure in cuda runtime",
    10000: "api failure base",
}
