"""Turns what the probes counted in a launch into counters for each line, occupancy and advice."""
