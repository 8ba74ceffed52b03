"""The user's line that made a call."""

from __future__ import annotations

import ast
import linecache
from functools import lru_cache

from fakecuda._checker.reporting.findings import Location
from fakecuda._compile.locations.callers import CallSite, call_site, locate_call

Caller = CallSite
caller = call_site


def located(call: Caller, note: str) -> list[Location]:
    location = locate_call(call)
    return [Location(*location, note)] if location else []


@lru_cache(maxsize=256)
def argument_line(call: Caller, number: int, count: int) -> Caller:
    """Where a launch that spans several lines has one of the kernel's arguments, counting from 1."""
    if not isinstance(call, tuple):
        return None
    try:
        tree = ast.parse("".join(linecache.getlines(call[0])))
    except (SyntaxError, ValueError):  # the file has changed, or is no Python
        return None
    for node in ast.walk(tree):
        if isinstance(node, ast.Call) and call[1] in (node.lineno, node.func.end_lineno) and len(node.args) >= count:
            line = node.args[number - 1 - count].lineno  # a prepared call has its grid and block before them
            if line != call[1] and not any(isinstance(argument, ast.Starred) for argument in node.args):
                return call[0], line
    return None
