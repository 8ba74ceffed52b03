"""Every setting, defined once for the environment, the command line, pytest and Python.

The environment is where they are kept, so child processes and native programs inherit them.
"""

from __future__ import annotations

import contextlib
import functools
import math
import os
from collections.abc import Callable
from typing import Any, NamedTuple

from fakecuda._errors import UsageError
from fakecuda._hardware import PROFILE_NAMES, DeviceProfile, profile_named

_SIZE_UNITS = {"K": 1 << 10, "M": 1 << 20, "G": 1 << 30, "T": 1 << 40}
_CPU_LEVELS = ("baseline", "avx2", "avx512")
_SERVED_CLIENTS = ("numba", "cuda.bindings", "cuda.core", "cupy", "pynvml", "torch", "triton")


class SettingError(UsageError, ValueError):
    """A setting has a value that cannot be used."""


class Schedule(NamedTuple):
    name: str  # "eager", "late" or "random"
    seed: int | None = None

    def __str__(self) -> str:
        return self.name if self.seed is None else f"{self.name}:{self.seed}"


class Setting(NamedTuple):
    name: str
    metavar: str | None  # None for a switch
    help: str
    convert: Callable[[str], Any]  # raises a ValueError that says what was expected

    @property
    def variable(self) -> str:
        return f"FAKECUDA_{self.name.upper()}"

    @property
    def flag(self) -> str:
        return self.name.replace("_", "-")

    @property
    def run_variable(self) -> str:
        return f"{self.variable}_RUN"

    def current_run(self) -> str:
        """Shared by the processes that add to one output file, and new whenever the setting names another file."""
        return os.environ.setdefault(self.run_variable, _new_run())

    def absolute(self, text: str, start: str | os.PathLike[str] = "") -> str:
        """A path must mean the same after a change of folder, and in child processes."""
        return os.path.abspath(os.path.join(start, text)) if text and self.metavar in ("FILE", "FOLDER") else text

    def parse(self, text: str, origin: str | None = None) -> Any:
        try:
            return self.convert(text.strip())
        except ValueError as error:
            raise SettingError(f"bad {origin or self.name} {text!r}: {error}") from None


def _new_run() -> str:
    return os.urandom(8).hex()


def _number(text: str) -> float:
    """NaN for anything but a finite number, so that every range check refuses it."""
    try:
        value = float(text)
    except ValueError:
        return math.nan
    return value if math.isfinite(value) else math.nan


def parse_size(text: str) -> int:
    """Bytes, from a text such as `4096`, `256M` or `1.5GiB`."""
    digits = text.upper().removesuffix("B").removesuffix("I")
    unit = _SIZE_UNITS.get(digits[-1:], 1)
    size = _number(digits[:-1] if unit > 1 else digits) * unit
    if not size >= 1:
        raise ValueError("expected a size such as 256M or 2G")
    return int(size)


def parse_flag(text: str) -> bool:
    if text.lower() not in ("1", "true", "yes", "on", "0", "false", "no", "off"):
        raise ValueError("expected 1 or 0")
    return text.lower() in ("1", "true", "yes", "on")


def _parse_count(most: int, text: str) -> int:
    if not (text.isdecimal() and 1 <= int(text) <= most):
        raise ValueError(f"expected a whole number from 1 to {most}")
    return int(text)


def _parse_seconds(text: str) -> float:
    if not _number(text) >= 0:
        raise ValueError("expected a number of seconds, or 0 for no limit")
    return float(text) or math.inf


def _parse_schedule(text: str) -> Schedule:
    if text in ("eager", "late"):
        return Schedule(text)
    name, _, seed = text.partition(":")
    if name != "random" or not seed.isdecimal():
        raise ValueError("expected eager, late or random:SEED, where SEED is a whole number")
    return Schedule(name, int(seed))


def _parse_cpu(text: str) -> str:
    if text.lower() not in _CPU_LEVELS:
        raise ValueError(f"expected one of {', '.join(_CPU_LEVELS)}")
    return text.lower()


def _parse_profile(text: str) -> str:
    if not text.lower().endswith((".json", ".html", ".htm")):
        raise ValueError("expected a file name that ends in .json or .html")
    return text


def _parse_autotune(text: str) -> int | str:
    if text != "all" and not (text.isdecimal() and int(text)):
        raise ValueError("expected all, or the number of a configuration, from 1")
    return text if text == "all" else int(text)


def _parse_clients(text: str) -> frozenset[str]:
    names = frozenset(text.lower().replace(",", " ").split())
    if not names <= set(_SERVED_CLIENTS):
        raise ValueError(f"expected some of {', '.join(_SERVED_CLIENTS)}, with commas between them")
    return names


