"""Exit, Ctrl-C, fork and spawn, and a process that runs for long."""

import pytest
from support.runtime_kernels import script


@pytest.mark.parametrize("schedule", ["eager", "late"])
def test_exit_runs_queued_work_and_abandons_what_waits(run_script, schedule):
    body = """
        flag, x, stream, event, pinned = device_ints(0), device_ints(0), cuda.Stream(1), cuda.Event(), mapped_ints()
        kernels.wait_for(flag, x, stream=stream)
        event.record(stream)
        kernels.greet(1)
    """
    done = run_script(script(body), env={"FAKECUDA_SCHEDULE": schedule})
    assert (done.returncode, done.stdout, done.stderr) == (0, "hello 1\n", "")


def test_exit_waits_for_a_kernel_that_only_waits_for_the_clock(run_script):
    done = run_script(script("kernels.delay(200_000_000); kernels.greet(1)"))
    assert (done.stdout, done.stderr) == ("hello 1\n", "")


def test_a_fault_that_nobody_waited_for_is_shown_at_exit(run_script):
    done = run_script(script("kernels.store(np.uintp(8), 1)"))
    assert done.returncode == 0
    assert "never waited for a kernel that failed: an illegal memory access" in done.stderr


@pytest.mark.parametrize("launch", ["endless(x)", "wait_for(pointer, x)"])
def test_ctrl_c_stops_the_kernel_and_drops_the_queue(run_script, launch):
    body = f"""
        import os, signal, threading
        signal.signal(signal.SIGINT, signal.default_int_handler)
        (flag, pointer), x, y = mapped_ints(), device_ints(0), device_ints(4)
        threading.Timer(0.5, os.kill, [os.getpid(), signal.SIGINT]).start()
        try:
            kernels.{launch}
            kernels.append_digit(y, 1)
            cuda.Context.synchronize()
        except KeyboardInterrupt as interrupt:
            print(*interrupt.__notes__, file=sys.stderr)
        kernels.append_digit(y, 2)
        print(read_ints(y))
    """
    done = run_script(script(body))
    assert (done.returncode, done.stdout) == (0, "[42]\n")
    assert f"kernel {launch.partition('(')[0]}" in done.stderr


def test_ctrl_c_is_not_lost_when_a_finaliser_runs_the_kernel(run_script):
    body = """
        import os, signal, threading, time
        signal.signal(signal.SIGINT, signal.default_int_handler)
        threading.Timer(0.3, os.kill, [os.getpid(), signal.SIGINT]).start()
        try:
            kernels.endless(device_ints(0))
            time.sleep(0.5)
        except KeyboardInterrupt:
            print("interrupted")
    """
    assert run_script(script(body), env={"FAKECUDA_SCHEDULE": "late"}).stdout == "interrupted\n"


def test_ctrl_c_stops_a_kernel_that_another_thread_launched(run_fakecuda, tmp_path):
    body = """
        import os, signal, threading
        signal.signal(signal.SIGINT, signal.default_int_handler)

        def work():
            pycuda.autoinit.context.push()
            threading.Timer(0.3, os.kill, [os.getpid(), signal.SIGINT]).start()
            kernels.endless(device_ints(0))
            cuda.Context.synchronize()

        threading.Thread(target=work).start()
        threading.Event().wait()
    """
    (tmp_path / "worker.py").write_text(script(body))
    done = run_fakecuda("run", "--timeout", "60", "worker.py")
    assert "KeyboardInterrupt\n" in done.stderr and "timed out" not in done.stderr


def test_a_long_kernel_shows_progress_on_a_terminal(run_script):
    body = """
        import os
        from fakecuda._runtime import state
        from fakecuda._runtime.code import progress
        progress._FIRST_SHOWN = 0.1
        screen, terminal = os.openpty()
        sys.stderr = open(terminal, "w")
        kernels.endless(device_ints(0))
        state.clear_faults()
        os.write(terminal, b"$")
        shown = b""
        while not shown.endswith(b"$"):
            shown += os.read(screen, 4096)
        print(shown)
    """
    shown = run_script(script(body), env={"FAKECUDA_TIMEOUT": "0.5"}).stdout
    assert "0 of 1 blocks (0%) of endless" in shown
    assert shown.endswith(r"\r\x1b[K$'" + "\n")


WORKERS = """
    import multiprocessing
    import pycuda.driver as cuda

    def round_trip(text):
        import pycuda.autoinit
        return bytes(cuda.from_device(cuda.to_device(text), len(text), "u1"))

    if __name__ == "__main__":
        {before}
        with multiprocessing.get_context("{method}").Pool(2) as pool:
            try:
                print(pool.map(round_trip, [b"a", b"b"]))
            except cuda.LogicError as error:
                print(error, *error.__notes__)
        print(round_trip(b"parent"))
"""


@pytest.mark.parametrize(
    ("method", "before", "expected"),
    [
        ("fork", "", "[b'a', b'b']"),
        ("spawn", "round_trip(b'x')", "[b'a', b'b']"),
        ("fork", "round_trip(b'x')", "cuMemAlloc failed: initialization error fakecuda: CUDA was initialised before"),
    ],
)
def test_multiprocessing(run_fakecuda, tmp_path, method, before, expected):
    (tmp_path / "workers.py").write_text("if True:" + WORKERS.format(method=method, before=before))
    children, parent = run_fakecuda("run", "workers.py").stdout.splitlines()
    assert children.startswith(expected)
    assert parent == "b'parent'"


@pytest.mark.parametrize("schedule", ["eager", "late"])
def test_nothing_is_left_behind_by_repeated_use(run_script, schedule):
    body = """
        import gc
        from pycuda.compiler import compile
        image = compile(SOURCE, no_extern_c=True)

        def objects_after(rounds):
            for _ in range(rounds):
                x, stream = device_ints(0), cuda.Stream()
                cuda.module_from_buffer(image).get_function("store")(x, np.int32(1), block=(1, 1, 1), stream=stream)
                cuda.Event().record(stream).synchronize()
            gc.collect()
            return len(gc.get_objects()), cuda.mem_get_info()[0]

        (objects, free), (later_objects, later_free) = objects_after(5), objects_after(50)
        print(later_objects - objects < 25, later_free == free)
    """
    assert run_script(script(body), env={"FAKECUDA_SCHEDULE": schedule}).stdout == "True True\n"
