"""The program of a worker process, which runs the compilers. `workers.py` starts it and has the protocol.

It imports nothing of the package, so that it starts quickly. The main thread only listens, and so can end the process
at once: when the parent hangs up or dies, or at Ctrl-C.
"""

from __future__ import annotations

import ctypes
import marshal
import os
import select
import signal
import sys
import threading
from contextlib import ExitStack, suppress

STARTED = b"\0started\n"
ANSWER = b"\0answer\n"
SIZE_BYTES = 8
_IDLE_SECONDS = 10
_STACK_BYTES = 64 << 20  # NVRTC recurses once for each level of an expression

_is_busy = threading.Lock()
_cleanups = ExitStack()  # what must not outlive this process
_cleanups_lock = threading.Lock()


def run_nvrtc(
    libraries: list[str], folder: str, source: bytes, name: bytes, headers: dict[bytes, bytes], options: list[bytes]
) -> tuple[bytes | None, bytes]:
    """The PTX, or None if the compilation failed, and the log. Relative names in the PTX are from `folder`."""
    with suppress(OSError):
        os.chdir(folder)
    nvrtc = [ctypes.CDLL(path) for path in libraries][-1]
    nvrtc.nvrtcGetErrorString.restype = ctypes.c_char_p
    program = ctypes.c_void_p()

    def fetch(output: str) -> bytes:
        size = ctypes.c_size_t()
        getattr(nvrtc, f"nvrtcGet{output}Size")(program, ctypes.byref(size))
        buffer = ctypes.create_string_buffer(size.value + 1)
        getattr(nvrtc, f"nvrtcGet{output}")(program, buffer)
        return buffer.raw.replace(b"\0", b"")  # a log is several C strings: ptxas's errors follow a NUL

    contents, names = _string_array(list(headers.values())), _string_array(list(headers))
    status = nvrtc.nvrtcCreateProgram(ctypes.byref(program), source, name, len(headers), contents, names)
    try:
        status = status or nvrtc.nvrtcCompileProgram(program, len(options), _string_array(options))
        log = fetch("ProgramLog")
        return (
            (None, log or b"nvrtc: error: %s\n" % nvrtc.nvrtcGetErrorString(status)) if status else (fetch("PTX"), log)
        )
    finally:
        nvrtc.nvrtcDestroyProgram(ctypes.byref(program))
        os.chdir(os.sep)


def run_command(
    command: list[str],
    environment: dict[str, str],
    parent: str,
    inputs: dict[str, bytes],
    links: dict[str, str],
    outputs: list[str],
) -> tuple[int, dict[str, bytes]]:
    """Run in a new folder under `parent` that holds `inputs` and `links`. Gives the status and the `outputs` made."""
    import subprocess
    import tempfile
    from pathlib import Path

    def stop() -> None:
        if process.returncode is None:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()

    try:
        with _cleanups_lock:
            folder = Path(_cleanups.enter_context(tempfile.TemporaryDirectory(prefix="fakecuda-nvcc-", dir=parent)))
            for name, content in inputs.items():
                (folder / name).write_bytes(content)
            for name, target in links.items():
                (folder / name).symlink_to(target)
            environment = {**environment, "TMPDIR": str(folder)}
            process = subprocess.Popen(
                command, cwd=folder, env=environment, stdin=subprocess.DEVNULL, start_new_session=True
            )
            _cleanups.callback(stop)
        status = process.wait()
        return status, {name: (folder / name).read_bytes() for name in outputs if (folder / name).exists()}
    finally:
        with _cleanups_lock:
            _cleanups.close()


def _string_array(strings: list[bytes]) -> ctypes.Array[ctypes.c_char_p]:
    return (ctypes.c_char_p * len(strings))(*strings)


def _answer(request: bytes) -> None:
    try:
        function, arguments = marshal.loads(request)
        answer = marshal.dumps((globals()[function](*arguments), ""))
    except Exception as error:
        answer = marshal.dumps((None, str(error) or type(error).__name__))
    ctypes.CDLL(None).fflush(None)
    _is_busy.release()
    sys.stdout.buffer.write(ANSWER + len(answer).to_bytes(SIZE_BYTES, "little") + answer)
    sys.stdout.buffer.flush()


def _serve() -> None:
    while True:
        was_busy = _is_busy.locked()
        if select.select([sys.stdin], [], [], _IDLE_SECONDS)[0]:
            size = int.from_bytes(sys.stdin.buffer.read(SIZE_BYTES), "little")
            if not size:
                return
            request = sys.stdin.buffer.read(size)
            _is_busy.acquire()
            os.write(sys.stdout.fileno(), STARTED)
            threading.Thread(target=_answer, args=(request,)).start()
        elif not was_busy:
            return


def _main() -> None:
    os.closerange(3, os.sysconf("SC_OPEN_MAX"))  # the parent's pipes must close when it closes them
    for number in (signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, signal.default_int_handler)
    os.chdir(os.sep)  # it must not keep the user's folder busy
    threading.stack_size(_STACK_BYTES)
    status = 0
    try:
        _serve()
    except KeyboardInterrupt:
        status = 128 + signal.SIGINT
    except Exception as error:
        status = 1
        print(repr(error), flush=True)
    finally:
        try:
            signal.signal(signal.SIGINT, signal.SIG_IGN)
            _cleanups_lock.acquire()
            _cleanups.close()
        finally:
            os._exit(status)


if __name__ == "__main__":
    _main()
