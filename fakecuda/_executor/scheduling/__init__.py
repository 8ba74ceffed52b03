"""Decides which block runs on which host thread, and in which order its warps run."""
