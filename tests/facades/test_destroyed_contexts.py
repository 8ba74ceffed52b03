"""A context ends by a reset or by its last `detach`. A refused one must leave it as it was."""

import pytest

PROGRAM = """
import threading
import numpy as np
import fakecuda.driver as cuda
from fakecuda import cudart
from fakecuda.{module} import context

def end_the_context(_):
    is_queued.wait()
    try:
        print({call})
    except cuda.LogicError as error:
        print(error)

stream, memory, is_queued = cuda.Stream(), cuda.to_device(np.zeros(1, np.int32)), threading.Event()
cudart.cudaLaunchHostFunc(stream, end_the_context, 0)
cuda.memset_d32_async(memory, 5, 1, stream)
is_queued.set()
stream.synchronize()
print(cuda.from_device(memory, 1, np.int32)[0])
"""


@pytest.mark.parametrize(
    ("module", "call", "refusal"),
    [
        ("autoprimaryctx", "cudart.cudaDeviceReset()[0].name", "cudaErrorNotPermitted"),
        ("autoinit", "context.detach()", "cuCtxDetach failed: operation not permitted"),
    ],
)
def test_a_host_function_is_refused_and_the_work_behind_it_runs(module, call, refusal, run_script, tmp_path):
    (script := tmp_path / "program.py").write_text(PROGRAM.format(module=module, call=call))
    done = run_script(script)
    assert done.stdout.splitlines() == [refusal, "5"], done.stderr
