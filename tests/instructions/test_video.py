import pycuda.driver as cuda
import pytest

from fakecuda import _executor, _ptx

from .kernels import Form, module_text

SIGNATURE = "b32 <- b32 b32 b32"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("vadd.u32.u32.u32 %r, %a.b4, %b", "vadd has no selector .b4"),
        ("vadd4.u32.u32.u32 %r, %a.b9876, %b, %c", "vadd4 has no selector .b9876"),
        ("vadd2.u32.u32.u32 %r.h2, %a, %b, %c", "vadd2 has no selector .h2"),
        ("vadd.u32.u32.u32.min %r, %a, %b", "takes 4 operands"),
        ("vadd.u32.u32.f32 %r, %a, %b", "vadd.u32.u32.f32 is not supported"),
        ("vadd4.u32.u32.u32 %r, -%a, %b, %c", "vadd4 cannot negate"),
    ],
)
def test_a_malformed_instruction_is_refused(run_forms, text, message):
    form = Form.of(text, SIGNATURE)
    with pytest.raises(cuda.Error, match="ptxas"):
        run_forms([form])
    with pytest.raises(_ptx.PtxError, match=message):  # in an image, which ptxas does not see again
        _executor.load(_ptx.parse(module_text([form])), "apply", {})
