"""Reads NVRTC's log."""

from __future__ import annotations

import os
import re

from fakecuda._compile import text
from fakecuda._compile.dialect import INCLUDE_FOLDER
from fakecuda._compile.file_names import EMPTY_FOLDER, looks_like_library_file

_RESOURCE_LINES = r"(?m)^(?:ptxas info    :|.*\d bytes stack frame, ).*\n?"
_WARNING = r"(?m)^(.*)\(\d+\): warning.*\n(?: .*\n)*\n?(?:Remark: .*\n\n?)?"
_MISSING_HEADER = r'(?:cannot|could not) open source file "([^"]+)"'
_BEYOND_NVRTC = (
    r'namespace "(?:std|cub)" has no member|in JIT mode|"__builtin_|size of an array must be greater than zero'
    r'|incomplete (?:array )?type "[^"]*\[\]"|"__COUNTER__"|incrementing a bool|pointer to a complete object type'
    r'|cast to type "[^"]*\]"|invalid type conversion|floating constant is out of range'
    r"|has no (?:pop_macro|suitable copy constructor)|error: expected .*\n  .*(?:\(\s*\{|\?\s*:| \.\.\. )"
)
_PROMOTING_OVERLOAD = r'error: function "(\w+)\(.*fakecuda/math\.h\) cannot be referenced.*'
_FULL_DISK = "No space left|File too large|quota exceeded"
_HOST_LIBRARY = r"cu(?:blas|fft|sparse|solver|dnn).*|npp.*|nccl\.h"


def for_user(log: str, shows_resources: bool) -> str:
    """Without what nvcc would not say: the warnings in libraries' headers, and the marks of our own workings."""
    log = re.sub(_WARNING, lambda warning: "" if looks_like_library_file(warning[1]) else warning[0], log)
    log = re.sub(
        _PROMOTING_OVERLOAD,
        r'error: calling a constexpr __host__ function("\1") from device code is not allowed. '
        "Cast the arguments to one floating-point type, or pass --expt-relaxed-constexpr",
        log,
    )
    if not shows_resources:
        log = re.sub(_RESOURCE_LINES, "", log)
    return text.printable(log.replace(f"{EMPTY_FOLDER}/", "").replace("__fakecuda_pow", "pow"))


def may_need_nvcc(log: str) -> bool:
    """Whether NVRTC may have failed where nvcc would not: for the host's C++ library, or a GNU extension."""
    if missing := re.search(_MISSING_HEADER, log):
        return "." not in missing[1] or os.path.exists(f"/usr/include/{missing[1]}")
    return any(map(looks_like_library_file, files_with_errors(log))) or re.search(_BEYOND_NVRTC, log) is not None


def blames_the_source(nvcc_log: str) -> bool:
    """Not the disk, our own headers, or a header that a whole toolkit has and the wheels lack."""
    lacks_a_library = re.search(
        rf"fatal error: (?:{_HOST_LIBRARY}|curand.*|cu[A-Za-z_]*\.h|nv\w*\.h): No such", nvcc_log
    )
    files = re.findall(r"(?m)^(\S.*?)(?:\(\d+\)|(?::\d+)+): (?:fatal |catastrophic )?error", nvcc_log)
    is_about_a_line = bool(files) and not files[0].startswith(INCLUDE_FOLDER)
    return is_about_a_line and not lacks_a_library and not re.search(_FULL_DISK, nvcc_log)


def files_with_errors(log: str) -> list[str]:
    return re.findall(r"(?m)^(.*)\(\d+\): (?:catastrophic )?error", log)


def has_warning(log: str) -> bool:
    return re.search(r"(?m)^\S.*\bwarning\b[^:\n]*:", log) is not None


def advice(log: str, ignored_folders: list[str]) -> str:
    """Notes that say what to do about the errors in `log`."""
    if re.search(r'__fakecuda_numeric_limits_at_run_time|"std" has no member "(?:min|max|clamp|array|pair)"', log):
        return (
            "fakecuda: std::min, std::numeric_limits and the like have constexpr __host__ functions, which nvcc "
            "refuses in device code. Use those of cuda::std, or pass --expt-relaxed-constexpr.\n"
        )
    if 'may not have extern "C" linkage' in log:
        return 'fakecuda: PyCUDA wraps sources in extern "C". For templates and C++ headers, pass no_extern_c=True.\n'
    if 'has "C" linkage' in log:
        return (
            'fakecuda: extern "C" functions cannot share a name with each other, or with the C library, whose headers '
            "nvcc includes in every source. Rename one, or pass no_extern_c=True.\n"
        )
    missing = re.search(_MISSING_HEADER, log)
    if missing is None:
        return ""
    header = missing[1]
    if header.startswith("curand"):
        return f"fakecuda: {header} comes with an extra. Run: pip install 'fakecuda[curand]'\n"
    if re.fullmatch(_HOST_LIBRARY, header):
        return f"fakecuda: {header} belongs to a library that fakecuda does not have.\n"
    if ignored_folders:
        return (
            f"fakecuda: the include folder '{ignored_folders[0]}' is relative, and PyCUDA compiles in a temporary "
            "folder. Pass an absolute path.\n"
        )
    return ""
