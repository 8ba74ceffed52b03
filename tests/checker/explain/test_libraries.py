import pytest
from support.checking import zeros

import fakecuda
from fakecuda import driver as cuda
from fakecuda.compiler import SourceModule

LIBRARY, USER = "/opt/cuda/include/cccl/thrust/agent.h", "/opt/project/main.cu"
ON_SCRATCH = "s[0] = threadIdx.x; __syncthreads(); out[threadIdx.x] = s[0] + s[threadIdx.x];"
ON_USERS_DATA = "out[0] = threadIdx.x;"


@pytest.mark.parametrize(
    ("namespace", "file", "body", "kinds"),
    [
        ("thrust", LIBRARY, ON_SCRATCH, set()),
        ("thrust", LIBRARY, ON_USERS_DATA, {"global-race"}),
        ("thrust", USER, ON_SCRATCH, {"shared-race", "uninitialized-read"}),
        ("mine", LIBRARY, ON_SCRATCH, {"shared-race", "uninitialized-read"}),
    ],
)
def test_only_a_librarys_own_use_of_its_own_state_is_left_out(fresh_context, namespace, file, body, kinds):
    source = f"""#line 1 "{file}"
        namespace {namespace} {{ __global__ void k(int *out) {{ __shared__ int s[64]; {body} }} }}"""
    module = SourceModule(source, no_extern_c=True, options=["-w"])
    with fakecuda.check() as findings:
        module.get_function(f"_ZN{len(namespace)}{namespace}1kEPi")(cuda.to_device(zeros()), block=(64, 1, 1))
        cuda.Context.synchronize()
    assert {finding.kind for finding in findings} == kinds
