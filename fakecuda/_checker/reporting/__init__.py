"""Findings, and where they go: the terminal, the report file and the exit status."""
