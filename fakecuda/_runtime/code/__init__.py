"""Libraries, modules and kernels, and their launches."""
