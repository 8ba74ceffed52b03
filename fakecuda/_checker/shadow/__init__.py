"""Shadow memory, and the bounds, race and initialisation checks that the handlers run on it."""
