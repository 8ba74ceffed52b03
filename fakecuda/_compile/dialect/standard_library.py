"""The parts of the C++ library that nvcc lets kernels use, taken from libcu++ where a source names them.

Including it always would add seconds to every compilation.
"""

from __future__ import annotations

import re

from fakecuda._compile.sources.unit import TranslationUnit

_TRAITS = (
    r"is_[a-z_]+|(?:remove|add)_[a-z_]+|make_(?:un)?signed(?:_t)?|(?:true|false)_type|(?:integral|bool)_constant|void_t"
    r"|(?:enable_if|conditional|decay|common_type|underlying_type|invoke_result|aligned_storage)(?:_t)?"
    r"|(?:conjunction|disjunction|negation|alignment_of|extent|rank)(?:_v)?"
)
_TYPES = {
    "type_traits": _TRAITS,
    "limits": "numeric_limits",
    "utility": "declval|(?:make_)?(?:index|integer)_sequence|index_sequence_for",
    "cstddef": "byte|max_align_t",
}
# Their functions are constexpr and for the host, so kernels may call them only with --expt-relaxed-constexpr.
_CONSTEXPR_FUNCTIONS = {
    "__algorithm_": "min|max|clamp|minmax|min_element|max_element",
    "utility": "pair|make_pair",
    "array": "array",
    "tuple": "tuple|make_tuple|tie|get|apply|tuple_size|tuple_element",
    "functional": "plus|minus|multiplies|less|greater|equal_to",
    "numeric": "gcd|lcm",
}
_UNKNOWN_NAME = re.compile(
    r'namespace "std" has no member "(\w+)"|identifier "(\w+)" is undefined|(\w+) is not a templ'
)


def workaround(unit: TranslationUnit, log: str) -> TranslationUnit | None:
    text = "\n".join(unit.texts)
    named = set(re.findall(r"(?<!cuda::)\bstd\s*::\s*(\w+)", text))
    unknown = {"".join(groups) for groups in _UNKNOWN_NAME.findall(log)}
    if re.search(r"using\s+namespace\s+std\b", text):
        named |= unknown
    tables = [_TYPES, _CONSTEXPR_FUNCTIONS] if "-D__CUDACC_RELAXED_CONSTEXPR__" in unit.options else [_TYPES]
    headers = {
        name: header
        for table in tables
        for header, pattern in table.items()
        for name in sorted(named)
        if re.fullmatch(pattern, name)
    }
    if unknown.isdisjoint(headers):
        return None
    return unit.with_generated_header(
        "fakecuda-standard-library",
        "".join(_declaration(name, header) for name, header in headers.items()),
    )


def _declaration(name: str, header: str) -> str:
    if name == "numeric_limits":
        return "#include <fakecuda/numeric_limits.h>\n"
    return f"#include <cuda/std/{header}>\nnamespace std {{ using ::cuda::std::{name}; }}\n"
