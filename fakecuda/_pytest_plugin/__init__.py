"""The pytest plugin. Until an option, an ini setting or a marker asks for it, it only defines them."""

import pytest

# Each before those that import it, or pytest warns that it cannot rewrite it.
_PARTS = ("options", "session", "marker", "reports", "phases")
# Every pytest run in the environment loads this, so with a pytest that is too old it must do nothing.
_IS_SUPPORTED = int(pytest.__version__.partition(".")[0]) >= 8

pytest_plugins = [f"{__name__}.{part}" for part in _PARTS if _IS_SUPPORTED]
