"""Allocations and where they lie, pools, managed memory, and copies with their checks."""
