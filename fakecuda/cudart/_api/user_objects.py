"""Reference-counted resources of the program's own, which graphs can hold."""

from __future__ import annotations

from fakecuda._runtime import by_handle
from fakecuda._runtime.errors import invalid_value
from fakecuda._runtime.graphs.graph import Graph
from fakecuda._runtime.graphs.user_objects import UserObject
from fakecuda._runtime.state import handles
from fakecuda.cudart import _host_calls
from fakecuda.cudart._errors import check_flags
from fakecuda.cudart._library import api
from fakecuda.cudart._types import types


@api
def cudaUserObjectCreate(ptr: int, destroy: int, initialRefcount: int, flags: int) -> int:
    if not destroy or flags != types.cudaUserObjectFlags.cudaUserObjectNoDestructorSync:
        raise invalid_value("a user object needs a destructor and the flag cudaUserObjectNoDestructorSync")
    return handles.keep(UserObject(_host_calls.bound_call(destroy, ptr), initialRefcount))


@api
def cudaUserObjectRetain(object: int, count: int) -> None:
    by_handle(UserObject, object).retain(count)


@api
def cudaUserObjectRelease(object: int, count: int) -> None:
    by_handle(UserObject, object).release(count)


@api
def cudaGraphRetainUserObject(graph: int, object: int, count: int, flags: int) -> None:
    check_flags(flags, types.cudaUserObjectRetainFlags.cudaGraphUserObjectMove)
    by_handle(Graph, graph).retain(by_handle(UserObject, object), count, takes_over=bool(flags))


@api
def cudaGraphReleaseUserObject(graph: int, object: int, count: int) -> None:
    by_handle(Graph, graph).release(by_handle(UserObject, object), count)
