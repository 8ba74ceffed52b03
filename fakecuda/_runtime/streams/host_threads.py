"""Whether any thread of the host could still write the memory that a kernel polls."""

from __future__ import annotations

import os
import threading
from collections.abc import Collection

_FUTEX_CALLS = {"x86_64": "202", "aarch64": "98"}


def may_act(waiting: Collection[int], has_native_callers: bool) -> bool:
    """`waiting` has the native ids of the threads that wait for the device."""
    # After a fork, Python before 3.13 still gives the main thread the id that it had in the parent.
    main = threading.main_thread()
    threads = {os.getpid() if thread is main else thread.native_id for thread in threading.enumerate()}
    if has_native_callers:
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
