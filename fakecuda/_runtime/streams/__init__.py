"""Streams and events, the work in them, the scheduler that runs it, and capture."""
