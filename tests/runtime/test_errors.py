import re
from pathlib import Path

import nvidia

from fakecuda._runtime import Code


def test_every_result_of_the_driver_has_its_code():
    (header,) = (path for folder in nvidia.__path__ for path in Path(folder).glob("cu13/include/cuda.h"))
    results = dict(re.findall(r"^\s*CUDA_ERROR_(\w+)\s*=\s*(\d+)", header.read_text("latin-1"), re.MULTILINE))
    assert len(results) > 90
    assert {name: str(Code[name].value) for name in results} == results
