"""Where findings go: to the innermost `check()` block, or else to stderr and the exit status; and to the report."""

from __future__ import annotations

import threading
from collections import Counter
from collections.abc import Hashable, Iterable

from fakecuda._checker.reporting.exit_status import fail_at_exit
from fakecuda._checker.reporting.findings import Finding, Location, identity
from fakecuda._checker.reporting.journal import Journal, say
from fakecuda._checker.reporting.suppressions import Rule, is_suppressed, read_rules
from fakecuda._settings import settings

_SAME_CAUSE, _MOST_OTHER_LINES = "the same cause shows here", 12


class Scope:
    """The findings of a block or of the process. A repeat adds to the count of the first."""

    def __init__(self) -> None:
        self.findings: list[Finding] = []
        self.by_identity: dict[Hashable, Finding] = {}
        self.unnoted_repeats: Counter[Hashable] = Counter()


class Collector:
    def __init__(self) -> None:
        self._scopes = [Scope()]
        self._lock = threading.RLock()
        self._journal: Journal | None = None
        self._rules: list[Rule] = []
        self._has_failed = False

    def follow_settings(self) -> None:
        self._rules = read_rules(settings.suppressions)
        if self._journal is None and (settings.check or settings.report):
            self._journal = Journal(settings.report)

    def open_scope(self) -> Scope:
        with self._lock:
            self._scopes.append(Scope())
            return self._scopes[-1]

    def close_scope(self, scope: Scope) -> None:
        with self._lock:
            self._scopes.remove(scope)
            self._note_repeats(scope)

    def add_as_one(self, effects: Iterable[tuple[Finding, list[Location]]]) -> None:
        """Findings of one cause, each with its culprits. A suppression takes out only those that it matches."""
        kept = [effect for effect in effects if not is_suppressed(effect[0], self._rules)]
        if not kept:
            return
        (finding, culprits), *others = kept
        shown = {line[:2] for line in finding.locations}
        more = {line[:2]: line for _, lines in others for line in lines if line[:2] not in shown}
        finding.locations += [line._replace(note=_SAME_CAUSE) for line in more.values()][:_MOST_OTHER_LINES]
        finding.count += sum(other.count for other, _ in others)
        self._record(finding, culprits)

    def add(self, finding: Finding, culprits: Iterable[Location]) -> None:
        """`culprits` are the lines at fault. Findings of one kind with the same culprits are repeats."""
        if not is_suppressed(finding, self._rules):
            self._record(finding, culprits)

    def _record(self, finding: Finding, culprits: Iterable[Location]) -> None:
        key = identity(finding, culprits)
        with self._lock:
            scope = self._scopes[-1]
            is_unclaimed = scope is self._scopes[0]
            if is_unclaimed and not settings.check:  # it has been turned off for a while
                return
            if key in scope.by_identity:
                scope.by_identity[key].count += finding.count
                scope.unnoted_repeats[key] += finding.count
                return
            scope.by_identity[key] = finding
            scope.findings.append(finding)
            fails = is_unclaimed and finding.severity == "error"
            if self._journal is not None:
                self._journal.note(finding, key, finding.count, fails)
        if is_unclaimed:
            say(f"{finding}\n")
        if fails:
            self._fail()

    def finish(self) -> None:
        """At the process's exit."""
        with self._lock:
            for scope in self._scopes:
                self._note_repeats(scope)
        if self._journal is not None and self._journal.close():
            self._fail()

    def _note_repeats(self, scope: Scope) -> None:
        while self._journal is not None and scope.unnoted_repeats:
            key, repeats = scope.unnoted_repeats.popitem()
            self._journal.note(scope.by_identity[key], key, repeats, fails=False)

    def _fail(self) -> None:
        if not self._has_failed:
            self._has_failed = True
            fail_at_exit()
