"""Finds source lines for the instructions that the compiler made out of several lines.

It merges the stores of `if (c) *p = a; else *p = b;` into one that has no line, and the loads of two branches into one
that has the line of a later use. What chooses between their operands still has a line, at or just before theirs.
"""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import cache
from itertools import takewhile

from fakecuda._compile.dialect.scanning import code_only
from fakecuda._compile.locations.library_files import is_library_file
from fakecuda._ptx.ir import Compute, Kernel, Load, Op, Register, Routine, Store
from fakecuda._ptx.syntax import SourceLine, Statement

_MOST_LINES = 3
_MOST_STEPS = 5
_LONGEST_IF = 10  # lines
_BRANCH = re.compile(r"\b(?:if|else|switch|case)\b")
_LOOKS_LIKE: dict[type[Op], re.Pattern[str]] = {
    Store: re.compile(r"(?:\][\w.]*|(?:^|[;{)]|else)\s*\*\w+|->\w+)\s*[-+*/|&^]?=(?!=)"),
    Load: re.compile(r"[^=!<>]=(?!=)[^;]*\w\["),
}


def find_stand_ins(kernel: Kernel, text_of: Callable[[str], str]) -> dict[Op, list[Statement]]:
    """For each such operation, statements whose lines stand for it, the likeliest first."""
    code_of = cache(lambda file: [] if is_library_file(file) else ["", *code_only(text_of(file)).split("\n")])
    found: dict[Op, list[Statement]] = {}
    for routine in kernel.routines:
        search = _Search(routine, code_of)
        found.update((op, _distinct(lines)) for op in routine.ops() if (lines := search.stand_ins(op)))
    return found


def _frames(op: Op) -> tuple[SourceLine, ...]:
    return op.statement.site.frames if op.statement else ()


def _lined(ops: Iterable[Op]) -> list[Statement]:
    return [op.statement for op in ops if op.statement and _frames(op) and _frames(op)[0].line]


def _distinct(statements: list[Statement]) -> list[Statement]:
    return list({statement.site.frames: statement for statement in statements}.values())[:_MOST_LINES]


class _Search:
    def __init__(self, routine: Routine, code_of: Callable[[str], list[str]]) -> None:
        self._code_of = code_of
        self._ops = list(routine.ops())
        self._order = {op: index for index, op in enumerate(self._ops)}
        self._accounted_for = {(type(op), *_frames(op)[:1]) for op in self._ops}
        self._writers: defaultdict[Register, list[Op]] = defaultdict(list)
        for op in self._ops:
            for result in op.results:
                self._writers[result].append(op)

    def stand_ins(self, op: Op) -> list[Statement]:
        if not _frames(op):
            return []
        if _frames(op)[0].line:
            merged = self._merged_lines(op, self._choices(op)) if isinstance(op, Load) else []
            return [*_lined([op]), *merged] if merged else []
        makers = self._makers(op.sources[1:]) or self._makers(op.sources) if not isinstance(op, Compute) else []
        index = self._order[op]
        before = _lined(self._ops[max(index - _MOST_STEPS, 0) : index])[::-1]
        after = self._ops[index : index + _MOST_STEPS]
        merged = self._merged_lines(op, makers) or self._merged_lines(op, before + self._makers(op.sources[:1]))
        return merged or makers or (_lined(after) + before)[:1]

    def _makers(self, registers: list[Register]) -> list[Statement]:
        found: list[Statement] = []
        for _ in range(_MOST_STEPS):
            ops = dict.fromkeys(op for register in registers for op in self._writers[register])
            found += _lined(ops)
            registers = [source for op in ops if not _lined([op]) for source in op.sources]
        return found

    def _choices(self, load: Load) -> list[Statement]:
        """The selection that its address comes from, or the ends of the branches that bring it."""
        registers = [load.address]
        for _ in range(_MOST_STEPS):
            writers = [self._writers[register] for register in registers]
            for ops in writers:
                if len(ops) > 1:
                    return _lined(ops) if self._order[ops[-1]] < self._order[load] else []  # or a loop steps it
                if ops and ops[0].computes.startswith("selp."):
                    return _lined(ops) or self._makers(ops[0].sources[2:])
            registers = [source for ops in writers for op in ops if isinstance(op, Compute) for source in op.sources]
        return []

    def _merged_lines(self, op: Op, choices: list[Statement]) -> list[Statement]:
        """The lines from a choice on that look like such an access, and have no instruction for it."""
        found = []
        for choice in choices if type(op) in _LOOKS_LIKE else ():
            (file, start), *callers = choice.site.frames
            code = self._code_of(file)
            if not _BRANCH.search(" ".join(code[max(start - 2, 0) : start + 1])):
                continue
            start += (type(op), SourceLine(file, start)) in self._accounted_for  # the condition has one
            lines = [SourceLine(file, line) for line in range(start, min(start + _LONGEST_IF, len(code)))]
            for line in takewhile(lambda line: (type(op), line) not in self._accounted_for, lines):
                if _LOOKS_LIKE[type(op)].search(code[line.line]):
                    found.append(choice._replace(site=choice.site._replace(frames=(line, *callers))))
        return found
