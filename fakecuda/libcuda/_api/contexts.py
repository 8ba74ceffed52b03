"""Contexts, primary contexts, and each thread's stack of them."""

from __future__ import annotations

from typing import Any

from fakecuda import _runtime as rt
from fakecuda._abi import OptionalOutput, Pointer, Struct, needs
from fakecuda._cuda_abi.checks import check_flags, check_member
from fakecuda._runtime import Code, CudaError, invalid_value
from fakecuda._runtime.context import lifetime, ordering
from fakecuda._runtime.errors import unsupported
from fakecuda._runtime.state import state, this_thread
from fakecuda.libcuda._handles import context_or_current, find_context, find_event, usable_context
from fakecuda.libcuda._library import api
from fakecuda.libcuda._types import types

_API_VERSION = 3020
_MAP_HOST = 8  # a context's flag


@api
def cuDevicePrimaryCtxRetain(dev: int) -> int:
    return rt.retain_primary_context(rt.device(dev)).handle


@api
def cuDevicePrimaryCtxRelease(dev: int) -> None:
    lifetime.release_primary_context(rt.device(dev))


@api
def cuDevicePrimaryCtxRelease_v1(dev: int) -> None:
    if (context := rt.device(dev).primary_context) is not None and context.references:
        cuDevicePrimaryCtxRelease(dev)


@api
def cuDevicePrimaryCtxReset(dev: int) -> None:
    state.reset(rt.device(dev))


@api
def cuDevicePrimaryCtxSetFlags(dev: int, flags: int) -> None:
    if flags & _MAP_HOST:
        raise invalid_value("a primary context always maps the host's memory, and does not take the flag")
    lifetime.set_primary_flags(rt.device(dev), flags)


@api
def cuDevicePrimaryCtxSetFlags_v1(dev: int, flags: int) -> None:
    if rt.active_primary_context(rt.device(dev)):
        raise CudaError(Code.PRIMARY_CONTEXT_ACTIVE)
    cuDevicePrimaryCtxSetFlags(dev, flags)


@api
@needs("flags")
@needs("active")
def cuDevicePrimaryCtxGetState(dev: int) -> tuple[int, int]:
    context = rt.active_primary_context(device := rt.device(dev))
    return (context.flags & ~_MAP_HOST, 1) if context else (device.primary_flags, 0)


@api
def cuCtxCreate(ctxCreateParams: Struct | None, flags: int, dev: int) -> int:
    if ctxCreateParams is None:
        return cuCtxCreate_v2(flags, dev)
    if ctxCreateParams.cigParams:
        raise unsupported("contexts that are shared with graphics")
    return cuCtxCreate_v3(ctxCreateParams.execAffinityParams, ctxCreateParams.numExecAffinityParams, flags, dev)


@api
def cuCtxCreate_v3(paramsArray: Pointer, numParams: int, flags: int, dev: int) -> int:
    if paramsArray and numParams:
        raise CudaError(Code.UNSUPPORTED_EXEC_AFFINITY, "only a client of the multi-process service has an affinity")
    return cuCtxCreate_v2(flags, dev)


@api
def cuCtxCreate_v2(flags: int, dev: int) -> int:
    return lifetime.create_context(rt.device(dev), flags).handle


@api
def cuCtxDestroy(ctx: int) -> None:
    if not ctx:
        raise invalid_value("the context is null")
    lifetime.destroy_context(find_context(ctx))


@api
def cuCtxAttach(flags: int) -> int:
    check_flags(flags, 0)
    context = usable_context()
    context.references += 1
    return context.handle


@api
def cuCtxDetach(ctx: int) -> None:
    lifetime.detach_context(find_context(ctx))


@api
def cuCtxPushCurrent(ctx: int) -> None:
    if not ctx:
        raise invalid_value("the context is null")
    rt.push_context(find_context(ctx))


@api
def cuCtxPopCurrent() -> OptionalOutput:
    context = _asked_about()
    rt.set_current_context(None)
    return context.handle


@api
def cuCtxSetCurrent(ctx: int) -> None:
    rt.set_current_context(find_context(ctx) if ctx else None)


