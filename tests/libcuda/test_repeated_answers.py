"""The queries that C answers by itself while nothing has changed, and what else clients need of every call."""

import os

from fakecuda._native.installation import library_path

START = f"""
import ctypes, gc, sys, threading
from ctypes import byref, c_int, c_void_p
cuda = ctypes.CDLL({os.path.join(os.path.dirname(library_path()), "libcuda.so.1")!r})
cudart = ctypes.CDLL({library_path()!r})

def twice(function, *inputs, kind=c_int):
    answers = [(function(*inputs, byref(value)), value.value) for value in (kind(), kind(), kind())]
    assert answers[0] == answers[1] == answers[2], answers
    return answers[0]
"""


def test_each_change_shows_at_once(run_script):
    done = run_script(f"""import os; os.environ["FAKECUDA_DEVICES"] = "2"{START}
from fakecuda import cudart as from_python, driver
flags = c_int()
device = lambda: twice(cudart.cudaGetDevice)[1]
context = lambda: twice(cuda.cuCtxGetCurrent, kind=c_void_p)[1]
assert (device(), context()) == (0, None)
is_active = lambda: twice(cuda.cuDevicePrimaryCtxGetState, 1, byref(flags))[1]
assert not is_active() and not cuda.cuDevicePrimaryCtxSetFlags_v2(1, 4) and not is_active() and flags.value == 4
from_python.cudaSetDevice(1)
assert is_active()
assert device() == twice(cuda.cuCtxGetDevice)[1] == 1 and (primary := context())
elsewhere = []
thread = threading.Thread(target=lambda: elsewhere.extend([device(), context()])); thread.start(); thread.join()
assert elsewhere == [0, None]
pushed = driver.Device(0).make_context()
assert (device(), context()) == (0, pushed.handle)
pushed.pop()
assert cudart.cudaGetDevice(None) == 1
assert [cudart.cudaPeekAtLastError(), *(cudart.cudaGetLastError() for _ in range(3))] == [1, 1, 0, 0]
from_python.cudaSetDevice(9)
assert cudart.cudaGetLastError() == 101

stream, other, graph = c_void_p(), c_void_p(), c_void_p()
assert not (cudart.cudaStreamCreate(byref(stream)) or cudart.cudaStreamCreate(byref(other)))
status = lambda stream: twice(cudart.cudaStreamIsCapturing, stream)
assert status(stream) == (0, 0)
cudart.cudaStreamBeginCapture(stream, 0)
assert [status(stream), status(other), status(None)[0]] == [(0, 1), (0, 0), 906]
cudart.cudaStreamEndCapture(stream, byref(graph))
assert status(stream) == (0, 0) and status(c_void_p(stream.value + 8))[0] and status(stream) == (0, 0)
cudart.cudaStreamDestroy(stream)
assert status(stream)[0] == 400

assert device() == 1
if not os.fork():
    os._exit(cudart.cudaGetDevice(byref(c_int())))
print(os.waitstatus_to_exitcode(os.wait()[1]))
""")
    assert done.stdout == "3\n", done.stderr


def test_a_repeated_answer_runs_no_python_and_no_call_runs_the_collector(run_script):
    done = run_script(f"""{START}
value, calls = c_int(), []
twice(cudart.cudaGetDevice)
sys.setprofile(lambda frame, event, _: event == "call" and calls.append(frame.f_code.co_name))
cudart.cudaGetDevice(byref(value))
sys.setprofile(None)

import traceback
inside = []
gc.callbacks.append(lambda *_: inside.extend(f for f, _ in traceback.walk_stack(None) if f.f_code.co_name == "_run"))
gc.set_threshold(1)
cudart.cudaMalloc(byref(c_void_p()), 64)
print(calls, inside, gc.isenabled())
""")
    assert done.stdout == "[] [] True\n", done.stderr


def test_a_log_callback_gets_each_cause(run_script):
    done = run_script(f"""{START}
callback = ctypes.CFUNCTYPE(None, c_void_p, c_int, ctypes.c_char_p, ctypes.c_size_t)(lambda *given: print(*given[:3]))
handle = c_void_p()
assert not (cuda.cuInit(0) or cuda.cuLogsRegisterCallback(callback, c_void_p(7), byref(handle)))
cudart.cudaFree(c_void_p(64)), cudart.cudaFree(c_void_p(64))
assert [cuda.cuLogsUnregisterCallback(handle) for _ in range(2)] == [0, 1]
cudart.cudaFree(c_void_p(64))
""")
    assert [line[:26] for line in done.stdout.splitlines()] == ["7 0 b'fakecuda: cudaFree: "] * 2, done.stderr
