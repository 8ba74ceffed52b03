import subprocess
import sys

import pytest

SHOW_ITSELF = """
import sys
print(__name__, __file__, sys.argv, sys.path[0], sys.flags, input())
def fail():
    raise KeyError(sys.argv[1])
fail() if sys.argv[1] == "fail" else sys.exit(7)
"""


@pytest.mark.parametrize(
    "command", [["folder/show.py", "--device", "-h"], ["folder/show.py", "fail"], ["-m", "folder.show", "x"], ["no.py"]]
)
def test_it_behaves_as_python_does(command, run_fakecuda, tmp_path):
    (tmp_path / "folder").mkdir()
    (tmp_path / "folder/show.py").write_text(SHOW_ITSELF)
    python = subprocess.run([sys.executable, *command], cwd=tmp_path, input="typed", capture_output=True, text=True)
    ours = run_fakecuda("run", *command, input="typed")
    assert (ours.returncode, ours.stdout, ours.stderr) == (python.returncode, python.stdout, python.stderr)


def test_children_inherit_pycuda_and_the_options(run_fakecuda, tmp_path):
    (tmp_path / "child.py").write_text("import pycuda.autoinit\nprint(pycuda.autoinit.device.name())")
    parent = "import subprocess, sys; subprocess.run([sys.executable, 'child.py'])"
    assert "T4" in run_fakecuda("run", "--device", "t4", "-c", parent).stdout


def test_it_wins_over_an_installed_pycuda(run_fakecuda, tmp_path):
    (tmp_path / "site").mkdir()
    (tmp_path / "site/pycuda.py").write_text("raise SystemExit('the real one')")
    done = run_fakecuda("run", "-c", "import pycuda; print(pycuda.__name__)", env={"PYTHONPATH": f"{tmp_path}/site"})
    assert done.stdout == "fakecuda\n"


@pytest.mark.parametrize("flags", ["-E", "-I", "-uIW error", "-X dev -sE"])
def test_flags_that_ignore_the_environment_keep_pycuda(flags, run_fakecuda, tmp_path):
    (tmp_path / "show.py").write_text(
        "import sys\n"
        "if sys.argv[1] == 'ours': import pycuda\n"
        "print(sys.flags.no_user_site, sys.flags.optimize, sys.warnoptions, sys.argv[2:])\n"
        "print([folder for folder in sys.path if '_stand_ins' not in folder])"
    )
    env = {"PYTHONPATH": "/ignored", "PYTHONOPTIMIZE": "1"}
    ours = run_fakecuda("run", *flags.split(), "show.py", "ours", "-I", env=env)
    if "I" in flags and sys.version_info < (3, 11):
        assert "use -E -s" in ours.stderr
        return
    python = [sys.executable, *flags.split(), "show.py", "python", "-I"]
    assert ours.stdout == subprocess.check_output(python, cwd=tmp_path, text=True)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "name a command"),
        (["walk"], "unknown command 'walk'"),
        (["x.py"], "use: fakecuda run x.py"),
        (["run"], "name what to run"),
        (["run", "--colour", "x.py"], "unrecognized arguments: --colour"),
        (["run", "-S", "x.py"], "-S hides the installed packages"),
        (["run", "--memory=lots", "x.py"], "bad --memory 'lots'"),
    ],
)
def test_a_bad_command_line_is_explained(arguments, message, run_fakecuda):
    done = run_fakecuda(*arguments)
    assert (done.returncode, message in done.stderr, "Traceback" in done.stderr) == (2, True, False)


def test_a_warm_start_does_not_load_the_compiler(run_fakecuda):
    script = """if True:
        import sys, pycuda.autoinit, pycuda.compiler
        pycuda.compiler.SourceModule("__global__ void idle() {}").get_function("idle")(block=(1, 1, 1))
        print("fakecuda._compile.compilers.nvrtc" in sys.modules)"""
    outputs = [run_fakecuda("run", "--cache-dir", "cache", "-c", script).stdout for _ in range(2)]
    assert outputs == ["True\n", "False\n"]


@pytest.mark.parametrize(("value", "count", "notices"), [("", 2, 1), ("-1", 2, 1), ("2,0", 2, 1), ("1", 1, 0)])
def test_only_a_variable_that_hides_every_device_is_cleared(value, count, notices, run_fakecuda):
    script = "import pycuda.driver as cuda; cuda.init(); print(cuda.Device.count())"
    done = run_fakecuda("run", "--devices=2", "-c", script, env={"CUDA_VISIBLE_DEVICES": value})
    assert (done.stdout, len(done.stderr.splitlines())) == (f"{count}\n", notices)
    assert done.stderr.count("CUDA_VISIBLE_DEVICES") == notices


@pytest.mark.parametrize(("options", "architecture"), [([], "90"), (["--device=t4"], "75")])
def test_the_device_query_is_on_the_path(options, architecture, run_fakecuda):
    assert run_fakecuda("run", *options, "sh", "-c", "__nvcc_device_query").stdout == architecture
