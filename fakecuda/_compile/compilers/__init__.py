"""Runs NVIDIA's NVRTC, nvcc and ptxas in processes of their own, and reads their logs."""
