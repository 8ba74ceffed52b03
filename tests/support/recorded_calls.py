"""Compares our answers to the scripts of call_scripts.py with a GPU's."""

import json
import re
import runpy

import numpy as np
import pytest

from fakecuda._clients.libraries import preload
from fakecuda._runtime import state
from support.call_scripts import LARGEST_IN_FULL, SONAMES, Host, Run


def names_for(table, case):
    return {name for pattern, names in table.items() if re.match(pattern, case.name) for name in names.split()}


def first_failure(answer):
    """A program stops there, whether it is the query or the call."""
    return next(filter(None, answer["statuses"]), 0)


class Recording:
    """
    destroyed: by a pattern of the cases' names, the arrays in which our NaN stands for whatever a GPU leaves.
    up_to_phase: likewise, those whose elements are compared by magnitude.
    known: by the reason, patterns of the cases in which we differ. Each of those must.
    """

    def __init__(self, path, destroyed, up_to_phase, known):
        lines = path.with_name("h100.jsonl").read_text().splitlines()
        self.answers = {answer["case"]: answer for answer in map(json.loads, lines)}
        self.destroyed, self.up_to_phase = destroyed, up_to_phase
        self.groups = {}
        for case in runpy.run_path(str(path))["CASES"]:
            reason = next((reason for reason in known if re.fullmatch("|".join(known[reason]), case.name)), None)
            self.groups.setdefault((case.name if reason else case.name.split()[0], reason), []).append(case)

    def parameters(self):
        """The cases of one routine, or one case that is known to differ."""
        return [
            pytest.param(cases, id=name, marks=[pytest.mark.xfail(strict=True, reason=reason)] if reason else [])
            for (name, reason), cases in self.groups.items()
        ]

    def check(self, cases):
        pytest.importorskip("scipy")
        preload(SONAMES.values())
        assert [f"{case.name}: {each}" for case in cases for each in self.differences(case)] == []

    def differences(self, case):
        theirs, ours = self.answers[case.name], Run(case).answer()
        state.clear_faults()
        if "signal" in theirs or theirs["fault"]:
            return [] if first_failure(ours) or ours["fault"] else ["it crashes beside a GPU, and succeeds here"]
        neither_captures = case.values.get("captured") and first_failure(ours) and first_failure(theirs)
        if ours["fault"] or (first_failure(ours) != first_failure(theirs) and not neither_captures):
            return [f"statuses {ours['statuses']} and fault {ours['fault']}, not {theirs['statuses']}"]
        if first_failure(theirs) and "zeroPivot" not in case.script:
            ours, theirs = (min([0, *each["changed"].get("info", ())]) for each in (ours, theirs))
            return [] if ours == theirs else [f"info is {ours}, not {theirs}"]
        names = sorted({*ours["changed"], *theirs["changed"]})
        pairs = ((name, ours["changed"].get(name), theirs["changed"].get(name)) for name in names)
        return [
            f"{name} is {mine}, not {other}" for name, mine, other in pairs if not self.agree(case, name, mine, other)
        ]

    def agree(self, case, name, ours, theirs):
        before = case.values[name].array if isinstance(case.values[name], Host) else case.values[name]
        is_destroyed = name in names_for(self.destroyed, case)
        if before.size > LARGEST_IN_FULL:
            if ours and is_destroyed and np.isnan(ours[1]):
                return not theirs or ours[0] <= theirs[0]
            return bool(ours and theirs) and ours[0] == theirs[0] and np.isclose(ours[1], theirs[1], 1e-4)
        ours, theirs = (np.array(each or before.view(before.real.dtype), float) for each in (ours, theirs))
        if before.dtype.kind == "c":
            ours, theirs = ours.view(complex), theirs.view(complex)
        if name in names_for(self.up_to_phase, case):
            ours, theirs = abs(ours), abs(theirs)
        tolerance = 0 if before.dtype.kind in "iu" else 2e-4 if case.letter in "SC" else 2e-5
        is_close = np.isclose(ours, theirs, tolerance, tolerance, equal_nan=True)
        return (is_close | (np.isnan(ours) & is_destroyed)).all()
