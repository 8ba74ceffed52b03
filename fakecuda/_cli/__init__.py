"""The `fakecuda` command. Each subcommand is a module with `main(arguments) -> int`, imported only when it runs."""

from __future__ import annotations

import contextlib
import os
import sys
from importlib import import_module

from fakecuda._errors import UsageError
from fakecuda._version import __version__

# Name: (module, summary).
COMMANDS = {
    "run": ("run", "run a Python script or a CUDA program with no GPU"),
    "nvcc": ("nvcc", "build a CUDA program or library that runs with no GPU; takes nvcc's arguments"),
    "toolkit": ("toolkit", "print the folder to give Makefiles and CMake as the CUDA toolkit"),
    "info": ("info", "describe the devices, the compiler and the CPU level in use"),
    "cache": ("cache", "show or clear the cache of compiled kernels"),
    "dump": ("dump", "print a kernel after each pass of the decoder"),
    "pycuda": ("pycuda_distribution", "add or remove a `pycuda` distribution that forwards to fakecuda"),
}
# What the scripts in a toolkit's bin/ and on `fakecuda run`'s PATH call.
_UNLISTED = {"__nvcc_device_query": "device_query", "nvidia-smi": "nvidia_smi"}

# Given `fakecuda nvcc` as its CUDA compiler, CMake drops the second word from the commands that have one of these.
_FROM_CMAKE = {"-forward-unknown-to-host-compiler", "__cmake_determine_cuda"}


def main(arguments: list[str] | None = None) -> int:
    try:
        try:
            return _dispatch(*(sys.argv[1:] if arguments is None else arguments))
        finally:
            if sys.stdout is not None:
                sys.stdout.flush()
    except (KeyboardInterrupt, BrokenPipeError) as interruption:
        import signal

        from fakecuda._native.processes import die_of

        die_of(signal.SIGPIPE if isinstance(interruption, OSError) else signal.SIGINT)
    except UsageError as error:
        return _fail(str(error), 2)
    except OSError as error:
        sys.stdout = None  # or Python would try again at exit, with a message of its own
        return _fail(f"{os.fsdecode(error.filename or 'cannot write the output')}: {error.strerror or error}", 1)


def _fail(message: str, status: int) -> int:
    with contextlib.suppress(OSError):
        print(f"fakecuda: {message}", file=sys.stderr, flush=True)
    return status


def _dispatch(name: str = "", *words: str) -> int:
    rest = list(words)
    if not _FROM_CMAKE.isdisjoint([name, *rest[:1]]) and name not in COMMANDS:
        name, rest = "nvcc", [name, *rest]
    if name in ("-h", "--help"):
        print(_usage())
        return 0
    if name in ("-V", "--version"):
        print(f"fakecuda {__version__}")
        return 0
    if name.endswith((".py", ".cu")):
        raise UsageError(f"to run it, use: fakecuda run {name}")
    module = COMMANDS[name][0] if name in COMMANDS else _UNLISTED.get(name)
    if module is None:
        raise UsageError(f"unknown command '{name}'\n\n{_usage()}" if name else f"name a command\n\n{_usage()}")
    return int(import_module(f"{__name__}.{module}").main(rest))


def _usage() -> str:
    commands = "".join(f"  {name:8} {summary}\n" for name, (_, summary) in COMMANDS.items())
    return f"usage: fakecuda COMMAND ...\n\ncommands:\n{commands}\n`fakecuda COMMAND --help` describes one."
