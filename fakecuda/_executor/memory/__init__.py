"""Device memory: the ranges that are mapped, the heap of device malloc, and the copy engine."""
