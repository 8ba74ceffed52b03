"""Transformations that any back end could use. They may not import `interpreter`."""