@api
def cuCtxGetCurrent() -> int:
    return this_thread.stack[-1].handle if this_thread.stack else 0


def _asked_about() -> rt.Context:
    """The current context, for calls by which libraries find out whether there is one. So they get no explanation."""
    if not this_thread.stack:
        raise CudaError(Code.INVALID_CONTEXT)
    return rt.current_context()


def _alive(context: rt.Context) -> rt.Context:
    if context.destroyed:
        context.check()
    return context


@api
def cuCtxGetDevice() -> int:
    return _asked_about().device.ordinal


@api
def cuCtxGetDevice_v2(ctx: int) -> int:
    return find_context(ctx).device.ordinal if ctx else cuCtxGetDevice()


@api
def cuCtxGetApiVersion(ctx: int) -> int:
    if (find_context(ctx) if ctx else _asked_about()).destroyed:
        raise CudaError(Code.INVALID_CONTEXT)
    return _API_VERSION


@api
def cuCtxGetId(ctx: int) -> int:
    return _alive(context_or_current(ctx)).serial


@api
def cuCtxGetFlags() -> int:
    context = _alive(rt.current_context())
    return context.flags | _MAP_HOST * context.is_primary


@api
def cuCtxSetFlags(flags: int) -> None:
    context = usable_context()
    context.set_flags(flags & ~_MAP_HOST | context.flags & _MAP_HOST)


@api
def cuCtxGetExecAffinity(typename: int) -> Any:
    profile, affinity = usable_context().device.profile, types.CUexecAffinityParam()
    if typename != affinity.type:
        raise CudaError(Code.UNSUPPORTED_EXEC_AFFINITY, "the only affinity is a count of multiprocessors")
    affinity.param.smCount.val = profile["MULTIPROCESSOR_COUNT"]
    return affinity


@api
def cuCtxSynchronize() -> None:
    rt.current_context().synchronize()


@api
def cuCtxSynchronize_v2(ctx: int) -> None:
    context_or_current(ctx).synchronize()


@api
def cuCtxRecordEvent(hCtx: int, hEvent: int) -> None:
    ordering.record_context(find_context(hCtx), find_event(hEvent))


@api
def cuCtxWaitEvent(hCtx: int, hEvent: int) -> None:
    ordering.wait_in_context(find_context(hCtx), find_event(hEvent))


@api
def cuCtxGetLimit(limit: int) -> int:
    return rt.get_limit(rt.current_context(), limit)


@api
def cuCtxSetLimit(limit: int, value: int) -> None:
    rt.set_limit(rt.current_context(), limit, value)


@api
def cuCtxGetCacheConfig() -> int:
    return usable_context().cache_config


@api
def cuCtxSetCacheConfig(config: int) -> None:
    context = usable_context()
    check_member(config, types.CUfunc_cache)
    context.cache_config = config


@api
def cuCtxGetSharedMemConfig() -> int:
    usable_context()
    return int(types.CUsharedconfig.CU_SHARED_MEM_CONFIG_FOUR_BYTE_BANK_SIZE)


@api
def cuCtxSetSharedMemConfig(config: int) -> None:
    """Banks have had a fixed size since Maxwell."""
    usable_context()
    check_member(config, types.CUsharedconfig)


@api
def cuCtxGetStreamPriorityRange() -> tuple[int, int]:
    return usable_context().device.profile.priority_range


@api
def cuCtxResetPersistingL2Cache() -> None:
    usable_context()


@api
def cuCtxEnablePeerAccess(peerContext: int, Flags: int) -> None:
    context = rt.current_context()
    check_flags(Flags, 0)
    context.enable_peer_access(find_context(peerContext))


@api
def cuCtxDisablePeerAccess(peerContext: int) -> None:
    rt.current_context().disable_peer_access(find_context(peerContext))


@api
def cuProfilerStart() -> None:
    """This and cuProfilerStop address NVIDIA's profilers, and do nothing on a GPU unless one is attached."""
    usable_context()


@api
def cuProfilerStop() -> None:
    usable_context()
