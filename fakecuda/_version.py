"""This release's number. The package's top imports the layers, so they take it from here."""

__version__ = "0.1.0"
