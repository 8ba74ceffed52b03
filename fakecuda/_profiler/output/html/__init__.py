"""A profile as one page that needs no network and runs no script."""

from fakecuda._profiler.output.html.document import embedded_json, page

__all__ = ["embedded_json", "page"]
