import pytest
from support.api_fixtures import own_context, total, two_devices  # noqa: F401


@pytest.fixture(autouse=True)
def _in_own_context(request):
    request.getfixturevalue("own_context")
