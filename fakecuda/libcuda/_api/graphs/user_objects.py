"""Reference-counted resources of the program's own, which graphs can hold."""

from __future__ import annotations

from fakecuda._cuda_abi.checks import check_flags
from fakecuda._runtime import by_handle
from fakecuda._runtime.graphs.graph import Graph
from fakecuda._runtime.graphs.user_objects import UserObject
from fakecuda._runtime.state import handles
from fakecuda._runtime.streams.callbacks import bound_call
from fakecuda.libcuda._library import api
from fakecuda.libcuda._types import types


@api
def cuUserObjectCreate(ptr: int, destroy: int, initialRefcount: int, flags: int) -> int:
    return handles.keep(UserObject(bound_call(destroy, ptr), initialRefcount, flags))


@api
def cuUserObjectRetain(object: int, count: int) -> None:
    by_handle(UserObject, object).retain(count)


@api
def cuUserObjectRelease(object: int, count: int) -> None:
    by_handle(UserObject, object).release(count)


@api
def cuGraphRetainUserObject(graph: int, object: int, count: int, flags: int) -> None:
    check_flags(flags, types.CUuserObjectRetain_flags.CU_GRAPH_USER_OBJECT_MOVE)
    by_handle(Graph, graph).retain(by_handle(UserObject, object), count, takes_over=bool(flags))


@api
def cuGraphReleaseUserObject(graph: int, object: int, count: int) -> None:
    by_handle(Graph, graph).release(by_handle(UserObject, object), count)
