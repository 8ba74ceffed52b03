"""A program's own resources, whose lives graphs can extend."""

from __future__ import annotations

from collections.abc import Callable

from fakecuda._runtime.errors import Code, invalid_value
from fakecuda._runtime.handles import Handled
from fakecuda._runtime.state import handles, scheduler
from fakecuda._runtime.streams.host_functions import call_host_function

_NO_DESTRUCTOR_SYNC = 1


class UserObject(Handled):
    noun = "a user object"
    stale_code = Code.INVALID_VALUE

    def __init__(self, destructor: Callable[[], object], references: int, flags: int) -> None:
        if flags != _NO_DESTRUCTOR_SYNC:
            raise invalid_value("a user object needs the flag that says that nothing waits for its destructor")
        self.check_count(references)
        handles.add(self)
        self._destructor = destructor
        self._references = references

    @staticmethod
    def check_count(count: int) -> None:
        if not count:
            raise invalid_value("the count of references is 0")

    def retain(self, count: int) -> None:
        self.check_count(count)
        with scheduler.lock:
            self._references += count

    def release(self, count: int) -> None:
        with scheduler.lock:
            if not 0 < count <= self._references:
                raise invalid_value(f"cannot release {count} of {self._references} references")
            self._references -= count
            if self._references:
                return
        handles.remove(self)
        call_host_function(self._destructor)
