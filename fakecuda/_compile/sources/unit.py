"""What goes into one run of NVRTC."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import NamedTuple


class TranslationUnit(NamedTuple):
    source: str  # like each of the user's headers, it starts with a `#line 1 "name"`
    path: str
    headers: Mapping[str, str]  # the user's, by the names that `source` includes them under
    originals: Mapping[str, str]  # the same headers as the user wrote them, by path
    pre_includes: tuple[str, ...] = ()  # the user's, which follow all of ours
    options: tuple[str, ...] = ()
    deprecations: tuple[str, ...] = ()
    checks: tuple[Callable[[str], str], ...] = ()  # each gives the errors that it finds in the PTX
    needs_nvcc_check: bool = False  # NVRTC did not see all that nvcc would, so nvcc may still refuse it

    @property
    def texts(self) -> tuple[str, ...]:
        """All that the user wrote."""
        return self.source, *self.headers.values()

    def with_options(self, *options: str) -> TranslationUnit:
        return self._replace(options=(*self.options, *options))

    def with_standard(self, standard: str) -> TranslationUnit:
        others = (option for option in self.options if not option.startswith("--std="))
        return self._replace(options=(*others, f"--std={standard}"))

    def with_header(self, name: str) -> TranslationUnit:
        """Include `name` after the prelude and before the source."""
        return self.with_options(f"--pre-include={name}")

    def with_generated_header(self, name: str, text: str) -> TranslationUnit:
        return self._replace(headers={**self.headers, name: text}).with_header(name)

    def with_check(self, check: Callable[[str], str]) -> TranslationUnit:
        return self._replace(checks=(*self.checks, check))

    def with_deprecation(self, message: str) -> TranslationUnit:
        return self._replace(deprecations=(*self.deprecations, message))

    def with_texts(self, rewrite: Callable[[str], str]) -> TranslationUnit:
        """Rewrite the source and the user's headers. `rewrite` must keep each line's number."""
        headers = {name: rewrite(header) for name, header in self.headers.items()}
        return self._replace(source=rewrite(self.source), headers=headers)
