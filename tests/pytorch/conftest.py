"""These tests are plain PyTorch, and pass on a GPU too, but for those that use `fakecuda` or `emulated`."""

import os

import pytest

os.environ["FAKECUDA_DEVICES"] = "2"
torch = pytest.importorskip("torch")


@pytest.fixture(params=["at once", "queued"])
def each_way(request, configure):
    """Operators run at once in a program with one stream, as they do under the eager schedule."""
    torch.cuda.Stream()
    configure(schedule="eager" if request.param == "at once" else "late")
    torch.manual_seed(0)


@pytest.fixture
def emulated():
    """For what a GPU leaves to chance, or does not survive."""
