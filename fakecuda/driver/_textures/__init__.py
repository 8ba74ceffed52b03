"""CUDA arrays, and the texture and surface references that read them."""
