from __future__ import annotations

from fakecuda._abi import OptionalOutput
from fakecuda._math import Address, Failure
from fakecuda._runtime import invalid_value
from fakecuda._runtime.errors import unsupported
from fakecuda.cufft._library import Status, api, types
from fakecuda.cufft._plans import Plan, find_plan


@api
def cufftGetVersion() -> OptionalOutput:
    return types.CUFFT_VERSION


@api
def cufftGetProperty(typename: int) -> int:
    version = (types.CUFFT_VER_MAJOR, types.CUFFT_VER_MINOR, types.CUFFT_VER_PATCH)
    if typename not in range(len(version)):
        raise Failure(Status.CUFFT_INVALID_TYPE, f"{typename} is not a libraryPropertyType")
    return int(version[typename])


@api
def cufftCreate() -> int:
    return Plan().number


@api
def cufftDestroy(plan: int) -> None:
    if plan != types.CUFFT_PLAN_NULL:
        find_plan(plan).destroy()


@api
def cufftSetStream(plan: int, stream: int) -> None:
    find_plan(plan).stream_handle = stream


@api
def cufftGetSize(plan: int) -> int:
    return find_plan(plan).made().work_size


@api
def cufftSetAutoAllocation(plan: int, autoAllocate: int) -> None:
    find_plan(plan).allocates = bool(autoAllocate)


@api
def cufftSetWorkArea(plan: int, workArea: Address) -> None:
    find_plan(plan).use_work_area(workArea)


@api
def cufftXtSetWorkAreaPolicy(plan: int, policy: int, workSize: Address) -> None:
    size = find_plan(plan).made().work_size
    if policy != types.cufftXtWorkAreaPolicy.CUFFT_WORKAREA_MINIMAL:
        raise Failure(Status.CUFFT_INVALID_PLAN, "cuFFT has no policy but CUFFT_WORKAREA_MINIMAL")
    if size:
        raise Failure(Status.CUFFT_INVALID_SIZE, "the transform is too long to do without a work area")


@api
def cufftXtSetGPUs(plan: int, nGPUs: int, whichGPUs: Address) -> None:
    find_plan(plan)
    if nGPUs < 2:
        raise invalid_value(f"nGPUs is {nGPUs}, and must be at least 2")
    raise unsupported("a cuFFT plan for several GPUs")


@api
def cufftSetPlanPropertyInt64(plan: int, property: int, value: int) -> None:
    found = find_plan(plan)
    if found.transform is not None:
        raise Failure(Status.CUFFT_NOT_SUPPORTED, "a property must be set before the plan is made")
    _check_property(property)
    found.is_patient = bool(value)


@api
def cufftResetPlanProperty(plan: int, property: int) -> None:
    cufftSetPlanPropertyInt64(plan, property, 0)


@api
def cufftGetPlanPropertyInt64(plan: int, property: int) -> int:
    found = find_plan(plan)
    _check_property(property)
    return int(found.is_patient)


def _check_property(property: int) -> None:
    if property == types.cufftProperty.NVFFT_PLAN_PROPERTY_INT64_MAX_NUM_HOST_THREADS:
        raise Failure(Status.CUFFT_NOT_SUPPORTED, "cuFFT does not have this property")
    if property != types.cufftProperty.NVFFT_PLAN_PROPERTY_INT64_PATIENT_JIT:
        raise invalid_value(f"{property} is not a cufftProperty")
