"""How a process ends, by what it left on its stacks of contexts."""

import os
import resource
import sys
import tempfile
import threading
import time

import pycuda.driver as cuda


def _in_thread(action, daemon=False):
    thread = threading.Thread(target=action, daemon=daemon)
    thread.start()
    thread.join(0.3 if daemon else None)
    time.sleep(0.3)  # join() returns before the thread has quite ended


def _in_forked_worker(action):
    if not (worker := os.fork()):
        action()
        os._exit(0)
    print(os.waitstatus_to_exitcode(os.waitpid(worker, 0)[1]))


def _make():
    cuda.init()
    return cuda.Device(0).make_context()


def _primary():
    cuda.init()
    return cuda.Device(0).retain_primary_context()


def _ending(script):
    """The exit status and the output of a process that runs the script."""
    with tempfile.TemporaryFile("w+") as output:
        if not (child := os.fork()):
            resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
            os.dup2(output.fileno(), 1)
            names = {"C": cuda.Context, "make": _make, "primary": _primary, "sleep": time.sleep}
            exec(script, {"cuda": cuda, "in_thread": _in_thread, "in_forked_worker": _in_forked_worker, **names})
            sys.exit()
        status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        output.seek(0)
        return [status, output.read()]


def _endings(scripts):
    return {script: _ending(script) for script in map(str.strip, scripts.strip().splitlines())}


def case_main_thread():
    return _endings("""
        make(); print('buffered')
        make(); C.pop()
        make().detach()
        c = make(); c.push(); C.pop()
        c = make(); c.push(); c.detach()
        c = make(); d = make(); c.detach(); C.pop()
        c = make(); d = make(); d.detach()
        make(); raise SystemExit(3)
        make(); 1 / 0
        make(); import os; os._exit(0)
        primary()
        p = primary(); p.push()
        p = primary(); p.push(); p.detach()
    """)


def case_exit_handlers():
    return _endings("""
        import atexit; atexit.register(C.pop); make()
        import atexit; atexit.register(print, 'handler'); make()
        import builtins; make(); builtins.last = type('T', (), {'__del__': lambda self, pop=C.pop: pop()})()
        import pycuda.autoinit
        import pycuda.autoinit; make()
        import pycuda.autoinit; C.pop()
        import pycuda.autoinit as a; a.context.push()
        import pycuda.autoinit as a; a.context.detach()
        import pycuda.autoinit, pycuda.autoprimaryctx
        import atexit, pycuda.autoinit as a; atexit.unregister(a._finish_up)
        import pycuda.autoinit; C.attach()
        import pycuda.autoinit; C.attach().detach()
    """)


def case_other_threads():
    return _endings("""
        in_thread(make); print('later')
        in_thread(lambda: make().pop()); print('later')
        in_thread(lambda: make().detach()); print('later')
        import pycuda.autoinit as a; in_thread(a.context.push); print('later')
        import pycuda.autoinit as a; in_thread(lambda: [a.context.push(), C.pop()]); print('later')
        in_thread(lambda: __import__('pycuda.autoinit')); print('later')
        in_thread(lambda: [make(), sleep(60)], daemon=True); print('later')
        in_forked_worker(make)
    """)
