"""Findings that the user has asked not to see: by a rule in a file, or by a comment on the line."""

from __future__ import annotations

import io
import re
import shlex
from fnmatch import fnmatchcase
from typing import NamedTuple

from fakecuda._checker.reporting.findings import KINDS, Finding, Location
from fakecuda._errors import UsageError

_VERSION = 1
_MAX_CHARACTERS, _LONGEST_RULE = 16 << 20, 64 << 10
_COMMENT = re.compile(r"fakecuda: *ignore(?:\[([^]]*)\])?")


class Rule(NamedTuple):
    """It suppresses the findings that match all of its patterns."""

    kind: str = "*"
    kernel: str = "*"
    line: str = ""  # FILE or FILE:NUMBER

    def matches(self, finding: Finding) -> bool:
        kernel = finding.kernel or ""
        names = [kernel, *_identifiers(kernel)]
        return (
            fnmatchcase(finding.kind, self.kind)
            and any(fnmatchcase(name, self.kernel) for name in names)
            and (not self.line or any(map(self._is_at, finding.locations)))
        )

    def _is_at(self, location: Location) -> bool:
        place = re.fullmatch(r"(.*):(\d{1,18})", self.line)
        if place and int(place[2]) != location.line:
            return False
        file = place[1] if place else self.line
        return any(fnmatchcase(location.file, start + file) for start in ("", "*/"))


def _identifiers(symbol: str) -> list[str]:
    """The namespaces and the name at the start of a mangled one."""
    names, rest = [], re.sub(r"^_ZN?L?", "", symbol) if symbol.startswith("_Z") else ""
    while length := re.match(r"\d+", rest):
        end = length.end() + int(length[0])
        names.append(rest[length.end() : end])
        rest = rest[end:] if symbol.startswith("_ZN") else ""
    return names


def is_suppressed(finding: Finding, rules: list[Rule]) -> bool:
    comments = [comment for location in finding.locations if (comment := _COMMENT.search(location.text))]
    return any(rule.matches(finding) for rule in rules) or any(
        comment[1] is None or finding.kind in re.split(r"[ ,]+", comment[1]) for comment in comments
    )


def read_rules(path: str | None) -> list[Rule]:
    if path is None:
        return []
    try:
        with open(path, encoding="utf-8-sig", errors="surrogateescape") as file:
            text = file.read(_MAX_CHARACTERS + 1)
    except OSError as error:
        raise UsageError(f"cannot read the suppressions {path}: {error.strerror}") from None
    if len(text) > _MAX_CHARACTERS:
        raise UsageError(f"the suppressions {path} are larger than {_MAX_CHARACTERS >> 20} MiB; is it the right file?")
    rules = []
    for number, line in enumerate(io.StringIO(text), 1):
        try:
            if len(line) > _LONGEST_RULE:
                raise ValueError(f"the line is longer than {_LONGEST_RULE} characters")
            words = shlex.split(line, comments=True)
            if words[:1] == ["version"]:
                _check_version(words[1:])
            elif words:
                rules.append(_parse_rule(words))
        except ValueError as error:
            raise UsageError(f"{path}:{number}: {error}") from None
    return rules


def _check_version(words: list[str]) -> None:
    if len(words) != 1 or not words[0].isdecimal():
        raise ValueError(f"expected `version {_VERSION}`")
    if int(words[0]) > _VERSION:
        raise ValueError(f"the file has format {words[0]} and this release reads {_VERSION}: upgrade fakecuda")


def _parse_rule(words: list[str]) -> Rule:
    patterns: dict[str, str] = {}
    for word in words:
        name, _, pattern = word.partition("=")
        if name not in Rule._fields or not pattern or name in patterns:
            raise ValueError(f"expected kind=, kernel= or line=, each at most once, not {word[:80]!r}")
        patterns[name] = pattern
    rule = Rule(**patterns)
    if not any(fnmatchcase(kind, rule.kind) for kind in KINDS):
        raise ValueError(f"there is no kind {rule.kind!r}; there are {', '.join(KINDS)}")
    return rule
