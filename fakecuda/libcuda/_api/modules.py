"""Modules, and the linker."""

from __future__ import annotations

import ctypes
import os

from fakecuda import _runtime as rt
from fakecuda._abi import Pointer, needs
from fakecuda._cuda_abi.checks import check_member
from fakecuda._runtime import Code, CudaError, by_handle, invalid_value
from fakecuda._runtime.code.images import JitOptions, read_file, read_memory, read_module_images
from fakecuda._runtime.code.linker import Linker
from fakecuda._runtime.state import handles
from fakecuda.libcuda._handles import find_module, symbol_name, usable_context
from fakecuda.libcuda._jit import Jit
from fakecuda.libcuda._library import api
from fakecuda.libcuda._types import types


def _load(context: rt.Context, data: bytes, options: JitOptions = ()) -> int:
    module = rt.Module(context, read_module_images(data, options, context.device.profile))
    context.owned.add(module)
    return module.handle


@api
def cuModuleLoad(fname: bytes) -> int:
    return _load(usable_context(), read_file(fname))


@api
def cuModuleLoadData(image: int) -> int:
    return _load(usable_context(), read_memory(image))


@api
def cuModuleLoadFatBinary(fatCubin: int) -> int:
    return cuModuleLoadData(fatCubin)


@api
def cuModuleLoadDataEx(image: int, numOptions: int, options: Pointer, optionValues: Pointer) -> int:
    context = usable_context()
    with Jit(options, optionValues, numOptions).running() as given:
        return _load(context, read_memory(image), given)


@api
def cuModuleUnload(hmod: int) -> None:
    module = find_module(hmod)
    module.context.check()
    if module not in module.context.owned:
        raise CudaError(Code.NOT_PERMITTED, "the module belongs to a library, and is unloaded with it")
    module.context.owned.remove(module)
    module.unload()


@api
def cuModuleGetLoadingMode() -> int:
    modes = types.CUmoduleLoadingMode
    is_eager = os.environ.get("CUDA_MODULE_LOADING") == "EAGER"
    return int(modes.CU_MODULE_EAGER_LOADING if is_eager else modes.CU_MODULE_LAZY_LOADING)


@api
def cuModuleGetFunction(hmod: int, name: bytes) -> int:
    return find_module(hmod).kernel(symbol_name(name)).handle


@api
def cuModuleGetFunctionCount(mod: int) -> int:
    return len(find_module(mod).ptx.kernels)


@api
def cuModuleEnumerateFunctions(numFunctions: int, mod: int) -> list[int]:
    module = find_module(mod)
    return [module.kernel(name).handle for name in list(module.ptx.kernels)[:numFunctions]]


@api
@needs("dptr", "bytes")
def cuModuleGetGlobal(hmod: int, name: bytes) -> tuple[int, int]:
    variable = find_module(hmod).variable(symbol_name(name))
    return variable.address, variable.size


class _LinkState(Linker):
    """Keeps the options that point to the program's logs, and the image that it points the program to."""

    jit: Jit
    output: ctypes.Array[ctypes.c_char] | None = None


@api
def cuLinkCreate(numOptions: int, options: Pointer, optionValues: Pointer) -> int:
    context, jit = usable_context(), Jit(options, optionValues, numOptions)
    with jit.running() as given:
        linker = _LinkState(context, given)
    linker.jit = jit
    return handles.keep(linker)


def _for_input(state: int, input_type: int) -> _LinkState:
    linker = by_handle(_LinkState, state)
    check_member(input_type, types.CUjitInputType)
    return linker


@api
def cuLinkAddData(
    state: int,
    typename: int,
    data: int,
    size: int,
    name: bytes | None,
    numOptions: int,
    options: Pointer,
    optionValues: Pointer,
) -> None:
    linker = _for_input(state, typename)
    if not size:
        raise invalid_value("the data is empty")
    with linker.jit.running(), Jit(options, optionValues, numOptions).running() as given:
        linker.add_data(read_memory(data, size), typename, given)


@api
def cuLinkAddFile(
    state: int, typename: int, path: bytes, numOptions: int, options: Pointer, optionValues: Pointer
) -> None:
    linker = _for_input(state, typename)
    with linker.jit.running(), Jit(options, optionValues, numOptions).running() as given:
        linker.add_file(os.fsdecode(path), typename, given)


@api
@needs("cubinOut")
def cuLinkComplete(state: int) -> tuple[int, int]:
    linker = by_handle(_LinkState, state)
    if linker.output is None:
        with linker.jit.running():
            image = linker.complete_as_cubin(usable_context())
        linker.output = ctypes.create_string_buffer(image, len(image))
    return ctypes.addressof(linker.output), len(linker.output)


@api
def cuLinkDestroy(state: int) -> None:
    handles.remove(by_handle(_LinkState, state))
