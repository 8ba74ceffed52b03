import pytest
from support.compiling import compiled, kernel, refusal

from fakecuda._compile.compilers import real_nvcc

STATEMENT_EXPRESSION = kernel("*out = ({ int twice = 2 * n; twice; });")


@pytest.mark.skipif(not real_nvcc.is_available(), reason="needs g++ and the nvcc extra")
def test_what_is_beyond_nvrtc_goes_to_nvcc():
    image = compiled(STATEMENT_EXPRESSION)
    (name,) = image.sources
    assert image.kernels["run"].registers > 0
    assert f'"{name}"' in image.ptx
    assert image.log == ""


@pytest.mark.skipif(not real_nvcc.is_available(), reason="needs g++ and the nvcc extra")
def test_nvcc_gets_every_refused_source_and_a_plain_mistake_keeps_our_advice():
    assert compiled(kernel("int table[] = {[0] = 4, [1] = 5}; *out = table[n];")).kernels
    assert "no_extern_c=True" in refusal('extern "C" { template <int> struct Table; }')


def test_without_the_extra_the_error_names_it(monkeypatch):
    monkeypatch.setattr(real_nvcc, "is_available", lambda: False)
    assert "fakecuda[nvcc]" in refusal(STATEMENT_EXPRESSION, "-DUNCACHED")
    assert "fakecuda[nvcc]" not in refusal(kernel("*out = missing;"))
