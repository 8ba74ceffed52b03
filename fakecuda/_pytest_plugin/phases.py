"""Keeps what the device did in a test with that test: its settings, its faults and its findings."""

from __future__ import annotations

import contextlib
from collections.abc import Generator, Iterator
from typing import TYPE_CHECKING

import pytest

from fakecuda._pytest_plugin.findings import collected_findings
from fakecuda._pytest_plugin.marker import settings_of
from fakecuda._pytest_plugin.reports import Phase, launches_key, phase_key, queued_work, unchecked_launches
from fakecuda._pytest_plugin.session import Mode, mode_key
from fakecuda._settings import configure, settings

if TYPE_CHECKING:
    from fakecuda._runtime import Work

_Hook = Generator[None, object, object]
_OUTCOMES = (Exception, pytest.fail.Exception, pytest.skip.Exception, SystemExit)
_settings_key = pytest.StashKey[contextlib.ExitStack]()
_own_work_key: pytest.StashKey[set[Work]] = pytest.StashKey()


# `trylast` puts these inside pytest's capture, so that late device output goes to the test that caused it.
@pytest.hookimpl(wrapper=True, trylast=True)
def pytest_runtest_setup(item: pytest.Item) -> _Hook:
    undo = item.stash[_settings_key] = contextlib.ExitStack()
    # With the option, a test is unchecked only because its marker says so.
    if _is_watched(item) and not settings.check:
        item.stash[launches_key] = unchecked_launches()
    if values := settings_of(item):
        undo.enter_context(configure(**values))
    return (yield from _watched(item, "setup"))


@pytest.hookimpl(wrapper=True, trylast=True)
def pytest_runtest_call(item: pytest.Item) -> _Hook:
    return (yield from _watched(item, "call"))


@pytest.hookimpl(wrapper=True, trylast=True)
def pytest_runtest_teardown(item: pytest.Item) -> _Hook:
    with item.stash.get(_settings_key, contextlib.ExitStack()):
        return (yield from _watched(item, "teardown"))


def _is_watched(item: pytest.Item) -> bool:
    mode = item.config.stash[mode_key]
    return mode is Mode.EMULATING or (mode is Mode.UNASKED and item.get_closest_marker("fakecuda") is not None)


def _watched(item: pytest.Item, phase: str) -> _Hook:
    if not _is_watched(item):
        return (yield)
    from fakecuda import _runtime
    from fakecuda._runtime.revision import revise

    problems: list[str] = []
    thread = _runtime.state.thread
    stacks_before = list(thread.stack), list(thread.pushed_by_pycuda)

    def undo_pushes() -> None:
        if phase != "teardown":  # a test that ends early does not get to pop what it pushed
            thread.stack[:], thread.pushed_by_pycuda[:] = stacks_before
            revise()

    failure = None
    try:
        with collected_findings(problems), _device_left_usable(phase, problems), _own_kernels_ended(item, phase):
            result = yield
        if problems:
            failure = pytest.fail.Exception("\n\n".join(problems), pytrace=False)
            raise failure
    finally:
        item.stash[phase_key] = Phase(problems, failure, undo_pushes)
    return result


@contextlib.contextmanager
def _device_left_usable(phase: str, problems: list[str]) -> Iterator[None]:
    try:
        yield
    except _OUTCOMES:
        problems += _unseen_faults()
        raise
    if phase != "setup":  # a fixture's work stays queued, since it is for the test to wait for it
        problems += _unseen_faults()


@contextlib.contextmanager
def _own_kernels_ended(item: pytest.Item, phase: str) -> Iterator[None]:
    """A kernel that the test leaves polling has until its fixtures are torn down. One of theirs may outlive it."""
    from fakecuda._runtime.state import scheduler

    earlier = queued_work()
    try:
        yield
    finally:
        if phase == "call":
            item.stash[_own_work_key] = queued_work() - earlier
    if phase == "teardown":
        scheduler.wait([work for work in item.stash.get(_own_work_key, set()) & queued_work() if work.started])


def _unseen_faults() -> list[str]:
    from fakecuda import _runtime

    return [f"a kernel failed, and the test did not wait to see it: {fault}" for fault in _runtime.state.clear_faults()]
