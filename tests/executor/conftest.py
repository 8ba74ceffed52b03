import pytest

from fakecuda import _executor


@pytest.fixture(params=_executor.cpu_levels())
def any_cpu_level(request, configure):
    before = _executor.cpu_level()
    configure(cpu=request.param)  # the runtime applies the setting whenever it loads a kernel
    _executor.use_cpu_level(request.param)
    yield
    _executor.use_cpu_level(before)
