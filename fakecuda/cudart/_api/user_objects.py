"""Reference-counted resources of the program's own, which graphs can hold."""

from __future__ import annotations

from fakecuda._runtime.errors import invalid_value
from fakecuda.cudart import _host_calls
from fakecuda.cudart._abi import types
from fakecuda.cudart._abi.functions import api
from fakecuda.cudart._errors import check_flags
from fakecuda.cudart._graphs.graph import graphs
from fakecuda.cudart._graphs.user_objects import UserObject, user_objects


@api
def cudaUserObjectCreate(ptr: int, destroy: int, initialRefcount: int, flags: int) -> int:
    if not destroy or flags != types.cudaUserObjectFlags.cudaUserObjectNoDestructorSync:
        raise invalid_value("a user object needs a destructor and the flag cudaUserObjectNoDestructorSync")
    return user_objects.add(UserObject(_host_calls.guarded_call(destroy, ptr), initialRefcount))


@api
def cudaUserObjectRetain(object: int, count: int) -> None:
    user_objects[object].retain(count)


@api
def cudaUserObjectRelease(object: int, count: int) -> None:
    user_objects[object].release(count)


@api
def cudaGraphRetainUserObject(graph: int, object: int, count: int, flags: int) -> None:
    check_flags(flags, types.cudaUserObjectRetainFlags.cudaGraphUserObjectMove)
    graphs[graph].retain(user_objects[object], count, takes_over=bool(flags))


@api
def cudaGraphReleaseUserObject(graph: int, object: int, count: int) -> None:
    graphs[graph].release(user_objects[object], count)
