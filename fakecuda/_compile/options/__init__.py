"""nvcc's command line: its flags, its targets, and what it passes on to the host's compiler."""
