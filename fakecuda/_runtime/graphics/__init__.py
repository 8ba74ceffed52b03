"""OpenGL's buffers and images as CUDA's memory. Mapping copies an object in, and unmapping copies it back."""
