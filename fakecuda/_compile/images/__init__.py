"""Compiled code as bytes: our own images, fat binaries, cubins and ELF files."""
