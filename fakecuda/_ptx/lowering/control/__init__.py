"""Branches and calls."""
