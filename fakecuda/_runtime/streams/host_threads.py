"""Whether any thread of the host could still write the memory that a kernel polls."""

from __future__ import annotations

import os
import threading
from collections.abc import Collection

_FUTEX_CALLS = {"x86_64": "202", "aarch64": "98"}

_has_native_callers = False


def expect_native_callers() -> None:
    """From now on, threads that Python does not know of may hold device pointers too."""
    global _has_native_callers
    _has_native_callers = True


def may_act(waiting: Collection[int]) -> bool:
    """`waiting` has the native ids of the threads that wait for the device."""
    # After a fork, Python before 3.13 still gives the main thread the id that it had in the parent.
    main = threading.main_thread()
    threads = {os.getpid() if thread is main else thread.native_id for thread in threading.enumerate()}
    if _has_native_callers:
        try:
            threads = set(map(int, os.listdir("/proc/self/task")))
        except OSError:
            return True
    return not all(thread in waiting or _is_parked(thread) for thread in threads - {threading.get_native_id()})


def _is_parked(thread: int | None) -> bool:
    """Whether it sleeps on a lock with no time limit, so that only another thread can wake it."""
    try:
        with open(f"/proc/self/task/{thread}/syscall") as file:
            call, *arguments = file.read().split()
    except (OSError, ValueError):
        return False
    return call == _FUTEX_CALLS.get(os.uname().machine) and arguments[3] == "0x0"
