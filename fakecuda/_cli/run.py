"""`fakecuda run`: sets up the environment, then becomes the program."""

from __future__ import annotations

import os
import sys

from fakecuda._cli.python_flags import prepare_python
from fakecuda._errors import UsageError
from fakecuda._stand_ins import show_hidden_devices, stand_in_variables

_USAGE = "fakecuda run [options] (script.py | -m module | -c code | ./program | file.cu) [arguments]"


def main(arguments: list[str]) -> int:
    # Most runs have no options, and what parses them takes longer to import than Python takes to start.
    command = _apply_options(arguments) if arguments and _is_own_option(arguments[0]) else arguments
    if not command:
        raise UsageError(f"name what to run\nusage: {_USAGE}")
    for_python = prepare_python(command)
    os.environ.update(stand_in_variables())
    if notice := show_hidden_devices():
        print(notice, file=sys.stderr, flush=True)
    if os.environ.get("FAKECUDA_CHECK") or os.environ.get("FAKECUDA_PROFILE"):
        from fakecuda._cli.supervisor import supervise

        if (status := supervise()) is not None:
            return status
    _run_if_native(command[0], command[1:])
    # A real interpreter gives python's own argv, `__main__`, tracebacks, signals and exit status.
    os.execv(sys.executable, [sys.executable, *for_python])


def _run_if_native(target: str, arguments: list[str]) -> None:
    if target.startswith("-") or target.endswith(".py"):
        return
    from fakecuda._native import programs

    if target.endswith(".cu"):
        programs.build_and_run(target, arguments)
    if program := programs.find_program(target):
        programs.run(program, arguments)


def _is_own_option(argument: str) -> bool:
    return argument.startswith("--") or argument == "-h"


def _apply_options(arguments: list[str]) -> list[str]:
    """Our options come first. All that follows is the program's, even where it looks like ours, and is returned."""
    import argparse

    from fakecuda._cli.settings_options import add_options, export
    from fakecuda._settings import SETTINGS

    with_value = {f"--{setting.flag}" for setting in SETTINGS.values() if setting.metavar}
    end = 0
    while end < len(arguments) and _is_own_option(arguments[end]) and arguments[end] != "--":
        end += 2 if arguments[end] in with_value else 1
    parser = argparse.ArgumentParser(
        prog="fakecuda run",
        usage=_USAGE,
        description="Run a program as python would, with its CUDA code on fakecuda, also in child processes.",
        allow_abbrev=False,
    )
    add_options(parser, SETTINGS)
    export(parser.parse_args(arguments[:end]))
    return arguments[end + (arguments[end : end + 1] == ["--"]) :]
