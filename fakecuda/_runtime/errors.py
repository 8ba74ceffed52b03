"""CUDA's errors. The façades turn them into their own exceptions or status codes."""

from __future__ import annotations

import enum
import sys

from fakecuda._runtime import output


class Code(enum.IntEnum):
    """The driver's numbers and texts. The runtime API has the same numbers."""

    text: str

    def __new__(cls, number: int, text: str = "") -> Code:
        code = int.__new__(cls, number)
        code._value_ = number
        code.text = text
        return code

    INVALID_VALUE = 1, "invalid argument"
    OUT_OF_MEMORY = 2, "out of memory"
    NOT_INITIALIZED = 3, "initialization error"
    NO_DEVICE = 100, "no CUDA-capable device is detected"
    INVALID_DEVICE = 101, "invalid device ordinal"
    INVALID_IMAGE = 200, "device kernel image is invalid"
    INVALID_CONTEXT = 201, "invalid device context"
    NO_BINARY_FOR_GPU = 209, "no kernel image is available for execution on the device"
    UNSUPPORTED_LIMIT = 215, "limit is not supported on this architecture"
    PEER_ACCESS_UNSUPPORTED = 217, "peer access is not supported between these two devices"
    INVALID_PTX = 218, "a PTX JIT compilation failed"
    UNSUPPORTED_PTX_VERSION = 222, "the provided PTX was compiled with an unsupported toolchain."
    FILE_NOT_FOUND = 301, "file not found"
    INVALID_HANDLE = 400, "invalid resource handle"
    ILLEGAL_STATE = 401, "the operation cannot be performed in the present state"
    NOT_FOUND = 500, "named symbol not found"
    NOT_READY = 600, "device not ready"
    ILLEGAL_ADDRESS = 700, "an illegal memory access was encountered"
    LAUNCH_OUT_OF_RESOURCES = 701, "too many resources requested for launch"
    LAUNCH_TIMEOUT = 702, "the launch timed out and was terminated"
    PEER_ACCESS_ALREADY_ENABLED = 704, "peer access is already enabled"
    PEER_ACCESS_NOT_ENABLED = 705, "peer access has not been enabled"
    CONTEXT_IS_DESTROYED = 709, "context is destroyed"
    ASSERT = 710, "device-side assert triggered"
    HOST_MEMORY_ALREADY_REGISTERED = 712, "part or all of the requested memory range is already mapped"
    HOST_MEMORY_NOT_REGISTERED = 713, "pointer does not correspond to a registered memory region"
    HARDWARE_STACK_ERROR = 714, "hardware stack error"
    ILLEGAL_INSTRUCTION = 715, "an illegal instruction was encountered"
    MISALIGNED_ADDRESS = 716, "misaligned address"
    INVALID_ADDRESS_SPACE = 717, "operation not supported on global/shared address space"
    INVALID_PC = 718, "invalid program counter"
    LAUNCH_FAILED = 719, "unspecified launch failure"
    COOPERATIVE_LAUNCH_TOO_LARGE = 720, "too many blocks in cooperative launch"
    NOT_PERMITTED = 800, "operation not permitted"
    NOT_SUPPORTED = 801, "operation not supported"
    STREAM_CAPTURE_UNSUPPORTED = 900, "operation not permitted when stream is capturing"
    STREAM_CAPTURE_INVALIDATED = 901, "operation failed due to a previous error during capture"
    STREAM_CAPTURE_MERGE = 902, "operation would result in a merge of separate capture sequences"
    STREAM_CAPTURE_UNMATCHED = 903, "capture was not ended in the same stream as it began"
    STREAM_CAPTURE_UNJOINED = 904, "capturing stream has unjoined work"
    STREAM_CAPTURE_ISOLATION = 905, "dependency created on uncaptured work in another stream"
    STREAM_CAPTURE_IMPLICIT = 906, "operation would make the legacy stream depend on a capturing blocking stream"
    CAPTURED_EVENT = 907, "operation not permitted on an event last recorded in a capturing stream"
    STREAM_CAPTURE_WRONG_THREAD = 908, "attempt to terminate a thread-local capture sequence from another thread"
    GRAPH_EXEC_UPDATE_FAILURE = (
        910,
        "the graph update was not performed because it included changes which violated constraints specific to "
        "instantiated graph update",
    )
    INVALID_CLUSTER_SIZE = 912, "a kernel launch error has occurred due to cluster misconfiguration"
    UNKNOWN = 999, "unknown error"


class CudaError(Exception):
    """What a GPU would report, and in `detail` what we know about the cause."""

    def __init__(self, code: Code, detail: str = "") -> None:
        super().__init__(code, detail)
        self.code = code
        self.detail = detail

    def __str__(self) -> str:
        return f"{self.code.text}: {self.detail}" if self.detail else self.code.text


def add_note(error: BaseException, text: str) -> None:
    """Add to the traceback and leave `str(error)` alone."""
    vars(error).setdefault("__notes__", []).append(f"fakecuda: {text}")
    if sys.version_info < (3, 11):  # its tracebacks do not show notes
        output.report(text)


def invalid_value(detail: str) -> CudaError:
    return CudaError(Code.INVALID_VALUE, detail)
