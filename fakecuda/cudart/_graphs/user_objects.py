"""A program's own resources, whose lives graphs can extend."""

from __future__ import annotations

from collections.abc import Callable

from fakecuda import _runtime as rt
from fakecuda._runtime.streams.scheduler import scheduler
from fakecuda.cudart._handles import HandleTable


class UserObject:
    def __init__(self, destructor: Callable[[], object], references: int) -> None:
        self.check_count(references)
        self.handle = rt.new_handle()
        self._destructor = destructor
        self._references = references

    @staticmethod
    def check_count(count: int) -> None:
        if not count:
            raise rt.invalid_value("the count of references is 0")

    def retain(self, count: int) -> None:
        self.check_count(count)
        with scheduler.lock:
            self._references += count

    def release(self, count: int) -> None:
        with scheduler.lock:
            if not 0 < count <= self._references:
                raise rt.invalid_value(f"cannot release {count} of {self._references} references")
            self._references -= count
            if self._references:
                return
        user_objects.remove(self.handle)
        self._destructor()


user_objects: HandleTable[UserObject] = HandleTable("a user object")
