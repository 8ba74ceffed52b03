"""Findings as SARIF 2.1.0, which code hosts show as annotations."""

from __future__ import annotations

import os
import re
from pathlib import Path
from typing import Any
from urllib.parse import quote

from fakecuda._checker.reporting.findings import KINDS, Finding, Location, severity_of
from fakecuda._version import __version__


def as_sarif(findings: list[Finding]) -> dict[str, Any]:
    rules = list(map(_rule, KINDS))
    run = {
        "tool": {"driver": {"name": "fakecuda", "version": __version__, "rules": rules}},
        "originalUriBaseIds": {"SRCROOT": {"uri": Path.cwd().as_uri().rstrip("/") + "/"}},
        "results": [_result(finding) for finding in findings],
    }
    return {"$schema": "https://json.schemastore.org/sarif-2.1.0.json", "version": "2.1.0", "runs": [run]}


def _rule(name: str) -> dict[str, Any]:
    kind = KINDS[name]
    return {
        "id": name,
        "name": name.title().replace("-", ""),
        "shortDescription": {"text": _plain(f"{kind.summary}.")},
        "fullDescription": {"text": _plain(f"{kind.summary}. {kind.effect}")},
        "help": {"text": _plain(kind.remedy)},
        "defaultConfiguration": {"level": severity_of(name)},
    }


def _result(finding: Finding) -> dict[str, Any]:
    # A code host can annotate only a file that it has, so generated source gives way to the line that launched it.
    lines = sorted(finding.locations + finding.related, key=lambda location: not os.path.isfile(location.file))
    # GitHub refuses a whole file in which a result has no location.
    lines = lines or [Location("unknown", 1, "", "the program has no line information")]
    return {
        "ruleId": finding.kind,
        "ruleIndex": list(KINDS).index(finding.kind),
        "level": finding.severity,
        "message": {"text": _plain(f"{finding.message}." + f" To fix it, {finding.help}." * bool(finding.help))},
        "locations": [_location(line) for line in lines[:1]],
        "relatedLocations": [{"id": number, **_location(line)} for number, line in enumerate(lines[1:], 1)],
        "occurrenceCount": finding.count,
    }


def _plain(text: str) -> str:
    """SARIF reads brackets as a link, and braces as a placeholder."""
    return re.sub(r"[][\\]", r"\\\g<0>", text).replace("{", "{{").replace("}", "}}")


def _location(location: Location) -> dict[str, Any]:
    path = Path(location.file)
    if path.is_absolute() and not path.is_relative_to(Path.cwd()):
        artifact = {"uri": path.as_uri()}
    else:
        relative = path.relative_to(Path.cwd()) if path.is_absolute() else path
        artifact = {"uri": quote(os.fsencode(relative)), "uriBaseId": "SRCROOT"}
    region = {"startLine": max(location.line, 1), "snippet": {"text": location.text}}
    message = {"message": {"text": _plain(location.note)}} if location.note else {}
    return {"physicalLocation": {"artifactLocation": artifact, "region": region}, **message}
