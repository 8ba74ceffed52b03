"""Rewrites what NVRTC would silently read otherwise than nvcc, in every source and header of the user's."""

from __future__ import annotations

import re

# nvcc has included these before the source begins, and NVRTC cannot read them.
_REDUNDANT_INCLUDE = re.compile(
    r"""(?m)^[ \t]*\#[ \t]*include[ \t]*[<"]
        (?:sm_[2-9]\d_\w+|channel_descriptor|driver_functions|cuda_device_runtime_api|cuda_profiler_api)\.h[>"]""",
    re.VERBOSE,
)
_LITERAL = (
    r"""\b(?:u8|[LuU])?R"(?P<end>\w*)\((?s:.*?)\)(?P=end)"|"""
    r"""(?:\b(?:u8|[LuU]))?(?:"(?:\\[\s\S]|[^"\\\n])*"|'(?:\\.|[^'\\\n])')"""
)
_HOST_COMPILERS_MACRO = (
    r"\b(?:__(GNUC|GNUC_MINOR|GNUG|GLIBC|x86_64|amd64|SIZEOF_INT128|CUDACC_RTC|CUDACC_RTC_INT128|EDG|EDG_VERSION"
    r"|USE_FAST_MATH)__|(CUDART_VERSION))\b"
)
_POP_MACRO = re.compile(r'(?m)^[ \t]*#[ \t]*pragma[ \t]+pop_macro[ \t]*\([ \t]*"(\w+)".*')


def as_under_nvcc(text: str) -> str:
    text = _POP_MACRO.sub(_refused_if_it_matters, text)
    text = re.sub(r"(?m)^([ \t]*)#[ \t]*pragma[ \t]+GCC[ \t]+error\b", r"\1#error", text)
    text = _REDUNDANT_INCLUDE.sub("", text)
    text = re.sub(r"\\[ \t]+\n", r"\\\n", text)  # g++ continues a line even if spaces follow its backslash
    text = re.sub(_LITERAL, _literal_as_under_nvcc, text)
    text = re.sub(r"\[\[gnu::((?:packed|aligned)[^]\n]*)\]\]", r"__attribute__((\1))", text)
    # Defining the macro instead would make NVIDIA's headers take NVRTC for nvcc.
    return _replace_outside_literals(r"\b__NVCC__\b", "__CUDACC__", text)


def _literal_as_under_nvcc(literal: re.Match[str]) -> str:
    if literal["end"] is not None:  # a raw string has no escapes
        return literal[0]
    text = re.sub(r"\\.", lambda escape: r"\033" if escape[0] == r"\e" else escape[0], literal[0])
    if text[0] in "LuU":  # NVRTC would take each byte of UTF-8 for a letter
        return re.sub(r"[^\0-\x7f\ud800-\udfff]", lambda letter: f"\\U{ord(letter[0]):08x}", text)
    return text


def _replace_outside_literals(name: str, replacement: str, text: str) -> str:
    if not re.search(name, text):
        return text
    return re.sub(f"{name}|(?P<literal>{_LITERAL})", lambda found: found["literal"] or found.expand(replacement), text)


def _refused_if_it_matters(pragma: re.Match[str]) -> str:
    """NVRTC ignores it, and the macro would keep the wrong meaning."""
    is_defined = re.search(rf"#\s*define\s+{pragma[1]}\b", pragma.string)
    return "#error NVRTC has no pop_macro" if is_defined else pragma[0]


def with_host_compilers_macros(text: str) -> str:
    """The user's conditions take the branches for g++ and nvcc, while NVIDIA's headers keep those for NVRTC."""
    return _replace_outside_literals(_HOST_COMPILERS_MACRO, r"__FAKECUDA_\1\2__", text)
