import pickle

import pycuda.driver as cuda
import pytest


def test_errors_cross_processes_with_their_notes(fresh_context):
    with pytest.raises(cuda.LogicError) as raised:
        cuda.mem_alloc(0)
    copy = pickle.loads(pickle.dumps(raised.value))
    assert (type(copy), str(copy), copy.__notes__) == (cuda.LogicError, str(raised.value), raised.value.__notes__)
    compile_error = cuda.CompileError("no good", ["nvcc"], stderr="why")
    assert str(pickle.loads(pickle.dumps(compile_error))) == str(compile_error)


def test_enumerations_print_as_in_pycuda():
    member, other = cuda.func_cache.PREFER_L1, cuda.func_cache(9)
    assert (str(member), f"{member} {member:d}", member.name) == ("PREFER_L1", "PREFER_L1 2", "PREFER_L1")
    assert (repr(member), repr(other)) == ("pycuda._driver.func_cache.PREFER_L1", "pycuda._driver.func_cache(9)")
