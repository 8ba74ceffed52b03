"""What ptxas or the driver refuses at load is refused here, however the PTX arrives."""

import numpy as np
import pycuda.driver as cuda
import pytest
from support.bare import HEADER, handwritten
from support.runtime_api import ok

from fakecuda import _runtime, cudart
from fakecuda._compile import Image, wheels
from fakecuda._compile.compilers import ptxas

pytestmark = pytest.mark.usefixtures("fresh_context")
MISTAKE = handwritten("ld.global.wb.u32 %r1, [%out];")
PADDING = f"/*{' ' * 70_000}*/"


def load(text):
    return cuda.module_from_buffer(text.encode())


def link(text):
    linker = cuda.Linker()
    linker.add_data(f"{HEADER}.visible .func other() {{ ret; }}".encode(), cuda.jit_input_type.PTX)
    linker.add_data(text.encode(), cuda.jit_input_type.PTX)
    return linker.link_module()


def load_as_image(text):
    return cuda.module_from_buffer(Image(text).to_bytes())


@pytest.fixture(params=["with the nvcc extra", "without it"])
def either_ptxas(request, monkeypatch):
    """A comment that keeps the two apart in the cache."""
    if request.param == "without it":
        find = wheels.wheel_file
        monkeypatch.setattr(wheels, "wheel_file", lambda path: None if path == "bin/ptxas" else find(path))
    return f"// {request.param}\n"


def hungry(tuning=""):
    """A kernel that holds 100 values at once."""
    loads = "".join(f"ld.volatile.global.b32 v{index}, [%out];" for index in range(100))
    stores = "".join(f"st.volatile.global.b32 [%out], v{index};" for index in range(100))
    return handwritten(f".reg .b32 v<100>; {loads}{stores}").replace("out) {", f"out) {tuning} {{")


@pytest.mark.parametrize("padding", ["", PADDING], ids=["short", "long"])
@pytest.mark.parametrize("arrive", [load, link, load_as_image])
def test_a_mistake_is_refused_at_load_with_its_line(either_ptxas, arrive, padding):
    with pytest.raises(cuda.Error, match=r"(?s)line 9.*ld\.global\.wb\.u32"):
        arrive(either_ptxas + MISTAKE + padding)


@pytest.mark.parametrize("padding", ["", PADDING], ids=["short", "long"])
@pytest.mark.parametrize("arrive", [load, link])
def test_a_launch_needs_the_registers_that_ptxas_counts(either_ptxas, arrive, padding):
    kernel, out = arrive(either_ptxas + hungry() + padding).get_function("k"), cuda.mem_alloc(4)
    assert 96 < kernel.num_regs <= 128
    kernel(out, block=(kernel.max_threads_per_block, 1, 1))
    with pytest.raises(cuda.Error, match="too many resources"):
        kernel(out, block=(kernel.max_threads_per_block + 1, 1, 1))


def test_ptxas_does_not_read_a_long_text_again_for_each_kernel(monkeypatch):
    runs, assemble = [], ptxas.assemble
    monkeypatch.setattr(ptxas, "assemble", lambda *arguments: runs.append(1) or assemble(*arguments))
    module = load(HEADER + "".join(f".entry k{number}() {{ ret; }}" for number in range(100)) + PADDING)
    assert all(module.get_function(f"k{number}").num_regs for number in range(100))
    assert len(runs) <= 10


def test_a_bound_on_the_block_bounds_the_registers():
    assert load(hungry(".maxntid 1024")).get_function("k").num_regs <= 64


@pytest.mark.parametrize(
    ("option", "most"), [((cuda.jit_option.MAX_REGISTERS, 40), 40), ((cuda.jit_option.THREADS_PER_BLOCK, 1024), 64)]
)
def test_jit_options_bound_the_registers(option, most):
    linker = cuda.Linker(None, [option])
    linker.add_data(hungry().encode(), cuda.jit_input_type.PTX)
    for module in (cuda.module_from_buffer(hungry().encode(), [option]), linker.link_module()):
        assert module.get_function("k").num_regs <= most


def test_jit_options_reach_a_library():
    library = ok(
        cudart.cudaLibraryLoadData(
            hungry().encode(), [cudart.cudaJitOption.cudaJitMaxRegisters], [40], 1, None, None, 0
        )
    )
    assert ok(cudart.cudaFuncGetAttributes(ok(cudart.cudaLibraryGetKernel(library, b"k")))).numRegs <= 40


@pytest.mark.parametrize(("level", "residue"), [(0, 0), (1, 2**-40)])
def test_nothing_is_fused_without_optimisation(level, residue):
    body = "ld.v2.f32 {%f1, %f2}, [%out]; mul.f32 %f1, %f1, %f1; sub.f32 %f1, %f1, %f2; st.f32 [%out], %f1;"
    module = cuda.module_from_buffer(handwritten(body).encode(), [(cuda.jit_option.OPTIMIZATION_LEVEL, level)])
    x = np.array([1 + 2**-20, 1 + 2**-19], np.float32)
    module.get_function("k")(cuda.InOut(x), block=(1, 1, 1))
    assert x[0] == residue


@pytest.mark.parametrize("version", ["9.1", "10.0", "8.9"])
def test_a_version_that_the_driver_does_not_know_is_refused(version):
    with pytest.raises(_runtime.CudaError) as caught:
        _runtime.Module(_runtime.current_context(), [Image(handwritten("").replace("8.0", version))])
    assert caught.value.code is _runtime.Code.UNSUPPORTED_PTX_VERSION


def test_an_external_name_needs_a_definition_only_if_it_is_used():
    """As on an H200."""
    externals = ".extern .func f(); .extern .global .u32 x;"
    load(handwritten("", externals)).get_function("k")
    for text in (handwritten("call f;", externals), handwritten("", f"{externals} .global .u64 p = f;")):
        with pytest.raises(cuda.Error, match="undefined reference to 'f'"):
            load(text)


def test_an_instruction_that_the_target_lacks_is_refused():
    text = handwritten("redux.sync.add.s32 %r1, %t, -1;")
    load(text.replace("sm_90", "sm_80"))
    with pytest.raises(cuda.Error, match="sm_80 or higher"):
        load(text.replace("sm_90", "sm_75"))


@pytest.mark.parametrize("newline", [b"\n", b"\r\n", b"\r"])
@pytest.mark.parametrize("start", [b"\xef\xbb\xbf", b"// caf\xe9\n"])
def test_text_as_editors_save_it_is_no_mistake(start, newline):
    text, out = start + handwritten("// store\nst.b32 [%out], 7;").encode() + b"\0", np.zeros(1, np.int32)
    cuda.module_from_buffer(text.replace(b"\n", newline)).get_function("k")(cuda.Out(out), block=(1, 1, 1))
    assert out[0] == 7
