"""The first step of every façade."""

from fakecuda import _runtime
from fakecuda._settings import settings


def start_runtime() -> None:
    """Initialise the runtime, with the profiler and the checker watching it if the settings ask for them."""
    _runtime.check_process()
    if settings.profile:
        from fakecuda._profiler import whole_run

        whole_run.start(settings.profile)
    if settings.check:
        from fakecuda._checker import session

        session.start_if_asked()
    _runtime.initialize()
    _runtime.process.follow_notebook_cells()
