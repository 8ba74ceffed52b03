"""Report files: our JSON, or SARIF 2.1.0 for a name that ends in .sarif."""

from __future__ import annotations

import contextlib
import json
from collections.abc import Iterator

from fakecuda._checker.reporting.findings import Finding, as_json
from fakecuda._checker.reporting.sarif import as_sarif
from fakecuda._errors import UsageError
from fakecuda._runtime import shared_files

_VERSION = 1  # a later release may add fields without raising it


def check_report_path(path: str) -> None:
    """So that a bad path shows before the work."""
    with _explained(path):
        shared_files.check_writable(path)


def write_report(path: str, findings: list[Finding]) -> None:
    is_sarif = path.lower().endswith((".sarif", ".sarif.json"))
    document = as_sarif(findings) if is_sarif else {"version": _VERSION, "findings": [as_json(one) for one in findings]}
    with _explained(path):
        shared_files.replace(path, (json.dumps(document, indent=2) + "\n").encode())


@contextlib.contextmanager
def _explained(path: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise UsageError(f"cannot write the report {path}: {error.strerror}") from None
