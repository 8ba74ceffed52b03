"""The plugin's options and ini settings: one of each for every setting of fakecuda, and a few of its own."""

from __future__ import annotations

import argparse
from pathlib import Path
from typing import NamedTuple

import pytest

from fakecuda._settings import SETTINGS, Setting, SettingError, parse_flag

_WHEN = {
    "always": "run CUDA code on fakecuda",
    "auto": "run CUDA code on fakecuda only if there is no real GPU",
    "never": "do not use fakecuda, whatever the other options and the ini file say",
}
_OWN = (
    Setting("coverage", None, "show the line coverage of kernel source, and write it as LCOV", parse_flag),
    Setting("coverage_file", "FILE", "where the LCOV goes (default: kernels.lcov)", str),
    Setting("coverage_source", "PATHS", "count the device code here that no test loads (with commas between)", str),
)
_ALL = (*SETTINGS.values(), *_OWN)


class PluginOptions(NamedTuple):
    when: str | None  # a key of _WHEN
    settings: dict[str, str]
    coverage_file: str | None
    coverage_sources: list[Path]


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("fakecuda", "running CUDA code with no GPU")
    # Flags of their own, since an optional value would swallow the path in `pytest --fakecuda tests`.
    for when, text in _WHEN.items():
        flags = ["--fakecuda"] * (when == "always") + [f"--fakecuda={when}"]
        group.addoption(*flags, dest="fakecuda", action="store_const", const=when, help=text)
    parser.addini("fakecuda", "when to run CUDA code on fakecuda: always, auto or never")
    for setting in _ALL:
        flag, key = f"--fakecuda-{setting.flag}", f"fakecuda_{setting.name}"
        if setting.metavar is None:
            group.addoption(flag, action="store_const", const="1", help=setting.help)
            parser.addini(key, setting.help, type="bool", default=None)
        else:
            group.addoption(flag, metavar=setting.metavar, help=setting.help)
            parser.addini(key, setting.help)


def read(config: pytest.Config, parsed: argparse.Namespace) -> PluginOptions:
    """The command line wins over the ini file. An option asks for fakecuda; an ini setting only configures it."""
    given = {each.name: text for each in _ALL if (text := _value(config, parsed, each))}
    is_implied = any(getattr(parsed, f"fakecuda_{each.name}", None) for each in _ALL)
    when = getattr(parsed, "fakecuda", None) or _from_ini(config, "fakecuda") or ("always" if is_implied else None)
    if when is not None and when not in _WHEN:
        raise pytest.UsageError(f"bad fakecuda {when!r} in {config.inipath}: expected {', '.join(_WHEN)}")
    has_file, has_source = (getattr(parsed, f"fakecuda_coverage_{name}", None) for name in ("file", "source"))
    wants_coverage = parse_flag(given.pop("coverage", "0")) or has_file or has_source
    folder = config.invocation_params.dir if has_source else config.rootpath
    sources = [folder / path.strip() for path in given.pop("coverage_source", "").split(",") if path.strip()]
    if wants_coverage and (missing := [path for path in sources if not path.exists()]):
        raise pytest.UsageError(f"fakecuda: the coverage source {missing[0]} does not exist")
    coverage_file = given.pop("coverage_file", str(config.invocation_params.dir / "kernels.lcov"))
    return PluginOptions(when, given, coverage_file if wants_coverage else None, sources)


def _value(config: pytest.Config, parsed: argparse.Namespace, setting: Setting) -> str:
    name = f"fakecuda_{setting.name}"
    option = getattr(parsed, name, None)
    text = option or _from_ini(config, name)
    if not text:
        return ""
    try:
        setting.parse(text, f"--fakecuda-{setting.flag}" if option else name)
    except SettingError as error:
        raise pytest.UsageError(str(error)) from None
    return setting.absolute(text, config.invocation_params.dir if option else config.rootpath)


def _from_ini(config: pytest.Config, name: str) -> str:
    try:
        value = config.getini(name)
    except (TypeError, ValueError) as error:
        raise pytest.UsageError(f"bad {name}: {error}") from None
    return "" if value is None else str(value)
