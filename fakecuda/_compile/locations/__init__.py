"""Finds the user's own line, for an instruction of a kernel or for a call into fakecuda."""
