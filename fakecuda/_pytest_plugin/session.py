"""Turns fakecuda on for a test session. It stays on until the process ends, since reports are written then."""

from __future__ import annotations

import argparse
import enum
import os
from collections.abc import Generator

import pytest

import fakecuda
from fakecuda._errors import UsageError
from fakecuda._pytest_plugin import options
from fakecuda._settings import SETTINGS, check_environment, configure, settings


class Mode(enum.Enum):
    UNASKED = enum.auto()  # markers still work, for tests that import fakecuda themselves
    EMULATING = enum.auto()
    REAL_GPU = enum.auto()
    REFUSED = enum.auto()


mode_key = pytest.StashKey[Mode]()
_notice_key = pytest.StashKey[str | None]()
_MODE_VARIABLE = "_FAKECUDA_PYTEST_MODE"  # for xdist's workers


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_load_initial_conftests(early_config: pytest.Config) -> Generator[None, object, object]:
    """This early, because a conftest.py may import a client, and so may pytest 8's wrapper, for `filterwarnings`."""
    _activate(early_config, early_config.known_args_namespace, may_restart=True)
    return (yield)


def pytest_configure(config: pytest.Config) -> None:
    if mode_key not in config.stash:  # a conftest.py loaded the plugin
        _activate(config, config.option)


def pytest_report_header(config: pytest.Config) -> str | None:
    match config.stash[mode_key]:
        case Mode.EMULATING:
            return f"fakecuda: {settings.device.name}, schedule {settings.schedule}"
        case Mode.REAL_GPU:
            return "fakecuda: not used, since this machine has a GPU"
    return None


@pytest.hookimpl(trylast=True)
def pytest_sessionstart(session: pytest.Session) -> None:
    """Not in the header, which -q leaves out."""
    terminal = session.config.pluginmanager.get_plugin("terminalreporter")
    if (notice := session.config.stash.get(_notice_key, None)) and terminal:
        terminal.write_line(notice)


def _activate(config: pytest.Config, parsed: argparse.Namespace, *, may_restart: bool = False) -> None:
    request = options.read(config, parsed)
    mode = config.stash[mode_key] = _choose_mode(request.when)
    if mode is not Mode.EMULATING:
        return
    from fakecuda._pytest_plugin.restart import restart_if_late

    try:
        if may_restart:
            restart_if_late(config)
        _emulate(config, request)
    except (RuntimeError, UsageError) as error:
        raise pytest.UsageError(f"fakecuda: {error}") from None


def _emulate(config: pytest.Config, request: options.PluginOptions) -> None:
    from fakecuda._pytest_plugin.summary import Summary
    from fakecuda._stand_ins import show_hidden_devices, stand_in_variables

    fakecuda.install()
    check_environment()
    os.environ.update(stand_in_variables())
    # The optimiser merges and moves lines, so exact coverage needs -G.
    defaults = {"debug": "1"} if request.coverage_file and SETTINGS["debug"].variable not in os.environ else {}
    configure(**{**defaults, **request.settings})
    if not _is_worker():  # what a worker inherits, a conftest.py has set
        config.stash[_notice_key] = show_hidden_devices()
    if settings.check:
        from fakecuda._checker.session import start_if_asked

        start_if_asked()
    if settings.profile:
        from fakecuda._profiler.whole_run import answer_for_children

        answer_for_children(settings.profile)
    config.pluginmanager.register(Summary(), "fakecuda-summary")
    if request.coverage_file:
        from fakecuda._pytest_plugin.coverage import KernelCoverage

        coverage = KernelCoverage(request.coverage_file, request.coverage_sources)
        config.pluginmanager.register(coverage, "fakecuda-coverage")


def _is_worker() -> bool:
    """One of xdist's, and not a pytest that a test in such a worker has started."""
    return "PYTEST_XDIST_WORKER" in os.environ and "PYTEST_CURRENT_TEST" not in os.environ


def _choose_mode(when: str | None) -> Mode:
    if when == "auto":
        from fakecuda._pytest_plugin.real_gpu import has_real_gpu

        # A worker must not find the GPU that CUDA_VISIBLE_DEVICES hid before it was cleared.
        if not (_is_worker() and _MODE_VARIABLE in os.environ):
            os.environ[_MODE_VARIABLE] = (Mode.REAL_GPU if has_real_gpu() else Mode.EMULATING).name
        return Mode[os.environ[_MODE_VARIABLE]]
    return {None: Mode.UNASKED, "never": Mode.REFUSED, "always": Mode.EMULATING}[when]
