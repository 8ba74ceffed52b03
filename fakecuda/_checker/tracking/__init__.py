"""What the checks know about the program: its allocations, and the order and footprints of its stream work."""
