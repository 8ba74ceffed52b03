"""Launching kernels."""

from __future__ import annotations

import math

from fakecuda import _runtime as rt
from fakecuda._abi import Struct
from fakecuda._runtime.code.kernels import NO_CLUSTER
from fakecuda._runtime.code.launch_attributes import LaunchAttribute, check_launch_event, check_value
from fakecuda._runtime.errors import Code, CudaError, invalid_value, unsupported
from fakecuda.cudart import _contexts, _images, _kernel_arguments
from fakecuda.cudart._api.events import cudaEventRecordWithFlags
from fakecuda.cudart._errors import check_member
from fakecuda.cudart._handles import find_event, find_stream, stream_for_work
from fakecuda.cudart._kernel_arguments import shape
from fakecuda.cudart._launch_attributes import read_value
from fakecuda.cudart._library import api
from fakecuda.cudart._types import types

_CLUSTER_SHAPES = (LaunchAttribute.CLUSTER_DIMENSION, LaunchAttribute.PREFERRED_CLUSTER_DIMENSION)
_EVENTS = (LaunchAttribute.PROGRAMMATIC_EVENT, LaunchAttribute.LAUNCH_COMPLETION_EVENT)


def _launch(function: int, grid: Struct, block: Struct, args: int, shared: int, handle: int, cooperative: bool) -> None:
    stream = stream_for_work(handle)
    context = _contexts.usable_context()
    if (owner := stream.context.device) is not context.device:
        detail = f"the stream is on device {owner.ordinal}, and the current device is {context.device.ordinal}"
        raise CudaError(Code.INVALID_HANDLE, f"{detail}: call cudaSetDevice first")
    try:
        kernel = _images.find_kernel(function, stream.context)
    except CudaError as error:
        # A GPU would have run it, so a program that checks only its next synchronisation must not miss this.
        if error.code is Code.NOT_SUPPORTED:
            context.fail(error)
        raise
    arguments = _kernel_arguments.pack(kernel, args)
    try:
        rt.launch(stream, kernel, shape(grid), shape(block), arguments, shared % (1 << 32), cooperative)
    except CudaError:
        if (active := stream.capture) is not None:
            active.is_invalidated = True
        raise


@api
def cudaLaunchKernel(func: int, gridDim: Struct, blockDim: Struct, args: int, sharedMem: int, stream: int) -> None:
    _launch(func, gridDim, blockDim, args, sharedMem, stream, cooperative=False)


@api
def cudaLaunchCooperativeKernel(
    func: int, gridDim: Struct, blockDim: Struct, args: int, sharedMem: int, stream: int
) -> None:
    _launch(func, gridDim, blockDim, args, sharedMem, stream, cooperative=True)


def check_launch_attribute(attribute: int, value: Struct) -> None:
    """Of a launch or a kernel node, as far as it can be checked without the others."""
    check_member(attribute, types.cudaLaunchAttributeID)
    if attribute == LaunchAttribute.SYNCHRONIZATION_POLICY:
        raise invalid_value("only a stream has a synchronisation policy")
    check_value(LaunchAttribute(attribute), read_value(attribute, value), rt.current_device().profile)
    if attribute == LaunchAttribute.CLUSTER_DIMENSION and math.prod(shape(value.clusterDim)) > 1:
        raise unsupported("clusters of more than one block")
    if attribute == LaunchAttribute.DEVICE_UPDATABLE_KERNEL_NODE and value.deviceUpdatableKernelNode.deviceUpdatable:
        raise unsupported("updating graph nodes from the device")


@api
def cudaLaunchKernelExC(config: Struct, func: int, args: int) -> None:
    if config.numAttrs and not config.attrs:
        raise invalid_value("the array of attributes is null")
    values = {attribute.id: attribute.val for attribute in config.attrs.read(config.numAttrs)}
    is_captured = find_stream(config.stream).capture is not None
    if values.keys() & _CLUSTER_SHAPES:
        cluster, preferred = (
            shape(values[each].clusterDim) if each in values else NO_CLUSTER for each in _CLUSTER_SHAPES
        )
        _images.find_kernel(func, _contexts.usable_context()).check_cluster(shape(config.gridDim), cluster, preferred)
    for attribute, value in values.items():
        check_launch_attribute(attribute, value)
    if LaunchAttribute.DEVICE_UPDATABLE_KERNEL_NODE in values and not is_captured:
        raise CudaError(Code.NOT_SUPPORTED, "only a captured launch can be updatable from the device")
    events = [values[each].programmaticEvent for each in _EVENTS if each in values]  # both members start alike
    for each in events:
        check_launch_event(find_event(each.event), each.flags, is_captured)
    cooperative = LaunchAttribute.COOPERATIVE in values and bool(values[LaunchAttribute.COOPERATIVE].cooperative)
    _launch(func, config.gridDim, config.blockDim, args, config.dynamicSmemBytes, config.stream, cooperative)
    if is_captured:
        priority = getattr(values.get(LaunchAttribute.PRIORITY), "priority", None)
        overlap = values.get(LaunchAttribute.PROGRAMMATIC_STREAM_SERIALIZATION)
        may_overlap = bool(overlap and overlap.programmaticStreamSerializationAllowed)
        stream, hints = find_stream(config.stream), {name: bytes(value) for name, value in values.items()}
        assert stream.capture is not None
        stream.capture.amend_launch(stream, priority, hints, may_overlap)
    for each in events:
        cudaEventRecordWithFlags(each.event, config.stream, each.flags)
