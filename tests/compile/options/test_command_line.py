import pytest
from support.compiling import compiled, holds, kernel, refusal

EMPTY = kernel("*out = n;")


@pytest.mark.parametrize(
    "options",
    [
        ["-DA=3"],
        ["-D", "A=3"],
        ["--define-macro=B,A=3"],
        ["-DA=1", "-DA=3"],
        ["-DA=F(3\\,4)", "-DF(a\\,b)=a"],
        ["-Xcompiler", "-Wall,-DA=3"],
        ['-DA=sizeof(\\"ab\\")'],
        ["-DA=3", "-O3", "-g", "-m64", "-ccbin", "g++", "-lm", "-e", "run", "--keep", "-lineinfo"],
    ],
)
def test_spellings_of_a_macro(options):
    assert holds("A == 3", "", *options)


def test_a_macro_can_be_removed():
    assert holds("A == 5", "#ifndef A\n#define A 5\n#endif", "-DA=3", "-UA")


def test_options_file(tmp_path):
    (tmp_path / "flags").write_text("-D 'A=3'\r\n-w")
    assert holds("A == 3", "", "-optf", str(tmp_path / "flags"))


@pytest.mark.parametrize(
    ("options", "target", "architecture"),
    [
        (["-arch", "sm_35"], 75, 35),
        (["-arch=compute_80", "-code=sm_86"], 80, 80),
        (["-arch=compute_86"], 86, 86),
    ],
)
def test_the_last_architecture_counts_and_old_ones_are_raised(options, target, architecture):
    image = compiled(EMPTY, *options)
    assert f".target sm_{target}" in image.ptx
    assert image.architecture == architecture


@pytest.mark.parametrize(
    ("option", "instruction"), [("-fmad=false", "mul.rn.f32"), ("--use_fast_math", "div.approx.ftz.f32")]
)
def test_arithmetic_options_reach_the_compiler(option, instruction):
    source = kernel("*out = out[1] * out[2] + out[3] / out[4];")
    assert instruction in compiled(source, option).ptx
    assert instruction not in compiled(source).ptx


@pytest.mark.parametrize(
    ("option", "message"),
    [
        ("--frobnicate", "Unknown option '--frobnicate'"),
        ("-Wall", "Unknown option '-Wall'"),
        ("-m32", "Unknown option '-m32'"),
        ("-Ofast", "expected a number"),
        ("--ftz", "argument expected after '--ftz'"),
        ("-arch=pascal", "Unsupported gpu architecture 'pascal'"),
        ("other.cu", "Don't know what to do with 'other.cu'"),
    ],
)
def test_bad_options_are_named(option, message):
    assert message in refusal(EMPTY, option)


def test_warnings_can_be_errors():
    source = kernel("int unused; *out = n;")
    assert "unused" in refusal(source, "-Werror", "all-warnings")
    assert compiled(source, "-w", "-Werror", "all-warnings").ptx
