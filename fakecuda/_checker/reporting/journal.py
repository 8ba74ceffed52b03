"""A file in which all the processes of one run note their findings at once, so that none is lost if one crashes.

The first process to ask for it owns it, and the others find it in the environment.
"""

from __future__ import annotations

import contextlib
import json
import os
import sys

from fakecuda._checker.reporting.findings import Finding, as_json, from_json, plural
from fakecuda._checker.reporting.report_files import check_report_path, write_report
from fakecuda._errors import UsageError
from fakecuda._runtime.shared_files import RunFile

_VARIABLE = "_FAKECUDA_JOURNAL"


def say(text: str) -> None:
    with contextlib.suppress(OSError, ValueError):
        print(text.encode(errors="backslashreplace").decode(), file=sys.stderr, flush=True)


class Journal:
    def __init__(self, report: str | None, *, afresh: bool = False) -> None:
        self._report = report
        if report is not None:
            check_report_path(report)
        self._file = RunFile(_VARIABLE, afresh=afresh)

    def note(self, finding: Finding, identity: object, repeats: int, fails: bool) -> None:
        """`repeats` are those that have not been noted yet."""
        entry = {"identity": repr(identity), "repeats": repeats, "fails": fails, "finding": as_json(finding)}
        try:
            with open(os.open(self._file.path, os.O_WRONLY | os.O_APPEND), "wb") as file:
                file.write(json.dumps(entry).encode() + b"\n")
        except FileNotFoundError:  # the run has ended
            pass
        except OSError:
            self._file.note_loss()

    def close(self) -> bool:
        """The owner writes the report and the summary. Returns whether the run has failed, as far as it knows."""
        if not self._file.is_own:
            return False
        findings, failing = self._read()
        if self._file.remove():
            outcome = f", so {self._report} is not written" if self._report else ""
            say(f"fakecuda: cannot keep the findings in {os.path.dirname(self._file.path)}{outcome}; is the disk full?")
            return True
        if failing:
            kinds = ", ".join(dict.fromkeys(finding.kind for finding in failing))
            say(f"fakecuda: the check found {plural(len(failing), 'error')}: {kinds}")
        try:
            if self._report is not None:
                write_report(self._report, findings)
        except UsageError as error:
            say(f"fakecuda: {error}")
            return True
        return bool(failing)

    def _read(self) -> tuple[list[Finding], list[Finding]]:
        merged: dict[str, Finding] = {}
        failing: dict[str, Finding] = {}
        # A line is cut short only with a loss, which is noted.
        with contextlib.suppress(FileNotFoundError, json.JSONDecodeError), open(self._file.path) as file:
            for entry in (json.loads(line) for line in file if line.endswith("\n")):
                finding = merged.setdefault(entry["identity"], from_json(entry["finding"] | {"count": 0}))
                finding.count += entry["repeats"]
                if entry["fails"]:
                    failing[entry["identity"]] = finding
        return list(merged.values()), list(failing.values())