SETTINGS = {
    setting.name: setting
    for setting in (
        Setting("device", "NAME", f"the card to stand in for: {', '.join(PROFILE_NAMES)}", profile_named),
        Setting("devices", "COUNT", "how many devices there are", functools.partial(_parse_count, 16)),
        Setting("memory", "SIZE", "the memory of each device, such as 256M", parse_size),
        Setting("schedule", "NAME", "when queued work runs: late, eager or random:SEED", _parse_schedule),
        Setting("timeout", "SECONDS", "how long one kernel may run; 0 for no limit", _parse_seconds),
        Setting("threads", "COUNT", "how many CPU threads run blocks", functools.partial(_parse_count, 1024)),
        Setting("cpu", "LEVEL", f"the SIMD level to use: {', '.join(_CPU_LEVELS)}", _parse_cpu),
        Setting("check", None, "report races, bad accesses and the like, and fail if there are any", parse_flag),
        Setting("report", "FILE", "where the check's findings go: JSON, or SARIF if the name ends in .sarif", str),
        Setting("suppressions", "FILE", "rules for the findings that the check is to ignore", str),
        Setting("leaks", None, "let the check warn of allocations that are never freed", parse_flag),
        Setting("debug", None, "compile kernels with -G: slower, but no access or line is optimised away", parse_flag),
        Setting("one_arch", None, "let nvcc build only the architecture that the device would run", parse_flag),
        Setting("cuda13_only", None, "refuse to compile what CUDA 13 has removed, as its nvcc does", parse_flag),
        Setting("profile", "FILE", "count what would make kernels slow on a GPU, in .json or .html", _parse_profile),
        Setting("autotune", "WHICH", "the Triton configuration to use, from 1; or all, to test each", _parse_autotune),
        Setting("clients_off", "NAMES", f"which are to see no GPU: {', '.join(_SERVED_CLIENTS)}", _parse_clients),
        Setting("cache_dir", "FOLDER", "where compiled kernels are kept", str),
        Setting("cache_size", "SIZE", "the most that the cache may hold, such as 500M", parse_size),
    )
}


def from_environment(setting: Setting, default: Any = None) -> Any:
    text = os.environ.get(setting.variable, "")
    return setting.parse(text, setting.variable) if text.strip() else default


def check_environment() -> None:
    """Report a bad value now, and not in the middle of a run."""
    for setting in SETTINGS.values():
        from_environment(setting)


class _Settings:
    """The values in force. Each is read from the environment on its first use after a `configure`."""

    @functools.cached_property
    def device(self) -> DeviceProfile:
        profile: DeviceProfile = from_environment(SETTINGS["device"], profile_named("default"))
        return profile

    @functools.cached_property
    def devices(self) -> int:
        return int(from_environment(SETTINGS["devices"], 1))

    @functools.cached_property
    def memory(self) -> int:
        return int(from_environment(SETTINGS["memory"]) or self.device.memory)

    @functools.cached_property
    def schedule(self) -> Schedule:
        schedule: Schedule = from_environment(SETTINGS["schedule"], Schedule("late"))
        return schedule

    @functools.cached_property
    def timeout(self) -> float:
        return float(from_environment(SETTINGS["timeout"], 300))

    @functools.cached_property
    def threads(self) -> int:
        return int(from_environment(SETTINGS["threads"], len(os.sched_getaffinity(0))))

    @functools.cached_property
    def cpu(self) -> str | None:
        level: str | None = from_environment(SETTINGS["cpu"])
        return level

    @functools.cached_property
    def check(self) -> bool:
        return bool(from_environment(SETTINGS["check"]))

    @functools.cached_property
    def report(self) -> str | None:
        path = from_environment(SETTINGS["report"])
        return os.path.abspath(path) if path else None

    @functools.cached_property
    def suppressions(self) -> str | None:
        path: str | None = from_environment(SETTINGS["suppressions"])
        return path

    @functools.cached_property
    def leaks(self) -> bool:
        return bool(from_environment(SETTINGS["leaks"]))

    @functools.cached_property
    def debug(self) -> bool:
        return bool(from_environment(SETTINGS["debug"]))

    @functools.cached_property
    def one_arch(self) -> bool:
        return bool(from_environment(SETTINGS["one_arch"]))

    @functools.cached_property
    def cuda13_only(self) -> bool:
        return bool(from_environment(SETTINGS["cuda13_only"]))

    @functools.cached_property
    def profile(self) -> str | None:
        path: str | None = from_environment(SETTINGS["profile"])
        return path

    @functools.cached_property
    def autotune(self) -> int | str:
        which: int | str = from_environment(SETTINGS["autotune"], 1)
        return which

    @functools.cached_property
    def clients_off(self) -> frozenset[str]:
        return frozenset(from_environment(SETTINGS["clients_off"], ()))

    @functools.cached_property
    def cache_dir(self) -> str:
        home = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
        return os.path.abspath(str(from_environment(SETTINGS["cache_dir"], os.path.join(home, "fakecuda"))))

    @functools.cached_property
    def cache_size(self) -> int:
        return int(from_environment(SETTINGS["cache_size"], 1 << 30))


settings = _Settings()
before_change: list[Callable[[], None]] = []


def _store(texts: dict[str, str | None]) -> None:
    for prepare in before_change:
        prepare()
    for variable, text in texts.items():
        if text is None:
            os.environ.pop(variable, None)
        else:
            os.environ[variable] = text
    vars(settings).clear()


class _Change(contextlib.AbstractContextManager[None]):
    """Settings that are already in force, and that leaving a `with` block takes back."""

    def __init__(self, earlier: dict[str, str | None]) -> None:
        self._earlier = earlier

    def __exit__(self, *exception: object) -> None:
        _store(self._earlier)


def configure(**values: str | float | None) -> contextlib.AbstractContextManager[None]:
    """Change settings for this process and its children; None restores a default.

    `configure(device="t4", memory="256M")` lasts until it is changed again, and `with configure(...):` for the block.
    """
    texts: dict[str, str | None] = {}
    for name, value in values.items():
        if name not in SETTINGS:
            raise TypeError(f"no setting is called {name!r}; there are {', '.join(SETTINGS)}")
        if value is not None:
            SETTINGS[name].parse(str(value))
        setting, text = SETTINGS[name], None if value is None else str(value)
        if setting.metavar == "FILE" and text != os.environ.get(setting.variable):
            texts[setting.run_variable] = text and _new_run()
        texts[setting.variable] = text
    earlier = {variable: os.environ.get(variable) for variable in texts}
    _store(texts)
    return _Change(earlier)
